"""Prints samples, with ties and tiny sizes among them, and what SciPy makes of each."""

import json

import numpy as np
from scipy import stats
from scipy.spatial.transform import Rotation

random = np.random.default_rng(0)
samples = []
for size in (3, 4, 5, 12, 200):
    a, b = random.normal(0.5, 1, (2, size)).round(1)
    paired, pooled = stats.ttest_rel(a, b), stats.ttest_ind(a, b[:2])
    samples.append(
        {
            "a": a.tolist(),
            "b": b.tolist(),
            "spearman": stats.spearmanr(a, b).statistic,
            "paired": [paired.pvalue, *paired.confidence_interval()],
            "pooled": [pooled.pvalue, *pooled.confidence_interval()],
        }
    )

rotation = Rotation.from_rotvec([0.9, -1.7, 0.6])
forms = {
    "quaternion-xyzw": rotation.as_quat(),
    "quaternion-wxyz": rotation.as_quat(scalar_first=True),
    "rotation-vector": rotation.as_rotvec(),
    "roll-pitch-yaw": rotation.as_euler("xyz"),
    "intrinsic-xyz": rotation.as_euler("XYZ"),
    "two-columns": rotation.as_matrix().T.ravel()[:6],
    "matrix": rotation.as_matrix().ravel(),
}
print(json.dumps({"samples": samples, "rotations": {form: numbers.tolist() for form, numbers in forms.items()}}))
