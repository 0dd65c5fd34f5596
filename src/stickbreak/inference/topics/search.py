"""A search over whole topics, which frees the HDP from its starting point.

Gibbs steps move one token at a time, and hardly change the number of topics. So burn-in splits
topics with no test at all, lets the sweeps sharpen the halves, and merges the pairs that the
evidence does not support. These moves are NOT exact, and are never used after burn-in.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from stickbreak.arrays import CountMatrix, Flags, Floats, Ints
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics.token_state import DocumentRange, SplitProposal, TokenState
from stickbreak.inference.topics.word_tables import parts_of
from stickbreak.kernels.topics.topic_pairs import pooled_word_terms, token_terms, word_overlaps
from stickbreak.major import is_major

_NEIGHBOURS = 2  # Each topic is tested against this many that are most like it.
_LEAST_SHARE_TO_SPLIT, _LEAST_TOKENS_TO_SPLIT = 0.002, 8
_SPLIT_CHANCE = 0.3, 0.8  # Its range. Among few topics it is higher, to reach this many:
_SPLITS = 16
_MERGED_PRIORS = np.array([1, 1.5, 2, 3, 5, 8, 14, 25])  # Multiples of η; `N_TERMS` of them.
_PASSES_TO_EXHAUST = 40


def merge_topics(state: TokenState, n_passes: int, threads: Threads) -> None:
    """In each pass, merge unsupported pairs that share no topic, the least supported first."""
    for _ in range(n_passes):
        counts = state.table.to_sparse()
        pairs, touched = _similar_pairs(state, counts), np.zeros(state.width, bool)
        evidence, targets = evidence_apart(state, counts, pairs, threads), np.arange(state.width)
        for first, second in pairs[np.argsort(evidence, kind="stable")[: np.sum(evidence < 0)]]:
            if not (touched[first] or touched[second]):
                touched[[first, second]], targets[second] = True, first
        if not touched.any():
            return
        state.merge(targets)


def has_structure(state: TokenState, threads: Threads) -> bool:
    """Whether two major topics survive all the merges that the evidence asks for.

    This uses the state up. It is needed because the posterior itself prefers some dozens of
    topics even for shuffled words, as a better prior for their frequencies.
    """
    merge_topics(state, _PASSES_TO_EXHAUST, threads)
    return bool(is_major(state.topic_totals).sum() > 1)


def split_topics(state: TokenState, room: int, rng: np.random.Generator, threads: Threads) -> None:
    """Halve some of the larger topics, at most `room` of them."""
    least = max(_LEAST_SHARE_TO_SPLIT * len(state.topics), _LEAST_TOKENS_TO_SPLIT)
    large = state.own_totals >= least
    picked = large & (
        rng.random(state.width) < np.clip(_SPLITS / max(large.sum(), 1), *_SPLIT_CHANCE)
    )
    taken_over = np.pad(_taken_over(state), (0, state.width - len(state.anchors)))
    slots = rng.permutation(np.flatnonzero(picked | taken_over))[:room]
    seeds = rng.integers(2**62, size=len(slots))
    proposals = zip(slots, state.spare_slots(len(slots)), taken_over[slots], seeds, strict=False)
    state.split([SplitProposal(*proposal) for proposal in proposals], threads)


def evidence_apart(state: TokenState, counts: CountMatrix, pairs: Ints, threads: Threads) -> Floats:
    """Approximate the log evidence for each pair being two topics and not one.

    It is ln p(words, topics) minus the same with the pair merged, plus the entropy of dividing
    the tokens between the two, which their Gibbs steps bound from below. `counts` is the state's
    table, as a sparse matrix.
    """
    return _word_evidence(state, counts, pairs) + _token_evidence(state, pairs, threads)


def _word_evidence(state: TokenState, counts: CountMatrix, pairs: Ints) -> Floats:
    # Topics that all documents mix alike amount to one topic with a larger prior, which fits common
    # words better. That is no structure, so the merged topic gets the best of several priors.
    priors, totals = state.word_prior * _MERGED_PRIORS, state.topic_totals.astype(int)
    largest = min(2 * counts.data.max(), state.word_totals.max())
    terms = gammaln(np.arange(largest + 1)[:, None] + priors) - gammaln(priors)
    mass, by_slot = state.n_words * priors, parts_of(sparse.csr_array(counts.T))

    alone = np.bincount(counts.indices, terms[counts.data, 0], state.width)
    alone = alone + gammaln(mass[0]) - gammaln(mass[0] + totals)
    merged = pooled_word_terms(*by_slot, state.n_words, pairs, terms)
    merged += gammaln(mass) - gammaln(mass + totals[pairs].sum(axis=1)[:, None])
    return np.asarray(alone[pairs].sum(axis=1) - merged.max(axis=1))


def _token_evidence(state: TokenState, pairs: Ints, threads: Threads) -> Floats:
    order = np.argsort(pairs.ravel(), kind="stable")
    link_starts = np.searchsorted(pairs.ravel()[order], np.arange(state.width + 1))
    links = link_starts, pairs[:, ::-1].ravel()[order]
    denominators = state.topic_totals.astype(np.float64) + state.n_words * state.word_prior
    by_link = state.total_with_table(
        _token_terms, threads, denominators, state.doc_prior, state.word_prior, *links
    )
    return np.bincount(order // 2, by_link, len(pairs)).astype(float)


def _token_terms(part: DocumentRange, *arguments: Any) -> Floats:
    return token_terms(part.doc_starts, part.words, part.topics, *arguments)


def _similar_pairs(state: TokenState, counts: CountMatrix) -> Ints:
    """Pair each topic with its nearest by Bhattacharyya coefficient; the lower slot is first."""
    live = np.flatnonzero(state.topic_totals)
    overlaps = word_overlaps(*parts_of(counts), state.width)[np.ix_(live, live)]
    likeness = (overlaps + overlaps.T) / np.sqrt(state.topic_totals[live])
    np.fill_diagonal(likeness, -1)
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, : min(_NEIGHBOURS, len(live) - 1)]
    pairs = np.column_stack([live.repeat(nearest.shape[1]), live[nearest].ravel()])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    return np.ascontiguousarray(pairs[pairs[:, 1] >= len(state.anchors)])


def _taken_over(state: TokenState) -> Flags:
    """Which anchored topics are outnumbered by tokens on another subject, which should leave.

    They are on another subject if they predict the anchor worse than the whole corpus does.
    """
    anchors = state.anchors
    taken = state.own_totals[: len(anchors)] > anchors.totals
    if taken.any():
        counts, corpus = state.table.to_sparse().tocsc(), state.word_totals + state.word_prior
        for slot in np.flatnonzero(taken):
            anchor = anchors.counts[[slot]].toarray()[0]
            own = counts[:, [slot]].toarray()[:, 0] - anchor + state.word_prior
            taken[slot] = (anchor * np.log(own / own.sum() / (corpus / corpus.sum()))).sum() < 0
    return np.asarray(taken)
