"""The user's columns by which rows are compared: over time, between groups, and with labels."""

import warnings

import numpy as np
import pandas as pd

from stickbreak.analysis.options import ReportOptions
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.evaluation.comparisons import groups, trends
from stickbreak.sources import as_times, find_column, match_column, number_labels
from stickbreak.sources.cells.labels import without_no_values
from stickbreak.sources.cells.times import lacks_years


def compare(
    options: ReportOptions, shares: pd.DataFrame, rows: pd.DataFrame, id_column: str | None
) -> dict[str, pd.DataFrame]:
    """Return trends, shifts and groups, as far as their columns are named and filled."""
    times, labels, units = compared_columns(options, rows, id_column)
    answered, tables = shares.iloc[:, 0].notna(), {}
    if times is not None and (answered & times.notna()).any():
        tables["trends"] = trends.trends(shares, times, units)
        tables["shifts"] = trends.shifts(shares, times, units)
    if labels is not None and (answered & (groups.checked_groups(labels)[0] >= 0)).any():
        tables["groups"] = groups.groups(shares, labels, units)
    return tables


def compared_columns(
    options: ReportOptions, rows: pd.DataFrame, id_column: str | None
) -> list[pd.Series | None]:
    """Return the times, groups and units. Callers also use this to refuse bad ones early."""
    if options.unit is not None and options.time is None and options.by is None:
        raise InputError("--unit sets the intervals of --time and --by; give one of those too.")
    times, labels, units = (
        None if name is None else _user_column(rows, name, id_column)
        for name in (options.time, options.by, options.unit)
    )
    if labels is not None:
        groups.checked_groups(labels)
    return [None if times is None else as_times(times, options.day_first), labels, units]


def without_yearless_time(options: ReportOptions, rows: pd.DataFrame) -> ReportOptions:
    """Format 1 took March 10 for March 2010. Such a folder stays usable, without its trends."""
    name = match_column(rows.columns, options.time)
    if name is None or not lacks_years(rows[name]):
        return options
    warnings.warn(
        f"The dates in column {name!r} are missing their year, so there are no trends; write "
        "them like 2024-03-31, and fit again.",
        StickbreakWarning,
        stacklevel=2,
    )
    return ReportOptions.among({**options.given, "time": None})


def user_labels(rows: pd.DataFrame, name: str, id_column: str | None) -> pd.Series:
    """As text, with one spelling for those that differ in case or spacing; blank is none."""
    codes, names = number_labels(_user_column(rows, name, id_column).convert_dtypes())
    return pd.Series(np.array([*names, None], object)[codes], dtype="string")


def _user_column(rows: pd.DataFrame, name: str, id_column: str | None) -> pd.Series:
    """Find a column by the name that it had in the source. The first of `rows` holds the ids."""
    name, theirs = str(name), list(rows.columns[1:])
    if found := match_column(theirs, name) or match_column(theirs, f"source_{name}"):
        return without_no_values(rows[found])
    if not (theirs or id_column):
        raise InputError(f"There is no column called {name!r}; give a table that has one.")
    find_column([*filter(None, [id_column]), *theirs], name)
    return rows["id"].rename(id_column)
