"""What every reader is given, and what it returns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import folded, mended, with_cells_mended


@dataclass(frozen=True)
class Settings:
    """What the user said about a file. Each is found from the file if it is None."""

    encoding: str | None = None
    format: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    vocabulary: Sequence[str] | None = None
    split: str | None = None
    tokenised: bool = False


@dataclass(frozen=True)
class Table:
    """Rows under distinct names, before any column is chosen as the text or the id."""

    frame: pd.DataFrame  # with a RangeIndex
    encoding: str | None = None
    decimal: str | None = None  # the decimal mark that the format suggests
    fixed: bool = False  # whether the format itself makes "text" the text, and any "id" the id
    absent: Mapping[str, str] = field(default_factory=dict)  # a column, and a file without it
    bags: BagsOfWords | None = None  # in place of a column of text
    is_array: bool = False  # whether its columns have no names, and are taken to share a unit
    text_columns: tuple[str, ...] = ()  # those that the format makes the text, by default
    title_column: str | None = None  # It names its row, so it is shown even if it is in the text.
    questions: Mapping[str, str] = field(default_factory=dict)  # a survey's wording, by column
    notes: tuple[str, ...] = ()  # sentences on how it was read
    index: "pd.Index[Any] | None" = None  # of the user's DataFrame or Series

    @classmethod
    def of_texts(
        cls, texts: Sequence[str], encoding: str | None, **columns: Sequence[str]
    ) -> "Table":
        return cls(pd.DataFrame({**columns, "text": texts}, dtype=object), encoding, fixed=True)

    @classmethod
    def of_bags(cls, bags: BagsOfWords, encoding: str | None) -> "Table":
        no_columns = pd.DataFrame(
            index=pd.RangeIndex(len(bags)), columns=pd.Index([], dtype=object)
        )
        return cls(no_columns, encoding, fixed=True, bags=bags)

    @classmethod
    def of_strings(
        cls,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        encoding: str | None,
        decimal: str | None = ".",
    ) -> "Table":
        return cls(
            pd.DataFrame(rows, columns=distinct_names(header), dtype=object), encoding, decimal
        )

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "Table":
        """Wrap a user's DataFrame without changing it. A named index becomes a column."""
        index = frame.index
        levels = [name for name in index.names if name is not None and name not in frame]
        if levels:
            frame = frame.reset_index(levels)
        names = distinct_names(mended(str(name)) for name in frame.columns)
        frame = frame.reset_index(drop=True).set_axis(names, axis="columns")
        return cls(with_cells_mended(frame), index=index)

    @classmethod
    def stack(cls, tables: Mapping[str, "Table"]) -> "Table":
        """Put the rows of several files one below another, with a column that names the file."""
        if len(tables) == 1:
            return next(iter(tables.values()))
        names: dict[str, str] = {}
        frames = {}
        for file, table in tables.items():
            matched = [names.setdefault(folded(name), name) for name in table.frame.columns]
            frames[file] = table.frame.set_axis(distinct_names(matched), axis="columns")
        stacked = pd.concat(frames.values(), ignore_index=True)
        stacked = stacked.where(stacked.notna(), "")
        absent = {name: file for file in frames for name in stacked if name not in frames[file]}
        files = [file for file, frame in frames.items() for _ in range(len(frame))]
        stacked[distinct_names([*stacked.columns, "file"])[-1]] = pd.Series(files, dtype=object)
        marks = {table.decimal for table in tables.values()}
        bags = [table.bags for table in tables.values() if table.bags is not None]
        first = next(iter(tables.values()))
        return cls(
            stacked,
            joint_encoding(table.encoding for table in tables.values()),
            decimal=marks.pop() if len(marks) == 1 else None,
            fixed=all(table.fixed for table in tables.values()),
            absent={str(name): file for name, file in absent.items()},
            bags=BagsOfWords.stacked(bags) if bags else None,  # A vocabulary is for every file.
            text_columns=first.text_columns,
            title_column=first.title_column,
            questions={n: q for table in tables.values() for n, q in table.questions.items()},
            notes=tuple(dict.fromkeys(note for table in tables.values() for note in table.notes)),
        )

    def require_everywhere(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.absent:
                raise InputError(
                    f"{self.absent[name]} has no column called {name!r}; "
                    "use the same name in every file."
                )


def joint_encoding(encodings: Iterable[str | None]) -> str | None:
    named = set(filter(None, encodings))
    return ", ".join(sorted(named - {"ascii"} or named)) or None


def distinct_names(header: Iterable[str]) -> list[str]:
    """Trim the names, call a blank one after its place, and number the repeats."""
    names = [name.strip() or f"column_{place}" for place, name in enumerate(header, 1)]
    taken = set(names)
    uses: Counter[str] = Counter()
    for place, name in enumerate(names):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            names[place] = f"{name}_{uses[name]}"
            taken.add(names[place])
    return names
