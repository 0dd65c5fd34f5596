"""Reading a source by the user's options, and saying what was chosen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import source_rows
from stickbreak.analysis.data.encoders import KeptVectors
from stickbreak.analysis.options import (
    ROLES,
    EncoderOptions,
    NumberOptions,
    ReportOptions,
    RoleOptions,
    SourceOptions,
    several,
)
from stickbreak.analysis.output.comparisons import ComparedColumns
from stickbreak.analysis.provenance import Provenance
from stickbreak.analysis.workspace import Workspace
from stickbreak.errors import InputError
from stickbreak.fitted.subspace import WIDE
from stickbreak.parallel.processes import start_helpers
from stickbreak.sources import Documents, Numbers, read_documents, read_numbers
from stickbreak.sources.archives import StoredFile
from stickbreak.sources.cells.columns import find_columns, guess_id_column, listed, match_column
from stickbreak.sources.cells.vectors import as_vectors
from stickbreak.sources.counts import PLAUSIBLE, SignsOfCounts, with_counts_as_bags
from stickbreak.sources.loading import as_paths, load
from stickbreak.sources.records import Records, read_records
from stickbreak.sources.table import Table
from stickbreak.table.prose import is_mainly_text
from stickbreak.table.roles import Choices
from stickbreak.text.prose.residue import repair
from stickbreak.wording import counted

# It takes more where the numbers could also be modelled as a table.
_PLAINLY_COUNTS = PLAUSIBLE._replace(least_words=WIDE + 1, least_zeros=0.7, words_a_measure=100)

_Options = TypeVar("_Options", bound=SourceOptions)


def open_source(
    source: Any, options: _Options, work: Workspace, fitted: Provenance | None = None
) -> tuple["Reader", _Options]:
    """Load a source. The options that come back call each column by its own name."""
    settings = {n: value for n, value in options.read.parsed().items() if n not in ("text", "id")}
    if fitted:
        if not fitted.facts.get("tokenised"):
            options.refuse("This model finds the words of a text itself", "tokenised")
        settings["tokenised"] = bool(fitted.facts.get("tokenised"))
    expect_text(paths := as_paths(source) or [])
    table = load(source, **settings)
    options = options.naming(table.questions)
    if fitted and "embeddings" not in options.given:  # They may have been in a column.
        column = match_column(table.frame.columns, fitted.options.get("embeddings"))
        options = options.among({**options.given, "embeddings": column}) if column else options
    if fitted and "beside_counts" in fitted.facts and options.read.text is None:
        beside = *fitted.facts["beside_counts"], fitted.id_column, options.read.id
        table = with_counts_as_bags(table, beside, SignsOfCounts())
    usual = (fitted.text_column, fitted.id_column) if fitted else (None, None)
    tokenised = bool(settings.get("tokenised"))
    is_demo = isinstance(source, pd.DataFrame) and "stickbreak demo" in source.attrs
    return Reader(table, paths, options, work, tokenised, *usual, is_demo), options


def expect_text(paths: list[Path]) -> None:
    """Have the helpers start while the files are read, if there may be work for them."""
    size = sum(stamp[0] for path in paths if (stamp := StoredFile.at(path).stamp))
    start_helpers(size, repair, "")  # That imports all of `text`.


@dataclass(frozen=True)
class Reader:
    table: Table
    paths: list[Path]
    options: SourceOptions
    work: Workspace
    tokenised: bool
    usual_text: str | None  # The columns that a model was fitted on.
    usual_id: str | None
    is_demo: bool  # Its rows come from a package, so only its own command repeats it.
    is_dry_run: bool = False
    kept_vectors: Callable[[], Iterable[KeptVectors]] = tuple  # In the folder that a fit replaces.

    @property
    def embed(self) -> Any:
        return EncoderOptions.among(self.options.given).embed

    @property
    def number_options(self) -> NumberOptions:
        return NumberOptions.among(self.options.given)

    def provenance(
        self, command: str, rows: Documents | Numbers | Records, facts: dict[str, Any]
    ) -> Provenance:
        """Its facts also hold what it takes to read later rows alike."""
        if self.table.questions:
            facts = facts | {"questions": dict(self.table.questions)}
        if isinstance(rows, Documents) and not (rows.text_column or self.table.fixed):
            facts = facts | {"beside_counts": list(rows.columns)}
        return Provenance.of(
            "demo" if self.is_demo else command, self.paths, self.options, rows, facts
        )

    def with_wide_counts_as_bags(self) -> Self:
        """Few counts, or flags, or many that are seldom 0, are better modelled as a table."""
        apart = self.options.read.id, *self._apart()
        table = with_counts_as_bags(self.table, apart, _PLAINLY_COUNTS)
        return replace(self, table=table) if table.bags and table.bags.counts.max() > 1 else self

    def holds_text(self) -> bool:
        table = self.table
        if table.is_array or table.fixed or table.frame.empty or table.bags or table.text_columns:
            return not table.is_array
        names, id = list(table.frame.columns), self.options.read.id or guess_id_column(table.frame)
        aside = {match_column(names, name) for name in (id, *self._apart())}
        return is_mainly_text(table.frame[[name for name in names if name not in aside]])

    def documents(self) -> Documents:
        self.review(documents := self._documents(self.table))
        return documents

    def records(self, data: Sequence[str] = ()) -> Records:
        """No column that is named, here or by an option, is taken for the id."""
        self.options.refuse("These rows are a table", "text", "vocabulary", "embeddings", "embed")
        names, given = list(self.table.frame.columns), self.number_options.columns
        named = (
            [match_column(names, name) for name in data]
            if given is None
            else find_columns(names, given)
        )
        return read_records(
            self.table, self.options.read.id, self.usual_id, list(filter(None, named))
        )

    def choices(self) -> Choices:
        """What the options say of a table's columns."""
        roles, numbers = RoleOptions.among(self.options.given), self.number_options
        return Choices(
            numbers.columns,
            roles.ignore,
            roles.categories,
            numbers.decimal,
            self.options.given.get("day_first"),
            self._apart(),
            usual_decimal=self.table.decimal,
        )

    def numbers(self, usual_columns: tuple[str, ...] | None = None) -> Numbers:
        self.options.refuse("These rows are numbers", "text", "vocabulary", "embeddings", "embed")
        asked: dict[str, Any] = {"columns": usual_columns, **self.number_options.parsed()}
        numbers = read_numbers(self.table, **asked, **self._shared())
        self.review(numbers, _numbers_said(numbers))
        return numbers

    def embedded(self) -> tuple[Documents, Numbers]:
        self.options.refuse("--embeddings already gives the vectors", "embed")
        table, given = self.table, self.number_options.embeddings
        if isinstance(given, str) and (name := match_column(table.frame.columns, given)):
            given = as_vectors(table.frame[name].tolist(), f"the column {name!r}")
            table = replace(table, frame=table.frame.drop(columns=name))
        elif isinstance(given, str) and not Path(given).expanduser().exists():
            raise InputError(f"There is no file or column called {given!r}; check --embeddings.")
        elif hasattr(given, "__array__") and np.ndim(given) == 2:  # Its own ids are no columns.
            given = np.asarray(given)
        documents, vectors = self._documents(table), read_numbers(given)
        if len(vectors.ids) != len(documents.ids):
            raise InputError(
                f"There are {len(vectors.ids):,} embeddings for "
                f"{counted(len(documents.ids), 'row')}; give one for each row, in the same order."
            )
        vectors = replace(vectors, is_array=True)
        self.review(documents, _numbers_said(vectors))
        return documents, vectors

    def _documents(self, table: Table) -> Documents:
        text: dict[str, Any] = {"text": self.options.read.text, "usual_text": self.usual_text}
        return read_documents(table, tokenised=self.tokenised, **text, **self._shared())

    def _shared(self) -> dict[str, Any]:
        return {"id": self.options.read.id, "usual_id": self.usual_id, "apart": self._apart()}

    def _apart(self) -> list[str]:
        apart = [name for role in ROLES for name in several(self.options.given.get(role))]
        if ignored := self.options.given.get("ignore"):
            apart += find_columns(list(self.table.frame.columns), ignored)
        return apart

    def review(self, table: Documents | Numbers | Records, *uses: str) -> None:
        """Say what was read, and refuse a bad --time or --by before any slow work."""
        sentences = [f"Read {counted(len(table.ids), 'row')}."]
        if table.text_column is not None:
            sentences.append(f"Text: column {table.text_column!r}.")
        sentences += [*(table.notes if isinstance(table, Documents) else self.table.notes), *uses]
        if len(sentences) > 1:
            ids = "row numbers" if table.id_column is None else f"column {table.id_column!r}"
            sentences.append(f"Ids: {ids}.")
        if table.encoding not in (None, "ascii", "utf-8", "utf-8-sig"):
            sentences.append(f"Encoding: {table.encoding}.")
        self.work.say(" ".join(sentences))
        rows = source_rows(table.ids, table.columns)
        ComparedColumns.of(ReportOptions.among(self.options.given), rows, table.id_column)


def _numbers_said(numbers: Numbers) -> str:
    shown = counted(len(numbers.names), "column") if numbers.is_array else listed(numbers.names)
    return f"Numbers: {shown}."
