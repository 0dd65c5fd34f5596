"""Whether documents differ in their subjects at all, decided by held-out prediction.

A model cannot say so itself: even for shuffled words its posterior prefers dozens of components,
as a better prior for word frequencies. So half of a held-out document's words are predicted from
its other half, and again from other documents' halves. Only structure makes the first do better.
"""

from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise, permutations

import numpy as np
from scipy import sparse, stats

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Floats
from stickbreak.corpus import sampled
from stickbreak.inference.topics.pilot import Pilot
from stickbreak.parallel.threads import Threads

_TOPICS = 10, 5, 2  # Of each round. Little text can teach only a few.
_FOLDS = 3
LEVEL = 0.005  # The chance, at each look, of finding structure in noise.
_BEYOND_DOUBT = 1e-7  # It spares the remaining folds.
_LOOKS = 15_000, 300_000  # Tokens. The small sample settles most corpora.
_NEIGHBOURS = 4  # On each side, whose shares stand in for a document's own.
_LEAST_DOCUMENTS, _LEAST_WORDS = 10, 150  # With less, the test would miss even plain structure.


class Structure(StrEnum):
    FOUND = "found"
    NONE = "none"
    UNDECIDED = "undecided"  # None was found, but there is too little text for that to count.


def find_structure(counts: CountMatrix, threads: Threads) -> Structure:
    lengths = counts.sum(axis=1, dtype=np.int64)
    for most_tokens in _LOOKS:
        docs = sampled(lengths, most_tokens)
        sample = _without_copies(counts[docs])
        for gains in _held_out_gains(sample, threads):
            if p_value(gains) < _BEYOND_DOUBT:
                break
        if p_value(gains) < LEVEL:
            return Structure.FOUND
        if len(docs) == np.count_nonzero(lengths):
            break
    is_ample = sample.shape[0] >= _LEAST_DOCUMENTS and sample.nnz >= _LEAST_WORDS
    return Structure.NONE if is_ample or _are_alike(sample) else Structure.UNDECIDED


def _without_copies(counts: CountMatrix) -> CountMatrix:
    """A copy would predict its original. But where most documents are copies, that is structure."""
    spans = enumerate(pairwise(counts.indptr))
    docs = sorted(
        {counts.indices[start:end].tobytes(): doc for doc, (start, end) in spans}.values()
    )
    return counts[docs] if 2 * len(docs) >= counts.shape[0] else counts


def _held_out_gains(counts: CountMatrix, threads: Threads) -> Iterator[Floats]:
    """Yield, after each fold, the mean gain in nats a word of each document tested so far."""
    rng, n_distinct = np.random.default_rng(0), np.diff(counts.indptr)
    totals, n_tests = np.zeros((2, len(n_distinct)))
    for n_topics in _TOPICS:
        folds = rng.permutation(len(totals)) % _FOLDS
        for fold in range(_FOLDS):
            tested = rng.permutation(np.flatnonzero((n_distinct > 1) & (folds == fold)))
            if len(tested) > 1:
                pilot = Pilot.fit(validation.word_counts(counts[folds != fold]), n_topics, threads)
                # Long documents hold rarer words, so each is compared with others of its length.
                tested = tested[np.argsort(n_distinct[tested], kind="stable")]
                for seen, hidden in permutations(word_halves(counts[tested], rng)):
                    totals[tested] += _gains(pilot, seen, hidden, threads)
                    n_tests[tested] += 1
            yield totals[n_tests > 0] / n_tests[n_tests > 0]


def _are_alike(counts: CountMatrix) -> bool:
    """Whether every document holds the same words."""
    return bool(counts.nnz == counts.shape[0] * len(np.unique(counts.indices)))


def word_halves(counts: CountMatrix, rng: np.random.Generator) -> tuple[CountMatrix, CountMatrix]:
    """Deal out each document's distinct words, since a word that repeats predicts only itself."""
    docs, words = counts.nonzero()
    order = np.argsort(docs + rng.random(len(docs)))
    first, second = (
        validation.word_counts(
            sparse.coo_array((np.ones(len(half)), (docs[half], words[half])), counts.shape)
        )
        for half in (order[::2], order[1::2])
    )
    return first, second


def _gains(pilot: Pilot, seen: CountMatrix, hidden: CountMatrix, threads: Threads) -> Floats:
    shares, (docs, words) = pilot.shares(seen, threads), hidden.nonzero()
    by_topic, n_docs = pilot.topic_word.T[words], len(shares)

    def mean_logs(shift: int) -> Floats:
        logs = np.log(np.einsum("ik,ik->i", shares[(docs + shift) % n_docs], by_topic))
        return np.asarray(np.bincount(docs, logs) / np.bincount(docs))

    shifts = {shift % n_docs for shift in range(-_NEIGHBOURS, _NEIGHBOURS + 1)} - {0}
    return np.asarray(mean_logs(0) - np.mean([mean_logs(shift) for shift in shifts], axis=0))


def p_value(gains: Floats) -> float:
    """By Student's t, which is an approximation: documents' gains share a fit and neighbours."""
    if len(gains) < 2:
        return 1.0
    error = max(gains.std(ddof=1) / np.sqrt(len(gains)), 1e-6)
    return float(stats.t.sf(gains.mean() / error, len(gains) - 1))
