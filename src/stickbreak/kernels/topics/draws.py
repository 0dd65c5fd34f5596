"""Weighing topics and drawing one, sixteen at a time and without a branch.

Topics form rows of sixteen lanes. Tables are flat, and a `start` is where one of their rows begins.
"""

import numpy as np
from numpy import float32

from stickbreak.arrays import Counts, Singles
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.vectors import (
    LANES,
    broadcast,
    count_at_most,
    cumulative,
    lane,
    lanes_above,
    load,
    lowest_bit,
    multiply_add,
    prefetch,
    store,
)


@kernel
def weigh(
    factors: Singles,
    start: int,
    running: Singles,
    width: int,
    counts: Counts,
    word_start: int,
    next_word_start: int,
    word_prior: float32,
) -> None:
    """Sum factor × (count + prior) down each lane into `running`, and prefetch the next word."""
    sums, prior = broadcast(float32(0)), broadcast(word_prior)
    for k in range(0, width, LANES):
        prefetch(counts, next_word_start + k)
        sums = multiply_add(load(factors, start + k), load(counts, word_start + k) + prior, sums)
        store(running, k, sums)


@kernel
def draw(running: Singles, width: int, uniforms: tuple[float32, float32]) -> tuple[int, float32]:
    """Draw a lane, then a row within it. Return that topic, and the total weight.

    If any topic has positive weight, the one drawn does, for any uniforms in [0, 1).
    """
    last_row, zeros = width - LANES, broadcast(float32(0))
    lane_totals = load(running, last_row)
    partial_sums = cumulative(lane_totals)
    total = lane(partial_sums, LANES - 1)
    possible = lanes_above(lane_totals, zeros)
    passed = lanes_above(partial_sums, broadcast(uniforms[0] * total)) & possible
    # Partial sums round differently, so a target can fall into a gap after the last possible
    # lane. Like any other rounding error, that sliver of probability goes to some valid lane.
    chosen = lowest_bit(passed if passed else possible)
    # A uniform below 1 gives a target below the lane's total, and the first running sum above
    # a target is one that has just grown.
    target, rows = lane_totals * broadcast(uniforms[1]), zeros
    for k in range(0, last_row, LANES):
        rows = count_at_most(rows, load(running, k), target)
    return int(np.int32(lane(rows, chosen)) * LANES + chosen), total
