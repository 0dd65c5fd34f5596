"""A search over whole topics, which frees the HDP from its starting point.

Gibbs steps move one token at a time, and hardly change the number of topics. So burn-in splits
topics with no test at all, lets the sweeps sharpen the halves, and merges the pairs that the
evidence does not support. These moves are NOT exact. No sweep that is averaged uses them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from stickbreak.arrays import Array, CountMatrix, Flags, Floats, Ints
from stickbreak.inference import anchors
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import SplitProposal
from stickbreak.inference.topics.passes import Links
from stickbreak.inference.topics.sweeper import Sweeper
from stickbreak.inference.topics.word_tables import n_cell_tasks, parts_of
from stickbreak.kernels.topics.topic_pairs import shared_word_terms, word_overlaps
from stickbreak.parallel.threads import Threads, equal_ranges

_NEIGHBOURS = 2  # Each topic is tested against this many that are most like it.
_LEAST_SHARE_TO_SPLIT, _LEAST_TOKENS_TO_SPLIT = 0.002, 8
_WANTED_SPLITS = 16  # A topic's chance of being split aims at this many in a round,
_SPLIT_CHANCE = 0.3, 0.8  # within this range.
_OUTSIZE = 2  # Times an equal share.
_MOST_CELLS = 1 << 24  # In the partial sums of a pass over the words.


def merge_topics(counts: TopicCounts, sweeper: Sweeper, n_passes: int, threads: Threads) -> None:
    """In each pass, merge unsupported pairs that share no topic, the least supported first."""
    supported = np.zeros((counts.width, counts.width), bool)  # Until either topic changes.
    for _ in range(n_passes):
        table = counts.table.to_sparse(threads)
        pairs = _similar_pairs(counts, table, threads)
        pairs = pairs[~supported[*pairs.T]]
        evidence = evidence_apart(counts, sweeper, table, pairs, threads)
        targets, touched = np.arange(counts.width), np.zeros(counts.width, bool)
        for first, second in pairs[np.argsort(evidence, kind="stable")[: np.sum(evidence < 0)]]:
            if not (touched[first] or touched[second]):
                touched[[first, second]], targets[second] = True, first
        if not touched.any():
            return
        supported[*pairs.T] = True
        supported[touched] = supported[:, touched] = False
        counts.merge(targets, threads)
        sweeper.relabel(targets, threads)


def split_topics(
    counts: TopicCounts, sweeper: Sweeper, room: int, rng: np.random.Generator, threads: Threads
) -> None:
    """Halve some of the larger topics, at most `room` of them."""
    least = max(_LEAST_SHARE_TO_SPLIT * len(counts.tokens.words), _LEAST_TOKENS_TO_SPLIT)
    large = counts.own_totals >= least
    picked = large & (
        rng.random(counts.width) < np.clip(_WANTED_SPLITS / max(large.sum(), 1), *_SPLIT_CHANCE)
    )
    # The outsize ones are the likeliest to hold two subjects, so they are tried every time.
    picked |= large & (counts.own_totals * large.sum() >= _OUTSIZE * len(counts.tokens.words))
    taken_over = _taken_over(counts)
    slots = rng.permutation(np.flatnonzero(picked | taken_over))[:room]
    seeds = rng.integers(2**62, size=len(slots))
    spares = counts.spare_slots(len(slots), threads)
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
    order = np.argsort(pairs.ravel(), kind="stable")
    link_starts = np.searchsorted(pairs.ravel()[order], np.arange(counts.width + 1))
    links = Links(link_starts, pairs[:, ::-1].ravel()[order])
    by_link = _word_evidence(counts, table, links, threads) / 2
    by_link += sweeper.token_evidence(counts, links, threads)
    mass, totals = counts.n_words * counts.word_prior, counts.topic_totals[pairs].astype(int)
    by_size = gammaln(mass + totals.sum(axis=1)) + gammaln(mass) - gammaln(mass + totals).sum(1)
    return np.asarray(np.bincount(order // 2, by_link, len(pairs)) + by_size)


def _word_evidence(
    counts: TopicCounts, table: CountMatrix, links: Links, threads: Threads
) -> Floats:
    prior, largest = counts.word_prior, min(2 * table.data.max(), counts.word_totals.max())
    terms = gammaln(np.arange(largest + 1) + prior) - gammaln(prior)
    return _sum_over_words(shared_word_terms, table, len(links.partners), threads, *links, terms)


def _sum_over_words(
    kernel: Callable[..., Array], table: CountMatrix, size: int, threads: Threads, *arguments: Any
) -> Array:
    """Sum `kernel(starts, slots, counts, *arguments)`, of `size` cells, over ranges of words."""
    starts, *cells = parts_of(table)
    n_tasks = min(n_cell_tasks(8 * table.nnz), 1 + _MOST_CELLS // max(size, 1))
    parts = (starts[first : end + 1] for first, end in equal_ranges(starts, n_tasks))
    return np.asarray(sum(threads.map(lambda part: kernel(part, *cells, *arguments), parts)))


def _similar_pairs(counts: TopicCounts, table: CountMatrix, threads: Threads) -> Ints:
    """Pair each topic with its nearest by Bhattacharyya coefficient; the lower slot is first."""
    live, width = np.flatnonzero(counts.topic_totals), counts.width
    overlaps = _sum_over_words(word_overlaps, table, width**2, threads, width)[np.ix_(live, live)]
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
