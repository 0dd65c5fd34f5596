"""How strongly components are linked, by their own words and by those of their rows."""

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.evaluation.areas.graph import LinkGraph

MOST_ROWS = 50_000

_MOST_ENTRIES = 5_000_000  # Of the rows' word counts.
_DENSE_CELLS = 2**22
# The rows' words say more, except where every row mixes most of the topics.
_OWN_WORDS_WEIGHT = 0.25
_LEAST_CORRELATION = 0.1  # Halves of very little data can disagree by chance.


def whole_and_halves(
    word_counts: CountMatrix, shares: CountMatrix, row_words: CountMatrix
) -> list[LinkGraph]:
    """Return the graph of all the data, then those of two halves with no word or row in common."""
    rng, (n_rows, n_words) = np.random.default_rng(0), row_words.shape
    n_kept = min(MOST_ROWS, max(n_rows * _MOST_ENTRIES // max(row_words.nnz, 1), 1))
    rows, words = rng.permutation(n_rows)[:n_kept], rng.permutation(n_words)

    # A row's words count for every component in it, so components that share rows share words.
    arounds = [
        sparse.csr_array(shares[half].T @ row_words[half].sign().astype(np.float32))
        for half in (rows[::2], rows[1::2])
    ]

    def weighted(whole: CountMatrix, first: CountMatrix, second: CountMatrix) -> Floats:
        parts = whole, first[:, words[::2]], second[:, words[1::2]]
        links = np.array([shared_words(counts) for counts in parts])
        return links * _reliability(links[1], links[2])

    links = _OWN_WORDS_WEIGHT * weighted(word_counts, word_counts, word_counts)
    links += (1 - _OWN_WORDS_WEIGHT) * weighted(arounds[0] + arounds[1], *arounds)
    return [LinkGraph.of(part) for part in links]


def _reliability(first: Floats, second: Floats) -> float:
    """The squared correlation of two halves' residuals, so that a noisy source drowns no other."""
    ours, theirs = (LinkGraph.of(links).residuals for links in (first, second))
    correlation = np.vdot(ours, theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) or 1)
    return max(float(correlation), _LEAST_CORRELATION) ** 2


def shared_words(counts: CountMatrix) -> Floats:
    """Return the chance that two random tokens of one word belong to each pair of components."""
    n = counts.shape[0]
    by_word = sparse.csr_array(counts.T).astype(np.float64)
    totals, n_holders = by_word.sum(axis=1), np.diff(by_word.indptr)
    by_word.data /= np.sqrt(np.where(totals > 0, totals, 1)).repeat(n_holders)
    # A sparse product is slow for the words that many components hold.
    is_common = n_holders > n / 16
    rare, common = by_word[np.flatnonzero(~is_common)], by_word[np.flatnonzero(is_common)]
    links, step = (rare.T @ rare).toarray(), max(_DENSE_CELLS // n, 1)
    for start in range(0, common.shape[0], step):
        block = common[start : start + step].toarray()
        links += block.T @ block
    return np.asarray(links / (totals.sum() or 1))


def nearest(word_counts: CountMatrix, ids: Ints, among: Ints) -> Ints:
    """For each of `ids`, return the one of `among` whose words have the least Hellinger distance.

    A component that shares no word with any of them gets the first.
    """
    roots, others = (word_counts[rows].astype(np.float64).sqrt() for rows in (ids, among))
    totals = word_counts[among].sum(axis=1)
    overlaps = (roots @ others.T).toarray() / np.sqrt(np.where(totals > 0, totals, 1))
    return np.asarray(among[overlaps.argmax(axis=1)])
