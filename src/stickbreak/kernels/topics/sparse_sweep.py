"""The step of `dense_sweep` for many topics, where each word lists only the topics that hold it.

With f_k = (n_dk + prior_k) / (n_k + Vη), a token's weight is f_k n_kv + f_k η. The first term is
zero off the word's list. The second needs only a running sum of f, unless the draw falls in it,
which is seldom. This splits the exact conditional, after Yao, Mimno and McCallum (2009).
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.randomness import uniform, uniform_pair
from stickbreak.kernels.topics.dense_sweep import (
    Block,
    Priors,
    break_unused,
    width_to_hold,
    words_in_block,
)
from stickbreak.kernels.topics.draws import draw
from stickbreak.kernels.vectors import (
    LANES,
    aligned_floats,
    broadcast,
    equal,
    gather,
    lanes_above,
    load,
    lowest_bit,
    multiply_add,
    positive,
    prefetch,
    store,
    total,
)

_DRAWS = 4  # Positions in the random stream that belong to each token.


class TopicLists(NamedTuple):
    """Each word's topics and counts, in room of whole vectors. Past its end, counts are zero.

    A sweep appends topics and leaves emptied ones in place; `tidy` sorts them again.
    """

    starts: Ints  # (n_words + 1,)
    lengths: Counts  # (n_words,)
    topics: TopicIds
    counts: Counts


class _SparseWorkspace(NamedTuple):
    smoothing: float32  # Vη
    prior: Singles
    totals: Counts
    doc_counts: Counts
    factors: Singles


@kernel
def resample_block(
    block: Block,
    doc_starts: Ints,
    words: WordIds,
    topics: TopicIds,
    lists: TopicLists,
    totals: Counts,
    priors: Priors,
    spare_slots: Ints,
    reserve: int,
    opened_priors: Floats,
    seed: int,
) -> tuple[bool, float]:
    """As `token_sweep.resample_block`, with one document in hand at a time."""
    width = len(totals)
    prior, factors, running = aligned_floats(width), aligned_floats(width), aligned_floats(width)
    work = _SparseWorkspace(
        float32(priors.n_words * priors.word), prior, totals, np.zeros_like(totals), factors
    )
    for k in range(width):
        prior[k] = priors.topic[k]
    unused, n_opened = priors.unused if len(spare_slots) else 0.0, 0
    per_word, paused_at = 1 / priors.n_words, block.streams[1]

    for doc in range(block.next_doc[0], block.end_doc):
        first, end = words_in_block(block, words, doc_starts[doc], doc_starts[doc + 1])
        if first == end:
            continue
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            work.doc_counts[topics[i]] += 1
        factor_sum = _set_factors(work)

        for i in range(max(first, paused_at[0]), end):
            if len(spare_slots) - n_opened < reserve:
                block.next_doc[0], paused_at[0] = doc, i
                return False, unused
            word, old = words[uint64(i)], signed(topics[uint64(i)])
            _look_ahead(lists, words, i)
            factor_sum += _recount(work, old, -1)
            start, size = lists.starts[word], width_to_hold(lists.lengths[word] - 1)
            own_place = _weigh_list(lists, start, size, factors, old, running)
            place, listed = draw(running, size, uniform_pair(seed, _DRAWS * i))
            known = listed + priors.word * max(factor_sum, 0)
            point = uniform(seed, _DRAWS * i + 1) * (known + unused * per_word)
            if point < listed:
                new = signed(lists.topics[uint64(start + place)])
            else:
                if point < known or unused == 0:
                    new = _draw_factor(factors, running, uniform_pair(seed, _DRAWS * i + 2))
                else:
                    new, n_opened = spare_slots[n_opened], n_opened + 1
                    chance, more = uniform(seed, _DRAWS * i + 3), n_opened < len(spare_slots)
                    opened_priors[new], unused = break_unused(unused, priors, chance, more)
                    prior[new] = opened_priors[new]
                place = _find(lists, start, size, new)
                if place >= lists.lengths[word]:
                    place = lists.lengths[word]
                    lists.topics[start + place], lists.lengths[word] = new, place + 1

            # Most tokens stay, but a branch on that would be mispredicted, and late.
            lists.counts[uint64(start + own_place)] -= 1
            lists.counts[uint64(start + place)] += 1
            topics[uint64(i)] = new
            factor_sum += _recount(work, new, 1)

        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            work.doc_counts[topics[i]] = 0
    return True, unused


@inlined
def _look_ahead(lists: TopicLists, words: WordIds, token: int) -> None:
    near = words[uint64(min(token + 2, len(words) - 1))]
    far = words[uint64(min(token + 6, len(words) - 1))]
    prefetch(lists.starts, far)
    prefetch(lists.lengths, far)
    prefetch(lists.topics, lists.starts[near])
    prefetch(lists.counts, lists.starts[near])
    prefetch(lists.counts, lists.starts[near] + LANES)


@inlined
def _set_factors(work: _SparseWorkspace) -> float:
    """Return their sum."""
    sums, smoothing = broadcast(float32(0)), broadcast(work.smoothing)
    for k in range(0, len(work.factors), LANES):
        factors = (load(work.doc_counts, k) + load(work.prior, k)) / (
            load(work.totals, k) + smoothing
        )
        store(work.factors, k, factors)
        sums = sums + factors
    return float(np.float64(total(sums)))


@inlined
def _recount(work: _SparseWorkspace, topic: int, change: int) -> float:
    """Change a topic's counts; return the change in its factor."""
    k = uint64(topic)
    count, size = np.int32(work.doc_counts[k] + change), np.int32(work.totals[k] + change)
    before = work.factors[k]
    after = (float32(count) + work.prior[k]) / (float32(size) + work.smoothing)
    work.doc_counts[k], work.totals[k], work.factors[k] = count, size, after
    return float(np.float64(after) - np.float64(before))


@inlined
def _weigh_list(
    lists: TopicLists, start: int, size: int, factors: Singles, own: int, running: Singles
) -> int:
    """Sum factor × count down each lane, without the token's `own` count; return its place."""
    zeros, owns, place = broadcast(float32(0)), broadcast(float32(own)), 0
    sums = zeros
    for k in range(0, size, LANES):
        counts = load(lists.counts, start + k)
        others = positive(counts - equal(load(lists.topics, start + k), owns))
        found = lanes_above(counts, others)
        place = k + lowest_bit(found) if found else place
        sums = multiply_add(gather(factors, lists.topics, start + k), others, sums)
        store(running, k, sums)
    return place


@inlined
def _draw_factor(factors: Singles, running: Singles, uniforms: tuple[float32, float32]) -> int:
    sums = broadcast(float32(0))
    for k in range(0, len(factors), LANES):
        sums = sums + load(factors, k)
        store(running, k, sums)
    return draw(running, len(factors), uniforms)[0]


@inlined
def _find(lists: TopicLists, start: int, size: int, topic: int) -> int:
    """Return a topic's place in a list, or some place past its end."""
    wanted, zeros = broadcast(float32(topic)), broadcast(float32(0))
    for k in range(0, size, LANES):
        found = lanes_above(equal(load(lists.topics, start + k), wanted), zeros)
        if found:
            return signed(k + lowest_bit(found))
    return size


@kernel
def tidy(lists: TopicLists, first_word: int, end_word: int) -> None:
    """Sort the lists and drop emptied topics, so that they follow from the counts alone."""
    topics, counts = lists.topics, lists.counts
    for word in range(first_word, end_word):
        start = end = lists.starts[word]
        for cell in range(start, start + lists.lengths[word]):
            topic, count, place = topics[uint64(cell)], counts[uint64(cell)], end
            counts[uint64(cell)] = 0
            if count:
                while place > start and topics[uint64(place - 1)] > topic:
                    topics[uint64(place)] = topics[uint64(place - 1)]
                    counts[uint64(place)] = counts[uint64(place - 1)]
                    place -= 1
                topics[uint64(place)], counts[uint64(place)], end = topic, count, end + 1
        lists.lengths[word] = end - start
