"""Choosing the passages that a report quotes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import regex

from stickbreak.analysis.data.batch import Batch
from stickbreak.arrays import Array, CountMatrix, Floats, Ints, Singles
from stickbreak.corpus import Corpus
from stickbreak.report import excerpt
from stickbreak.report.quoting import Span
from stickbreak.text import Preparation
from stickbreak.text.prose.markup import as_shown

_QUOTATIONS, _CANDIDATES = 3, 12
LEAST_SHARE = 0.1  # Of a passage. With less it would illustrate something else.
LONGEST = 20_000  # Characters of a passage that are searched for the best stretch.
_REPEATED = 0.6  # Of the shorter text's phrases: so many are in a text that repeats it.
_WORD, _ASCII_WORD = regex.compile(r"\w+"), re.compile(r"\w+", re.ASCII)

Phrasing = set[tuple[str, ...]]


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
        scores = shares * (shares >= LEAST_SHARE) * typicality(corpus, self._roots)
        top = _highest(scores)
        places = corpus.passage_rows + rows.start, *corpus.passage_spans.T
        found = [np.take_along_axis(a, top, 0) for a in (scores, shares)] + [a[top] for a in places]
        both = np.concatenate([self._best, found], axis=1)
        self._best = np.take_along_axis(both, _highest(both[0])[None], 1)

    def quotations(self, earlier: pd.DataFrame | None) -> pd.DataFrame:
        """Fill up the earlier ones. None repeats another, unless a component would have none."""
        table = [] if earlier is None else list(earlier.itertuples(index=False, name=None))
        shown, sources = [phrasing(row[3]) for row in table], defaultdict(set)
        for id, source, *_ in table:
            sources[id].add(source)  # One a row, which an update may read again.
        by_id = [candidates[candidates[:, 0] > 0] for candidates in self._best.T]
        likely = [self._text(*place) for each in by_id for place in each[:_QUOTATIONS, 2:]]
        located = dict(zip(likely, self._preparation.locate_all(likely), strict=True))
        for id, candidates in zip(self._ids, by_id, strict=True):
            repeats = []
            for source, share, text, marks in self._excerpts(id, candidates, located):
                if source in sources[id]:
                    continue
                if is_repeat(phrases := phrasing(text), shown):
                    repeats.append((id, source, share, text, marks))
                    continue
                table.append((id, source, share, text, marks))
                shown.append(phrases)
                sources[id].add(source)
                if len(sources[id]) >= _QUOTATIONS:
                    break
            table += [] if sources[id] else repeats[:1]
        both = pd.DataFrame(table, columns=["id", "source", "share", "text", "marks"])
        return both.sort_values("id", kind="stable")

    def _excerpts(
        self, id: int, candidates: Floats, located: dict[str, list[tuple[int, int, int]]]
    ) -> Iterator[tuple[str, float, str, list[Span]]]:
        words = set(self._ranked[id].tolist())
        for _, share, row, start, end in candidates:
            text = self._text(row, start, end)
            places = located.get(text) or self._preparation.locate(text)
            marks = [place[:2] for place in places if place[2] in words]
            yield self._batch.rows["id"].iloc[int(row)], round(share, 3), *excerpt(text, marks)

    def _text(self, row: float, start: float, end: float) -> str:
        return shown_passage(self._batch.prose[int(row)], int(start), int(end), self._preparation)


def shown_passage(
    text: str, start: int, end: int, preparation: Preparation, longest: int = LONGEST
) -> str:
    passage = text[start : min(end, start + longest)]
    return (passage if preparation.word_rules.tokenised else as_shown(passage)).strip()


def phrasing(text: str) -> Phrasing:
    """Its runs of three words, whatever their case and punctuation."""
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text[:LONGEST].casefold())
    return set(zip(words, words[1:], words[2:], strict=False)) or {tuple(words)}


def is_repeat(phrases: Phrasing, others: Iterable[Phrasing]) -> bool:
    return any(
        len(phrases & other) >= _REPEATED * min(len(phrases), len(other)) for other in others
    )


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
    """The best rows of each column. Most are zeros, which need not be sorted."""
    best = np.empty((min(_CANDIDATES, len(scores)), scores.shape[1]), np.int64)
    for column, own in enumerate(np.ascontiguousarray(scores.T)):
        rows = np.r_[: len(best), len(best) + np.flatnonzero(own[len(best) :] > 0)]
        best[:, column] = rows[np.argsort(-own[rows], kind="stable")[: len(best)]]
    return best
