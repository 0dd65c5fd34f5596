"""How a table's columns are read and modelled. It is learned once, and kept with the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.arrays import Array, Counts, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import listed, match_column
from stickbreak.table.columns import Column, Role, truths
from stickbreak.table.formulas import Variable, exclusive_runs, find_formulas
from stickbreak.table.repeats import Repeats
from stickbreak.table.roles import Choices, read_columns, refined
from stickbreak.table.scales import Scale
from stickbreak.table.scaling import choose_scale

_MOST_COMPARED = 200  # Columns, among which formulas are sought.


@dataclass(frozen=True)
class Schema:
    """Values have a column for each one that is `used`."""

    columns: tuple[Column, ...]
    exclusive: tuple[tuple[int, ...], ...] = ()  # Places of flags that are one category.

    @classmethod
    def learn(cls, frame: pd.DataFrame, choices: Choices) -> "TableRows":
        readings = read_columns(frame, choices)
        used = {column.name: (column, values) for column, values in readings if values is not None}
        if not used:
            raise InputError(
                f"None of the columns {listed(list(frame.columns))} has anything to model, as ids, "
                "dates and free text do not; name those to use with --columns or --text."
            )
        values = np.column_stack([values for _, values in used.values()])
        columns = [column for column, _ in used.values()]
        distinct = values[Repeats.among(values, [not c.levels for c in columns]).kept]
        variables = [
            Variable(column.name, each, not column.is_categorical)
            for column, each in zip(columns, distinct.T, strict=True)
        ]
        formulas = find_formulas(variables) if len(variables) <= _MOST_COMPARED else {}
        columns = [column.following(formulas.get(column.name)) for column in columns]
        for place, each in enumerate(_completed(columns, distinct).T):
            if not columns[place].is_categorical:
                known = each[~np.isnan(each)]
                columns[place] = refined(columns[place], known, choose_scale(known))
        learned = {column.name: column for column in columns}
        schema = cls(
            tuple(learned.get(column.name, column) for column, _ in readings),
            _exclusive(columns, distinct),
        )
        return TableRows(schema, values)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Rebuild what `to_json` returned, or raise ValueError."""
        exclusive = tuple(tuple(map(int, run)) for run in data["exclusive"])
        schema = cls(tuple(map(Column.from_json, data["columns"])), exclusive)
        schema.values(np.zeros((1, len(schema.scales))), schema.first_levels[None])  # Or raise.
        return schema

    def to_json(self) -> dict[str, Any]:
        return {"columns": [c.to_json() for c in self.columns], "exclusive": self.exclusive}

    @cached_property
    def used(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.is_used)

    @cached_property
    def modelled(self) -> list[int]:
        return [place for place, column in enumerate(self.used) if not column.formula]

    @cached_property
    def scales(self) -> dict[int, Scale]:
        """Of the modelled columns that have a latent value, by their places."""
        return {place: scale for place in self.modelled if (scale := self.used[place].scale)}

    @cached_property
    def categories(self) -> list[tuple[int, ...]]:
        """The places of the columns behind each categorical variable."""
        alone = set(self.modelled).difference(self.scales, *self.exclusive)
        return sorted([*self.exclusive, *((place,) for place in alone)])

    @cached_property
    def n_levels(self) -> Ints:
        """A set of flags has a level for each, and a first for none."""
        sizes = [len(p) + 1 if len(p) > 1 else len(self.used[p[0]].levels) for p in self.categories]
        return np.array(sizes, np.int64)

    @property
    def first_levels(self) -> Ints:
        """Levels are numbered on through all the variables."""
        return np.asarray(self.n_levels.cumsum() - self.n_levels)

    def uses(self) -> pd.DataFrame:
        notes = {self.used[p].name: "one of a set" for run in self.exclusive for p in run}
        rows = [
            (c.name, c.role.value, c.is_used and not c.formula, notes.get(c.name, c.note))
            for c in self.columns
        ]
        return pd.DataFrame(rows, columns=["column", "role", "modelled", "note"])

    def read(self, frame: pd.DataFrame, decimal: str | None = None) -> "TableRows":
        """Columns are found by name. One that follows from others may be absent."""
        values = np.full((len(frame), len(self.used)), np.nan)
        for place, column in enumerate(self.used):
            if (name := match_column(frame.columns, column.name)) is not None:
                values[:, place] = column.read(frame[name], decimal)
            elif not column.formula:
                raise InputError(
                    f"There is no column called {column.name!r}, which the model was fitted to; "
                    f"these rows have {listed(list(frame.columns))}."
                )
        return TableRows(self, values)

    def widened(self, frame: pd.DataFrame, decimal: str | None = None) -> Self:
        """With the levels and the ranges of some more rows."""

        def widen(column: Column) -> Column:
            name = match_column(frame.columns, column.name)
            is_given = column.is_used and name is not None
            return column.widened(frame[name], decimal) if is_given else column

        return replace(self, columns=tuple(map(widen, self.columns)))

    def middles(self, values: Floats) -> Floats:
        """A latent value for each modelled number."""
        values = _completed(self.used, values)
        parts = [scale.middles(values[:, place]) for place, scale in self.scales.items()]
        return _side_by_side(parts, len(values))

    def bounds(self, values: Floats) -> tuple[Floats, Floats]:
        values = _completed(self.used, values)
        parts = [scale.bounds(values[:, place]) for place, scale in self.scales.items()]
        lower, upper = (_side_by_side([p[side] for p in parts], len(values)) for side in (0, 1))
        return np.where(np.isnan(lower), -np.inf, lower), np.where(np.isnan(upper), np.inf, upper)

    def log_widths(self, values: Floats) -> Floats:
        values = _completed(self.used, values)
        parts = [scale.log_widths(values[:, place]) for place, scale in self.scales.items()]
        return np.asarray(_side_by_side(parts, len(values)).sum(axis=1))

    def levels(self, values: Floats) -> Counts:
        """Each row's level of each categorical variable, or -1."""

        def level(places: tuple[int, ...]) -> Floats:
            if len(places) == 1:
                return values[:, places[0]]
            is_set = values[:, places] == [_yes(self.used[place]) for place in places]
            none_set = np.where(np.isnan(values[:, places]).any(axis=1), np.nan, 0)
            return np.where(is_set.any(axis=1), is_set.argmax(axis=1) + 1, none_set)

        found = _side_by_side(list(map(level, self.categories)), len(values)) + self.first_levels
        return np.nan_to_num(found, nan=-1).astype(np.int32)

    def values(self, latents: Floats, levels: Array) -> Floats:
        """The reverse of `middles` and `levels`."""
        found = {p: s.values(z) for (p, s), z in zip(self.scales.items(), latents.T, strict=True)}
        for places, level in zip(self.categories, (levels - self.first_levels).T, strict=True):
            found[places[0]] = level
            for number, place in enumerate(places if len(places) > 1 else (), 1):
                yes = _yes(self.used[place])
                found[place] = np.where(level == number, yes, 1 if yes == 2 else 2)
        by_name = {self.used[place].name: each for place, each in found.items()}
        formulas = {column.name: column.formula for column in self.used if column.formula}
        for name in sorted(formulas, key=lambda name: formulas[name].kind != "lookup"):
            by_name[name] = formulas[name](by_name)
        return np.column_stack([by_name[column.name] for column in self.used]).astype(float)


@dataclass(frozen=True)
class TableRows:
    schema: Schema
    values: Floats  # (n_rows, n_used_columns)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, values=self.values[rows])

    def repeats(self) -> Repeats:
        places, used = self.schema.modelled, self.schema.used
        return Repeats.among(self.values[:, places], [not used[place].levels for place in places])

    def to_frame(self) -> pd.DataFrame:
        columns = zip(self.schema.used, self.values.T, strict=True)
        return pd.DataFrame({column.name: column.cells(values) for column, values in columns})


def _completed(columns: Sequence[Column], values: Floats) -> Floats:
    """Fill in the missing numbers that formulas give away, as inches give centimetres."""
    if not (any(column.formula for column in columns) and np.isnan(values).any()):
        return values
    by_name = {column.name: each for column, each in zip(columns, values.T, strict=True)}
    for column in columns:
        if column.formula:
            by_name |= column.formula.completed(by_name, by_name[column.name])
    return np.column_stack(list(by_name.values()))


def _exclusive(columns: Sequence[Column], values: Floats) -> tuple[tuple[int, ...], ...]:
    places = [p for p, c in enumerate(columns) if c.role is Role.FLAG and _yes(c) and not c.formula]
    runs = exclusive_runs([values[:, place] == _yes(columns[place]) for place in places])
    return tuple(tuple(places[run.start : run.stop]) for run in runs)


def _yes(column: Column) -> int:
    """The place of the level that says yes, or 0."""
    answers = truths(column.levels[:3])
    return answers.index("1") if "1" in answers else 0


def _side_by_side(columns: list[Floats], n_rows: int) -> Floats:
    return np.column_stack(columns) if columns else np.zeros((n_rows, 0))
