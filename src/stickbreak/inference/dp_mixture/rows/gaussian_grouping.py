"""Clusters from components: a group of rows that is not Gaussian takes several of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from stickbreak.arrays import Counts, Floats, Ints
from stickbreak.inference.dp_mixture.rows.borders import settle_borders
from stickbreak.inference.dp_mixture.rows.cells import RowCells
from stickbreak.inference.dp_mixture.rows.frozen_rows import FrozenRows
from stickbreak.inference.moments import Moments
from stickbreak.parallel.threads import Threads

_NEIGHBOURS, _STEPS, _ROUNDS = 20, 8, 2
_PLANE, _BLUR_SEED = 2, 2**40
# A depth is the log of a peak over a pass. Gaussians tiling a flat group leave such ripples.
_RIPPLE = 0.6
_CHANCE = 3.0  # Over the root of the smaller side's rows, the depth that sampling alone can give.
_MOSTLY = 0.8  # A cluster with this share in one component is a lone Gaussian.
_TOUCHING = 3.0  # The most depth, from a component's own peak, of a pass that it may cross.
_EVIDENT = 1.8  # Standard errors by which the rows in a shallow valley must fall short.


class Landscape(NamedTuple):
    """The components, and the density that they make."""

    sizes: Floats
    means: Floats  # (n_components, n_blocks, size)
    covariances: Floats
    marks: Floats  # (n_components, n_levels) more coordinates, of variance 1
    log_density: Callable[[Floats], Floats]  # Of flattened means, followed by marks.
    shortfall: Callable[[int, int], float]  # Of rows between two components, in standard errors.


def clusters_of(
    frozen: FrozenRows,
    rows: RowCells,
    labels: Counts,
    threads: Threads,
    earlier: Ints | None = None,
    detail: float = 1,
) -> Ints:
    """Return each component's cluster, given some rows, with exact numbers, and theirs."""
    sizes, means, scatters = frozen.gaussians.expected()
    covariances, marks = scatters / sizes[:, None, None, None], frozen.marks
    # In many dimensions a slightly tighter component towers over its neighbours and hides every
    # valley. So each gets the height that it would have if the rows were seen in a plane.
    log_volumes = np.linalg.slogdet(covariances)[1].sum(axis=1) / 2
    lifts = (log_volumes - log_volumes.max()) * (1 - _PLANE / max(means[0].size, _PLANE))

    def log_density(places: Floats) -> Floats:
        numbers = places[:, : means[0].size].reshape(len(places), *means.shape[1:])
        shares, logs = frozen.gaussians.score(np.ascontiguousarray(numbers), threads)
        nearness = np.exp(lifts - cdist(places[:, means[0].size :], marks, "sqeuclidean") / 2)
        return np.asarray(logs + np.log((shares * nearness).sum(axis=1) + 1e-300))

    def shortfall(first: int, second: int) -> float:
        own, pair = rows.take((labels == first) | (labels == second)), [first, second]
        return _shortfall(_along(own, means[pair], covariances[pair], frozen, pair))

    landscape = Landscape(sizes, means, covariances, marks, log_density, shortfall)
    return largest_first(group_gaussians(landscape, earlier, detail), sizes, earlier)


def largest_first(clusters: Ints, sizes: Floats, earlier: Ints | None) -> Ints:
    """Renumber the clusters that follow any `earlier` ones."""
    n_fixed = 0 if earlier is None else earlier.max() + 1
    by_size = np.argsort(-np.bincount(clusters, sizes)[n_fixed:], kind="stable")
    return np.asarray(np.argsort(np.r_[:n_fixed, n_fixed + by_size])[clusters])


def before_joining(n_components: int, earlier: Ints | None) -> tuple[Ints, int]:
    """Give each new component a cluster of its own. Also return how many are `earlier` ones."""
    earlier = np.zeros(0, np.int64) if earlier is None else earlier
    n_earlier = int(earlier.max(initial=-1)) + 1
    return np.r_[earlier, n_earlier + np.arange(n_components - len(earlier))], n_earlier


def group_gaussians(landscape: Landscape, earlier: Ints | None = None, detail: float = 1) -> Ints:
    """Number the clusters that Gaussians form when those with no valley between them are joined.

    Passes are taken from the highest down, and each is compared with the peaks of the whole
    clusters on its sides. So a small Gaussian in a valley joins one side, and is no bridge.
    The first Gaussians keep their `earlier` clusters, which are never joined to each other.
    """
    sizes, means, covariances, marks, log_density, shortfall = landscape
    clusters, n_earlier = before_joining(len(means), earlier)
    is_new = clusters >= n_earlier
    places = np.hstack([means.reshape(len(means), -1), marks])
    pairs = _neighbours(places)
    paths = _paths(means[pairs], covariances[pairs], marks[pairs])
    passes = log_density(paths.reshape(-1, places.shape[1])).reshape(len(pairs), -1).min(axis=1)
    rows, heights = np.bincount(clusters, sizes), log_density(places)
    peaks, largest = np.full((2, len(rows)), -np.inf)
    np.maximum.at(peaks, clusters, heights)
    np.maximum.at(largest, clusters, sizes)
    for pair in np.tile(np.argsort(-passes, kind="stable"), _ROUNDS):
        both = first, second = sorted(clusters[pairs[pair]])
        if first == second or second < n_earlier:
            continue
        depth, fewer = (peaks[both].min() - passes[pair]) / detail**2, rows[both].min()
        beyond_chance = depth - _CHANCE / np.sqrt(fewer) - _overfit(means[0].size / fewer)
        is_no_ripple = depth > _RIPPLE or (largest[both] > _MOSTLY * rows[both]).all()
        is_doubtful = beyond_chance > 0 and is_no_ripple  # Then the rows themselves decide.
        if beyond_chance > _RIPPLE or (is_doubtful and shortfall(*pairs[pair]) > _EVIDENT * detail):
            continue
        clusters[clusters == second] = first
        peaks[first], largest[first] = peaks[both].max(), largest[both].max()
        rows[first] = rows[both].sum()
    reaches = np.r_[pairs, pairs[:, ::-1]]
    reaches = reaches[np.tile(passes, 2) > heights[reaches[:, 0]] - _TOUCHING]
    return settle_borders(
        np.unique(clusters, return_inverse=True)[1],
        Moments(sizes, means, covariances * sizes[:, None, None, None]),
        marks,
        reaches[is_new[reaches[:, 0]]],
    )


def _neighbours(places: Floats) -> Ints:
    """Pairs in which one is among the other's nearest."""
    nearest = KDTree(places).query(places, range(1, min(_NEIGHBOURS + 1, len(places)) + 1))[1]
    pairs = np.c_[np.arange(len(places)).repeat(nearest.shape[1]), nearest.ravel()]
    return np.asarray(np.unique(np.sort(pairs), axis=0))


def _overfit(dimensions_a_row: float) -> float:
    """The depth that a component gains by being fitted to under three rows a dimension."""
    return float(np.clip(3 * dimensions_a_row - 1, 0, dimensions_a_row))


def _along(
    rows: RowCells, means: Floats, covariances: Floats, frozen: FrozenRows, pair: list[int]
) -> Floats:
    """Place rows on the linear discriminant of two components, whose means are at 0 and 1."""
    gap, shares = means[1] - means[0], frozen.shares[pair]
    direction = 2 * np.linalg.solve(covariances.sum(axis=0), gap[..., None])[..., 0]
    ratios = np.log(shares[1] / shares[0])
    firsts, seconds = frozen.categories.totals(shares * ratios)
    by_column = np.where(rows.levels < 0, (firsts + seconds) / 2, ratios[rows.levels]) - firsts
    along = ((rows.lower - means[0]) * direction).sum(axis=(1, 2)) + by_column.sum(axis=1)
    length = (gap * direction).sum() + (seconds - firsts).sum() + 1e-100
    # A few categories put the rows on a lattice, whose gaps are no valley. Its usual step is
    # the mean of the columns' steps, each weighted by its own size.
    step = np.square((seconds - firsts) / length).sum()
    blur = np.random.default_rng(_BLUR_SEED).normal(0, step / 2, len(along))
    return np.asarray(along / length + blur)


def _shortfall(along: Floats) -> float:
    """By how many standard errors fewer rows lie halfway than about either mean."""
    first, between, second = (np.abs(along[:, None] - [0, 0.5, 1]) < 0.2).sum(axis=0)
    return float((min(first, second) - between) / np.sqrt(min(first, second) + between + 1))


def _paths(means: Floats, covariances: Floats, marks: Floats) -> Floats:
    """Places from one mean of each pair to the other, by way of the peak of their product.

    Along a curved group the straight line would leave the ridge.
    """
    gaps = np.linalg.solve(covariances.sum(axis=1), (means[:, 1] - means[:, 0])[..., None])
    meetings = means[:, 0] + (covariances[:, 0] @ gaps)[..., 0]
    ends = np.concatenate([means.reshape(len(means), 2, -1), marks], axis=2)
    middles = np.hstack([meetings.reshape(len(means), -1), marks.mean(axis=1)])
    return np.linspace(ends, middles[:, None], _STEPS, axis=1)
