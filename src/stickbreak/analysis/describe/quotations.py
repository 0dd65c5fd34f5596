"""Choosing the passages that a report quotes."""

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.arrays import Array, CountMatrix, Floats, Ints, Singles
from stickbreak.corpus import Corpus
from stickbreak.report import excerpt
from stickbreak.text import Preparation
from stickbreak.text.prose.markup import as_shown

_QUOTATIONS, _CANDIDATES = 3, 12
_LEAST_SHARE = 0.1  # Of a passage. With less it would illustrate something else.
_LONGEST = 20_000  # Characters of a passage that are searched for the best stretch.


class Quoter:
    """Keeps the passages that are most a component's own, and most like its words."""

    def __init__(
        self,
        batch: Batch,
        ids: Ints,
        counts: CountMatrix,
        ranked: list[Ints],
        preparation: Preparation,
    ) -> None:
        self._batch, self._ids, self._ranked, self._preparation = batch, ids, ranked, preparation
        self._roots = word_roots(counts)
        # Each candidate's score, share, row, and first and last character.
        self._best = np.zeros((5, 0, len(ids)))

    def consider(self, rows: slice, passage_shares: Floats) -> None:
        corpus = self._batch.corpus.between(rows.start, rows.stop)
        shares = np.nan_to_num(passage_shares[:, self._ids])
        scores = shares * (shares >= _LEAST_SHARE) * typicality(corpus, self._roots)
        top = _highest(scores)
        places = corpus.passage_rows + rows.start, *corpus.passage_spans.T
        found = [np.take_along_axis(a, top, 0) for a in (scores, shares)] + [a[top] for a in places]
        both = np.concatenate([self._best, found], axis=1)
        self._best = np.take_along_axis(both, _highest(both[0])[None], 1)

    def quotations(self, earlier: pd.DataFrame | None) -> pd.DataFrame:
        """Fill up the earlier ones."""
        table, texts, sources = [], self._batch.prose, self._batch.rows["id"]
        for id, candidates in zip(self._ids, self._best.T, strict=True):
            passages: dict[int, tuple[str, float]] = {}  # One a row, and no two alike.
            for _, share, row, start, end in candidates[candidates[:, 0] > 0]:
                text = shown_passage(texts[int(row)], int(start), int(end), self._preparation)
                if len(passages) < _QUOTATIONS and text not in dict(passages.values()):
                    passages.setdefault(int(row), (text, share))
            words = set(self._ranked[id].tolist())
            for row, (text, share) in passages.items():
                marks = [place[:2] for place in self._preparation.locate(text) if place[2] in words]
                table.append((id, sources.iloc[row], round(share, 3), *excerpt(text, marks)))
        new = pd.DataFrame(table, columns=["id", "source", "share", "text", "marks"])
        both = pd.concat([earlier, new], ignore_index=True)  # An update may read a row again.
        both = both.drop_duplicates(["id", "source"]).groupby("id").head(_QUOTATIONS)
        return both.sort_values("id", kind="stable")


def shown_passage(text: str, start: int, end: int, preparation: Preparation) -> str:
    passage = text[start : min(end, start + _LONGEST)]
    return (passage if preparation.word_rules.tokenised else as_shown(passage)).strip()


def wanting_quotations(ids: Ints, quotations: pd.DataFrame | None) -> Ints:
    if quotations is None:
        return ids
    return np.asarray(ids[quotations["id"].value_counts().reindex(ids, fill_value=0) < _QUOTATIONS])


def word_roots(counts: CountMatrix) -> Singles:
    """The square roots of components' word probabilities, of shape (n_words, n_components)."""
    totals = np.maximum(counts.sum(axis=1), 1e-30)
    return np.asarray(np.sqrt(counts.toarray().T / totals, dtype=np.float32, order="C"))


def typicality(corpus: Corpus, roots: Singles) -> Floats:
    """The Bhattacharyya coefficient of each passage's words with each component's."""
    overlaps = corpus.counts().astype(np.float32).sqrt() @ roots
    return np.asarray(overlaps / np.sqrt(np.maximum(corpus.passage_lengths, 1))[:, None])


def _highest(scores: Floats) -> Array:
    return np.argsort(-scores.T, axis=1, kind="stable")[:, :_CANDIDATES].T
