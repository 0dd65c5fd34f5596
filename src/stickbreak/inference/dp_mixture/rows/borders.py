"""Components that do not lie within one cluster: on the border of two, or over several."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from stickbreak.arrays import Array, CountMatrix, Counts, Flags, Floats, Ints
from stickbreak.inference.moments import Moments, one_hot, outer

_COVERED = 4.0  # The squared standard scores within which a halo has the cores of clusters.


def settle_borders(clusters: Ints, moments: Moments, marks: Floats, reaches: Ints) -> Ints:
    """Move components to the cluster under which, as one Gaussian, their rows are likeliest.

    Their highest pass leads to the denser cluster, though a diffuse one may suit them far better.
    `reaches` pairs each component that may move with one that it touches. A cluster keeps its
    largest component. `marks` are further coordinates, of variance 1.
    """
    clusters, sizes = clusters.copy(), moments.counts
    is_solid = _are_solid(clusters, moments)
    for component in sorted(set(reaches[:, 0]), key=lambda each: -sizes[each]):
        own, touched = clusters[component], clusters[reaches[reaches[:, 0] == component, 1]]
        choices = np.union1d(own, touched[is_solid[touched]])
        if choices[1:].size and is_solid[own] and sizes[component] < sizes[clusters == own].max():
            rest = np.flatnonzero(np.isin(clusters, choices) & (np.arange(len(sizes)) != component))
            places = choices.searchsorted(clusters[rest])
            pooled = moments.take(rest).pooled(places, len(choices))
            centres = one_hot(places).T @ (sizes[rest, None] * marks[rest])
            gaps = centres / pooled.counts[:, None] - marks[component]
            fits = _mean_log_joints(moments.take(np.array([component])), pooled)
            clusters[component] = choices[np.argmax(fits - np.square(gaps).sum(axis=1) / 2)]
    return clusters


def are_halos(clusters: Ints, moments: Moments, marks: Floats) -> Flags:
    """Which components lie over the densest ones of several clusters, as their tails do."""
    sizes, means, scatters = moments
    covariances = scatters / sizes[:, None, None, None]
    heights = np.log(sizes) - np.linalg.slogdet(covariances)[1].sum(axis=1) / 2
    order = np.argsort(-heights, kind="stable")
    cores = order[np.unique(clusters[order], return_index=True)[1]]
    gaps = np.moveaxis(means[cores] - means[:, None], 1, -1)
    squares = (gaps * np.linalg.solve(covariances, gaps)).sum(axis=(1, 2))
    squares += cdist(marks, marks[cores], "sqeuclidean")
    squares[cores] = np.inf
    return np.asarray((squares < _COVERED).sum(axis=1) > 1)


def cut_halos(
    halos: Flags, homes: Ints, weights: CountMatrix, labels: Counts, clusters: Ints
) -> tuple[CountMatrix, Counts, Ints]:
    """Cut each halo into a component for each cluster that is home to some of its rows."""
    n_clusters, cells = clusters.max() + 1, (weights + 1e-9 * one_hot(labels, len(halos))).tocoo()

    def pieces(rows: Array, components: Array) -> Ints:
        own = np.where(halos[components], homes[rows], clusters[components])
        return np.asarray(components * n_clusters + own)

    whole = (np.arange(len(halos)) * n_clusters + clusters)[~halos]
    kept = np.union1d(whole, taken := pieces(cells.row, cells.col))
    places = cells.row, kept.searchsorted(taken)
    return (
        sparse.csr_array((cells.data, places), (len(labels), len(kept))),
        kept.searchsorted(pieces(np.arange(len(labels)), labels)).astype(np.int32),
        kept % n_clusters,
    )


def _are_solid(clusters: Ints, moments: Moments) -> Flags:
    """One Gaussian cannot stand for a curved cluster, whose centre is an unusual place in it."""
    sizes, means, scatters = moments
    pooled, largest = moments.pooled(clusters, n := int(clusters.max()) + 1), np.zeros(n)
    gaps = (pooled.means[clusters] - means)[..., None]
    squares = sizes * (gaps * np.linalg.solve(scatters, gaps)).sum(axis=(1, 2, 3))
    np.maximum.at(largest, clusters, sizes)
    heights = np.bincount(clusters, sizes * np.exp(-squares / 2)) / largest
    return np.asarray(heights > np.exp(-means[0].size / 4))  # A usual row is twice as far down.


def _mean_log_joints(group: Moments, candidates: Moments) -> Floats:
    """Of one group's rows with each candidate, up to a constant."""
    covariances = candidates.scatters / candidates.counts[:, None, None, None]
    spreads = group.scatters / group.counts[0] + outer(group.means - candidates.means)
    squares = np.einsum("kbii->k", np.linalg.solve(covariances, spreads))
    log_volumes = np.linalg.slogdet(covariances)[1].sum(axis=1)
    return np.asarray(np.log(candidates.counts) - (log_volumes + squares) / 2)
