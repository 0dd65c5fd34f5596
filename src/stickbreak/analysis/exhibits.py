"""What a report shows of the user's own rows. It lives in report.json, never in the model."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from stickbreak.analysis.answering import answer
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.focus import Focus
from stickbreak.arrays import Floats
from stickbreak.report import Content, excerpt

REPORTED = 300  # Components that are quoted and compared, unless more are major.

_QUOTATIONS, _CANDIDATES = 3, 12
_LEAST_SHARE = 0.1  # Of a passage. With less it would illustrate something else.
_LONGEST = 20_000  # Characters of a passage that are searched for the best stretch.
_POINTS = 5000


@dataclass(frozen=True)
class Exhibits:
    focus: Focus
    quotations: pd.DataFrame | None = None
    points: pd.DataFrame | None = None
    changes: pd.DataFrame | None = None

    @classmethod
    def of(cls, content: Content) -> Self:
        focus = Focus(*(getattr(content, field.name) for field in fields(Focus)))
        return cls(focus, content.quotations, content.points, content.changes)

    def gathering(self, findings: Findings, batch: Batch) -> tuple[Self, pd.DataFrame]:
        """Answer a batch; return these exhibits with its own added, and its documents table."""
        typical = _Typical(findings) if batch.texts is not None else None
        table, quotations, points = answer(findings, batch, typical), self.quotations, self.points
        if typical:
            quotations = pd.concat([quotations, typical.quotations(batch)], ignore_index=True)
            quotations = quotations.groupby("id").head(_QUOTATIONS)
        if findings.encoder.plane:
            points = pd.concat([points, _points(findings, batch, table)], ignore_index=True)
            points = points.sample(min(len(points), _POINTS), random_state=0).sort_index()
        return replace(self, quotations=quotations, points=points), table


def reported(components: pd.DataFrame) -> pd.DataFrame:
    return components[components["major"] | (np.arange(len(components)) < REPORTED)]


class _Typical:
    """Keeps, for each component, the passages that are most its own and most like its words."""

    def __init__(self, findings: Findings) -> None:
        counts = findings.word_counts
        assert counts is not None
        self._findings, self._ids = findings, reported(findings.components())["id"].to_numpy()
        counts = counts[self._ids]
        totals = np.maximum(counts.sum(axis=1), 1e-30)
        self._roots = np.sqrt(counts.toarray().T / totals, dtype=np.float32, order="C")
        # Each candidate's score, share, row, and first and last character.
        self._best = np.zeros((5, 0, len(self._ids)))

    def __call__(self, rows: slice, part: Batch, shares: Floats) -> None:
        corpus = part.corpus
        assert corpus is not None
        shares = np.nan_to_num(shares[:, self._ids])
        likeness = corpus.counts().astype(np.float32).sqrt() @ self._roots
        scores = shares * (shares >= _LEAST_SHARE) * likeness
        scores /= np.sqrt(np.maximum(corpus.passage_lengths, 1))[:, None]
        top = _highest(scores)
        places = corpus.passage_rows + rows.start, *corpus.passage_spans.T
        found = [np.take_along_axis(a, top, 0) for a in (scores, shares)] + [a[top] for a in places]
        both = np.concatenate([self._best, found], axis=1)
        self._best = np.take_along_axis(both, _highest(both[0])[None], 1)

    def quotations(self, batch: Batch) -> pd.DataFrame:
        preparation, ranked = self._findings.encoder.preparation, self._findings.ranked_words()
        assert preparation is not None
        assert batch.texts is not None
        table = []
        for id, candidates in zip(self._ids, self._best.T, strict=True):
            passages: dict[int, tuple[str, float]] = {}  # One a row, and no two alike.
            for _, share, row, start, end in candidates[candidates[:, 0] > 0]:
                text = batch.texts[int(row)][int(start) : int(min(end, start + _LONGEST))].strip()
                if len(passages) < _QUOTATIONS and text not in dict(passages.values()):
                    passages.setdefault(int(row), (text, share))
            words = set(ranked[id].tolist())
            for row, (text, share) in passages.items():
                marks = [place[:2] for place in preparation.locate(text) if place[2] in words]
                source = batch.rows["id"].iloc[row]
                table.append((id, source, round(share, 3), *excerpt(text, marks)))
        return pd.DataFrame(table, columns=["id", "source", "share", "text", "marks"])


def _highest(scores: Floats) -> np.ndarray:
    return np.argsort(-scores.T, axis=1, kind="stable")[:, :_CANDIDATES].T


def _points(findings: Findings, batch: Batch, table: pd.DataFrame) -> pd.DataFrame:
    encoder, layout = findings.encoder, findings.layout
    assert encoder.plane is not None
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(batch.usable))[:_POINTS])
    x, y = encoder.plane(encoder.model_input(batch.take(rows), findings.model)).T
    return pd.DataFrame({"id": layout.ids(table)[rows], "x": x, "y": y})
