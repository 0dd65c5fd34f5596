"""Weights by which words that say little count for little, and thinning a corpus by them."""

import numpy as np
from scipy.special import xlogy

from stickbreak.arrays import CountMatrix, Flags, Floats
from stickbreak.corpus import Corpus, offsets, stable_order

_DISCOUNTED = 0.7  # The share of the tokens, at most, that count for less than 1.
_AMPLE = np.log(2)  # Nats. A word that halves the possible subjects always counts in full.
_LEAST_WEIGHT = 0.05  # Every word says little of a subject that fills most passages, yet it is one.


def word_weights(counts: CountMatrix, shares: Floats) -> Floats:
    """Weigh each word by its information, given some passages and their rough topic shares.

    That is the divergence of the mean shares of the passages that hold it from the corpus's shares.
    """
    overall = np.average(shares, axis=0, weights=counts.sum(axis=1))
    holders = counts.sign()
    by_word = holders.T @ shares / np.maximum(holders.sum(axis=0), 1)[:, None]
    information, uses = xlogy(by_word, by_word / overall).sum(axis=1), counts.sum(axis=0)
    usual = np.quantile(information, _DISCOUNTED, weights=uses, method="inverted_cdf")
    weights = np.square(information / np.clip(usual, 1e-9, _AMPLE))
    return np.where(uses > 0, weights.clip(_LEAST_WEIGHT, 1), 1)


def thinned(corpus: Corpus, weights: Floats) -> Corpus:
    """Keep each word's share of its tokens, evenly spaced, so that samplers get whole counts."""
    n_earlier = np.zeros(corpus.n_words, np.int64)
    # Each word starts at its own point, so that even a small update keeps the right share.
    phases = np.random.default_rng(len(corpus.words)).random(corpus.n_words)

    def evenly_spaced(part: Corpus) -> Flags:
        uses = np.bincount(part.words, minlength=corpus.n_words)
        order = stable_order(part.words)
        ranks = np.empty(len(order))  # Of each token among those of its word.
        ranks[order] = np.arange(len(order)) + (n_earlier - offsets(uses)[:-1]).repeat(uses)
        n_earlier[:] += uses
        steps = weights[part.words]
        return np.asarray((phases[part.words] + ranks * steps) % 1 < steps)

    thin = corpus.keeping(evenly_spaced)
    return thin if len(thin.words) else corpus


def weighted_counts(corpus: Corpus, weights: Floats) -> CountMatrix:
    """Return each passage's expected counts after thinning, which depend on no other passage."""
    counts = corpus.counts().astype(np.float32)
    counts.data *= weights[counts.indices]
    return counts


def rounded_counts(counts: CountMatrix, weights: Floats) -> CountMatrix:
    """Thin each row on its own: its words seed the rounding of its weighted counts."""
    phases = np.random.default_rng(0).random((2, counts.shape[1]))
    draws = (counts @ phases[0]).repeat(np.diff(counts.indptr)) + phases[1][counts.indices]
    rounded = counts.copy()
    expected = counts.data * weights[counts.indices]
    rounded.data = (np.floor(expected) + (draws % 1 < expected % 1)).astype(counts.dtype)
    rounded.eliminate_zeros()
    return rounded
