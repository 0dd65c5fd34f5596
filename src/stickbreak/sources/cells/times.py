"""A column of years, numbers or dates, in the spellings that people use."""

import re
import unicodedata
import warnings
from collections.abc import Collection
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from dateutil import parser

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.cells.columns import as_strings, is_missing
from stickbreak.sources.cells.numerals import Numerals

_LAST_SHORT_YEAR = 2049  # '49 is 2049, and '50 is 1950
_NO_YEAR = datetime(4, 1, 1)  # A leap year, which any day fits.

# A spreadsheet's dates become counts of days when they lose their format.
_SERIAL_DAYS = 20_000, 60_000  # 1954 to 2064
_DATE_NAME = re.compile(r"(?i)date|datum|fecha")

_UNIX_SECONDS = 3e8, 4.2e9  # The latest time must lie from 1979 to 2103, in any of these units.
_UNIX_UNITS, _A_MONTH = (1, 1e3, 1e6, 1e9), 2.6e6

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.\- ]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)(?:[-/.月](\d\d?)日?|月?)((?:[ T].*)?)")
_MONTH_AND_YEAR = re.compile(r"(0?[1-9]|1[0-2])[/.-]((?:1[5-9]|20)\d\d)")
_COMPACT = re.compile(r"(1[5-9]|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])")
_COMPACT_TIME = re.compile(rf"({_COMPACT.pattern})(?P<time>(?:[01]\d|2[0-3])(?:[0-5]\d){{0,2}})")
_QUARTER = re.compile(r"(?i)(?P<y>\d{4})[ -]?Q(?P<q>[1-4])|Q(?P<q2>[1-4])[ /-]?(?P<y2>\d{4})")
_SHORT_MONTH = re.compile(r"([^\W\d]{3,})(?:-| ?'| (?=00|3[2-9]|[4-9]))(\d\d)")  # Mar-24
_WITHOUT_YEAR = re.compile(r"\d\d?[/.-]\d\d?\.?(?: .*)?")
# Any word is taken for the weekday if a whole date follows it.
_WEEKDAY = re.compile(
    r"^[^\W\d]+(?:-feira)?\.?,? (?:den |le |el )?"
    r"(?=\d\d?(?:er)?[ ./-]+(?:de )?\w+\.?[ ./-]+(?:de )?\d{4}\b)"
)
_ZONE_NAME = re.compile(r" \([^()\d]*\)$")  # JavaScript's, after the offset
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC?) ?(?=[-+]\d)")  # After it dateutil reverses the sign.
_REGION = re.compile(r"(.*\S)[ \[]([A-Z][a-z]+(?:/[A-Za-z_-]+){1,2})\]?")  # Europe/Paris
_ZONES = {  # Hours east of UTC. IST, and others that are used in several places, are left out.
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "EDT",
    -3: "BRT ART",
    0: "WET",
    1: "CET MEZ BST WEST WAT",
    2: "CEST MESZ EET SAST CAT",
    3: "EEST MSK EAT",
    5: "PKT",
    7: "ICT WIB",
    8: "HKT SGT PHT AWST",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONE_HOURS = {name: hours for hours, names in _ZONES.items() for name in names.split()}
_MONTH_NAMES = """
    jan january januar jänner janvier janv enero ene gennaio gen januari janeiro
    feb february februar février févr febrero febbraio februari fevereiro fev
    mar march märz mrz mär mars marzo maart mrt março
    apr april avril avr abril abr aprile
    may mai mayo maggio mag mei maio
    jun june juni juin junio giugno giu junho
    jul july juli juillet juil julio luglio lug julho
    aug august août agosto ago augustus
    sep sept september septembre septiembre settembre set setembro
    oct october oktober okt octobre octubre ottobre ott outubro out
    nov november novembre noviembre novembro
    dec december dezember dez décembre déc diciembre dic dicembre dezembro
""".strip().splitlines()


class _Spellings(parser.parserinfo):
    MONTHS = [tuple(line.split()) for line in _MONTH_NAMES]  # type: ignore[misc]  # noqa: RUF012
    JUMP = [*parser.parserinfo.JUMP, "de", "er"]  # noqa: RUF012

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else _full_year(year)


class _NoYearError(ValueError):
    pass


_PARSER = parser.parser(_Spellings())


def as_times(column: "pd.Series[Any]", day_first: bool | None = None) -> "pd.Series[Any]":
    """Return years and other numbers as float64, and dates as datetime64, in UTC if zoned.

    Missing cells stay missing. `day_first` is needed only if every date could be read both ways.
    """
    if column.dtype.kind == "M":
        return pd.to_datetime(
            column.astype(object) if isinstance(column.dtype, pd.ArrowDtype) else column, utc=True
        ).dt.tz_convert(None)
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(pd.PeriodIndex(column).start_time, column.index, name=column.name)
    cells = [unicodedata.normalize("NFKC", cell).strip() for cell in as_strings(column)]
    filled = dict.fromkeys(cell for cell in cells if not is_missing(cell))
    if not filled:
        raise InputError(f"The column {column.name!r} is empty; choose one with years or dates.")

    numerals = Numerals.of(column)
    looks_like_dates = all(_is_compact(cell.removesuffix(".0")) for cell in filled) or (
        column.dtype.kind != "f" and all(map(_MONTH_AND_YEAR.fullmatch, filled))
    )
    if not looks_like_dates and numerals.count() == sum(cell in filled for cell in cells):
        return _dates_or_numbers(
            pd.Series(numerals.values(None, ["."]), column.index, name=column.name)
        )

    spelled = {cell: _WEEKDAY.sub("", _ZONE_NAME.sub("", cell)) for cell in filled}
    if _are_months(spelled.values()):
        spelled = {cell: spelled[cell].replace(" ", "-") for cell in spelled}
    if day_first is None:
        day_first = _infer_order(spelled.values(), column.name)
    dates, unknown_zones = {}, set[str]()
    for cell in filled:
        try:
            dates[cell] = _parse(spelled[cell], day_first, unknown_zones)
        except (ValueError, ArithmeticError) as error:
            order = f" with the {'day' if day_first else 'month'} first"
            fault = f"is not a date{order * bool(_DAY_AND_MONTH.fullmatch(cell))}"
            raise InputError(
                f"Row {cells.index(cell) + 1} of column {column.name!r} holds {cell[:60]!r}, which "
                f"{'is missing its year' if isinstance(error, _NoYearError) else fault}; "
                "write it like 2024-03-31, or leave it empty."
            ) from None
    if unknown_zones:
        warnings.warn(
            f"The time zone {min(unknown_zones)} in column {column.name!r} is unknown or could be "
            "several, so its times stay as written; give an offset such as +05:30 to convert them.",
            StickbreakWarning,
            stacklevel=2,
        )
    times = np.array([dates.get(cell) for cell in cells], "datetime64[us]")
    return pd.Series(times, column.index, name=column.name)


def lacks_years(column: "pd.Series[Any]") -> bool:
    """Whether it holds dates such as March 10, which `as_times` refuses."""
    cells = {cell.strip() for cell in set(as_strings(column)) if not is_missing(cell)}
    is_yearless = (_month_number(cell) and not _SHORT_MONTH.fullmatch(cell) for cell in cells)
    return any(is_yearless) and not _are_months(cells)


def _are_months(cells: Collection[str]) -> bool:
    """Jan 24 is a month among Dec 23 and Feb 24, or beside Jan 99. Otherwise it may be a day."""
    if not all(map(_month_number, cells)):  # The first of a million timestamps settles it.
        return False
    months = set(map(_month_number, cells))
    is_unbroken = 3 <= len(months) == max(months) - min(months) + 1
    return is_unbroken or any(map(_SHORT_MONTH.fullmatch, cells))


def _month_number(cell: str) -> int:
    """Of Jan 24 taken for a month, counted from the year 0. Any other form gives 0."""
    name, _, year = cell.partition(" ")
    month = len(year) == 2 and year.isdecimal() and _PARSER.info.month(name)
    return 12 * _full_year(int(year)) + month if month else 0


def _is_compact(cell: str) -> bool:
    return bool(_COMPACT.fullmatch(cell) or _COMPACT_TIME.fullmatch(cell))


def _dates_or_numbers(numbers: "pd.Series[float]") -> "pd.Series[Any]":
    if _DATE_NAME.search(str(numbers.name)) and numbers.dropna().between(*_SERIAL_DAYS).all():
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
    for a_second in _UNIX_UNITS:
        seconds = numbers.abs() / a_second  # The median tells times from years with a stray code.
        if _UNIX_SECONDS[0] <= seconds.max() < _UNIX_SECONDS[1] and seconds.median() > _A_MONTH:
            return pd.to_datetime((numbers / a_second * 1e3).round(), unit="ms")
    return numbers


def _infer_order(cells: Collection[str], name: object) -> bool:
    """Return whether the day comes first, as a date such as 31/01/2024 shows."""
    dates = [date for cell in cells if (date := _DAY_AND_MONTH.fullmatch(cell))]
    day_first = next((date[0] for date in dates if int(date[1]) > 12), None)
    month_first = next((date[0] for date in dates if int(date[3]) > 12), None)
    if day_first and month_first:
        raise InputError(
            f"The column {name!r} holds both {day_first} and {month_first}; "
            "write all its dates in one way."
        )
    # Those who write dots put the day first.
    unclear = [date[0] for date in dates if int(date[1]) != int(date[3]) and date[2] != "."]
    if unclear and not day_first and not month_first:
        raise InputError(
            f"Every date in column {name!r}, such as {unclear[0]}, could have the day or the "
            "month first; say which with --day-first or --month-first."
        )
    return not month_first


def _parse(cell: str, day_first: bool, unknown_zones: set[str]) -> datetime:
    if _WITHOUT_YEAR.fullmatch(cell) and not _DAY_AND_MONTH.fullmatch(cell):
        raise _NoYearError
    region = _REGION.fullmatch(cell)
    spelled = _BEFORE_OFFSET.sub("", _year_first(region[1] if region else cell, day_first))
    try:
        time = datetime.fromisoformat(spelled)
    except ValueError:
        if _YEAR_FIRST.fullmatch(spelled):  # or dateutil would swap a month of 13 with its day
            datetime.fromisoformat(spelled[:10])
        zones = partial(_zone, unknown_zones)
        time = _PARSER.parse(spelled[:100], default=_NO_YEAR, tzinfos=zones)
        if time.year == _NO_YEAR.year:
            raise _NoYearError from None
    if region and time.tzinfo is None:
        time = time.replace(tzinfo=_region(unknown_zones, region[2]))
    return time if time.tzinfo is None else time.astimezone(UTC).replace(tzinfo=None)


def _year_first(cell: str, day_first: bool) -> str:
    """Respell the forms that dateutil would have to guess at, or does not know."""
    if date := _DAY_AND_MONTH.fullmatch(cell):
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        year = date[4] if len(date[4]) == 4 else _full_year(int(date[4]))
        return f"{year}-{int(month):02}-{int(day):02}{date[5]}"
    if date := _MONTH_AND_YEAR.fullmatch(cell):
        return f"{date[2]}-{int(date[1]):02}-01"
    if date := _QUARTER.fullmatch(cell):
        return f"{date['y'] or date['y2']}-{3 * int(date['q'] or date['q2']) - 2:02}-01"
    if date := _SHORT_MONTH.fullmatch(cell):
        return f"01 {date[1]} {_full_year(int(date[2]))}"
    if date := _YEAR_FIRST.fullmatch(cell):
        return f"{date[1]}-{int(date[2]):02}-{int(date[3] or 1):02}{date[4]}"
    if date := _COMPACT_TIME.fullmatch(cell := cell.removesuffix(".0")):
        return f"{date[1]}T{date['time']}"
    return cell


def _full_year(year: int) -> int:
    return _LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - year) % 100


def _zone(unknown: set[str], name: str | None, offset: int | None) -> int | None:
    """Return seconds east of UTC, or else add the name to those that are unknown."""
    if name and offset is None:
        if name in _ZONE_HOURS:
            return round(3600 * _ZONE_HOURS[name])
        unknown.add(name)
    return offset


def _region(unknown: set[str], name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, OSError):
        unknown.add(name)
        return None
