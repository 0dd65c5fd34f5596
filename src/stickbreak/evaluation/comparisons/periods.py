"""Cut time into round periods: as fine as can be, while each holds enough units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from stickbreak.arrays import Array, Flags, Ints
from stickbreak.errors import InputError

MAX_PERIODS = 36
_USUAL_UNITS = 5  # The median period holds this many, or the square root of all if that is less.
_ROUND_WIDTHS = 1, 2, 2.5, 5
_CALENDAR = ("m", 1), ("m", 10), ("h", 1), ("h", 6), ("D", 1), ("D", 7), ("M", 1), ("M", 3)
_FIRST_MONDAY = 4  # Days after 1 January 1970.
_EPOCH_YEAR = 1970
_LARGEST_NUMBER = 1e18


@dataclass(frozen=True)
class Periods:
    of_rows: Ints  # (n_rows,) each row's period, or -1
    starts: Array  # (n_periods,) numbers or datetimes
    ends: Array

    @property
    def names(self) -> list[str]:
        return [self.name(i, i) for i in range(len(self.starts))]

    def name(self, first: int, last: int) -> str:
        """Name a run of periods, such as 1950–1974."""
        start, end = self.starts[first], self.ends[last]
        if self.starts.dtype.kind == "f":
            return f"{start:.12g} to {end:.12g}"
        low, high = (str(value).replace("T", " ") for value in (start, end - 1))
        if self.starts.dtype == "datetime64[h]":
            return f"{low}:00 to {high}:59"
        return low if low == high else f"{low}{' to ' if '-' in low else '–'}{high}"


def instants(times: pd.Series) -> Array:
    """Return floats or datetimes, with NaN or NaT for a missing one. Zoned times stay local."""
    if pd.api.types.is_datetime64_any_dtype(times):
        return np.asarray(times.dt.tz_localize(None)).astype("datetime64[s]")
    if not pd.api.types.is_numeric_dtype(times) and times.notna().any():
        raise InputError("The times are neither numbers nor dates; give --time a column of either.")
    values = times.to_numpy(float, na_value=np.nan)
    return np.where(np.abs(values) < _LARGEST_NUMBER, values, np.nan)


def choose_periods(times: Array, units: Ints, usable: Flags) -> Periods:
    times, units = times[usable], units[usable]
    least = min(_USUAL_UNITS, math.sqrt(len(np.unique(units))))
    divisions = _calendar_divisions if times.dtype.kind == "M" else _number_divisions
    for values, floors, width in divisions(times):
        starts, periods = np.unique(floors, return_inverse=True)
        if len(starts) <= MAX_PERIODS:
            cells = np.unique(units * MAX_PERIODS + periods)
            if np.median(np.bincount(cells % MAX_PERIODS)) >= least or len(starts) <= 2:
                of_rows = np.full(len(usable), -1)
                of_rows[usable] = periods
                ends = starts + width
                if values.dtype.kind != "f":  # Claim no time beyond the data.
                    starts[0], ends[-1] = values.min(), values.max() + 1
                return Periods(of_rows, starts, ends)
    raise AssertionError("widths grow without end, and the widest give two periods at most")


def _number_divisions(times: Array) -> Iterator[tuple[Array, Array, float]]:
    """Yield the times, the start of each one's period, and the width, from fine to coarse."""
    whole = bool((times == times.round()).all())
    values = times.astype(np.int64) if whole else times
    span = max(np.ptp(times), 1e-6 * np.abs(times).max(), 1e-6)  # Floats can tell no finer.
    finest = 0 if whole else math.floor(math.log10(span / MAX_PERIODS))
    for power in count(finest):
        for width in (factor * 10.0**power for factor in _ROUND_WIDTHS):
            if not whole:  # Rounded, or 0.3 would fall just short of three tenths.
                yield values, (np.floor((values / width).round(6)) * width).round(1 - power), width
            elif width.is_integer():
                yield values, values - values % int(width), int(width)


def _calendar_divisions(times: Array) -> Iterator[tuple[Array, Array, float]]:
    # Dates that are all midnights, or all the first of a month, say nothing finer.
    exact = [unit for unit in "YMDh" if (times.astype(f"datetime64[{unit}]") == times).all()]
    for unit, width in _CALENDAR:
        if unit not in exact[1:] and not (exact and unit == "m"):
            values = times.astype(f"datetime64[{unit}]")
            offset = _FIRST_MONDAY if unit == "D" else 0
            yield values, values - (values.astype(np.int64) - offset) % width, width
    values = times.astype("datetime64[Y]")
    for years, floors, n_years in _number_divisions(values.astype(np.int64) + _EPOCH_YEAR):
        yield values, values - (years - floors), n_years
