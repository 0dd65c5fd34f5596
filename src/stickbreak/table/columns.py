"""One column of a table: its role, and the way from its cells to numbers and back."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.arrays import Floats
from stickbreak.sources.cells.columns import folded, is_missing
from stickbreak.sources.cells.labels import are_region_codes, number_labels
from stickbreak.sources.cells.numerals import Numerals
from stickbreak.sources.cells.times import as_times
from stickbreak.table.annotations import without_unit
from stickbreak.table.formulas import Formula
from stickbreak.table.scales import Scale, Stretch, scale_from_json

LARGEST_VALUE = 1e100
MOST_LEVELS = 200
OTHER, BLANK = "(other)", "(blank)"

_TRUTHS = dict.fromkeys(["true", "yes", "y"], "1") | dict.fromkeys(["false", "no", "n"], "0")
_EPOCH, _DAY = pd.Timestamp(0), pd.Timedelta(days=1)


class Role(StrEnum):
    NUMBER = "number"
    AMOUNT = "amount"
    COUNT = "count"
    RATING = "rating"
    FLAG = "flag"
    CATEGORY = "category"
    ID = "id"
    DATE = "date"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Column:
    """Its values are numbers, days since 1970, or places among its levels. NaN is missing."""

    name: str
    role: Role
    note: str = ""  # Whatever else the user should know of its use.
    is_used: bool = True  # Whether it is read, and described.
    levels: tuple[str, ...] = ()  # The first stands for every label that is not listed.
    scale: Scale | None = None  # If its values have an order.
    formula: Formula | None = None  # If it follows from other columns, and so is not modelled.
    unit: str = ""  # That is written after each number.
    missing_codes: tuple[float, ...] = ()
    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Rebuild what `to_json` returned, or raise ValueError."""
        column = cls(**data)
        return replace(
            column,
            name=str(column.name),
            role=Role(column.role),
            levels=tuple(map(str, column.levels)),
            missing_codes=tuple(map(float, column.missing_codes)),
            scale=data["scale"] and scale_from_json(data["scale"]),
            formula=data["formula"] and Formula.from_json(data["formula"]),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def is_categorical(self) -> bool:
        return self.role in (Role.FLAG, Role.CATEGORY)

    def following(self, formula: Formula | None) -> Self:
        if not formula:
            return self
        return replace(self, formula=formula, note=f"follows from {', '.join(formula.sources)}")

    def read(self, cells: pd.Series, decimal: str | None = None) -> Floats:
        if self.levels:
            return self._places(*spellings(cells, self.levels))
        if self.role is Role.DATE:
            return days(cells, self.day_first)
        values = Numerals.of(without_unit(cells, self.unit)).values(decimal, [self.decimal])
        return np.where(np.isin(values, self.missing_codes), np.nan, within_range(values))

    def widened(self, cells: pd.Series, decimal: str | None = None) -> Self:
        """With the levels that are new among some cells, or with their range."""
        if isinstance(self.scale, Stretch):
            return replace(self, scale=self.scale.widened(self.read(cells, decimal)))
        if not self.is_categorical:
            return self
        labels = by_use(*spellings(cells, self.levels))
        known = set(self._keys(self.levels))
        new: dict[str, str] = {}
        for key, label in zip(self._keys(labels), labels, strict=True):
            if key not in known:
                new.setdefault(key, label)
        return replace(self, levels=(*self.levels, *new.values())[: MOST_LEVELS + 1])

    def cells(self, values: Floats) -> pd.Series:
        """The values as the user would write them."""
        if self.levels:
            return pd.Series(values).map(pd.Series(self.levels).replace(BLANK, ""))
        if self.role is Role.DATE:
            return pd.Series(_EPOCH + pd.to_timedelta(values, unit="D").round("s"))
        is_whole = (values == values.round()).all() and np.abs(values).max(initial=0) < 2**53
        return pd.Series(values.astype(np.int64) if is_whole else values)

    def _places(self, codes: Any, labels: list[str]) -> Floats:
        places = {key: place for place, key in enumerate(self._keys(self.levels))}
        unknown = 0 if self.is_categorical else np.nan
        found = [places.get(key, unknown) for key in self._keys(labels)]
        return np.asarray(np.array([*found, places.get(BLANK, np.nan)], float)[codes])

    def _keys(self, labels: Iterable[str]) -> list[str]:
        return truths(labels) if self.role is Role.FLAG else list(map(folded, labels))


def spellings(cells: pd.Series, known: Sequence[str] = ()) -> tuple[Any, list[str]]:
    """Number the labels, with -1 for a missing cell.

    1.0 is the label 1. "None" is a label, and so is NA among codes such as EU and APAC.
    """
    labels = cells.astype("string").str.replace(r"^\s*(-?\d+)[.,]0+\s*$", r"\1", regex=True)
    distinct = labels.dropna().unique()
    others = known[1:] or [label for label in distinct if not is_missing(label)]
    are_codes = len(others) > 1 and are_region_codes(others)
    kept = {"none", "na"} if are_codes and (not known or "NA" in known) else {"none"}
    absent = [label for label in distinct if is_missing(label) and folded(label) not in kept]
    return number_labels(labels.mask(labels.isin(absent)))


def by_use(codes: Any, labels: Sequence[str]) -> list[str]:
    """The labels, commonest first."""
    uses = np.bincount(codes[codes >= 0], minlength=len(labels))
    return [label for _, _, label in sorted(zip(-uses, map(folded, labels), labels, strict=True))]


def truths(labels: Iterable[str]) -> list[str]:
    """Spell yes as 1, and no as 0."""
    return [_TRUTHS.get(key, key) for key in map(folded, labels)]


def days(cells: pd.Series, day_first: bool | None) -> Floats:
    if cells.isna().all() or cells.astype("string").fillna("").map(is_missing).all():
        return np.full(len(cells), np.nan)
    times = as_times(cells, day_first)
    return np.asarray((times - _EPOCH) / _DAY if times.dtype.kind == "M" else times, float)


def within_range(values: Floats) -> Floats:
    return np.where(np.abs(values) <= LARGEST_VALUE, values, np.nan)
