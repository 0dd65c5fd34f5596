"""Reading a source by the user's options, and saying what was chosen."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import source_rows
from stickbreak.analysis.options import NumberOptions, ReportOptions, RoleOptions, SourceOptions
from stickbreak.analysis.output.comparisons import compared_columns
from stickbreak.analysis.workspace import Workspace
from stickbreak.errors import InputError
from stickbreak.sources import Documents, Numbers, read_documents, read_numbers
from stickbreak.sources.archives import format_suffix
from stickbreak.sources.cells.columns import find_columns, guess_id_column, listed, match_column
from stickbreak.sources.loading import as_paths
from stickbreak.sources.measurements import load_numbers
from stickbreak.sources.records import Records, read_records
from stickbreak.sources.table import Settings, Table
from stickbreak.table.prose import is_mainly_text
from stickbreak.table.roles import Choices
from stickbreak.wording import counted

_ROLES = "label", "time", "by", "unit"  # Columns that are never taken for the data.


@dataclass(frozen=True)
class Reader:
    source: Any
    options: SourceOptions
    number_options: NumberOptions
    work: Workspace
    usual_text: str | None = None  # The columns that a model was fitted on.
    usual_id: str | None = None

    @property
    def is_array(self) -> bool:
        if isinstance(self.source, Table):
            return self.source.is_array
        if isinstance(self.source, np.ndarray):
            return self.source.dtype.kind in "biuf"
        return [format_suffix(path.name) for path in as_paths(self.source) or []] == [".npy"]

    @property
    def may_be_table(self) -> bool:
        return bool(as_paths(self.source)) or isinstance(self.source, pd.DataFrame) or self.is_array

    def loaded(self) -> Self:
        """With its source as a table, which can be read again even if it was a pipe."""
        read = self.options.read
        settings = Settings(read.encoding, read.format, read.sheet, read.header)
        return replace(self, source=load_numbers(self.source, settings))

    def holds_text(self) -> bool:
        """Whether a loaded table is a collection of texts."""
        table, choices = self.source, self.choices()
        if table.is_array or table.fixed or table.frame.empty:
            return not table.is_array
        names, read = list(table.frame.columns), self.options.read
        id = read.id or guess_id_column(table.frame)
        aside = {match_column(names, name) for name in (id, *choices.apart)}
        return is_mainly_text(table.frame[[name for name in names if name not in aside]])

    def documents(self) -> Documents:
        self.review(documents := self._documents())
        return documents

    def records(self, data: Sequence[str] = ()) -> Records:
        """Of a loaded table. No column that is named, here or by an option, is taken for the id."""
        self.options.refuse("These rows are a table", "text", "vocabulary", "embeddings")
        names, given = list(self.source.frame.columns), self.number_options.columns
        named = (
            [match_column(names, name) for name in data]
            if given is None
            else find_columns(names, given)
        )
        return read_records(
            self.source, self.options.read.id, self.usual_id, list(filter(None, named))
        )

    def choices(self) -> Choices:
        """What the options say of a loaded table's columns."""
        roles, numbers = RoleOptions.among(self.options.given), self.number_options
        return Choices(
            numbers.columns,
            roles.ignore,
            roles.categories,
            numbers.decimal,
            self.options.given.get("day_first"),
            self._apart(),
            usual_decimal=self.source.decimal,
        )

    def numbers(self, usual_columns: tuple[str, ...] | None = None) -> Numbers:
        self.options.refuse("These rows are numbers", "text", "vocabulary", "embeddings")
        asked: dict[str, Any] = {"columns": usual_columns, **self.number_options.parsed()}
        numbers = read_numbers(self.source, **asked, **self._shared())
        self.review(numbers, _numbers_said(numbers))
        return numbers

    def embedded(self) -> tuple[Documents, Numbers]:
        documents, given = self._documents(), self.number_options.embeddings
        vectors = read_numbers(given if isinstance(given, str | os.PathLike) else np.asarray(given))
        if len(vectors.ids) != len(documents.ids):
            raise InputError(
                f"There are {len(vectors.ids):,} embeddings for "
                f"{counted(len(documents.ids), 'row')}; give one for each row, in the same order."
            )
        vectors = replace(vectors, is_array=True)
        self.review(documents, _numbers_said(vectors))
        return documents, vectors

    def _documents(self) -> Documents:
        return read_documents(self.source, usual_text=self.usual_text, **self._shared())

    def _shared(self) -> dict[str, Any]:
        return self.options.read.parsed() | {"usual_id": self.usual_id, "apart": self._apart()}

    def _apart(self) -> list[str]:
        apart = [self.options.given[role] for role in _ROLES if role in self.options.given]
        if (ignored := self.options.given.get("ignore")) and isinstance(self.source, Table):
            apart += find_columns(list(self.source.frame.columns), ignored)
        return apart

    def review(self, table: Documents | Numbers | Records, *uses: str) -> None:
        """Say what was read, and refuse a bad --time or --by before any slow work."""
        sentences = [f"Read {counted(len(table.ids), 'row')}."]
        if table.text_column is not None:
            sentences.append(f"Text: column {table.text_column!r}.")
        sentences += uses
        if len(sentences) > 1:
            ids = "row numbers" if table.id_column is None else f"column {table.id_column!r}"
            sentences.append(f"Ids: {ids}.")
        if table.encoding not in (None, "ascii", "utf-8", "utf-8-sig"):
            sentences.append(f"Encoding: {table.encoding}.")
        self.work.say(" ".join(sentences))
        rows = source_rows(table.ids, table.columns)
        compared_columns(ReportOptions.among(self.options.given), rows, table.id_column)


def _numbers_said(numbers: Numbers) -> str:
    shown = counted(len(numbers.names), "column") if numbers.is_array else listed(numbers.names)
    return f"Numbers: {shown}."
