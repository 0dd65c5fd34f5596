"""The user's columns by which a report compares rows: over time, and between groups."""

from dataclasses import dataclass

import pandas as pd

from stickbreak.errors import InputError
from stickbreak.evaluation.comparisons import groups, trends
from stickbreak.sources import as_times, find_column
from stickbreak.sources.cells.columns import match_column


@dataclass(frozen=True)
class Focus:
    time: str | None = None
    by: str | None = None
    unit: str | None = None
    day_first: bool | None = None
    title: str | None = None

    def check(self, rows: pd.DataFrame, id_column: str | None) -> None:
        """Refuse now what would otherwise come to light only after the fit."""
        self._columns(rows, id_column)

    def compare(
        self, shares: pd.DataFrame, rows: pd.DataFrame, id_column: str | None
    ) -> dict[str, pd.DataFrame]:
        """Return trends, shifts and groups, as far as their columns are named and filled."""
        times, labels, units = self._columns(rows, id_column)
        answered, tables = shares.iloc[:, 0].notna(), {}
        if times is not None and (answered & times.notna()).any():
            tables["trends"] = trends.trends(shares, times, units)
            tables["shifts"] = trends.shifts(shares, times, units)
        if labels is not None and (answered & (groups.checked_groups(labels)[0] >= 0)).any():
            tables["groups"] = groups.groups(shares, labels, units)
        return tables

    def _columns(self, rows: pd.DataFrame, id_column: str | None) -> list[pd.Series | None]:
        if self.unit is not None and self.time is None and self.by is None:
            raise InputError("--unit sets the intervals of --time and --by; give one of those too.")
        times, labels, units = (
            None if name is None else user_column(rows, name, id_column)
            for name in (self.time, self.by, self.unit)
        )
        if labels is not None:
            groups.checked_groups(labels)
        return [None if times is None else as_times(times, self.day_first), labels, units]


def user_column(rows: pd.DataFrame, name: str, id_column: str | None) -> pd.Series:
    """Find a column by the name that it had in the source. The first of `rows` holds the ids."""
    name, theirs = str(name), list(rows.columns[1:])
    if found := match_column(theirs, name) or match_column(theirs, f"source_{name}"):
        return rows[found]
    if not (theirs or id_column):
        raise InputError(f"There is no column called {name!r}; give a table that has one.")
    find_column([*filter(None, [id_column]), *theirs], name)
    return rows["id"].rename(id_column)
