"""Prints what scikit-learn's versions of the six back ends make of generated points.

models/swipe/python.sh -m scikit_values > plugins/swipe/backend/testdata/scikit.json
"""

import json
import warnings

import numpy as np
from sklearn.covariance import ShrunkCovariance
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity
from sklearn.svm import SVC, OneClassSVM

ADDED_VARIANCE = 1e-3


def mixture(owner: np.ndarray) -> GaussianMixture:
    """Starts from the earlier and the later points, and takes 20 rounds, as the Go code does."""
    halves = np.array_split(owner, 2)
    warnings.simplefilter("ignore", ConvergenceWarning)
    return GaussianMixture(
        2,
        covariance_type="diag",
        reg_covar=ADDED_VARIANCE,
        tol=0,
        max_iter=20,
        weights_init=[len(half) / len(owner) for half in halves],
        means_init=[half.mean(0) for half in halves],
        precisions_init=[1 / (half.var(0) + ADDED_VARIANCE) for half in halves],
    ).fit(owner)


def case(size: int, swipes: int, bandwidth: float, gamma: float) -> dict[str, object]:
    rng = np.random.default_rng(size)
    centres = rng.normal(0, 0.5, (3, size))

    def points(count: int, clusters: int, spread: float) -> np.ndarray:
        chosen = centres[rng.integers(clusters, size=count)]
        return ((chosen + rng.normal(0, spread, (count, size))) / size**0.5).round(3)

    owner, others, tests = points(swipes, 2, 0.4), points(30, 3, 0.7), points(8, 3, 0.5)
    binary = SVC(gamma=gamma, class_weight="balanced", tol=1e-7)
    binary.fit(np.concatenate([owner, others]), [1] * len(owner) + [0] * len(others))
    scores = {
        "euclidean": -pairwise_distances(tests, owner).mean(1),
        "shrunk": -ShrunkCovariance().fit(owner).mahalanobis(tests),
        "kde": KernelDensity(bandwidth=bandwidth).fit(owner).score_samples(tests),
        "gmm": mixture(owner).score_samples(tests),
        "ocsvm": OneClassSVM(gamma=gamma, tol=1e-7).fit(owner).decision_function(tests) / len(owner),
        "bsvm": binary.decision_function(tests),
    }
    return {
        "bandwidth": bandwidth,
        "gamma": gamma,
        "owner": owner.tolist(),
        "others": others.tolist(),
        "tests": tests.tolist(),
        "scores": {name: values.tolist() for name, values in scores.items()},
    }


if __name__ == "__main__":
    print(json.dumps([case(6, 41, 0.9, 0.5), case(64, 20, 0.25, 4.0)], separators=(",", ":")))
