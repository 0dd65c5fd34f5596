"""The family of Gaussians under a Normal-inverse-Wishart prior.

The dimensions form independent blocks of equal size: one block for a full covariance, and one
for each dimension for a diagonal one. Square arrays hold their upper triangle only.
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.kernels.compiler import inlined, kernel, subroutine
from stickbreak.kernels.mixtures.families import predictives_by_logs
from stickbreak.kernels.mixtures.partition_moves import choose

_LEAST_PIVOT = 1e-14  # Times the prior's. Only rounding can bring a pivot below the prior's own.


class Gaussian(NamedTuple):
    """A slot keeps the moments of its points. What follows from them is redone when needed."""

    points: Floats  # (n_items, n_blocks, size)
    prior_mean: Floats  # (n_blocks, size)
    prior_scatter: Floats  # (n_blocks, size, size)
    mean_precision: float
    degrees_of_freedom: float
    counts: Floats  # (n_slots,)
    means: Floats  # (n_slots, n_blocks, size)
    scatters: Floats  # (n_slots, n_blocks, size, size) about the means
    outdated: Flags  # (n_slots,) whether a slot changed since the four caches below were computed
    centres: Floats  # like `means`: the posterior mean
    factors: Floats  # like `scatters`: the posterior scatter's Cholesky factor, diagonal inverted
    log_peaks: Floats  # (n_slots,) the predictive density at the centre
    log_marginals: Floats  # (n_slots,) up to a constant for each point and for each slot
    offset: Floats  # (size,) scratch

    def add(self, item: int, slot: int) -> None:
        _shift(self, item, slot, 1.0)

    def remove(self, item: int, slot: int) -> None:
        _shift(self, item, slot, -1.0)

    def transfer(self, items: Ints, source: int, target: int) -> float:
        before = log_marginal(self, source) + log_marginal(self, target)
        for item in items:
            self.remove(item, source)
            self.add(item, target)
        return log_marginal(self, source) + log_marginal(self, target) - before

    def log_predictive(self, item: int, slot: int) -> float:
        """A Student t in each block."""
        if self.outdated[slot]:
            refresh(self, slot)
        precision, size = self.mean_precision + self.counts[slot], self.points.shape[2]
        offset, factors, log, product = self.offset, self.factors, 0.0, 1.0
        for block in range(self.points.shape[1]):
            for i in range(size):
                offset[i] = self.points[item, block, i] - self.centres[slot, block, i]
            distance = 0.0
            for i in range(size):
                whitened = offset[i] * factors[slot, block, i, i]
                distance += whitened * whitened
                for j in range(np.uint64(i + 1), np.uint64(size)):
                    offset[j] -= whitened * factors[slot, block, i, j]
            product *= 1 + distance * precision / (precision + 1)
            if product > 1e100:
                log, product = log + math.log(product), 1.0
        power = (self.degrees_of_freedom + self.counts[slot] + 1) / 2
        return float(self.log_peaks[slot] - power * (log + math.log(product)))

    def predictives(self, item: int, out: Floats) -> float:
        return predictives_by_logs(self, item, out)


@inlined
def _shift(family: Gaussian, item: int, slot: int, sign: float) -> None:
    """Welford's update, which does not lose a narrow cluster's width to cancellation."""
    before, size = family.counts[slot], family.points.shape[2]
    after, offset = before + sign, family.offset
    family.counts[slot], family.outdated[slot] = after, True
    kept, step = (1.0, sign / after) if after > 0 else (0.0, 0.0)
    for block in range(family.points.shape[1]):
        for i in range(size):
            offset[i] = family.points[item, block, i] - family.means[slot, block, i]
            family.means[slot, block, i] = kept * family.means[slot, block, i] + step * offset[i]
        for i in range(size):
            weight = before * step * offset[i]
            for j in range(np.uint64(i), np.uint64(size)):
                scatter = family.scatters[slot, block, i, j]
                family.scatters[slot, block, i, j] = kept * scatter + weight * offset[j]


@subroutine
def refresh(family: Gaussian, slot: int) -> None:
    n, (_, n_blocks, size) = family.counts[slot], family.points.shape
    precision, freedom = family.mean_precision + n, family.degrees_of_freedom + n
    offset, factors, log_root = family.offset, family.factors, 0.0
    for block in range(n_blocks):
        for i in range(size):
            offset[i] = family.means[slot, block, i] - family.prior_mean[block, i]
            family.centres[slot, block, i] = family.prior_mean[block, i] + n / precision * offset[i]
        for i in range(size):
            weight = family.mean_precision * n / precision * offset[i]
            for j in range(np.uint64(i), np.uint64(size)):
                scatter = family.prior_scatter[block, i, j] + family.scatters[slot, block, i, j]
                factors[slot, block, i, j] = scatter + weight * offset[j]
        for i in range(size):
            least = _LEAST_PIVOT * family.prior_scatter[block, i, i]
            inverse = 1 / math.sqrt(max(factors[slot, block, i, i], least))
            factors[slot, block, i, i], log_root = inverse, log_root - math.log(inverse)
            for j in range(np.uint64(i + 1), np.uint64(size)):
                factors[slot, block, i, j] = offset[j] = factors[slot, block, i, j] * inverse
            for row in range(np.uint64(i + 1), np.uint64(size)):
                weight = offset[row]
                for j in range(row, np.uint64(size)):
                    factors[slot, block, row, j] -= weight * offset[j]
    shape = math.lgamma((freedom + 1) / 2) - math.lgamma((freedom + 1 - size) / 2)
    spread = size / 2 * math.log(math.pi * (precision + 1) / precision)
    family.log_peaks[slot] = n_blocks * (shape - spread) - log_root
    family.log_marginals[slot] = -freedom * log_root - n_blocks * size / 2 * math.log(precision)
    family.outdated[slot] = False


@subroutine
def log_marginal(family: Gaussian, slot: int) -> float:
    """Subtract an empty slot's, and half of ln π for each coordinate, to get ln m(points)."""
    if family.outdated[slot]:
        refresh(family, slot)
    freedom = family.degrees_of_freedom + family.counts[slot]
    _, n_blocks, size = family.points.shape
    gammas = 0.0
    for i in range(size):
        gammas += math.lgamma((freedom - i) / 2)
    return float(family.log_marginals[slot] + n_blocks * gammas)


@kernel
def slice_assign(
    points: Floats,
    slices: Floats,
    weights: Floats,
    centres: Floats,
    whiteners: Floats,
    log_peaks: Floats,
    log_offsets: Floats,
    least_distances: Floats,
    draws: Floats,
    labels: Ints,
) -> None:
    """Move each point among the Gaussians whose weight is above its slice (Walker 2007).

    `weights` must descend, and `whiteners` are lower triangular. A Gaussian is dropped as soon as
    it falls 40 nats behind the best so far, which no 53-bit draw could notice. For most,
    `least_distances` shows that at once: it bounds each point's Mahalanobis distance from each.
    `log_offsets` is the rest of its likelihood under each, such as that of its categories.
    """
    (_, n_blocks, size), densities = points.shape, np.empty(len(weights))
    offset = np.empty(size)
    for item in range(len(points)):
        own, floor, best, n = labels[item], -np.inf, -np.inf, 0
        while n < len(weights) and weights[n] > slices[item]:
            n += 1
        for turn in range(n):
            k = own if turn == 0 else turn - (turn <= own)
            log = log_peaks[k] + log_offsets[item, k]
            if log - max(least_distances[item, k], 0) ** 2 / 2 < floor:
                densities[k] = -np.inf
                continue
            for block in range(n_blocks):
                for i in range(size):
                    offset[i], whitened = points[item, block, i] - centres[k, block, i], 0.0
                    for j in range(i + 1):
                        whitened += whiteners[k, block, i, j] * offset[j]
                    log -= whitened * whitened / 2
                    if log < floor:
                        break
                if log < floor:
                    log = -np.inf
                    break
            densities[k], best = log, max(best, log)
            floor = best - 40
        for k in range(n):
            densities[k] = math.exp(densities[k] - best) if densities[k] > floor else 0
        labels[item] = choose(densities, n, own, draws[item])
