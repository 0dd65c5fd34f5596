"""The collapsed Gibbs step for tokens, which LDA and the HDP share.

A token of word v takes topic k with weight (n_dk + prior_k) (n_kv + η) / (n_k + Vη). All but the
middle term is the same for every token of a document, and is kept as one `factor` per topic. The
HDP adds one more outcome, a topic that no token has used yet.

Indices are unsigned, which spares Numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.randomness import uniform, uniform_pair
from stickbreak.kernels.vectors import (
    LANES,
    aligned_floats,
    at_most,
    broadcast,
    cumulative,
    lane,
    lanes_above,
    load,
    lowest_bit,
    prefetch,
    store,
    total,
)

FINISHED = -1
_LOOK_AHEAD = 4  # Tokens between asking for a word's counts and needing them.
LEAST_PRIOR = 1e-12  # Keeps every weight of a live topic a normal float32.


class Block(NamedTuple):
    """The tokens of some documents and some words, from the token `start` on."""

    first_doc: int
    end_doc: int
    first_word: int
    end_word: int
    start: int


class Priors(NamedTuple):
    """The priors of one sweep. LDA has no unused weight, so it never opens a topic."""

    topic: Floats  # (width,) per topic in each document; zero for a spare slot
    word: float  # η
    n_words: int  # V
    unused: float  # what all the topics that have no slot share
    corpus_concentration: float  # γ, which decides how a new topic breaks `unused`


@kernel
def draw_topic(running: Singles, lane_uniform: float32, row_uniform: float32) -> int:
    """Draw a topic of positive weight, given that there is one.

    Topics form rows of sixteen lanes, and `running` sums their weights down each lane. Draw a
    lane from the last row, then a row within that lane.
    """
    last_row, zeros = len(running) - LANES, broadcast(float32(0))
    lane_totals = load(running, last_row)
    partial_sums = cumulative(lane_totals)
    target = broadcast(lane_uniform * lane(partial_sums, LANES - 1))
    possible = lanes_above(lane_totals, zeros)
    passed = lanes_above(partial_sums, target) & possible
    # Partial sums round differently, so a target can fall into a gap after the last possible
    # lane. Like any other rounding error, that sliver of probability goes to some valid lane.
    chosen = lowest_bit(passed if passed else possible)
    # A uniform below 1 gives a target below the lane's total, and the first running sum above
    # a target is one that has just grown.
    target, rows = lane_totals * broadcast(row_uniform), zeros
    for k in range(0, last_row, LANES):
        rows = rows + at_most(load(running, k), target)
    return int(np.int32(lane(rows, chosen)) * LANES + chosen)


@kernel
def resample_block(
    block: Block,
    doc_starts: Ints,
    words: WordIds,
    topics: TopicIds,
    word_topic_counts: Counts,
    topic_totals: Counts,
    priors: Priors,
    spare_slots: Ints,
    opened_priors: Floats,
    seed: int,
) -> tuple[int, float]:
    """Redraw the topic of each token in a block. Within a document, words must ascend.

    `topic_totals` is the block's own copy. New topics take the `spare_slots` in turn, and their
    priors go to `opened_priors`.

    Returns FINISHED, or the token to start again from once there are more spare slots; and the
    unused weight that is left. A token's random numbers depend only on `seed` and its position.
    """
    width, last_token = word_topic_counts.shape[1], len(words) - 1
    counts, doc_counts = word_topic_counts.ravel(), np.empty(width, np.int32)
    prior, factor, running = aligned_floats(width), aligned_floats(width), aligned_floats(width)
    for k in range(width):
        prior[k] = priors.topic[k]
    word_prior, smoothing = float32(priors.word), float32(priors.n_words * priors.word)
    unused, n_opened = priors.unused, 0
    fresh = unused / priors.n_words

    for doc in range(block.first_doc, block.end_doc):
        doc_start, doc_end = doc_starts[doc], doc_starts[doc + 1]
        start = end = doc_start
        for i in range(uint64(doc_start), uint64(doc_end)):
            start += words[i] < block.first_word
            end += words[i] < block.end_word
        start = max(start, block.start)
        if start >= end:
            continue
        doc_counts[:] = 0
        for i in range(uint64(doc_start), uint64(doc_end)):
            doc_counts[topics[i]] += 1
        for k in range(0, width, LANES):
            in_doc = load(doc_counts, k) + load(prior, k)
            store(factor, k, in_doc / (load(topic_totals, k) + broadcast(smoothing)))

        for i in range(start, end):
            old, row = topics[uint64(i)], words[uint64(i)] * width
            row_ahead = words[uint64(min(i + _LOOK_AHEAD, last_token))] * width

            # Leave the old topic out of the sum: subtracting it later would cancel small weights.
            factor_with, factor[old] = factor[old], 0
            lane_totals = broadcast(float32(0))
            for k in range(0, width, LANES):
                prefetch(counts, row_ahead + k)
                weights = load(factor, k) * (load(counts, row + k) + broadcast(word_prior))
                lane_totals = lane_totals + weights
                store(running, k, lane_totals)
            others = np.float64(total(lane_totals))
            factor_without = (float32(doc_counts[old] - 1) + prior[old]) / (
                float32(topic_totals[old] - 1) + smoothing
            )
            stay = factor_without * (float32(counts[uint64(row + old)] - 1) + word_prior)

            point = uniform(seed, 3 * i) * (others + fresh + stay)
            if point >= others + fresh:  # Most tokens stay, and write nothing.
                factor[old] = factor_with
                continue
            if point < others:
                lane_uniform, row_uniform = uniform_pair(seed, 3 * i + 1)
                new = uint64(draw_topic(running, lane_uniform, row_uniform))
            elif n_opened < len(spare_slots):
                new = uint64(spare_slots[n_opened])
                n_opened += 1
                kept = uniform(seed, 3 * i + 2) ** (1 / priors.corpus_concentration)
                prior[new] = opened_priors[new] = max(unused * (1 - kept), LEAST_PRIOR)
                unused *= kept
                fresh = unused / priors.n_words
            else:
                return i, unused

            counts[uint64(row + old)] -= 1
            topic_totals[old] -= 1
            doc_counts[old] -= 1
            factor[old] = factor_without
            counts[uint64(row) + new] += 1
            topic_totals[new] += 1
            doc_counts[new] += 1
            factor[new] = (float32(doc_counts[new]) + prior[new]) / (
                float32(topic_totals[new]) + smoothing
            )
            topics[uint64(i)] = new
    return FINISHED, unused
