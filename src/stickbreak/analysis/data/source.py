"""Reading a source by the user's options, and saying what was chosen."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stickbreak.analysis.data.batch import source_rows
from stickbreak.analysis.options import NumberOptions, ReportOptions, SourceOptions
from stickbreak.analysis.output.comparisons import compared_columns
from stickbreak.analysis.workspace import Workspace
from stickbreak.errors import InputError
from stickbreak.sources import Documents, Numbers, read_documents, read_numbers
from stickbreak.sources.archives import format_suffix
from stickbreak.sources.cells.columns import listed
from stickbreak.sources.loading import STANDARD_INPUT, as_paths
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
        if isinstance(self.source, np.ndarray):
            return self.source.dtype.kind in "biuf"
        return [format_suffix(path.name) for path in as_paths(self.source) or []] == [".npy"]

    @property
    def is_piped(self) -> bool:
        return STANDARD_INPUT in map(str, as_paths(self.source) or [])

    def documents(self) -> Documents:
        self._review(documents := self._documents())
        return documents

    def numbers(self, usual_columns: tuple[str, ...] | None = None) -> Numbers:
        self.options.refuse("These rows are numbers", "text", "vocabulary", "embeddings")
        asked: dict[str, Any] = {"columns": usual_columns, **self.number_options.parsed()}
        numbers = read_numbers(self.source, **asked, **self._shared())
        self._review(numbers, numbers)
        return numbers

    def embedded(self) -> tuple[Documents, Numbers]:
        documents, given = self._documents(), self.number_options.embeddings
        vectors = read_numbers(given if isinstance(given, str | os.PathLike) else np.asarray(given))
        if len(vectors.ids) != len(documents.ids):
            raise InputError(
                f"There are {len(vectors.ids):,} embeddings for "
                f"{counted(len(documents.ids), 'row')}; give one for each row, in the same order."
            )
        self._review(documents, vectors := replace(vectors, is_array=True))
        return documents, vectors

    def _documents(self) -> Documents:
        return read_documents(self.source, usual_text=self.usual_text, **self._shared())

    def _shared(self) -> dict[str, Any]:
        apart = [self.options.given[role] for role in _ROLES if role in self.options.given]
        return self.options.read.parsed() | {"usual_id": self.usual_id, "apart": apart}

    def _review(self, table: Documents | Numbers, numbers: Numbers | None = None) -> None:
        """Say what was read, and refuse a bad --time or --by before any slow work."""
        sentences = [f"Read {counted(len(table.ids), 'row')}."]
        if table.text_column is not None:
            sentences.append(f"Text: column {table.text_column!r}.")
        if numbers:
            shown = counted(len(numbers.names), "column") if numbers.is_array else None
            sentences.append(f"Numbers: {shown or listed(numbers.names)}.")
        if len(sentences) > 1:
            ids = "row numbers" if table.id_column is None else f"column {table.id_column!r}"
            sentences.append(f"Ids: {ids}.")
        if table.encoding not in (None, "ascii", "utf-8", "utf-8-sig"):
            sentences.append(f"Encoding: {table.encoding}.")
        self.work.say(" ".join(sentences))
        rows = source_rows(table.ids, table.columns)
        compared_columns(ReportOptions.among(self.options.given), rows, table.id_column)
