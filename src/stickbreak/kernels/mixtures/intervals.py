"""Gaussian points that are known only to lie between bounds.

Equal bounds are an exact value, finite ones a rounded value, and two infinite ones a missing
value. Points and bounds have the shape (n_items, n_blocks, size).
"""

import math
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Counts, Floats, Ints
from stickbreak.kernels.compiler import inlined, kernel, signed, subroutine
from stickbreak.kernels.mixtures.partition_moves import choose
from stickbreak.kernels.mixtures.truncated_normal import (
    LOG_ROOT_TWO_PI,
    draw_truncated,
    truncated_moments,
)
from stickbreak.kernels.randomness import stream, uniform

_LEAST_VARIANCE = 1e-14  # Times a coordinate's own. Only rounding can leave it less.


class Filter(NamedTuple):
    """A Gaussian conditioned on some coordinates, one after another. Each array is by step."""

    coordinates: Ints
    covariances: Floats  # (size, size) with each earlier step's, before that was conditioned on
    shifts: Floats  # What a step adds to a later mean, for each unit of covariance.
    gains: Floats  # What it takes from a later covariance, likewise.
    gained: Floats  # Scratch.


@kernel
def new_filter(size: int) -> Filter:
    vectors = np.empty((3, size))
    return Filter(
        np.empty(size, np.int64), np.empty((size, size)), vectors[0], vectors[1], vectors[2]
    )


@kernel
def log_probabilities(lower: Floats, upper: Floats, means: Floats, covariances: Floats) -> Floats:
    """Return, by item and Gaussian, the log density of the exact values times the others' mass.

    It is exact with at most one rounded value in a block. After each, the distribution is
    replaced by the Gaussian with its mean and covariance (Mendell and Elston 1974).
    """
    logs, state = np.zeros((len(lower), len(means))), new_filter(lower.shape[2])
    for item in range(len(lower)):
        for k in range(len(means)):
            for block in range(lower.shape[1]):
                bounds = lower[item, block], upper[item, block]
                logs[item, k] += _observe(state, *bounds, means[k, block], covariances[k, block])[0]
    return logs


@kernel
def redraw_within_bounds(
    points: Floats,
    lower: Floats,
    upper: Floats,
    labels: Counts,
    means: Floats,
    precisions: Floats,
    seed: int,
) -> None:
    """Draw each coordinate that is not exact, given the point's others and its Gaussian."""
    n_items, n_blocks, size = points.shape
    for item in range(n_items):
        k = signed(labels[item])
        for block in range(n_blocks):
            for i in range(size):
                low, high, pull = lower[item, block, i], upper[item, block, i], 0.0
                if low == high:
                    continue
                for j in range(size):
                    pull += precisions[k, block, i, j] * (
                        points[item, block, j] - means[k, block, j]
                    )
                root = math.sqrt(precisions[k, block, i, i])
                centre = points[item, block, i] - pull / precisions[k, block, i, i]
                random = stream(seed, (item * n_blocks + block) * size + i)
                draw = draw_truncated((low - centre) * root, (high - centre) * root, random)
                points[item, block, i] = min(max(centre + draw / root, low), high)


@kernel
def reseat_with_missing_values(
    items: Ints,
    points: Floats,
    lower: Floats,
    upper: Floats,
    labels: Counts,
    sizes: Floats,
    means: Floats,
    covariances: Floats,
    log_offsets: Floats,
    seed: int,
) -> None:
    """Draw each item's Gaussian with its missing values integrated out, and then those values.

    A value that was drawn in one cluster would otherwise hold its item there. An item that is
    alone stays. `log_offsets`, by place in `items` and by Gaussian, is the rest of its likelihood.
    """
    _, n_blocks, size = points.shape
    state, weights = new_filter(size), np.empty(len(sizes))
    low, high = np.empty((n_blocks, size)), np.empty((n_blocks, size))
    for place, item in enumerate(items):
        old, random = signed(labels[item]), stream(seed, place)
        if sizes[old] == 1:
            continue
        sizes[old] -= 1
        for block in range(n_blocks):
            for i in range(size):
                missing = _is_missing(lower[item, block, i], upper[item, block, i])
                low[block, i] = -np.inf if missing else points[item, block, i]
                high[block, i] = np.inf if missing else points[item, block, i]
        best = -np.inf
        for k in range(len(sizes)):
            weights[k] = math.log(sizes[k]) + log_offsets[place, k]
            for block in range(n_blocks):
                gaussian = means[k, block], covariances[k, block]
                weights[k] += _observe(state, low[block], high[block], *gaussian)[0]
            best = max(best, weights[k])
        for k in range(len(sizes)):
            weights[k] = math.exp(weights[k] - best)
        new = labels[item] = choose(weights, len(sizes), old, uniform(random, 0))
        sizes[new] += 1
        for block in range(n_blocks):
            gaussian = means[new, block], covariances[new, block]
            step = _observe(state, low[block], high[block], *gaussian)[1]
            for i in range(size):
                if low[block, i] < high[block, i]:
                    mean, variance = _predict(state, step, i, *gaussian)
                    draw = draw_truncated(-np.inf, np.inf, stream(random, 1 + block * size + i))
                    points[item, block, i] = mean + draw * math.sqrt(variance)
                    _condition(state, step, variance, draw, 0.0)
                    step += 1


@subroutine
def _observe(
    state: Filter, lower: Floats, upper: Floats, means: Floats, covariance: Floats
) -> tuple[float, int]:
    """Condition on the exact values and then the rounded; return the log and the steps taken."""
    log, product, step = 0.0, 1.0, 0
    for turn in range(2):
        for i in range(len(means)):
            low, high = lower[i], upper[i]
            if (low < high) != turn or _is_missing(low, high):
                continue
            mean, variance = _predict(state, step, i, means, covariance)
            root = math.sqrt(variance)
            score, left = (low - mean) / root, 0.0
            if low == high:
                log, product = log - score * score / 2 - LOG_ROOT_TWO_PI, product * root
                if not 1e-100 < product < 1e100:
                    log, product = log - math.log(product), 1.0
            else:
                log_mass, score, left = truncated_moments(score, (high - mean) / root)
                log += log_mass
            _condition(state, step, variance, score, left)
            step += 1
    return log - math.log(product), step


@subroutine
def _predict(
    state: Filter, step: int, i: int, means: Floats, covariance: Floats
) -> tuple[float, float]:
    """Return coordinate i's mean and variance, given the earlier steps."""
    mean, variance = means[i], covariance[i, i]
    for earlier in range(np.uint64(step)):
        shared = covariance[i, state.coordinates[earlier]]
        for between in range(earlier):
            shared -= state.gained[between] * state.covariances[earlier, between]
        state.covariances[step, earlier] = shared
        state.gained[earlier] = shared * state.gains[earlier]
        mean += shared * state.shifts[earlier]
        variance -= shared * state.gained[earlier]
    state.coordinates[step] = i
    return mean, max(variance, _LEAST_VARIANCE * covariance[i, i])


@inlined
def _condition(state: Filter, step: int, variance: float, score: float, left: float) -> None:
    """The step's coordinate turned out at this standard score, with this share of variance left."""
    state.shifts[step], state.gains[step] = score / math.sqrt(variance), (1 - left) / variance


@inlined
def _is_missing(low: float, high: float) -> bool:
    return low == -np.inf and high == np.inf
