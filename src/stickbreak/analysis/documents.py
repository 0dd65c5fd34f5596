"""The documents table, with one row for each input row: for fitting, `apply` and `update`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import ExplainedRows
from stickbreak.analysis.output.spreadsheet import read_csv
from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.fitted.novelty import NoveltyScale
from stickbreak.inference.moments import one_hot
from stickbreak.memory import scratch
from stickbreak.storage import reporting_damage

_DECIMALS = 6
LEAST_SHARE = 0.05  # With less of a topic, a row is not taken to have it.
_WITHOUT_SEEDS = 0.5  # What a seeded topic's share is worth in a row that holds none of its seeds.


def indexed(table: pd.DataFrame, index: "pd.Index[Any] | None") -> pd.DataFrame:
    """Label the rows as the user's are. A name that is also a column's would be ambiguous."""
    if index is None:
        return table
    return table.set_axis(index.set_names([None if n in table else n for n in index.names]))


def in_order(documents: pd.DataFrame, ids: list[str]) -> pd.DataFrame | None:
    """Undo a user's sorting, if that can be done. A source without ids numbers its rows anew."""
    found = pd.Index(documents["id"])
    for known in (ids, [str(row + 1) for row in range(len(ids))]):
        if found.tolist() == known:
            return documents
        if found.is_unique and sorted(found) == sorted(known):
            return documents.take(found.get_indexer(pd.Index(known))).reset_index(drop=True)
    return None


def continued_index(
    earlier: "pd.Index[Any]", later: "pd.Index[Any] | None", added: Ints
) -> "pd.Index[Any]":
    """Append the labels of a batch's added rows. Rows that are only numbered count on."""
    if later is None or (
        later.equals(pd.RangeIndex(len(later))) and later[added].isin(earlier).any()
    ):
        first = earlier.max() + 1 if earlier.dtype.kind == "i" and len(earlier) else len(earlier)
        return earlier.append(pd.RangeIndex(first, first + len(added)))
    return earlier.append(later[added])


@dataclass(frozen=True)
class AnswerColumns:
    """The columns that a task adds to the user's own."""

    names: tuple[str, ...]  # Of the components.
    answer: str  # The column of each row's best component.
    name: str = "name"  # That of its name. If it is the same column, no id is shown.
    shares: tuple[str, ...] = ()  # One for each component, or none.
    mixed_membership: bool = False  # Whether those are shares of a row, and not probabilities.
    apart: Flags | None = None  # Topics that are the main one only of a row that has no other.
    seeds: Sequence[Sequence[int]] = ()  # The words of the first topics.
    live: Flags | None = None  # The components that edits have left.
    areas: Ints | None = None  # Each component's.
    area: str = "area"  # Their column.

    @property
    def shown_shares(self) -> dict[str, int]:
        """The columns of shares, and their ids."""
        return {n: id for id, n in enumerate(self.shares) if self.live is None or self.live[id]}

    def table(
        self, batch: Batch, explained: Iterable[ExplainedRows], scale: NoveltyScale
    ) -> pd.DataFrame:
        """Only `ok` rows get an answer."""
        n, shown = len(batch), self.shown_shares
        shares = scratch((len(shown), n), np.float64)
        best, probability, novelty = np.zeros(n, np.int64), np.zeros(n), np.zeros(n)
        for rows, by_row, _, surprises in explained:
            best[rows] = self._main(by_row, batch, rows)
            probability[rows] = np.take_along_axis(by_row, best[rows, None], 1)[:, 0]
            novelty[rows] = scale(surprises)
            shares[:, rows] = by_row[:, list(shown.values())].round(_DECIMALS).T
        status = np.where(batch.usable & np.isnan(probability), "dropped", batch.status)
        ids = pd.Series(best, dtype="Int64").where(status == "ok")
        answers = {
            "status": pd.Series(status.tolist()),
            "tokens": batch.tokens,
            self.answer: ids,
            "probability": probability.round(_DECIMALS),
            "novelty": novelty.round(_DECIMALS),
            self.name: self.named(ids),
        } | ({} if self.areas is None else {self.area: self._areas_of(ids)})
        by_component = pd.DataFrame(shares.T, columns=list(shown), copy=False)
        return self.joined(batch.rows, pd.concat([pd.DataFrame(answers), by_component], axis=1))

    def _main(self, shares: Floats, batch: Batch, rows: slice) -> Ints:
        if self.seeds:
            corpus, shares = batch.corpus.between(rows.start, rows.stop), shares.copy()
            counts = corpus.counts()
            for id, words in enumerate(self.seeds):
                lacks = corpus.sum_by_row(counts[:, words].sum(axis=1)) == 0
                shares[lacks & bool(words), id] *= _WITHOUT_SEEDS
        if self.apart is not None and self.apart.any():
            others = np.where(self.apart, 0, shares)
            shares = np.where(others.max(axis=1, keepdims=True) >= LEAST_SHARE, others, shares)
        return np.asarray(shares.argmax(axis=1))

    def read(self, path: Path) -> pd.DataFrame:
        """The user's cells stay as typed."""
        with reporting_damage(path):
            table = read_csv(path, lambda column: self.dtype(column) or str)
            if not {"id", "status", self.answer, *self.shown_shares} <= set(table.columns):
                raise ValueError("a column is missing")
            return table

    def named(self, ids: pd.Series) -> pd.Series:
        return ids.map(pd.Series(self.names, dtype=object)).astype("string")

    def _areas_of(self, ids: pd.Series) -> pd.Series:
        return ids.map(pd.Series(self.areas)).astype("Int64")

    def relabelled(self, table: pd.DataFrame, earlier: Self) -> pd.DataFrame:
        """Give the same answers these names and areas, in place of the earlier ones."""
        theirs, ids = earlier.source_columns(table), table[self.answer]
        labels = {self.name: self.named(ids)}
        labels |= {} if self.areas is None else {self.area: self._areas_of(ids)}
        rest = table.drop(columns=[*theirs.columns, *labels], errors="ignore")
        place = list(table).index(self.name) - 1  # The ids are gone.
        ours = pd.concat([rest.iloc[:, :place], pd.DataFrame(labels), rest.iloc[:, place:]], axis=1)
        return self.joined(theirs, ours)

    def ids(self, table: pd.DataFrame) -> Ints:
        """Each row's component, or -1."""
        found = table[self.answer]
        if self.answer == self.name:
            return np.asarray(pd.Index(self.names).get_indexer(pd.Index(found)), np.int64)
        return found.to_numpy(np.int64, na_value=-1)

    def row_shares(self, table: pd.DataFrame, ids: Ints) -> pd.DataFrame:
        """Each row's share of some components. A row is wholly in its cluster or class."""
        if self.mixed_membership:
            return table[[self.shares[id] for id in ids]].set_axis(ids, axis=1)
        labels = self.ids(table)
        shares = (labels[:, None] == ids).astype(float)
        shares[labels < 0] = np.nan
        return pd.DataFrame(shares, columns=ids, copy=False)

    def area_shares(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each row's share of each area."""
        assert self.areas is not None
        ids, answers = np.flatnonzero(np.asarray(self.live)), self.ids(table)
        areas, places = np.unique(self.areas[ids], return_inverse=True)
        if self.mixed_membership:
            shares = self.row_shares(table, ids).to_numpy() @ one_hot(places)
        else:
            shares = (self.areas[answers, None] == areas).astype(float)
        return pd.DataFrame(np.where(answers[:, None] < 0, np.nan, shares), columns=areas)

    def source_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """The ids and the user's own columns."""
        return table[["id", *(name for name in table.columns if not self.dtype(name))]]

    def joined(self, rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
        """Put the answers after the id, and rename the user's columns that would clash."""
        names, taken = [], set(rows.columns[1:])
        for name in rows.columns[1:]:
            if self.dtype(name) or self.dtype(name.lower()) or name.lower() in answers:
                while name in taken:
                    name = f"source_{name}"
                taken.add(name)
            names.append(name)
        theirs = rows.iloc[:, 1:].set_axis(names, axis=1)
        return pd.concat([rows.iloc[:, :1], answers, theirs], axis=1)

    def appended(self, earlier: pd.DataFrame, later: pd.DataFrame, n_again: int) -> pd.DataFrame:
        """Join two tables. The earlier rows have no share of the topics that came after them.

        The first `n_again` later rows are new answers for the last earlier ones.
        """
        ours = [name for name in later.columns if self.dtype(name)]
        none = np.where(earlier["status"] == "ok", 0, np.nan)
        padding = pd.DataFrame({name: none for name in ours if name not in earlier}, earlier.index)
        earlier, start = pd.concat([earlier, padding], axis=1), max(len(earlier) - n_again, 0)
        again, later = later.iloc[:n_again], later.iloc[n_again:]
        if n_again and earlier["id"].iloc[start:].tolist() == again["id"].tolist():  # Or re-sorted.
            theirs = earlier.iloc[start:].drop(columns=ours).reset_index(drop=True)
            earlier = pd.concat([earlier.iloc[:start], pd.concat([again[ours], theirs], axis=1)])
        table = pd.concat([earlier, later], ignore_index=True)
        return table[ours + [name for name in table.columns if not self.dtype(name)]]

    def dtype(self, column: str) -> Any:
        """The type of one of our columns, or None for one of the user's."""
        # An update may add topics, so every name like theirs is ours.
        is_share = (
            re.fullmatch(rf"{self.answer}_\d+", column)
            if self.mixed_membership
            else column in self.shares
        )
        if is_share or column in ("probability", "novelty"):
            return "float64"
        types = {"id": str, "status": str, "tokens": "int64"}
        types |= {} if self.areas is None else {self.area: "Int64"}
        return (types | {self.answer: "Int64", self.name: "string"}).get(column)
