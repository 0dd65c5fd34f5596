"""Walker's slice sampler: given the weights and the components, rows are independent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Counts, Floats, Ints
from stickbreak.inference.dp_mixture.rows.category_components import CategoryComponents
from stickbreak.kernels.mixtures.gaussian import slice_assign
from stickbreak.parallel.threads import Threads

POINTS_A_TASK = 4096
_LEAST_TASK = 100


class Drawn(NamedTuple):
    """Components, drawn from their posteriors."""

    means: Floats  # (n_components, n_blocks, size)
    whiteners: Floats  # Lower triangular W, whose WᵀW is the precision.
    log_shares: Floats  # (n_components, n_levels)


def slice_step(
    points: Floats,
    categories: CategoryComponents,
    labels: Counts,
    sizes: Floats,
    concentration: float,
    draw: Callable[[int], Drawn],
    rng: np.random.Generator,
    threads: Threads,
) -> Counts:
    """Redraw all labels. `draw` gives the clusters' components, and then some from the prior."""
    *weights, unused = rng.dirichlet(np.append(sizes, concentration))
    slices = rng.random(len(labels)) * np.array(weights)[labels]
    least = slices.min()
    while unused > least:
        weights.append(unused * rng.beta(1, concentration))
        unused -= weights[-1]
    order = np.argsort(-np.array(weights), kind="stable")
    means, whiteners, log_shares = (part[order] for part in draw(len(weights) - len(sizes)))
    log_peaks = np.log(np.einsum("kbii->kbi", whiteners)).sum(axis=(1, 2))
    drawn = np.array(weights)[order], means, whiteners, log_peaks
    ranks, draws = np.argsort(order)[labels], rng.random(len(labels))

    def assign(items: Ints) -> None:
        own, bounds = ranks[items], least_distances(points[items], means, whiteners)
        offsets = categories.log_likelihoods(items, log_shares)
        slice_assign(points[items], slices[items], *drawn, offsets, bounds, draws[items], own)
        ranks[items] = own

    threads.map(assign, _tasks_by_label(labels))
    return order[ranks].astype(np.int32)


def least_distances(points: Floats, means: Floats, whiteners: Floats) -> Floats:
    """Bound points' distances from each Gaussian, by their parts along one direction.

    That is the direction of the points' mean, so the bound is close if they lie together.
    """
    ways = whiteners @ (points.mean(axis=0) - means)[..., None]
    lengths = np.sqrt(np.square(ways).sum(axis=(1, 2, 3), keepdims=True))
    normals = (whiteners.mT @ (ways / np.maximum(lengths, 1e-300))).reshape(len(means), -1)
    intercepts = (normals * means.reshape(normals.shape)).sum(axis=1)
    return np.asarray(points.reshape(len(points), -1) @ normals.T - intercepts)


def _tasks_by_label(labels: Counts) -> list[Ints]:
    """Cut the points into runs that each hold one cluster, or else several small ones."""
    sizes = np.bincount(labels)
    cuts = np.r_[sizes.cumsum()[sizes >= _LEAST_TASK], 0 : len(labels) : POINTS_A_TASK]
    runs = np.split(np.argsort(labels, kind="stable"), np.unique(cuts))
    return [run for run in runs if len(run)]


def point_tasks(n_points: int) -> list[slice]:
    return [slice(start, start + POINTS_A_TASK) for start in range(0, n_points, POINTS_A_TASK)]
