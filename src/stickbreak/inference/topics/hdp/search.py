"""A search over whole topics, which frees the HDP from its starting point.

Gibbs steps move one token at a time, and hardly change the number of topics. So burn-in splits
topics with no test at all, lets the sweeps sharpen the halves, and merges the pairs that the
evidence does not support. These moves are NOT exact. No sweep that is averaged uses them.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from stickbreak.arrays import CountMatrix, Flags, Floats, Ints
from stickbreak.inference import anchors
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import SplitProposal
from stickbreak.inference.topics.sweeper import DocumentRange, Sweeper
from stickbreak.inference.topics.word_tables import parts_of
from stickbreak.kernels.topics.topic_pairs import pooled_word_terms, token_terms, word_overlaps

_NEIGHBOURS = 2  # Each topic is tested against this many that are most like it.
_LEAST_SHARE_TO_SPLIT, _LEAST_TOKENS_TO_SPLIT = 0.002, 8
_WANTED_SPLITS = 16  # A topic's chance of being split aims at this many in a round,
_SPLIT_CHANCE = 0.3, 0.8  # within this range.


def merge_topics(counts: TopicCounts, sweeper: Sweeper, n_passes: int, threads: Threads) -> None:
    """In each pass, merge unsupported pairs that share no topic, the least supported first."""
    for _ in range(n_passes):
        table = counts.table.to_sparse()
        pairs = _similar_pairs(counts, table)
        evidence = evidence_apart(counts, sweeper, table, pairs, threads)
        targets, touched = np.arange(counts.width), np.zeros(counts.width, bool)
        for first, second in pairs[np.argsort(evidence, kind="stable")[: np.sum(evidence < 0)]]:
            if not (touched[first] or touched[second]):
                touched[[first, second]], targets[second] = True, first
        if not touched.any():
            return
        counts.merge(targets)
        sweeper.relabel(targets)


def split_topics(
    counts: TopicCounts, sweeper: Sweeper, room: int, rng: np.random.Generator, threads: Threads
) -> None:
    """Halve some of the larger topics, at most `room` of them."""
    least = max(_LEAST_SHARE_TO_SPLIT * len(counts.tokens.words), _LEAST_TOKENS_TO_SPLIT)
    large = counts.own_totals >= least
    picked = large & (
        rng.random(counts.width) < np.clip(_WANTED_SPLITS / max(large.sum(), 1), *_SPLIT_CHANCE)
    )
    taken_over = _taken_over(counts)
    slots = rng.permutation(np.flatnonzero(picked | taken_over))[:room]
    seeds = rng.integers(2**62, size=len(slots))
    spares = counts.spare_slots(len(slots))
    proposals = list(map(SplitProposal, slots, spares, taken_over[slots], seeds))
    sweeper.split(counts, proposals, threads)
    for slot, spare, _, _ in proposals:  # The halves share the prior by their sizes.
        share = counts.topic_totals[spare] / counts.topic_totals[[slot, spare]].sum()
        counts.doc_prior[[slot, spare]] = counts.doc_prior[slot] * np.array([1 - share, share])


def evidence_apart(
    counts: TopicCounts, sweeper: Sweeper, table: CountMatrix, pairs: Ints, threads: Threads
) -> Floats:
    """Approximate the log evidence for each pair being two topics and not one.

    It is ln p(words, topics) minus the same with the pair merged, plus the entropy of dividing
    the tokens between the two, which their Gibbs steps bound from below. `table` is that of
    `counts`, as a sparse matrix.
    """
    return _word_evidence(counts, table, pairs) + _token_evidence(counts, sweeper, pairs, threads)


def _word_evidence(counts: TopicCounts, table: CountMatrix, pairs: Ints) -> Floats:
    prior, totals = counts.word_prior, counts.topic_totals.astype(int)
    largest = min(2 * table.data.max(), counts.word_totals.max())
    terms = gammaln(np.arange(largest + 1) + prior) - gammaln(prior)
    mass, by_slot = counts.n_words * prior, parts_of(sparse.csr_array(table.T))

    alone = np.bincount(table.indices, terms[table.data], counts.width)
    alone = alone + gammaln(mass) - gammaln(mass + totals)
    merged = pooled_word_terms(*by_slot, counts.n_words, pairs, terms)
    merged += gammaln(mass) - gammaln(mass + totals[pairs].sum(axis=1))
    return np.asarray(alone[pairs].sum(axis=1) - merged)


def _token_evidence(counts: TopicCounts, sweeper: Sweeper, pairs: Ints, threads: Threads) -> Floats:
    order = np.argsort(pairs.ravel(), kind="stable")
    link_starts = np.searchsorted(pairs.ravel()[order], np.arange(counts.width + 1))
    links = link_starts, pairs[:, ::-1].ravel()[order]
    denominators = counts.topic_totals.astype(np.float64) + counts.n_words * counts.word_prior
    by_link = sweeper.total_with_table(
        _token_terms,
        counts.table,
        threads,
        denominators,
        counts.doc_prior,
        counts.word_prior,
        *links,
    )
    return np.bincount(order // 2, by_link, len(pairs)).astype(float)


def _token_terms(docs: DocumentRange, *arguments: Any) -> Floats:
    return token_terms(docs.doc_starts, docs.words, docs.topics, *arguments)


def _similar_pairs(counts: TopicCounts, table: CountMatrix) -> Ints:
    """Pair each topic with its nearest by Bhattacharyya coefficient; the lower slot is first."""
    live = np.flatnonzero(counts.topic_totals)
    overlaps = word_overlaps(*parts_of(table), counts.width)[np.ix_(live, live)]
    likeness = (overlaps + overlaps.T) / np.sqrt(counts.topic_totals[live])
    np.fill_diagonal(likeness, -1)
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, : min(_NEIGHBOURS, len(live) - 1)]
    pairs = np.column_stack([live.repeat(nearest.shape[1]), live[nearest].ravel()])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    return np.ascontiguousarray(pairs[pairs[:, 1] >= len(counts.anchors)])


def _taken_over(counts: TopicCounts) -> Flags:
    """By slot."""
    n, taken = len(counts.anchors), np.zeros(counts.width, bool)
    if n:
        anchored = counts.anchors.counts
        joined = sparse.csr_array(counts.table.to_sparse().T).astype(float)
        own = sparse.vstack([joined[:n] - anchored, joined[n:]], "csr")
        taken[:n] = anchors.taken_over(anchored, sparse.csr_array(own))
    return taken
