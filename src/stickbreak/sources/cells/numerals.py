"""Numbers as people type them: 1,234.5 or 1.234,5 or 1 234,5, perhaps with € or %."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import regex

from stickbreak.arrays import Floats
from stickbreak.errors import InputError

_MARKS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
_MAX_CHARACTERS, _REMEMBERED_CELLS = 400, 10_000
_UNIT = regex.compile(r"(?<=^[-+]?)\p{Sc} ?| ?[\p{Sc}%]$")
_LIMIT = regex.compile(r"^(?:[<>]=?|[≤≥]) ?")  # As of detection. The order is still right.
_UNMARKED = regex.compile(r"[-+]?[0-9]*\.?[0-9]+")


def _grammar(mark: str, other: str) -> regex.Pattern[str]:
    # Groups are of three digits, or in India of two before the last.
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return regex.compile(
        rf"[-+]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


@dataclass(frozen=True)
class Numerals:
    """A column read under each decimal mark, with NaN where a cell is no number under it."""

    cells: "pd.Series[Any]"
    readings: dict[str, Floats]

    @classmethod
    def of(cls, cells: "pd.Series[Any]") -> "Numerals":
        if cells.dtype.kind == "m":
            cells = cells.dt.total_seconds() / 86_400  # In days.
        if cells.dtype.kind in "biuf":
            values = cells.to_numpy(np.float64, na_value=np.nan)
            return cls(cells, dict.fromkeys(".,", np.where(np.isfinite(values), values, np.nan)))
        read = lru_cache(_REMEMBERED_CELLS)(_read_both_ways)
        pairs = [read(c) if isinstance(c, str) else _read_both_ways(c) for c in cells.tolist()]
        both = np.array(pairs).reshape(-1, 2)
        both[np.isinf(both)] = np.nan
        return cls(cells, {".": both[:, 0], ",": both[:, 1]})

    def count(self) -> int:
        """Count the cells that are numbers under either mark."""
        return int((~np.isnan(self.readings["."]) | ~np.isnan(self.readings[","])).sum())

    def evident_mark(self) -> str | None:
        """Return the mark under which more cells are numbers, as 1,5 and 0.125 show."""
        points, commas = (np.isfinite(self.readings[mark]).sum() for mark in ".,")
        return None if points == commas else "." if points > commas else ","

    def values(self, decimal: str | None, hints: Iterable[str | None] = ()) -> Floats:
        """Read with the given mark, else the evident one, else the first that is hinted."""
        if decimal is not None:
            return self.readings[find_mark(decimal)]
        point, comma = self.readings["."], self.readings[","]
        if np.array_equal(point, comma, equal_nan=True):
            return point
        if mark := self.evident_mark() or next(filter(None, hints), None):
            return self.readings[mark]
        disputed = np.flatnonzero(np.abs(point - comma) > 0)
        if len(disputed) == 0:
            return np.fmax(point, comma)  # each cell is a number in one way only
        # Beside 850 and 990, a person reads 1,020 as a thousand and twenty.
        agreed = np.abs(point[point == comma])
        if len(agreed) and np.median(agreed) >= 100 and agreed.max() < 1000:
            return np.where(np.abs(point) > np.abs(comma), point, comma)
        raise InputError(
            f"In column {self.cells.name!r}, {self.cells.iloc[disputed[0]]} could mean "
            f"{point[disputed[0]]:g} or {comma[disputed[0]]:g}; say which mark starts the "
            "decimals with --decimal point or --decimal comma."
        )


def common_mark(columns: Iterable[Numerals]) -> str | None:
    """The mark that is evident in some columns, unless they disagree."""
    marks = {column.evident_mark() for column in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def find_mark(name: str) -> str:
    mark = _MARKS.get(str(name).strip().lower())
    if mark is None:
        raise InputError(f"--decimal is {name!r}; give point or comma.")
    return mark


def _read_both_ways(cell: object) -> tuple[float, float]:
    """Return a cell's value if a point starts the decimals, and if a comma does."""
    if not isinstance(cell, str):
        value = float(cell) if isinstance(cell, Real | Decimal) else math.nan
        return value, value
    if len(cell) > _MAX_CHARACTERS:
        return math.nan, math.nan
    if _UNMARKED.fullmatch(cell):  # the common case
        return float(cell), _read(cell, ",") if "." in cell else float(cell)
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    cell = _LIMIT.sub("", cell)
    if cell.startswith("(") and cell.endswith(")"):  # an accountant's minus
        cell = "-" + cell[1:-1]
    elif cell.endswith("-"):
        cell = "-" + cell[:-1]
    cell = _UNIT.sub("", cell)
    return _read(cell, "."), _read(cell, ",")


def _read(cell: str, mark: str) -> float:
    return float(cell.translate(_TO_PYTHON[mark])) if _GRAMMARS[mark].fullmatch(cell) else math.nan
