"""Clusters of a table, column by column: where the rows of each lie, on one scale."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stickbreak.report.content import Content
from stickbreak.report.figures import number

_REST = re.compile(r"(?<=\d%), | (?=\([^()]*\)$|±)")  # Where a typical value's details begin.


class Cell(NamedTuple):
    id: int
    typical: str
    places: tuple[float, ...] | None  # Of a number: its middle, low and high, in 0-100.
    parts: Sequence[float] = ()  # Of a category: the shares of the column's `levels`.

    @property
    def lines(self) -> list[str]:
        return _REST.split(self.typical or "–", maxsplit=1)


class ColumnChart(NamedTuple):
    name: str
    overall: str
    levels: Sequence[str]
    rows: list[Cell]


def by_column(content: Content, ids: Sequence[int]) -> list[ColumnChart]:
    """For some clusters, in that order. A model without portraits has means and spreads."""
    table = content.portraits
    if table is None and (profiles := content.profiles) is not None:
        centre, spread = profiles["centre"], profiles["spread"]
        typical = [f"{number(c, s)} ± {number(s)}" for c, s in zip(centre, spread, strict=True)]
        table = profiles.assign(typical=typical, overall="", middle=centre)
        table = table.assign(low=centre - spread, high=centre + spread)
    if table is None or len(ids) < 2:
        return []
    order = {id: place for place, id in enumerate(ids)}
    table = table[table["id"].isin(ids)].reindex(columns=[*table, *_absent(table)])
    return [
        _column(str(name), part.sort_values("id", key=lambda own: own.map(order)))
        for name, part in table.groupby("column", sort=False)
    ]


def _absent(table: pd.DataFrame) -> list[str]:
    return [name for name in ("middle", "low", "high") if name not in table]


def _column(name: str, part: pd.DataFrame) -> ColumnChart:
    rows: list[Any] = list(part.itertuples())
    values = part[["middle", "low", "high"]].to_numpy(float)
    known = values[~np.isnan(values)]
    least, span = (known.min(), np.ptp(known) or 1) if len(known) else (0, 1)
    places = (100 * (values - least) / span).round(1).tolist()
    cells = [
        Cell(
            row.id,
            row.typical,
            None if math.isnan(sum(own)) else tuple(own),
            getattr(row, "parts", ()),
        )
        for row, own in zip(rows, places, strict=True)
    ]
    return ColumnChart(name, rows[0].overall, getattr(rows[0], "levels", ()), cells)
