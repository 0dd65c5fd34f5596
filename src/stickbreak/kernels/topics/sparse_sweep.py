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
from stickbreak.kernels.topics.topic_lists import (
    TopicLists,
    draw_factor,
    listed_place,
    look_ahead,
    weigh_list,
)
from stickbreak.kernels.vectors import (
    LANES,
    aligned_floats,
    broadcast,
    load,
    store,
    total,
)

_DRAWS = 4  # Positions in the random stream that belong to each token.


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
    """As `dense_sweep.resample_block`, with one document in hand at a time."""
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
            look_ahead(lists, words, i)
            factor_sum += _recount(work, old, -1)
            start, size = lists.starts[word], width_to_hold(lists.lengths[word] - 1)
            own_place = weigh_list(lists, start, size, factors, old, running)
            place, listed = draw(running, size, uniform_pair(seed, _DRAWS * i))
            known = listed + priors.word * max(factor_sum, 0)
            point = uniform(seed, _DRAWS * i + 1) * (known + unused * per_word)
            if point < listed:
                new = signed(lists.topics[uint64(start + place)])
            else:
                if point < known or unused == 0:
                    new = draw_factor(factors, running, uniform_pair(seed, _DRAWS * i + 2))
                else:
                    new, n_opened = spare_slots[n_opened], n_opened + 1
                    chance, more = uniform(seed, _DRAWS * i + 3), n_opened < len(spare_slots)
                    opened_priors[new], unused = break_unused(unused, priors, chance, more)
                    prior[new] = opened_priors[new]
                place = listed_place(lists, word, new)

            # Most tokens stay, but a branch on that would be mispredicted, and late.
            lists.counts[uint64(start + own_place)] -= 1
            lists.counts[uint64(start + place)] += 1
            topics[uint64(i)] = new
            factor_sum += _recount(work, new, 1)

        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            work.doc_counts[topics[i]] = 0
    return True, unused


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
