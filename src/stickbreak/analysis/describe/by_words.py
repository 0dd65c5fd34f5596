"""Describing components by their words."""

import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from stickbreak import report
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.describe.description import Description, WordRanking
from stickbreak.analysis.describe.names import Namer
from stickbreak.analysis.describe.quotations import Quoter
from stickbreak.analysis.edits import Pools
from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.errors import StickbreakWarning
from stickbreak.evaluation import quality
from stickbreak.fitted.protocol import WordProfile
from stickbreak.text import Preparation
from stickbreak.text.languages import load_function_words

LISTED_WORDS, SAVED_WORDS = 10, 30

_LEAST_LOG_LIFT = 0.01  # Where no word stands out, as in a lone cluster, frequency decides.
_COHERENCE_TOKENS = 3_000_000  # A larger corpus is sampled.


class ByWords(Description):
    def __init__(
        self, pools: Pools, profile: WordProfile, preparation: Preparation, ranking: WordRanking
    ) -> None:
        self._counts, self._probabilities = profile
        self._major, self._preparation = pools.major, preparation
        if self._counts.shape != (len(self._major), len(preparation.vocabulary)):
            raise ValueError("the model is of another vocabulary")
        self._ranked = ranking(self._counts, preparation)
        self._listed = [words[:LISTED_WORDS] for words in self._ranked]

    def names(
        self, given: Sequence[str], batch: Batch, shares: Callable[[], CountMatrix]
    ) -> list[str]:
        namer = Namer(batch, shares(), self._preparation, list(filter(None, given)))
        overall = self._counts.sum(axis=0) / (self._counts.sum() or 1)

        def named(id: int) -> str:
            words, own = self._ranked[id], self._counts[[id]]
            is_typical = own[:, words].toarray()[0] >= overall[words] * own.sum() / 2
            return namer.name(id, words[is_typical])

        return [name or named(id) for id, name in enumerate(given)]

    def columns(self) -> dict[str, Any]:
        return {"words": spelled(self._listed, self._preparation.vocabulary)}

    def terms(self) -> list[set[str]]:
        return [{self._preparation.vocabulary[word] for word in words} for words in self._listed]

    def word_counts(self) -> CountMatrix:
        return self._counts

    def words_table(self) -> pd.DataFrame:
        if self._probabilities:
            wanted = np.unique(np.concatenate(self._ranked))
            pairs = zip(self._probabilities(wanted), self._ranked, strict=True)
            shares = [row[wanted.searchsorted(words)] for row, words in pairs]
        else:
            rows = (
                self._counts[[id]].toarray()[0].astype(float) for id in range(len(self._ranked))
            )
            shares = [row[words] / row.sum() for row, words in zip(rows, self._ranked, strict=True)]
        table = [
            (id, rank + 1, self._preparation.vocabulary[word], shares[id][rank])
            for id, words in enumerate(self._ranked)
            for rank, word in enumerate(words)
        ]
        return pd.DataFrame(table, columns=["id", "rank", "word", "probability"])

    def for_report(self, components: pd.DataFrame) -> dict[str, Any]:
        vocabulary, counts = self._preparation.vocabulary, self._counts.toarray()
        unsearched = {*self._preparation.unwanted, *self._preparation.too_common}
        return {
            "words": report.word_table(components, counts, vocabulary),
            "search": report.search_table(components, counts, vocabulary),
            "unsearched": pd.DataFrame({"word": sorted(unsearched)}),
            "related": report.related_table(components, counts),
            "map": report.map_table(components, counts),
        }

    def coherence(self, batch: Batch, ids: Sequence[int]) -> list[float]:
        if not ids:
            return []
        step = len(batch.corpus.words) // _COHERENCE_TOKENS + 1
        counts = batch.corpus.take(np.arange(0, len(batch), step)).counts()
        return list(_npmi([self._listed[id] for id in ids], counts).round(4).tolist())

    def word_scores(self, batch: Batch) -> dict[str, Floats]:
        rows = self._counts.toarray() / np.maximum(self._counts.sum(axis=1), 1e-30)[:, None]
        return {
            "coherence": _npmi(self._listed, batch.corpus.counts()),
            "exclusivity": quality.exclusivity(self._listed, rows, self._major),
            "diversity": quality.diversity(self._listed, self._major),
        }

    def quoter(self, batch: Batch, ids: Ints) -> Quoter | None:
        if not batch.prose:
            return None
        return Quoter(batch, ids, self._counts[ids], self._ranked, self._preparation)


def by_count(counts: CountMatrix, preparation: Preparation | None = None) -> list[Ints]:
    """Return each row's columns of highest positive value, best first; ties go to the earlier."""
    ranked = []
    for start, end in pairwise(counts.indptr):
        values, words = counts.data[start:end], counts.indices[start:end]
        best = np.lexsort([words, -values])[:SAVED_WORDS]
        ranked.append(words[best[values[best] > 0]].astype(np.int64))
    return ranked


def by_divergence(counts: CountMatrix, preparation: Preparation) -> list[Ints]:
    """Rank words by their part in a component's divergence from the whole collection."""
    scores = _divergences(counts)
    if not preparation.function_words:  # An N-gram model keeps them, but they describe nothing.
        dull = set(load_function_words(preparation.language)).difference(preparation.keep_words)
        scores.data[np.array([word in dull for word in preparation.vocabulary])[scores.indices]] = 0
    return by_count(scores)


def spelled(ranked: Sequence[Ints], vocabulary: Sequence[str]) -> list[str]:
    return [" ".join(vocabulary[word] for word in words[:LISTED_WORDS]) for words in ranked]


def _divergences(counts: CountMatrix) -> CountMatrix:
    scores, totals = counts.astype(float), counts.sum(axis=0, dtype=float)
    within = scores.data / np.maximum(scores.sum(axis=1), 1e-30).repeat(np.diff(scores.indptr))
    lifts = within * totals.sum() / np.maximum(totals[scores.indices], 1e-30)
    scores.data = within * np.log(np.maximum(lifts, 1 + _LEAST_LOG_LIFT))
    return scores


def _npmi(listed: list[Ints], counts: CountMatrix) -> Floats:
    # The words of minor components are often absent from the rows, which is not worth a warning.
    with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
        return quality.npmi(listed, counts)
