"""A search over whole topics, which frees the HDP from its starting point.

Gibbs steps move one token at a time, and hardly change the number of topics. So burn-in splits
topics with no test at all, lets the sweeps sharpen the halves, and merges the pairs that the
evidence does not support. These moves are NOT exact, and are never used after burn-in.
"""

import numpy as np
from scipy.special import gammaln

from stickbreak.arrays import Floats, Ints
from stickbreak.inference.threads import Threads
from stickbreak.inference.token_state import TokenState
from stickbreak.kernels.topic_pairs import pooled_word_terms, token_terms, word_overlaps
from stickbreak.weights import is_major

_NEIGHBOURS = 2  # Each topic is tested against this many that are most like it.
_LEAST_SHARE_TO_SPLIT, _LEAST_TOKENS_TO_SPLIT = 0.002, 8
_SPLIT_CHANCE = 0.3
_HALVING_SWEEPS, _HALVING_PRIOR = 10, 0.5
_MERGED_PRIORS = np.array([1, 1.5, 2, 3, 5, 8, 14, 25])  # Multiples of η; `N_TERMS` of them.
_PASSES_TO_EXHAUST = 40


def merge_topics(state: TokenState, n_passes: int, threads: Threads) -> None:
    """In each pass, merge unsupported pairs that share no topic, the least supported first."""
    for _ in range(n_passes):
        pairs, touched = _similar_pairs(state), np.zeros(state.width, bool)
        evidence, targets = evidence_apart(state, pairs, threads), np.arange(state.width)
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
    picked = (state.own_totals >= least) & (rng.random(state.width) < _SPLIT_CHANCE)
    picked[: len(state.anchors)] |= np.array(
        [_is_taken_over(state, k) for k in range(len(state.anchors))], bool
    )
    slots = rng.permutation(np.flatnonzero(picked))[:room]
    jobs = zip(slots.tolist(), rng.spawn(len(slots)), strict=True)
    halves = threads.map(lambda job: _halve(state, *job), jobs)
    for slot, spare, leaving in zip(slots, state.spare_slots(len(slots)), halves, strict=False):
        state.split(slot, spare, leaving)


def evidence_apart(state: TokenState, pairs: Ints, threads: Threads) -> Floats:
    """Approximate the log evidence for each pair being two topics and not one.

    It is ln p(words, topics) minus the same with the pair merged, plus the entropy of dividing
    the tokens between the two, which their Gibbs steps bound from below.
    """
    return _word_evidence(state, pairs) + _token_evidence(state, pairs, threads)


def _word_evidence(state: TokenState, pairs: Ints) -> Floats:
    # Topics that all documents mix alike amount to one topic with a larger prior, which fits common
    # words better. That is no structure, so the merged topic gets the best of several priors.
    priors = state.word_prior * _MERGED_PRIORS
    terms = gammaln(np.arange(2 * state.word_totals.max() + 1)[:, None] + priors) - gammaln(priors)

    def log_polya(pairs: Ints, terms: Floats, totals: Ints) -> Floats:
        mass = state.n_words * priors
        cells = pooled_word_terms(state.word_topic_counts, pairs, terms)
        return np.asarray(cells + gammaln(mass) - gammaln(mass + totals[:, None]))

    # Pooled with itself, a slot has twice its counts.
    itself, totals = np.arange(state.width).repeat(2).reshape(-1, 2), state.topic_totals.astype(int)
    alone = log_polya(itself, terms.repeat(2, axis=0), totals)[:, 0]
    merged = log_polya(pairs, terms, totals[pairs].sum(axis=1))
    return np.asarray(alone[pairs].sum(axis=1) - merged.max(axis=1))


def _token_evidence(state: TokenState, pairs: Ints, threads: Threads) -> Floats:
    order = np.argsort(pairs.ravel(), kind="stable")
    link_starts = np.searchsorted(pairs.ravel()[order], np.arange(state.width + 1))
    partners, tokens = pairs[:, ::-1].ravel()[order], state.tokens
    denominators = state.topic_totals.astype(np.float64) + state.n_words * state.word_prior

    def run(docs: tuple[int, int]) -> Floats:
        return token_terms(
            tokens.doc_starts[docs[0] : docs[1] + 1],
            tokens.words,
            state.topics,
            state.word_topic_counts,
            denominators,
            state.doc_prior,
            state.word_prior,
            link_starts,
            partners,
        )

    by_link = np.sum(threads.map(run, tokens.doc_ranges), axis=0)
    return np.bincount(order // 2, by_link, len(pairs)).astype(float)


def _similar_pairs(state: TokenState) -> Ints:
    """Pair each topic with its nearest by Bhattacharyya coefficient; the lower slot is first."""
    live = np.flatnonzero(state.topic_totals)
    overlaps = word_overlaps(state.word_topic_counts)[np.ix_(live, live)]
    likeness = overlaps / np.sqrt(state.topic_totals[live])
    np.fill_diagonal(likeness, -1)
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, : min(_NEIGHBOURS, len(live) - 1)]
    pairs = np.column_stack([live.repeat(nearest.shape[1]), live[nearest].ravel()])
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    return np.ascontiguousarray(pairs[pairs[:, 1] >= len(state.anchors)])


def _is_taken_over(state: TokenState, slot: int) -> bool:
    """Whether an anchored topic is outnumbered by tokens on another subject, which should leave.

    They are on another subject if they predict the anchor worse than the whole corpus does.
    """
    if slot >= len(state.anchors) or state.own_totals[slot] <= state.anchors.totals[slot]:
        return False
    anchor = state.anchors.counts[[slot]].toarray()[0]
    own = state.word_topic_counts[:, slot] - anchor + state.word_prior
    corpus = state.word_totals + state.word_prior
    return bool((anchor * np.log(own / own.sum() / (corpus / corpus.sum()))).sum() < 0)


def _halve(state: TokenState, slot: int, rng: np.random.Generator) -> Ints:
    """Fit two topics to one topic's tokens, and return the positions of the second's."""
    members = np.flatnonzero(state.topics == slot)
    if _is_taken_over(state, slot):
        return members
    halves = TokenState.initialise(
        state.tokens.subset(members),
        rng.integers(2, size=len(members), dtype=np.uint16),
        np.full(2, _HALVING_PRIOR),
        state.word_prior,
        state.anchors.only(slot) if slot < len(state.anchors) else None,
    )
    for _ in range(_HALVING_SWEEPS):
        halves.resample(rng, Threads())
    return members.compress(halves.topics == 1)
