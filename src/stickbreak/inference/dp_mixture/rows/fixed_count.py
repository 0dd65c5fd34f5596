"""A given number of clusters from a mixture's components: cut the widest, then join the nearest."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from stickbreak.arrays import Array, Counts, Flags, Floats, Ints
from stickbreak.inference.dp_mixture.rows.frozen_rows import FrozenRows
from stickbreak.inference.dp_mixture.rows.gaussian_grouping import before_joining, largest_first
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.rows.start import coordinates, k_means, number_coordinates
from stickbreak.inference.moments import one_hot
from stickbreak.major import is_major
from stickbreak.parallel.threads import Threads

_ATTEMPTS = 4


def with_count(
    n: int,
    components: RowComponents,
    frozen: FrozenRows,
    labels: Counts,
    natural: Ints,
    earlier: Ints | None,
    rng: np.random.Generator,
) -> tuple[FrozenRows, Ints]:
    """Return components and their n clusters, given the rows' and the components' labels."""
    if earlier is None and is_major(np.bincount(labels)).sum() < n:
        frozen, pieces = _in_pieces(n, components, labels, frozen.gaussians.concentration, rng)
        natural = (one_hot(pieces).T @ one_hot(natural[labels])).argmax(axis=1)
    places = np.hstack([frozen.gaussians.moments.means[:, 0], frozen.shares])
    clusters = joined(places, frozen.sizes, natural, n, earlier)
    return frozen, largest_first(clusters, frozen.sizes, earlier)


def _in_pieces(
    n: int, rows: RowComponents, labels: Counts, concentration: float, rng: np.random.Generator
) -> tuple[FrozenRows, Counts]:
    """Cut components until n are major, and again if one is then no row's likeliest."""
    rows, likeliest = rows.under(rows.hyperparameters), labels
    for _ in range(_ATTEMPTS):
        labels = np.unique(likeliest, return_inverse=True)[1].astype(np.int32)
        # k-means would cut along a category first, whether or not it has to do with anything.
        for view in (number_coordinates, coordinates):
            labels = bisected(view(rows), labels, n, rng)
        # Under the prior of the whole, a small piece would lose its rows to its neighbours.
        rows.tune(rows.family(labels, labels.max() + 1))
        frozen = FrozenRows.labelled(rows, labels, concentration)
        likeliest = frozen.log_joints(rows.cells, Threads()).argmax(axis=1)
        if len(np.unique(likeliest)) >= n:
            break
    return frozen, labels


def bisected(
    places: Floats,
    labels: Counts,
    n: int,
    rng: np.random.Generator,
    counted: Callable[[Array], Array] = is_major,
) -> Counts:
    """Cut components in two by k-means until n count, given their sizes, or none is left to cut."""
    labels = labels.copy()
    for _ in range(2 * n):
        sizes = np.bincount(labels)
        if np.count_nonzero(counted(sizes)) >= n or len(sizes) >= 2 * n + 100:
            break
        sums = one_hot(labels).T @ places
        squares = np.bincount(labels, np.square(places).sum(axis=1))
        scatters = squares - np.square(sums).sum(axis=1) / np.maximum(sizes, 1)
        if scatters.max() < 1e-9:
            break
        members = np.flatnonzero(labels == scatters.argmax())
        labels[members[k_means(places[members], 2, rng) > 0]] = len(sizes)
    return labels


def joined(places: Floats, sizes: Floats, natural: Ints, n: int, earlier: Ints | None) -> Ints:
    """Join components by Ward's criterion until n clusters are left.

    `earlier` clusters stay apart.
    """
    clusters, n_earlier = before_joining(len(sizes), earlier)
    while clusters.max() >= n:
        members = one_hot(clusters).T * sizes
        rows = members.sum(axis=1)
        centres = members @ places / rows[:, None]
        costs = cdist(centres, centres, "sqeuclidean") / (1 / rows + 1 / rows[:, None])
        turns = _turns((members @ one_hot(natural)).argmax(axis=1), is_major(rows), n)
        turns[np.tril_indices(len(rows))] = turns[:n_earlier, :n_earlier] = np.inf
        first, second = divmod(np.lexsort([costs.ravel(), turns.ravel()])[0], len(rows))
        clusters[clusters == second] = first
        clusters -= clusters > second
    return np.asarray(clusters)


def _turns(homes: Ints, major: Flags, n: int) -> Floats:
    """Each pair's turn to be joined: within a natural cluster, with a minor one, and the rest."""
    are_major = major & major[:, None]
    are_needed = are_major & (major.sum() <= n)
    return np.select([(homes == homes[:, None]) & ~are_needed, ~are_major], [0.0, 1.0], 2.0)
