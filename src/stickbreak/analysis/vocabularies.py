"""Describing components by their words, given counts of shape (n_components, n_words)."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.text import Preparation
from stickbreak.text.languages import load_function_words

NAME_WORDS, LISTED_WORDS, SAVED_WORDS = 3, 10, 30

_LEAST_LOG_LIFT = 0.01  # Where no word stands out, as in a lone cluster, frequency decides.


def likeliest(scores: CountMatrix) -> list[Ints]:
    """Return each row's columns of highest positive score, best first; ties go to the earlier."""
    ranked = []
    for start, end in pairwise(scores.indptr):
        values, words = scores.data[start:end], scores.indices[start:end]
        best = np.lexsort([words, -values])[:SAVED_WORDS]
        ranked.append(words[best[values[best] > 0]].astype(np.int64))
    return ranked


def distinguishing(counts: CountMatrix, preparation: Preparation) -> list[Ints]:
    """Rank words by their part in a component's divergence from the whole collection."""
    scores = _divergences(counts)
    if not preparation.function_words:  # An N-gram model keeps them, but they describe nothing.
        dull = set(load_function_words(preparation.language)).difference(preparation.keep_words)
        scores.data[np.array([word in dull for word in preparation.vocabulary])[scores.indices]] = 0
    return likeliest(scores)


def _divergences(counts: CountMatrix) -> CountMatrix:
    scores, totals = counts.astype(float), counts.sum(axis=0, dtype=float)
    within = scores.data / np.maximum(scores.sum(axis=1), 1e-30).repeat(np.diff(scores.indptr))
    lifts = within * totals.sum() / np.maximum(totals[scores.indices], 1e-30)
    scores.data = within * np.log(np.maximum(lifts, 1 + _LEAST_LOG_LIFT))
    return scores


def spelled(ranked: Sequence[Ints], vocabulary: Sequence[str]) -> list[str]:
    return [" ".join(vocabulary[word] for word in words[:LISTED_WORDS]) for words in ranked]


def names(ranked: Sequence[Ints], counts: CountMatrix, vocabulary: Sequence[str]) -> list[str]:
    """The most telling of each one's listed words, since large topics share their likeliest."""
    scores, chosen = _divergences(counts), []
    for id, words in enumerate(listed[:LISTED_WORDS] for listed in ranked):
        best = np.argsort(-scores[[id]].toarray()[0, words], kind="stable")[:NAME_WORDS]
        chosen.append(words[np.sort(best)])
    return spelled(chosen, vocabulary)


def words_table(
    ranked: Sequence[Ints], probabilities: Sequence[Floats], vocabulary: Sequence[str]
) -> pd.DataFrame:
    rows = [
        (id, rank, vocabulary[word], probability)
        for id, listed in enumerate(zip(ranked, probabilities, strict=True))
        for rank, (word, probability) in enumerate(zip(*listed, strict=True), 1)
    ]
    return pd.DataFrame(rows, columns=["id", "rank", "word", "probability"])
