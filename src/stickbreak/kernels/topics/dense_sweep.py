"""The collapsed Gibbs step for tokens, which LDA and the HDP share.

A token of word v takes topic k with weight (n_dk + prior_k) (n_kv + η) / (n_k + Vη). The HDP adds
one more outcome, a topic that no token has used yet.

Done one token after another, each draw waits for the last and the processor idles. So tokens go
in batches, one from each of several documents and all of different words. They then affect each
other only through the totals n_k, and a proposal can use a *floor* under those instead. Accepting
it with probability (floor + Vη) / (n_k + Vη), and otherwise drawing afresh from the true weights,
is rejection sampling: every token is still drawn from its exact conditional, in an order that
does not depend on the state. Floors lie close to their totals, so few proposals are rejected.

Indices are unsigned, which spares Numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import inlined, kernel
from stickbreak.kernels.randomness import uniform, uniform_pair
from stickbreak.kernels.topics.draws import draw, weigh
from stickbreak.kernels.vectors import LANES, aligned_floats, broadcast, load, store

STREAMS = 8  # Documents in hand at once, and so the most tokens in a batch.
LEAST_PRIOR = 1e-12  # Keeps every weight of a live topic a normal float32.
_SLACK = 1 / 512  # How far a floor is put below its total, beyond what one batch can take away.
_CLAIMS = 4096  # Words that are equal modulo this never share a batch.
_DRAWS = 5  # Positions in the random stream that belong to each token.


class Block(NamedTuple):
    """The tokens of some documents and some words, and how far a sweep has come through them."""

    end_doc: int
    first_word: int
    end_word: int
    next_doc: Ints  # (1,)
    streams: Ints  # (3, STREAMS) each one's document, next token and end token


class Priors(NamedTuple):
    """The priors of one sweep. LDA has no unused weight, so it never opens a topic."""

    topic: Floats  # (width,) per topic in each document; zero for a spare slot
    word: float  # η
    n_words: int  # V
    unused: float  # what all the topics that have no slot share
    corpus_concentration: float  # γ, which decides how a new topic breaks `unused`


class _DenseWorkspace(NamedTuple):
    """What a block works on. Each stream has a row of `stride` cells in the last two."""

    stride: int
    smoothing: float32  # Vη
    prior: Singles
    totals: Counts
    floors: Counts
    inverses: Singles  # 1 / (floor + Vη)
    doc_counts: Counts
    factors: Singles  # (doc count + prior) × inverse


@kernel
def resample_block(
    block: Block,
    doc_starts: Ints,
    words: WordIds,
    topics: TopicIds,
    word_topic_counts: Counts,
    totals: Counts,
    priors: Priors,
    spare_slots: Ints,
    reserve: int,
    opened_priors: Floats,
    seed: int,
) -> tuple[bool, float]:
    """Redraw the topic of each token in a block. Within a document, words must ascend.

    `totals` is the block's own copy. New topics take the `spare_slots` in turn, and their priors
    go to `opened_priors`. When fewer than `reserve` are left the sweep pauses, for a later call.

    Returns whether it finished, and the unused weight that is left. A token's random numbers
    depend only on `seed` and its position.
    """
    work, width = _set_up(priors, totals)  # The slots in use all lie below `width`.
    counts, stride, word_prior = word_topic_counts.ravel(), work.stride, float32(priors.word)
    docs, cursors, ends = block.streams[0], block.streams[1], block.streams[2]
    for s in range(STREAMS):
        if cursors[s] < ends[s]:
            _count_document(work, s, width, topics, doc_starts[docs[s]], doc_starts[docs[s] + 1])
    batch, running = np.empty(STREAMS, np.int64), aligned_floats(stride)
    proposals, weights = np.empty(STREAMS, np.int64), np.empty(STREAMS)
    claims, n_batches = np.zeros(_CLAIMS, np.int32), 0
    unused, n_opened = priors.unused if len(spare_slots) else 0.0, 0
    per_word, last_token = 1 / priors.n_words, len(words) - 1

    while len(spare_slots) - n_opened >= reserve:
        # Take each stream's next token out of the counts, unless its word is in the batch.
        size, n_batches = 0, n_batches + 1
        for s in range(STREAMS):
            while cursors[s] == ends[s] and block.next_doc[0] < block.end_doc:
                docs[s] = block.next_doc[0]
                block.next_doc[0] += 1
                start, end = doc_starts[docs[s]], doc_starts[docs[s] + 1]
                cursors[s], ends[s] = words_in_block(block, words, start, end)
                if cursors[s] < ends[s]:
                    _count_document(work, s, width, topics, start, end)
            if cursors[s] == ends[s]:
                continue
            word, old = words[uint64(cursors[s])], topics[uint64(cursors[s])]
            if claims[word % _CLAIMS] == n_batches:
                continue
            claims[word % _CLAIMS], batch[uint64(size)] = n_batches, s
            size += 1
            counts[uint64(word * stride + old)] -= 1
            _add_to_document(work, s, old, -1)
            if work.floors[old] > max(totals[old] - STREAMS, 0):
                _reset_topic(work, old)
        if size == 0:
            return True, unused

        # Propose. Nothing here waits for anything else, so the processor overlaps the tokens.
        for j in range(size):
            s = batch[j]
            i = cursors[uint64(s)]
            row = words[uint64(i)] * stride
            next_row = words[uint64(min(i + 1, last_token))] * stride
            weigh(work.factors, s * stride, running, width, counts, row, next_row, word_prior)
            proposals[j], weights[j] = draw(running, width, uniform_pair(seed, _DRAWS * i))

        # Accept, one after another. A topic that opens is missing from the later proposals.
        outdated = False
        for j in range(size):
            s, new, weight = batch[j], proposals[j], weights[j]
            i = cursors[uint64(s)]
            row = words[uint64(i)] * stride
            totals[topics[uint64(i)]] -= 1
            point = uniform(seed, _DRAWS * i + 1) * (weight + unused * per_word)
            excess = (float32(totals[uint64(new)]) + work.smoothing) * work.inverses[uint64(new)]
            if outdated or point * excess >= weight:
                if outdated or point < weight:
                    _true_factors(work, s, width, running)
                    weigh(running, 0, running, width, counts, row, row, word_prior)
                    new, weight = draw(running, width, uniform_pair(seed, _DRAWS * i + 2))
                    point = uniform(seed, _DRAWS * i + 3) * (weight + unused * per_word)
                if point >= weight:
                    new, n_opened, outdated = spare_slots[n_opened], n_opened + 1, True
                    chance, more = uniform(seed, _DRAWS * i + 4), n_opened < len(spare_slots)
                    opened_priors[new], unused = break_unused(unused, priors, chance, more)
                    work.prior[new] = opened_priors[new]
                    width = max(width, width_to_hold(new))
                    _reset_topic(work, new)
            topics[uint64(i)], cursors[uint64(s)] = new, i + 1
            totals[uint64(new)] += 1
            counts[uint64(row + new)] += 1
            _add_to_document(work, s, new, 1)
    return False, unused


@inlined
def break_unused(unused: float, priors: Priors, chance: float, more: bool) -> tuple[float, float]:
    """Return a new topic's prior, and the unused weight that is left if `more` may open."""
    kept = chance ** (1 / priors.corpus_concentration)
    return max(unused * (1 - kept), LEAST_PRIOR), unused * kept if more else 0.0


@kernel
def _set_up(priors: Priors, totals: Counts) -> tuple[_DenseWorkspace, int]:
    stride, width = len(totals), 0
    work = _DenseWorkspace(
        stride,
        float32(priors.n_words * priors.word),
        aligned_floats(stride),
        totals,
        np.zeros(stride, np.int32),
        aligned_floats(stride),
        aligned_floats(STREAMS * stride).view(np.int32),
        aligned_floats(STREAMS * stride),
    )
    for k in range(stride):
        if priors.topic[k] > 0:
            work.prior[k], width = priors.topic[k], width_to_hold(k)
            _reset_topic(work, k)
    return work, width


@inlined
def width_to_hold(slot: int) -> int:
    return (slot // LANES + 1) * LANES


@inlined
def _reset_topic(work: _DenseWorkspace, k: int) -> None:
    """Put a topic's floor below anything that one batch can bring its total down to."""
    slack = STREAMS + 2 + int(_SLACK * (work.totals[k] + work.smoothing))
    work.floors[k] = max(work.totals[k] - slack, 0)
    work.inverses[k] = 1 / (float32(work.floors[k]) + work.smoothing)
    for s in range(STREAMS):
        _add_to_document(work, s, k, 0)


@inlined
def _add_to_document(work: _DenseWorkspace, stream: int, topic: int, change: int) -> None:
    k, cell = uint64(topic), uint64(stream * work.stride + topic)
    count = np.int32(work.doc_counts[cell] + change)
    work.doc_counts[cell] = count
    work.factors[cell] = (float32(count) + work.prior[k]) * work.inverses[k]


@inlined
def _true_factors(work: _DenseWorkspace, stream: int, width: int, factors: Singles) -> None:
    for k in range(0, width, LANES):
        in_doc = load(work.doc_counts, stream * work.stride + k) + load(work.prior, k)
        store(factors, k, in_doc / (load(work.totals, k) + broadcast(work.smoothing)))


@inlined
def _count_document(
    work: _DenseWorkspace, stream: int, width: int, topics: TopicIds, start: int, end: int
) -> None:
    row = stream * work.stride
    for k in range(0, width, LANES):
        store(work.doc_counts, row + k, broadcast(float32(0)))  # The same bits as integer zeros.
    for i in range(uint64(start), uint64(end)):
        work.doc_counts[uint64(row + topics[i])] += 1
    for k in range(0, width, LANES):
        in_doc = load(work.doc_counts, row + k) + load(work.prior, k)
        store(work.factors, row + k, in_doc * load(work.inverses, k))


@inlined
def words_in_block(block: Block, words: WordIds, start: int, end: int) -> tuple[int, int]:
    """Narrow a document's tokens to the block's words. Counting vectorises; a search would not."""
    first_word, end_word = np.uint32(block.first_word), np.uint32(block.end_word)
    before, until = 0, 0
    for i in range(uint64(start), uint64(end)):
        before += words[i] < first_word
        until += words[i] < end_word
    return start + before, start + until
