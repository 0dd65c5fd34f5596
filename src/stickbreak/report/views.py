"""A report's tables, arranged as the page shows them."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stickbreak.report import columns, lineage, plane
from stickbreak.report.content import Content
from stickbreak.wording import APART

_CHARTED = 300  # Only the largest components get charts and passages, which bounds the page's size.
_QUOTATIONS = 300  # In all, if that leaves each component one.
_CONFUSION_CLASSES = 20

Rows = list[Any]  # Named tuples.


class Grouping(NamedTuple):
    """The groups of one of the user's columns."""

    by: str
    table: pd.DataFrame
    rows: dict[int, Rows]  # By component.
    differences: Rows  # The strongest of each component; clear ones first, by size.


class Views:
    def __init__(self, content: Content) -> None:
        self._content, self.kind = content, content.kind
        self._table = content.components.sort_values("share", ascending=False, kind="stable")
        self.components: Rows = list(self._table.itertuples(index=False))
        self.by_id = {component.id: component for component in self.components}
        self.major = [component for component in self.components if component.major]
        self.minor = [component for component in self.components if not component.major]
        self.apart = {  # The major topics that lead no summary, by heading.
            heading: [each for each in self.major if _why_apart(each) == column]
            for column, heading in APART.items()
        }
        self.subjects = [each for each in self.major if not _why_apart(each)] or self.major
        self.charted = {component.id for component in self.components[:_CHARTED]}
        self.words = self._by_component(content.words)
        self.related = self._by_component(content.related)
        self.trends = self._by_component(content.trends)
        self.shifts = self._by_component(content.shifts)
        self.class_topics = self._by_component(content.class_topics)

    @cached_property
    def n_rows(self) -> int:
        return sum(arrival.rows for arrival in lineage.arrivals(self._content.summary))

    @cached_property
    def quotations(self) -> dict[int, Rows]:
        if self._content.documents == "none":
            return {}
        n = _QUOTATIONS // len(self.charted)
        return {
            id: sorted(rows, key=lambda row: -row.share)[:n]
            for id, rows in self._by_component(self._content.quotations).items()
            if id in self.charted
        }

    @cached_property
    def profiles(self) -> dict[int, Rows]:
        """Each cluster's columns, those that set it furthest apart first.

        `gap` is the distance from the mean of all rows, in their standard deviations.
        """
        if (table := self._content.profiles) is None:
            return {}
        shares = {each.id: each.share + 1e-12 for each in self.components}
        weights, columns = table["id"].map(shares), table["column"]

        def mean(values: pd.Series) -> pd.Series:
            totals = (values * weights).groupby(columns).transform("sum")
            return totals / weights.groupby(columns).transform("sum")

        offsets = table["centre"] - mean(table["centre"])
        gaps = (offsets / mean(offsets**2 + table["spread"] ** 2) ** 0.5).fillna(0)
        table = table.assign(gap=gaps).sort_values("gap", key=lambda gap: -gap.abs(), kind="stable")
        return self._by_component(table)

    @cached_property
    def portraits(self) -> dict[int, Rows]:
        """Each cluster's columns, those that set it furthest apart first."""
        if (table := self._content.portraits) is None:
            return {}
        return self._by_component(table.sort_values("strength", ascending=False, kind="stable"))

    @cached_property
    def columns(self) -> list[columns.ColumnChart]:
        return columns.by_column(self._content, [each.id for each in self.major])

    def movers(self, sign: int, among: Rows | None = None) -> Rows:
        """The components that rose (1) or fell (-1), by the size of the change."""
        rows = [row for each in among or self.components for row in self.shifts.get(each.id, ())]
        rows = [row for row in rows if row.change * sign > 1e-9 and row.id in self.trends]
        return sorted(rows, key=lambda row: -abs(row.change))

    @cached_property
    def groupings(self) -> list[Grouping]:
        if (table := self._content.groups) is None:
            return []
        table = table if "by" in table else table.assign(by=self._content.each("by")[0])
        return [
            Grouping(str(by), part, rows := self._by_component(part), self._differences(rows))
            for by, part in table.groupby("by", sort=False)
        ]

    @cached_property
    def effects(self) -> Rows:
        """From the lowest up."""
        table = self._content.shown_effects
        rows: Rows = [] if table is None else list(table.itertuples(index=False))
        return sorted(rows, key=lambda row: (np.isnan(row.effect), np.nan_to_num(row.effect)))

    @cached_property
    def areas(self) -> list[tuple[Any, Rows]]:
        """Each with its components, unless none has more than one that is major."""
        table = self._content.areas
        if table is None or len(table) >= len(self.major) or len(table) == 1:
            return []
        areas: Rows = list(table.itertuples(index=False))
        return [
            (area, [each for each in self.components if each.area == area.id]) for area in areas
        ]

    def _differences(self, groups: dict[int, Rows]) -> Rows:
        def strength(row: Any) -> tuple[bool, float, float]:
            size = abs(row.difference) * (1 if row.differs else row.units**0.5)
            return row.differs, 0 if row.differs else -row.p_value, size

        best = []
        for id, rows in groups.items():
            tested = [row for row in rows if not np.isnan(row.p_value) and row.difference]
            if len(rows) == 2:  # They mirror each other, and "more" reads better than "less".
                tested = [row for row in tested if row.difference > 0]
            if _why_apart(self.by_id[id]):
                continue
            if tested and (self.by_id[id].major or any(row.differs for row in tested)):
                best.append(max(tested, key=strength))
        return sorted(best, key=strength, reverse=True)

    @cached_property
    def maps(self) -> dict[str, plane.Map]:
        places = self._content.map
        return {} if places is None or len(places) < 2 else plane.bubble_maps(places, self._table)

    @property
    def points(self) -> pd.DataFrame | None:
        points = self._content.points
        return points[:0] if points is not None and self._content.documents == "none" else points

    @cached_property
    def scatter(self) -> plane.Scatter | None:
        points, ellipses = self.points, self._content.ellipses
        if points is None or ellipses is None:
            return None
        return plane.scatter(points, ellipses, {each.id: each.name for each in self.major})

    @cached_property
    def confusion(self) -> dict[str, Any] | None:
        """The whole table if it is small, and otherwise the commonest mistakes."""
        table = self._content.confusion
        if table is None or not table["rows"].any():
            return None
        labels = list(dict.fromkeys([*table["actual"], *table["predicted"]]))
        sizes = table.groupby("actual")["rows"].sum().to_dict()
        mistakes = table[(table["actual"] != table["predicted"]) & (table["rows"] > 0)]
        listed: Rows = list(
            mistakes.sort_values("rows", ascending=False, kind="stable").itertuples()
        )
        pairs = Counter[frozenset[str]]()
        for row in listed:
            pairs[frozenset([row.actual, row.predicted])] += row.rows
        worst = pairs.most_common(1)[0][0] if pairs else frozenset()
        return {
            "labels": labels if len(labels) <= _CONFUSION_CLASSES else None,
            "counts": table.groupby(["actual", "predicted"])["rows"].sum().to_dict(),
            "sizes": sizes,
            "baseline": max(sizes.values()) / sum(sizes.values()),
            "mistakes": listed,
            "worst_pair": [row for row in listed if {row.actual, row.predicted} <= worst],
        }

    def _by_component(self, table: pd.DataFrame | None) -> dict[int, Rows]:
        parts: dict[int, Rows] = {}
        rows: Rows = [] if table is None else list(table.itertuples(index=False))
        for row in rows:
            parts.setdefault(row.id, []).append(row)
        return parts


def _why_apart(component: Any) -> str | None:
    return next((column for column in APART if getattr(component, column, False)), None)
