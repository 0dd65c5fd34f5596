"""Filling a family's slots, and scoring items under them."""

import numpy as np

from stickbreak.arrays import Counts, Floats
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.mixtures.families import Family
from stickbreak.kernels.mixtures.partition_moves import Partition, choose, first_vacant, join, leave


@kernel
def add_all(family: Family, labels: Counts) -> None:
    for item in range(len(labels)):
        family.add(item, signed(labels[item]))


@kernel
def score_items(
    family: Family, sizes: Floats, concentration: float, shares: Floats, log_densities: Floats
) -> None:
    """Score every item under clusters of these sizes, which an empty slot must follow.

    `shares` gets the probabilities of those clusters alone, unless it has just one row to work
    in. `log_densities` gets the predictive density, which includes a new cluster.
    """
    for item in range(len(log_densities)):
        row = shares[min(item, len(shares) - 1)]
        log_densities[item] = _log_density(family, item, sizes, len(sizes), concentration, row)


@kernel
def score_left_out(family: Family, partition: Partition, concentration: float) -> Floats:
    """Return each item's log predictive density given all the others. A slot must be empty."""
    labels, sizes = partition.labels, partition.sizes
    log_densities, row = np.empty(len(labels)), np.empty(len(sizes))
    vacant = first_vacant(sizes)
    for item in range(len(labels)):
        leave(family, partition, item)
        log_densities[item] = _log_density(family, item, sizes, vacant, concentration, row)
        join(family, partition, item, signed(labels[item]))
    return log_densities


@inlined
def _log_density(
    family: Family, item: int, sizes: Floats, vacant: int, concentration: float, shares: Floats
) -> float:
    log_scale, total, n_items = family.predictives(item, shares), 0.0, 0.0
    for k in range(len(sizes)):
        shares[k] *= sizes[k]
        total, n_items = total + shares[k], n_items + sizes[k]
    for k in range(len(sizes)):
        shares[k] /= total
    fresh = np.log(concentration) + family.log_predictive(item, vacant)
    return float(np.logaddexp(log_scale + np.log(total), fresh) - np.log(n_items + concentration))


@kernel
def extend_particles(
    family: Family, sizes: Floats, item: int, concentration: float, draws: Floats
) -> Floats:
    """Seat one more item in each particle, and return its log predictive density there.

    Row p of `sizes` describes the family's next stretch of slots, and ends with an empty one.
    """
    n_particles, width = sizes.shape
    log_densities, weights = np.empty(n_particles), np.empty(width)
    for p in range(n_particles):
        n, largest, total = first_vacant(sizes[p]) + 1, -np.inf, 0.0
        for k in range(n):
            prior = sizes[p, k] if k < n - 1 else concentration
            weights[k] = np.log(prior) + family.log_predictive(item, p * width + k)
            largest = max(largest, weights[k])
        for k in range(n):
            weights[k] = np.exp(weights[k] - largest)
            total += weights[k]
        log_densities[p] = largest + np.log(total / (item + concentration))
        chosen = choose(weights, n, 0, draws[p])
        family.add(item, p * width + chosen)
        sizes[p, chosen] += 1
    return log_densities
