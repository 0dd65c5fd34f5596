"""The passes of `kernels.topics.fold_in`, with a warp for each document."""

import math
from functools import cache

from numba import cuda, float32, float64

from stickbreak.kernels.cuda.compiler import WARP, DeviceArray, Kernel
from stickbreak.kernels.cuda.lane_sums import total
from stickbreak.kernels.topics.fold_in import MAX_PASSES, SETTLED

_ZERO = float32(0)


@cache
def folder(width: int) -> Kernel:
    per_lane = width // WARP

    def fold_in(
        row_starts: DeviceArray,
        columns: DeviceArray,
        counts: DeviceArray,
        word_topic: DeviceArray,
        doc_prior: DeviceArray,
        shares: DeviceArray,
        doc_topic_counts: DeviceArray,
        log_fits: DeviceArray,
    ) -> None:
        """`shares` is room for those of one token of each cell, among the topics."""
        lane, doc = cuda.threadIdx.x, cuda.blockIdx.x
        first, end = row_starts[doc], row_starts[doc + 1]
        prior = cuda.local.array(per_lane, float32)
        expected = cuda.local.array(per_lane, float32)
        previous = cuda.local.array(per_lane, float32)
        weights = cuda.local.array(per_lane, float32)
        old = cuda.local.array(per_lane, float32)
        for j in range(per_lane):
            prior[j], expected[j] = doc_prior[j * WARP + lane], _ZERO

        for done in range(MAX_PASSES):
            for j in range(per_lane):
                previous[j] = expected[j]
            for cell in range(first, end):
                word, own, repeats = word_topic[columns[cell]], shares[cell], counts[cell]
                mine, token = _ZERO, min(repeats, float32(1))
                for j in range(per_lane):
                    # The first pass sees the prior alone, so that the first words set no trend.
                    old[j] = own[j * WARP + lane] if done else _ZERO
                    others = max(expected[j] - old[j] * token, _ZERO) if done else _ZERO
                    weights[j] = (others + prior[j]) * word[j * WARP + lane]
                    mine += weights[j]
                scale = float32(1) / total(mine)
                for j in range(per_lane):
                    own[j * WARP + lane] = share = weights[j] * scale
                    expected[j] += (share - old[j]) * repeats
            moved, length = _ZERO, _ZERO
            for j in range(per_lane):
                moved += abs(expected[j] - previous[j])
                length += expected[j]
            if total(moved) <= SETTLED * total(length):
                break

        mine = _ZERO
        for j in range(per_lane):
            doc_topic_counts[doc, j * WARP + lane] = count = max(expected[j], _ZERO)
            weights[j] = count + prior[j]
            mine += weights[j]
        mass, log_fit = float64(total(mine)), 0.0
        for cell in range(first, end):
            mine = _ZERO
            for j in range(per_lane):
                mine += weights[j] * word_topic[columns[cell], j * WARP + lane]
            log_fit += counts[cell] * math.log(total(mine) / mass)
        if lane == 0:
            log_fits[doc] = log_fit

    return Kernel(fold_in, width)
