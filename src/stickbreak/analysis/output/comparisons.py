"""The user's columns by which rows are compared: over time, between groups, and by outcome."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.options import ReportOptions, several
from stickbreak.arrays import Flags, Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.evaluation.comparisons import groups, trends
from stickbreak.evaluation.comparisons.effects import effects
from stickbreak.evaluation.comparisons.outcomes import (
    Adjustments,
    OutcomeColumn,
    as_adjustments,
    as_outcome,
)
from stickbreak.report.payload.datasets import TIME, group_key
from stickbreak.sources import as_times, find_column, match_column, number_labels
from stickbreak.sources.cells.columns import folded, listed, split_names
from stickbreak.sources.cells.labels import have_label, without_no_values
from stickbreak.sources.cells.times import lacks_years


class Labels(NamedTuple):
    codes: Ints  # Each row's, or -1 for none.
    names: list[str | None]  # The last is None.


@dataclass(frozen=True)
class ComparedColumns:
    times: pd.Series | None
    groups: dict[str, pd.Series]  # By the name that was given for each column.
    units: pd.Series | None
    outcome: OutcomeColumn | None
    adjustments: Adjustments | None

    @classmethod
    def of(cls, options: ReportOptions, rows: pd.DataFrame, id_column: str | None) -> Self:
        """Callers also use this to refuse bad columns early."""
        if options.unit is not None and not options.compares:
            raise InputError(
                "--unit sets the intervals of --time, --by and --outcome; give one of those too."
            )
        if options.outcome is None:
            options.refuse("There is no --outcome", "adjust")
        column = partial(user_column, rows, id_column=id_column)
        times, units, outcome = (
            None if name is None else column(name)
            for name in (options.time, options.unit, options.outcome)
        )
        labels = {name: column(name) for name in _names(rows, options.by)}
        for each in labels.values():
            groups.checked_groups(each)
        fixed = list(map(column, _names(rows, options.adjust)))
        if outcome is not None and outcome.name in [each.name for each in fixed]:
            raise InputError(
                f"The outcome {outcome.name!r} cannot be held fixed; drop that --adjust."
            )
        return cls(
            None if times is None else as_times(times, options.day_first),
            labels if options.between is None else _between(labels, options.between),
            units,
            None if outcome is None else as_outcome(outcome),
            as_adjustments(fixed, day_first=options.day_first) if fixed else None,
        )

    def compare(self, shares: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Return trends, shifts, groups and effects, as far as their columns are filled."""
        answered, tables = shares.iloc[:, 0].notna(), {}
        if self.times is not None and (answered & self.times.notna()).any():
            tables["trends"] = trends.trends(shares, self.times, self.units)
            tables["shifts"] = trends.shifts(shares, self.times, self.units)
        by_column = {
            name: groups.groups(shares, labels, self.units)
            for name, labels in self.groups.items()
            if (answered & (groups.checked_groups(labels)[0] >= 0)).any()
        }
        if by_column:
            joined = groups.joined(by_column)
            tables["groups"] = joined if len(self.groups) > 1 else joined.drop(columns="by")
        if self.outcome and (answered & ~np.isnan(self.outcome.values)).any():
            measured = " = ".join(filter(None, [self.outcome.name, self.outcome.positive]))
            table = effects(shares, self.outcome, self.units, self.adjustments)
            tables["effects"] = table.assign(outcome=measured)
        return tables

    def labels(self, answered: Flags) -> dict[str, Labels]:
        """Each row's period and groups, as `compare` names them."""
        found = {group_key(name): number_labels(labels) for name, labels in self.groups.items()}
        if self.times is not None and (answered & self.times.notna()).any():
            found = {TIME: trends.periods_of(answered, self.times, self.units)} | found
        return {key: Labels(codes, [*names, None]) for key, (codes, names) in found.items()}


def _names(rows: pd.DataFrame, given: str | tuple[str, ...] | None) -> list[str]:
    names = [name for each in several(given) for name in split_names(rows.columns, each)]
    return list({folded(name): name for name in names}.values())


def _between(columns: dict[str, pd.Series], given: str | tuple[str, ...]) -> dict[str, pd.Series]:
    """Blank all groups but two, in each column that has both."""
    narrowed = {}
    for name, labels in columns.items():
        pair = split_names(number_labels(labels)[1], given) if isinstance(given, str) else given
        found = [have_label(labels, group) for group in pair]
        if len(found) == 2 and all(map(np.any, found)) and not (found[0] & found[1]).any():
            narrowed[name] = labels.where(found[0] | found[1])
    if not narrowed:
        known = [name for labels in columns.values() for name in number_labels(labels)[1]]
        raise InputError(
            "--between takes two groups of a --by column, as A,B; "
            + (f"choose two of {listed(known)}." if known else "give --by too.")
        )
    return columns | narrowed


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
    codes, names = number_labels(user_column(rows, name, id_column).convert_dtypes())
    return pd.Series(np.array([*names, None], object)[codes], dtype="string")


def user_column(rows: pd.DataFrame, name: str, id_column: str | None) -> pd.Series:
    """Find a column by the name that it had in the source. The first of `rows` holds the ids."""
    name, theirs = str(name), list(rows.columns[1:])
    if found := match_column(theirs, name) or match_column(theirs, f"source_{name}"):
        return without_no_values(rows[found])
    if not (theirs or id_column):
        raise InputError(f"There is no column called {name!r}; give a table that has one.")
    find_column([*filter(None, [id_column]), *theirs], name)
    return rows["id"].rename(id_column)
