"""The Gibbs step for tokens against topics that stay as they are for a whole sweep.

Documents are then independent. A token of word v takes topic k with weight
(n_dk + prior_k) (c_kv + η) / (c_k + Vη), where the table c holds either the counts of the last
sweep, less the token itself, or topics that were drawn from their posterior.

A token's random numbers depend only on the seed and its position in the corpus, so no result
depends on how the documents are divided up.
"""

import numpy as np
from numpy import float32, uint64

from stickbreak.arrays import Counts, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.randomness import uniform, uniform_pair
from stickbreak.kernels.topics.dense_sweep import width_to_hold
from stickbreak.kernels.topics.draws import draw, weigh
from stickbreak.kernels.topics.topic_lists import TopicLists, draw_factor, look_ahead, weigh_list
from stickbreak.kernels.vectors import LANES, aligned_floats, broadcast, load, store, total

_STREAMS = 6  # Documents in hand at once, so that the processor can overlap their tokens.
_AHEAD = 2  # A document's tokens between fetching a word's counts and using them.


@kernel
def resample_dense(
    doc_starts: Ints,
    words: WordIds,
    before: TopicIds,
    after: TopicIds,
    first_position: int,
    table: Counts,
    word_prior: float32,
    own_count: float32,
    prior: Singles,
    inverses: Singles,
    own_inverses: Singles,
    seed: int,
) -> None:
    """Write each token's new topic to `after`. It adds `own_count` to its cell of the table.

    `inverses` are 1 / (c_k + Vη), and `own_inverses` the same without the token. They are zero
    for a topic that no token may join or leave.
    """
    width, stride, cells = len(prior), table.shape[1], table.ravel()
    doc_counts, factors = aligned_floats(_STREAMS * width), aligned_floats(_STREAMS * width)
    cursors, ends = np.zeros(_STREAMS, np.int64), np.zeros(_STREAMS, np.int64)
    running, doc, last_token = aligned_floats(width), 0, len(words) - 1

    while True:
        n_busy = 0
        for s in range(_STREAMS):
            while cursors[s] == ends[s] and doc < len(doc_starts) - 1:
                cursors[s], ends[s] = doc_starts[doc], doc_starts[doc + 1]
                _count(before, cursors[s], ends[s], prior, inverses, doc_counts, factors, s * width)
                doc += 1
            if cursors[s] < ends[s]:
                word, old = words[uint64(cursors[s])], before[uint64(cursors[s])]
                _recount(old, -1, prior, own_inverses, doc_counts, factors, s * width)
                # The table is shared, so the token's own count comes off by way of its factor.
                count = float32(cells[uint64(word * stride + old)])
                left = (count - own_count + word_prior) / (count + word_prior)
                factors[uint64(s * width + old)] *= left
                n_busy += 1
        if n_busy == 0:
            return

        for s in range(_STREAMS):
            if cursors[s] < ends[s]:
                i = uint64(cursors[s])
                row = words[i] * stride
                next_row = words[uint64(min(cursors[s] + _AHEAD, last_token))] * stride
                weigh(factors, s * width, running, width, cells, row, next_row, word_prior)
                new = draw(running, width, uniform_pair(seed, first_position + cursors[s]))[0]
                if inverses[before[i]] == 0:
                    new = signed(before[i])
                after[i] = new

        for s in range(_STREAMS):
            if cursors[s] < ends[s]:
                i = uint64(cursors[s])
                _recount(before[i], 0, prior, inverses, doc_counts, factors, s * width)
                _recount(after[i], 1, prior, inverses, doc_counts, factors, s * width)
                cursors[s] += 1


@kernel
def resample_sparse(
    doc_starts: Ints,
    words: WordIds,
    before: TopicIds,
    after: TopicIds,
    first_position: int,
    lists: TopicLists,
    word_prior: float32,
    own_count: float32,
    prior: Singles,
    inverses: Singles,
    own_inverses: Singles,
    seed: int,
) -> None:
    """The same in the two parts of `sparse_sweep`."""
    width = len(prior)
    doc_counts, factors = aligned_floats(width), aligned_floats(width)
    running = aligned_floats(width)
    for doc in range(len(doc_starts) - 1):
        first, end = doc_starts[doc], doc_starts[doc + 1]
        factor_sum = _count(before, first, end, prior, inverses, doc_counts, factors, 0)
        for i in range(first, end):
            word, old = words[uint64(i)], signed(before[uint64(i)])
            look_ahead(lists, words, i)
            factor_sum += _recount(old, -1, prior, own_inverses, doc_counts, factors, 0)
            start, size = lists.starts[word], width_to_hold(lists.lengths[word] - 1)
            weigh_list(lists, start, size, factors, old if own_count else -1, running)
            position, place, listed = 3 * (first_position + i), 0, float32(0)
            if size:  # The table may be of other documents, which lack the word.
                place, listed = draw(running, size, uniform_pair(seed, position))
            if uniform(seed, position + 1) * (listed + word_prior * max(factor_sum, 0)) < listed:
                new = signed(lists.topics[uint64(start + place)])
            else:
                new = draw_factor(factors, running, uniform_pair(seed, position + 2))
            after[uint64(i)] = new
            factor_sum += _recount(old, 0, prior, inverses, doc_counts, factors, 0)
            factor_sum += _recount(new, 1, prior, inverses, doc_counts, factors, 0)


@inlined
def _count(
    topics: TopicIds,
    first: int,
    end: int,
    prior: Singles,
    inverses: Singles,
    doc_counts: Singles,
    factors: Singles,
    row: int,
) -> float:
    """Fill a row of `doc_counts` and of `factors` for a document; return the factors' sum."""
    sums = broadcast(float32(0))
    for k in range(0, len(prior), LANES):
        store(doc_counts, row + k, sums)
    for i in range(uint64(first), uint64(end)):
        doc_counts[uint64(row + topics[i])] += float32(1)
    for k in range(0, len(prior), LANES):
        some = (load(doc_counts, row + k) + load(prior, k)) * load(inverses, k)
        store(factors, row + k, some)
        sums = sums + some
    return float(np.float64(total(sums)))


@inlined
def _recount(
    topic: int,
    change: int,
    prior: Singles,
    inverses: Singles,
    doc_counts: Singles,
    factors: Singles,
    row: int,
) -> float:
    """Change a topic's count in the document; return the change in its factor."""
    k, cell = uint64(topic), uint64(row + topic)
    before, doc_counts[cell] = factors[cell], doc_counts[cell] + float32(change)
    factors[cell] = (doc_counts[cell] + prior[k]) * inverses[k]
    return float(np.float64(factors[cell]) - np.float64(before))
