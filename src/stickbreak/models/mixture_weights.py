"""Mixing weights that a user gives in order to generate documents."""

import numpy as np
from numpy.typing import ArrayLike

from stickbreak.arrays import Floats
from stickbreak.errors import InputError


def given_weights(weights: ArrayLike | None, n_clusters: int) -> Floats:
    """Equal ones by default."""
    shares = np.full(n_clusters, 1 / n_clusters) if weights is None else np.asarray(weights, float)
    if shares.shape != (n_clusters,) or not (shares >= 0).all() or not np.isclose(shares.sum(), 1):
        raise InputError(f"weights must be {n_clusters:,} probabilities that sum to 1.")
    return np.asarray(shares / shares.sum())
