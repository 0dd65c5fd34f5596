"""What each column of a table holds, judged by its cells and its name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import (
    count_filled,
    find_columns,
    folded,
    is_named_like_an_id,
    match_column,
)
from stickbreak.sources.cells.numerals import Numerals, common_mark, find_mark
from stickbreak.sources.cells.times import as_times
from stickbreak.table import annotations, columns
from stickbreak.table.columns import BLANK, MOST_LEVELS, OTHER, Column, Role
from stickbreak.table.scales import Grades, Scale, Stretch
from stickbreak.table.scaling import FEW_GRADES
from stickbreak.wording import counted

_ROW_NAMES = regex.compile(
    r"(?i)unnamed: ?0|index|row[ _]?names?|.*(number|[ _]n[or]\.?|(?-i:\p{Ll}N[or])|#)"
    r"|customer|client|account|respondent|participant|subject|patient|record|case"
)
_CODE_NAMES = regex.compile(r"(?i)(.*[ _.-])?(code|zip|zipcode|postcode|phone|telephone|mobile)")
_DATE_NAMES = regex.compile(r"(?i)(.*[ _.-])?(date|timestamp)([ _.-].*)?")
_PADDED, _MONEY = regex.compile(r"0\d{2,}"), regex.compile(r"\p{Sc}")
_DATE_LIKE = regex.compile(r"\d[-/.年]\d|\p{L}{3}.*\d\d|\d\d.*\p{L}{3}|Q[1-4]|^\d{5,8}$")
_COMPACT_DATE = regex.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_NO_ANSWER = regex.compile(
    r"do(n.?t| not) know|not (applicable|sure)|no (opinion|answer)|unsure|prefer not to .*"
)
_WORDED_RATINGS = (
    "strongly disagree, disagree, somewhat disagree, neutral, neither agree nor disagree, "
    "somewhat agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, somewhat dissatisfied, neutral, somewhat satisfied, "
    "satisfied, very satisfied",
    "very unlikely, unlikely, somewhat unlikely, neutral, somewhat likely, likely, very likely",
    "never, rarely, seldom, occasionally, sometimes, often, very often, usually, always",
    "very poor, poor, fair, average, good, very good, excellent",
    "very low, low, medium, moderate, high, very high",
)
_CONSTANT, _EMPTY = "one value", "empty"
_FIRST_NAMELESS = "column_1"
_LOOKED_AT = 50  # Cells, for their spelling.
_FEW_CODES, _LEAST_COUNTER, _LABEL_WORDS = 30, 10, 3
_SLIPS = 0.05  # With more cells that are no numbers, such as "4+", a few values are labels.


@dataclass(frozen=True)
class Choices:
    """What the user said. Names may be in any letter case, and several may be in one string."""

    columns: str | Sequence[str] | None = None
    ignore: str | Sequence[str] | None = None
    categories: str | Sequence[str] | None = None
    decimal: str | None = None
    day_first: bool | None = None
    apart: Sequence[str] = ()  # Columns with another purpose, which are used only if named.
    id: str | None = None
    usual_decimal: str | None = None  # That the file's format suggests.


class Reading(NamedTuple):
    column: Column
    values: Floats | None = None  # If it is used.


def read_columns(frame: pd.DataFrame, choices: Choices) -> list[Reading]:
    """Give each column its role. `refined` tells the kinds of number apart."""
    names = list(frame.columns)
    chosen, ignored, categories = (
        find_columns(names, wanted) if wanted is not None else []
        for wanted in (choices.columns, choices.ignore, choices.categories)
    )
    if both := [name for name in (*chosen, *categories) if name in ignored]:
        raise InputError(f"The column {both[0]!r} is both chosen and ignored; name it only once.")
    named = {*chosen, *categories}
    spared = _spared(names, named, bool(chosen), ignored, choices.apart)
    units = {name: annotations.find_unit(frame[name]) for name in names if name not in spared}
    numerals = {
        name: Numerals.of(annotations.without_unit(frame[name], unit))
        for name, unit in units.items()
    }
    hints = [choices.usual_decimal, common_mark(numerals.values())]

    def read(name: str, is_named: bool) -> Reading:
        if name == choices.id and not is_named:
            return _unused(name, Role.ID)
        if name in spared:
            return _unused(name, Role.IGNORED, spared[name])
        if name in categories:
            reading = _labels(frame[name], is_named=True, is_category=True)
        else:
            reading = _read(frame[name], numerals[name], is_named, choices, hints)
        if is_named and reading.column.note == _EMPTY:
            raise InputError(f"The column {name!r} is empty; choose others with --columns.")
        unit = "" if reading.column.levels else units[name]
        return reading._replace(column=replace(reading.column, unit=unit))

    readings = {name: read(name, name in named) for name in dict.fromkeys([*chosen, *names])}
    if not any(column.is_used for column, _ in readings.values()):  # Equal rows are one cluster.
        constant = [name for name in names if readings[name].column.note == _CONSTANT]
        readings |= {name: read(name, is_named=True) for name in constant}
    return list(readings.values())


def _spared(
    names: list[str], named: set[str], only_named: bool, ignored: list[str], apart: Sequence[str]
) -> dict[str, str]:
    """Why each column that the user left out is not read."""
    others = names if only_named else [match_column(names, name) for name in apart]
    why = "not chosen" if only_named else "set apart"
    spared = {name: why for name in others if name and name not in named}
    return spared | dict.fromkeys(ignored, "as asked")


def refined(column: Column, values: Floats, scale: Scale) -> Column:
    """Say which kind of number a column holds, now that its scale is known."""
    role, least, most = column.role, values.min(), values.max()
    if role is Role.NUMBER:
        is_whole = least >= 0 and (values == values.round()).all()
        is_graded = isinstance(scale, Grades)
        is_skewed = isinstance(scale, Stretch) and scale.knee and most > 4 * np.median(values)
        if (
            is_whole
            and len(np.unique(values)) <= len(values) / 2
            and most <= 10
            and (least or np.median(values) >= 5)
        ):
            role = Role.RATING
        elif is_whole and least <= 2 and max(np.median(values), np.mean(values)) <= 30:
            role = Role.COUNT
        elif is_skewed or (is_graded and np.median(values) < np.mean(values) / 2):
            role = Role.AMOUNT
    return replace(column, role=role, scale=scale)


def _read(
    cells: pd.Series,
    numerals: Numerals,
    is_named: bool,
    choices: Choices,
    hints: Sequence[str | None],
) -> Reading:
    name, n_filled, n_numbers = str(cells.name), count_filled(cells), numerals.count()
    if not n_filled:
        return _unused(name, Role.IGNORED, _EMPTY)
    shown = [str(cell).strip() for cell in cells.dropna().drop_duplicates().head(_LOOKED_AT)]
    is_numeric = n_numbers > n_filled / 2 and not isinstance(cells.dtype, pd.CategoricalDtype)
    is_dated = _DATE_NAMES.fullmatch(name) or all(map(_COMPACT_DATE.fullmatch, shown))
    if (is_dated or not is_numeric) and _holds_dates(cells, shown):
        return _dates(cells, choices.day_first) if is_named else _unused(name, Role.DATE)
    if not is_numeric:
        return _labels(cells, is_named)

    values = columns.within_range(numerals.values(choices.decimal, hints))
    distinct, n_slips = np.unique(values[~np.isnan(values)]), n_filled - np.isfinite(values).sum()
    is_whole = bool((distinct == distinct.round()).all())
    if is_whole and not is_named:
        is_code = is_named_like_an_id(name) or _CODE_NAMES.fullmatch(name)
        if is_code or any(map(_PADDED.fullmatch, shown)):
            is_few = len(distinct) <= min(_FEW_CODES, n_numbers / 2)
            return _labels(cells, is_named) if is_few else _unused(name, Role.ID)
        if len(distinct) == len(values) and _numbers_rows(name, values):
            return _unused(name, Role.ID)
    is_mixed = n_slips > _SLIPS * n_filled and len(distinct) <= min(FEW_GRADES, n_numbers / 2)
    is_flag = is_whole and len(distinct) == 2 < n_numbers / 2
    if is_mixed or is_flag or set(distinct) in (set(), {0, 1}, {1}):
        return _labels(cells, is_named)
    if len(distinct) == 1 and not is_named:
        return _unused(name, Role.IGNORED, _CONSTANT)
    codes = annotations.find_missing_codes(values)
    marks = choices.decimal and find_mark(choices.decimal), numerals.evident_mark(), *hints
    column = Column(
        name,
        Role.AMOUNT if any(map(_MONEY.search, shown)) else Role.NUMBER,
        _missing_note(n_slips, codes),
        missing_codes=codes,
        decimal=next(filter(None, marks), None),
    )
    return Reading(column, np.where(np.isin(values, codes), np.nan, values))


def _missing_note(n_slips: int, codes: Sequence[float]) -> str:
    causes = [f"no number in {counted(n_slips, 'cell')}"] * int(n_slips > 0)
    causes += [f"the code {code:.0f}" for code in codes]
    return f"{' and '.join(causes)}, taken as missing" if causes else ""


def _labels(cells: pd.Series, is_named: bool, is_category: bool = False) -> Reading:
    name, role = str(cells.name), Role.CATEGORY
    codes, labels = columns.spellings(cells)
    uses, labels = np.bincount(codes[codes >= 0]), columns.by_use(codes, labels)
    if not labels:
        return _unused(name, Role.IGNORED, _EMPTY)
    answers = dict(reversed(list(zip(columns.truths(labels), labels, strict=True))))
    if len(answers) == 1 and (codes < 0).mean() > _SLIPS:  # A box that is ticked or left blank.
        role, labels = Role.FLAG, [labels[0], BLANK]
    elif len(answers) == 1 and not is_named:
        return _unused(name, Role.IGNORED, _CONSTANT)
    elif not is_category and len(labels) > 2 and uses[uses > 1].sum() < uses.sum() / 2:
        return _too_varied(name, labels, len(labels) == uses.sum(), is_named)
    elif not is_named and np.sort(uses)[-MOST_LEVELS:].sum() < uses.sum() / 2:
        return _too_varied(name, labels, False, is_named)
    elif len(answers) == 2 and not is_category:
        role, labels = Role.FLAG, [label for label in labels if label in answers.values()]
    elif not is_category and (order := _worded_rating(cells, labels)):
        role, labels = Role.RATING, order
    note = f"all but the {MOST_LEVELS} commonest values pooled" * (len(labels) > MOST_LEVELS)
    column = Column(name, role, note, levels=(OTHER, *labels[:MOST_LEVELS]))
    return Reading(column, column.read(cells))


def _too_varied(name: str, labels: list[str], all_differ: bool, is_named: bool) -> Reading:
    if is_named:
        raise InputError(
            f"The column {name!r} holds no numbers, and too many different values for a category; "
            "choose others with --columns, or insist with --categories."
        )
    if np.mean([len(label.split()) for label in labels]) > _LABEL_WORDS:
        return _unused(name, Role.IGNORED, "text")
    return _unused(name, Role.ID) if all_differ else _unused(name, Role.IGNORED, "too many values")


def _worded_rating(cells: pd.Series, labels: list[str]) -> list[str] | None:
    """The labels from low to high, if they have such an order."""
    orders = [words.split(", ") for words in _WORDED_RATINGS]
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        orders.insert(0, [folded(str(level)) for level in cells.dtype.categories])
    labels = [label for label in labels if not _NO_ANSWER.fullmatch(folded(label))]
    order = next((order for order in orders if set(map(folded, labels)) <= set(order)), None)
    if not order or len(labels) < 3:
        return None
    return sorted(labels, key=lambda label: order.index(folded(label)))


def _holds_dates(cells: pd.Series, shown: list[str]) -> bool:
    if cells.dtype.kind == "M":
        return True
    dated = pd.Series(list(filter(_DATE_LIKE.search, shown)), name=cells.name, dtype=object)
    for day_first in (True, False) if len(dated) > len(shown) / 2 else ():
        try:
            return bool(as_times(dated, day_first).dtype.kind == "M")
        except InputError:
            continue
    return False


def _dates(cells: pd.Series, day_first: bool | None) -> Reading:
    values = columns.days(cells, day_first)
    try:  # Later rows may hold no date that settles the order.
        day_first = np.array_equal(values, columns.days(cells, True), equal_nan=True)
    except InputError:
        day_first = False
    return Reading(Column(str(cells.name), Role.DATE, day_first=day_first), values)


def _numbers_rows(name: str, values: Floats) -> bool:
    """Whether distinct whole numbers are named so, leave no gap, or rise with only a few."""
    steps = np.diff(values)
    is_rising = len(steps) > 0 and (steps > 0).all()
    is_index = is_rising and (np.median(steps) == 1 or name == _FIRST_NAMELESS)
    is_counter = len(values) >= _LEAST_COUNTER and (np.ptp(values) + 1 == len(values) or is_index)
    return bool(is_counter or _ROW_NAMES.fullmatch(name))


def _unused(name: str, role: Role, note: str = "") -> Reading:
    return Reading(Column(name, role, note, is_used=False))
