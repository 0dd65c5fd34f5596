"""The sweep of `kernels.topics.independent_sweep`, with a warp for each document.

Lane l holds topics l, l + 32 and so on, and a draw goes through the topics in the order of their
lanes. Every sum of floats has a fixed order, so one seed gives one result.
"""

from functools import cache

from numba import cuda, float32, float64, int32, uint32

from stickbreak.kernels.cuda.compiler import WARP, DeviceArray, Kernel
from stickbreak.kernels.cuda.documents import count_topics
from stickbreak.kernels.cuda.lane_sums import spans
from stickbreak.kernels.cuda.tables import move_token
from stickbreak.kernels.randomness import random_bits
from stickbreak.kernels.topics.drawn_topics import LEAST_TOTAL, PIN, gamma_variate

_NEVER = float32(2)  # In place of a uniform, it points past every topic, so the token stays.


@Kernel
def freeze(
    table: DeviceArray,
    is_drawn: bool,
    word_prior: float,
    seed: int,
    weights: DeviceArray,
    stripe_totals: DeviceArray,
) -> None:
    """Copy the counts to `weights`, which may be wider, or draw Gamma(count + prior) variates.

    The grid is stripes of words by warps of topics.
    """
    stripe, k = cuda.blockIdx.x, cuda.blockIdx.y * WARP + cuda.threadIdx.x
    total, (n_words, width) = 0.0, table.shape
    for word in range(stripe, n_words, cuda.gridDim.x):
        weight = 0.0  # A double, so that the total of counts is exact.
        if k < width:
            weight = float64(table[word, k] & (PIN - 1))
            if is_drawn:
                weight = float64(gamma_variate(float32(weight + word_prior), seed, word, k, width))
            total += weight
            if table[word, k] >= PIN:
                weight *= PIN
        weights[word, k] = weight
    stripe_totals[stripe, k] = total


@Kernel
def sum_stripes(stripe_totals: DeviceArray, totals: DeviceArray) -> None:
    k, total = cuda.grid(1), 0.0
    for stripe in range(stripe_totals.shape[0]):
        total += stripe_totals[stripe, k]
    totals[k] = total


@cache
def resampler(width: int) -> Kernel:
    """With the width known, a lane's topics fit in its registers."""
    per_lane = width // WARP

    def resample(
        order: DeviceArray,
        doc_starts: DeviceArray,
        words: DeviceArray,
        topics: DeviceArray,
        table: DeviceArray,
        weights: DeviceArray,
        totals: DeviceArray,
        doc_prior: DeviceArray,
        word_prior: float32,
        own_count: float32,
        seed: int,
    ) -> None:
        """Redraw `topics` under `weights`, in which a token counts `own_count`; update `table`.

        No token joins or leaves a topic whose prior is zero.
        """
        lane, doc = int32(cuda.threadIdx.x), order[cuda.blockIdx.x]
        start, end, mass = doc_starts[doc], doc_starts[doc + 1], len(weights) * float64(word_prior)
        in_doc = cuda.shared.array(width, float32)
        # The next tokens, which the lanes fetch together.
        held_words = cuda.shared.array(WARP, uint32)
        held_topics = cuda.shared.array(WARP, int32)
        own_weights = cuda.shared.array(WARP, float32)
        uniforms = cuda.shared.array(WARP, float32)
        prior = cuda.local.array(per_lane, float32)
        inverses = cuda.local.array(per_lane, float32)
        ahead = cuda.local.array(per_lane, float32)  # A word's weights, asked for a token early.
        running = cuda.local.array(per_lane, float32)

        for j in range(per_lane):
            k = j * WARP + lane
            prior[j] = doc_prior[k]
            inverses[j] = float32(prior[j] > 0) / float32(max(totals[k] + mass, LEAST_TOTAL))
        count_topics(topics, start, end, in_doc)

        for first in range(start, end, WARP):
            i = first + lane
            if i < end:
                word, topic = words[i], topics[i]
                held_words[lane], held_topics[lane] = word, topic
                rest = float32(max(totals[topic] - own_count + mass, LEAST_TOTAL))
                own_weights[lane] = (weights[word, topic] - own_count + word_prior) / rest
                uniform = float32(random_bits(seed, i) >> 40) * float32(2.0**-24)  # Below 1.
                uniforms[lane] = uniform if doc_prior[topic] > 0 else _NEVER
            cuda.syncthreads()

            n_held = int32(min(end - first, WARP))
            for j in range(per_lane):
                ahead[j] = weights[held_words[0], uint32(j * WARP + lane)]
            for n in range(n_held):
                next_row = weights[held_words[uint32(min(n + 1, n_held - 1))]]
                old, own, mine = held_topics[n], own_weights[n], float32(0)
                for j in range(per_lane):
                    k = uint32(j * WARP + lane)
                    count, weight = in_doc[k], (ahead[j] + word_prior) * inverses[j]
                    ahead[j] = next_row[k]
                    if k == uint32(old):
                        count, weight = count - float32(1), own
                    mine += (count + prior[j]) * weight
                    running[j] = mine

                before, after, total = spans(mine)
                point = uniforms[n] * total
                if before <= point < after:
                    # Sums may round differently here, so only a topic with some weight is taken.
                    new = int32(-1)
                    for j in range(per_lane - 1, -1, -1):
                        has_weight = running[j] > (running[j - 1] if j else float32(0))
                        if has_weight and (new < 0 or before + running[j] > point):
                            new = int32(j * WARP + lane)
                    in_doc[uint32(old)] -= float32(1)
                    in_doc[uint32(new)] += float32(1)
                    held_topics[n] = new
                cuda.syncthreads()

            if i < end and held_topics[lane] != topics[i]:
                move_token(table, words, topics, i, held_topics[lane])

    return Kernel(resample, width)
