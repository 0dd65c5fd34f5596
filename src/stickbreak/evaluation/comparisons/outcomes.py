"""A column of outcomes, and the columns to hold fixed, from people's cells to numbers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import regex

from stickbreak.arrays import Flags, Floats
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.cells.columns import as_strings, folded, is_missing, is_named_like_an_id
from stickbreak.sources.cells.numerals import Numerals
from stickbreak.table.annotations import find_missing_codes, find_unit, without_unit
from stickbreak.table.columns import Column, Role, by_use, days, spellings, truths, within_range
from stickbreak.table.roles import Choices, read_columns
from stickbreak.wording import counted

MAX_LEVELS = 100  # Of one adjustment. Rarer labels are pooled.
MAX_TERMS = 300  # Of all adjustments together.

_LEAST_USES = 3  # Of a label that is not pooled.
_MOSTLY = 0.8  # With fewer numbers among its filled cells, a column holds labels.
_OUT_OF = regex.compile(r"(?i)\s*(\d[\d.,]*) ?(?:/|out of) ?(\d+)(?: stars)?\s*")


@dataclass(frozen=True)
class OutcomeColumn:
    name: str
    values: Floats  # (n_rows,) NaN is missing.
    positive: str | None = None  # Of a column of two values, the one that counts as 1.
    levels: tuple[str, ...] = ()  # Of a worded rating, the labels that count as 1, 2 and so on.


@dataclass(frozen=True)
class Adjustments:
    names: tuple[str, ...]
    terms: Floats  # (n_rows, n_terms), with no missing value and no intercept


def as_outcome(column: pd.Series, decimal: str | None = None) -> OutcomeColumn:
    """Read numbers, a worded rating, or two values. Warn of filled cells that are left out.

    Of two values, yes or the greater number counts as 1, or else the later in the alphabet.
    """
    name, cells = str(column.name), _as_typed(column)
    filled = _are_filled(cells)
    if not filled.any():
        raise InputError(f"The column {name!r} is empty; choose another for --outcome.")
    values, levels = _numbers(cells, decimal), tuple[str, ...]()
    if np.isin(values[~np.isnan(values)], (0, 1)).all() and not _is_native(cells):
        answers = pd.Series(truths(cells)).map({"0": 0.0, "1": 1.0}).to_numpy(float)
        values = np.fmax(values, answers)
    if not _is_mostly_read(values, filled) or np.nanmin(values) == np.nanmax(values):
        values, levels = _worded_outcome(cells, values, filled)

    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 2:
        raise InputError(
            f"The column {name!r} has only the value {_example(cells, ~np.isnan(values))}, and "
            "blanks count as missing; choose one that varies for --outcome."
        )
    _warn_of_unread(cells, filled & np.isnan(values))
    if len(distinct) > 2:
        return OutcomeColumn(name, values, levels=levels)
    positive = by_use(*spellings(cells[values == distinct[1]]))[0]
    return OutcomeColumn(
        name, np.where(np.isnan(values), np.nan, values == distinct[1]), positive=positive
    )


def as_adjustments(
    columns: Sequence[pd.Series], decimal: str | None = None, day_first: bool | None = None
) -> Adjustments:
    """Give numbers and dates a linear term, and labels a dummy each. No row is left out."""
    terms = [term for column in columns for term in _terms(column, decimal, day_first)]
    if len(terms) > MAX_TERMS:
        raise InputError(
            f"The columns to hold fixed make {len(terms):,} terms and the limit is {MAX_TERMS}; "
            "name fewer with --adjust, or ones with fewer labels."
        )
    if len({len(column) for column in columns}) > 1:
        raise InputError("The columns differ in length; give one value for each row of shares.")
    return Adjustments(tuple(str(column.name) for column in columns), np.array(terms, float).T)


def _worded_outcome(
    cells: pd.Series, numbers: Floats, filled: Flags
) -> tuple[Floats, tuple[str, ...]]:
    # Beside "mild" and "severe", "none" is an answer.
    codes, labels = spellings(cells.where(filled | (cells.map(folded) == "none")))
    if len(set(truths(labels))) <= 2:
        keys = [(key == "1", key != "0", key) for key in truths(labels)]
        return np.array([*(key == max(keys) for key in keys), np.nan])[codes], ()
    unread = filled & np.isnan(numbers)
    if 0 < unread.sum() < filled.sum() / 2:
        raise InputError(
            f"The column {cells.name!r} has {counted(int(unread.sum()), 'cell')} that cannot be "
            f"read as an outcome, such as {_example(cells, unread)}; correct or clear them."
        )
    column = _recognised(cells)
    if column.role is not Role.RATING:
        shown = ", ".join(repr(label[:30]) for label in by_use(codes, labels)[:3])
        raise InputError(
            f"The column {cells.name!r} holds {len(labels):,} labels in no known order, such as "
            f"{shown}; give --outcome a column of numbers or of two values."
        )
    return column.read(cells), column.levels[1:]


def _terms(column: pd.Series, decimal: str | None, day_first: bool | None) -> list[Floats | Flags]:
    name, cells = str(column.name), _as_typed(column)
    filled = _are_filled(cells)
    if not filled.any():
        raise InputError(f"The column {name!r} is empty; choose another for --adjust.")
    if _recognised(cells.drop_duplicates(), decimal).role is Role.DATE:
        terms = _linear_terms(days(cells, day_first))
    elif not is_named_like_an_id(name) and _is_mostly_read(
        values := _numbers(cells, decimal), filled
    ):
        _warn_of_unread(cells, filled & np.isnan(values))
        terms = _linear_terms(values)
    else:
        terms = [*_dummies(cells)]
    if not terms:
        raise InputError(f"The column {name!r} hardly varies; choose another for --adjust.")
    return terms


def _linear_terms(values: Floats) -> list[Floats | Flags]:
    """Missing cells take the mean, and a dummy of their own."""
    missing = np.isnan(values)
    terms: list[Floats | Flags] = [missing] if missing.any() else []
    if np.nanmin(values) < np.nanmax(values):
        terms.append(np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values)))
    return terms


def _dummies(cells: pd.Series) -> list[Flags]:
    """One for each level but the commonest. Blanks are a level, and so are the rare labels."""
    codes, labels = spellings(cells)
    levels = np.unique(["", *truths(labels)], return_inverse=True)[1][codes + 1]
    uses = np.bincount(levels)
    common = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses >= _LEAST_USES)]
    pooled = ~np.isin(levels, common[:MAX_LEVELS])
    if pooled.mean() > 0.5:
        raise InputError(
            f"The column {cells.name!r} has too many different labels to hold fixed "
            f"({len(labels):,}); choose one with up to {MAX_LEVELS} common labels for --adjust."
        )
    if len(common) > MAX_LEVELS:
        warnings.warn(
            f"Only the {MAX_LEVELS} commonest labels of {cells.name!r} are held fixed; the other "
            f"{counted(int(pooled.sum()), 'row')} count as one label.",
            StickbreakWarning,
            stacklevel=2,
        )
    return [levels == level for level in common[1:MAX_LEVELS]] + [pooled] * bool(pooled.any())


def _as_typed(column: pd.Series) -> pd.Series:
    """Text, but for numbers and ordered words, so that a dtype does not change the reading."""
    column = column.reset_index(drop=True).rename(str(column.name))
    if _is_native(column):
        return column
    text = pd.Series(as_strings(column), dtype=object, name=column.name)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        order = list(dict.fromkeys([*map(str, column.dtype.categories), ""]))
        return text.astype(pd.CategoricalDtype(order, ordered=True))
    return text


def _is_native(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iufm"


def _are_filled(cells: pd.Series) -> Flags:
    if _is_native(cells):
        return cells.notna().to_numpy()
    return ~cells.isin(list(filter(is_missing, cells.unique()))).to_numpy()


def _is_mostly_read(values: Floats, filled: Flags) -> bool:
    return bool(np.isfinite(values).sum() >= _MOSTLY * filled.sum())


def _recognised(cells: pd.Series, decimal: str | None = None) -> Column:
    """The column as a table to cluster would take it, which knows dates and worded ratings."""
    return read_columns(cells.to_frame(), Choices(decimal=decimal))[0].column


def _numbers(cells: pd.Series, decimal: str | None) -> Floats:
    """NaN where a cell is no number, or is a code for no answer, such as 99."""
    if not _is_native(cells):
        cells = _without_maximum(cells.astype(object))
        cells = without_unit(cells, find_unit(cells))
    values = within_range(Numerals.of(cells).values(decimal))
    return np.where(np.isin(values, find_missing_codes(values)), np.nan, values)


def _without_maximum(cells: pd.Series) -> pd.Series:
    """4/5 is 4, unless the column mixes scales."""
    scores = list(filter(None, map(_OUT_OF.fullmatch, cells.unique())))
    if len({score[2] for score in scores}) != 1:
        return cells
    bare = {score[0]: score[1] for score in scores}
    return cells.map(lambda cell: bare.get(cell, cell))


def _warn_of_unread(cells: pd.Series, unread: Flags) -> None:
    if unread.any():
        warnings.warn(
            f"In column {cells.name!r}, {counted(int(unread.sum()), 'cell')} such as "
            f"{_example(cells, unread)} gave no value, and counted as missing.",
            StickbreakWarning,
            stacklevel=3,
        )


def _example(cells: pd.Series, among: Flags) -> str:
    return repr(str(cells[among].iloc[0]).strip().removesuffix(".0")[:30])
