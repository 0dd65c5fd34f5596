"""Measures of a fit, on plain arrays. Topics are rows of shape (n_topics, n_words)."""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn  # Its parts load on first use, which spares `apply` a second.
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Flags, Floats, Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.inference.held_out.likelihood import Likelihoods

TOP_WORDS = 10


class Perplexity(NamedTuple):
    value: float
    error: float  # From the sample of documents. NaN when there is just one.
    monte_carlo_error: float  # The part of that which more effort would remove.
    estimator: str
    n_tokens: int


class Agreement(NamedTuple):
    nmi: float  # Normalised mutual information, from 0 to 1.
    adjusted_rand: float  # 0 by chance, and 1 at best.
    n_rows: int  # That had both labels.


def perplexity(likelihoods: Likelihoods) -> Perplexity:
    """Summarise what a model's `log_likelihood` returned."""
    log_probabilities, errors, n_tokens, estimator = likelihoods
    if not n_tokens.any():
        raise InputError("No document holds a word that the model knows, so none can be scored.")
    mean, error = per_token(log_probabilities, n_tokens)
    value, total = float(np.exp(-mean)), int(n_tokens.sum())
    noise = float(np.sqrt((errors**2).sum())) / total
    return Perplexity(value, value * error, value * noise, estimator, total)


def per_token(sums: Floats, n_tokens: Ints) -> tuple[float, float]:
    """Return a mean over tokens, and its standard error with documents as the independent units."""
    mean, n = sums.sum() / n_tokens.sum(), np.count_nonzero(n_tokens)
    variance = ((sums - mean * n_tokens) ** 2).sum() * n / (n - 1) if n > 1 else np.nan
    return float(mean), float(np.sqrt(variance) / n_tokens.sum())


def coherence(topic_word: Floats, counts: CountMatrix, top: int = TOP_WORDS) -> Floats:
    """Return each topic's mean NPMI over the pairs of its top words, by the documents they share.

    A pair scores −1 if it never meets, 0 if independent, and 1 if never apart. A pair of which
    the corpus can say nothing, because a word is absent or both are everywhere, scores 0.
    """
    counts = validation.word_counts(counts)
    if counts.shape[1] != topic_word.shape[1]:
        raise InputError(
            f"The topics have {topic_word.shape[1]:,} words and the corpus {counts.shape[1]:,}; "
            "count it with the model's vocabulary."
        )
    return npmi(list(_top_words(topic_word, top)), counts)


def npmi(ranked: Sequence[Ints], counts: CountMatrix) -> Floats:
    """The same, given each topic's top words."""
    wanted = np.unique(np.concatenate(ranked))
    present = counts[np.diff(counts.indptr) > 0][:, wanted].sign().tocsc()
    if n_absent := np.count_nonzero(np.diff(present.indptr) == 0):
        message = (
            f"The corpus lacks {n_absent:,} of the topics' top words, whose pairs count as 0 in "
            "the coherence; a larger corpus would judge them."
        )
        warnings.warn(message, StickbreakWarning, stacklevel=3)

    def score(words: Ints) -> float:
        columns = present[:, wanted.searchsorted(words)]
        first, second = np.triu_indices(len(words), 1)
        joint = (columns.T @ columns).toarray() / max(present.shape[0], 1)
        together, by_chance = joint[first, second], joint[first, first] * joint[second, second]
        npmi, met = np.where(together < by_chance, -1.0, 0.0), (together > 0) & (together < 1)
        npmi[met] = np.log(together[met] / by_chance[met]) / -np.log(together[met])
        return _mean(npmi)

    return np.array([score(words) for words in ranked])


def exclusivity(ranked: Sequence[Ints], topic_word: Floats, rivals: Flags) -> Floats:
    """Return each topic's mean share of its top words' probability, among itself and `rivals`."""
    everywhere = topic_word[rivals].sum(axis=0)
    return np.array(
        [
            _mean(row[words] / np.maximum(everywhere[words] + row[words] * ~rival, 1e-300))
            for row, words, rival in zip(topic_word, ranked, rivals, strict=True)
        ]
    )


def diversity(ranked: Sequence[Ints], rivals: Flags) -> Floats:
    """Return each topic's share of its top words, when the `rivals` that list a word split it.

    The mean is the usual topic diversity: distinct top words over all top words.
    """
    uses = Counter(word for words in compress(ranked, rivals) for word in words)
    return np.array(
        [
            _mean(1 / (np.array([uses[word] for word in words]) + ~rival))
            for words, rival in zip(ranked, rivals, strict=True)
        ]
    )


def _mean(values: Floats) -> float:
    return float(values.sum() / max(len(values), 1))


def agreement(labels: ArrayLike, found: ArrayLike) -> Agreement:
    """Compare two labellings of the same rows. A row that lacks either label is left out."""
    given, ours = (pd.factorize(np.asarray(values, object))[0] for values in (labels, found))
    if len(given) != len(ours):
        raise InputError(f"There are {len(given):,} labels for {len(ours):,} rows; give one each.")
    both = (given >= 0) & (ours >= 0)
    if not both.any():
        raise InputError("No row has both a label and an answer, so there is nothing to compare.")
    # scikit-learn suspects a regression target when most labels are distinct.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        nmi = sklearn.metrics.normalized_mutual_info_score(given[both], ours[both])
        adjusted_rand = sklearn.metrics.adjusted_rand_score(given[both], ours[both])
    return Agreement(float(nmi), float(adjusted_rand), int(both.sum()))


def _top_words(topic_word: Floats, top: int) -> Ints:
    top = validation.whole_number("top", top, most=1000)
    return np.argsort(-topic_word, axis=1, kind="stable")[:, :top]
