"""Prints SciPy's paired tests for each table in tables.json, whose rows are subjects."""

import json
import warnings
from pathlib import Path

import numpy as np
from scipy import stats

warnings.simplefilter("ignore")


def tests(table):
    columns = np.array(table, float).T
    differences = columns[0] - columns[1]
    signed, ranked = stats.wilcoxon(differences), stats.friedmanchisquare(*columns)
    higher, lower = (
        stats.wilcoxon(it, alternative="greater", method="asymptotic").statistic for it in (differences, -differences)
    )
    figures = [signed.statistic, signed.pvalue, (higher - lower) / (higher + lower), ranked.statistic, ranked.pvalue]
    return [None if np.isnan(it) else float(it) for it in [*figures, np.quantile(columns[0], 0.25)]]


print(json.dumps([tests(table) for table in json.loads(Path("tables.json").read_text())]))
