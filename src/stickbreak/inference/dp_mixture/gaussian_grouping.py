"""Clusters from Gaussians: a group of points that is not Gaussian takes several of them."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from stickbreak.arrays import Floats, Ints

_NEIGHBOURS, _STEPS = 8, 8
_LOG_DEPTH = np.log(2)  # A valley falls below half of the lower peak.


def group_gaussians(
    means: Floats,
    covariances: Floats,
    log_density: Callable[[Floats], Floats],
    earlier: Ints | None = None,
) -> Ints:
    """Number the clusters that Gaussians form when those with no valley between them are joined.

    Passes are taken from the highest down, and each is compared with the peaks of the whole
    clusters on its sides. So a small Gaussian in a valley joins one side, and is no bridge.
    The first Gaussians keep their `earlier` clusters, which are never joined to each other.
    """
    earlier = np.zeros(0, np.int64) if earlier is None else earlier
    n, n_earlier = len(means), int(earlier.max(initial=-1)) + 1
    clusters = np.r_[earlier, n_earlier + np.arange(n - len(earlier))]
    flat = means.reshape(n, -1)
    nearest = KDTree(flat).query(flat, range(1, min(_NEIGHBOURS + 1, n) + 1))[1]
    pairs = np.unique(
        np.sort([np.arange(n).repeat(nearest.shape[1]), nearest.ravel()], axis=0), axis=1
    ).T
    paths = _paths(means[pairs], covariances[pairs])
    passes = log_density(paths.reshape(-1, *means.shape[1:])).reshape(len(pairs), -1).min(axis=1)
    peaks = np.full(clusters.max() + 1, -np.inf)
    np.maximum.at(peaks, clusters, log_density(means))
    for pair in np.argsort(-passes, kind="stable"):
        first, second = sorted(clusters[pairs[pair]])
        if second >= n_earlier and passes[pair] > min(peaks[first], peaks[second]) - _LOG_DEPTH:
            clusters[clusters == second], peaks[first] = first, max(peaks[first], peaks[second])
    return np.unique(clusters, return_inverse=True)[1]


def _paths(means: Floats, covariances: Floats) -> Floats:
    """Points from one mean of each pair to the other, by way of the peak of their product.

    Along a curved group the straight line would leave the ridge.
    """
    gaps = np.linalg.solve(covariances.sum(axis=1), (means[:, 1] - means[:, 0])[..., None])
    meetings = means[:, 0] + (covariances[:, 0] @ gaps)[..., 0]
    return np.linspace(means, meetings[:, None], _STEPS, axis=1)
