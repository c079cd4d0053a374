"""A mixture to fit and to regress, for scikit-learn and gmr and, from the same start, for showhow."""

import warnings
from typing import Any

import numpy as np
from gmr import GMM
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

ITERATIONS = 20
warnings.simplefilter("ignore", ConvergenceWarning)


class Problem:
    """Noisy curves over the first dimensions, which are the regression's inputs."""

    def __init__(self, count: int, size: int, components: int, inputs: int, queries: int) -> None:
        random = np.random.default_rng(0)
        phases = random.uniform(size=(count, inputs))
        curves = np.sin(phases @ random.normal(0, 4, (inputs, size - inputs)))
        self.points = np.hstack([phases, curves + random.normal(0, 0.1, curves.shape)])
        self.inputs, self.queries = np.arange(inputs), random.uniform(size=(queries, inputs))
        self.means = self.points[:components]

    def for_showhow(self) -> dict[str, Any]:
        arrays = {"points": self.points, "means": self.means, "queries": self.queries}
        return {name: array.tolist() for name, array in arrays.items()} | {"iterations": ITERATIONS}

    def fit(self) -> Any:
        """From equal weights and unit covariances."""
        components, size = self.means.shape
        start = {"weights_init": np.full(components, 1 / components), "means_init": self.means}
        start["precisions_init"] = np.tile(np.eye(size), (components, 1, 1))
        em = GaussianMixture(components, max_iter=ITERATIONS, tol=0, init_params="random_from_data", **start)
        return em.fit(self.points)

    @staticmethod
    def regression(fitted: Any) -> Any:
        return GMM(len(fitted.weights_), fitted.weights_, fitted.means_, fitted.covariances_)
