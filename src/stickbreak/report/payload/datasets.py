"""The figures that the page's script searches, reads out and saves as CSV."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from stickbreak.report import charts
from stickbreak.report.content import Content
from stickbreak.report.views import Rows, Views

TIME = "period"

_MOST_CELLS = 40_000  # Shares by group. Past that, components keep only the groups that they draw.


def group_key(column: str) -> str:
    return f"by {column}"


def script_data(content: Content, views: Views, areas: Views | None) -> dict[str, Any]:
    """`index` has each word with a flat list of (id, percentage of its uses)."""
    index: dict[str, list[int]] = defaultdict(list)
    if content.search is not None:
        for word, id, share in content.search.to_numpy().tolist():
            index[word] += [id, round(100 * share)]
    return {
        "names": {each.id: each.name or f"{views.kind} {each.id}" for each in views.components},
        "areas": {area.id: [each.id for each in members] for area, members in views.areas},
        "index": list(index.items()),
        "unsearched": [] if content.unsearched is None else content.unsearched["word"].tolist(),
        "grids": grids(content, views, areas),
        "tables": {name: _plain(table) for name, table in _tables(content, views, areas)},
    }


def grids(content: Content, views: Views, areas: Views | None) -> dict[str, Any]:
    """For time and for each grouping: its labels, their sizes, and each view's cells.

    Those are a flat list of (label's place, share, low, high, sign of a clear difference).
    """
    found: dict[str, Any] = {}
    room = _MOST_CELLS
    for each in filter(None, [areas, views]):
        parts = [(TIME, content.time, "period", each.trends)]
        parts += [(group_key(g.by), g.by, "group", g.rows) for g in each.groupings]
        for id in (component.id for component in each.components if component.id in each.charted):
            for key, column, field, by_id in (part for part in parts if id in part[-1]):
                rows = by_id[id]
                grid = found.setdefault(key, _grid(str(column), field, rows))
                places = {label: n for n, label in enumerate(grid["labels"])}
                if key != TIME and (room := room - len(rows)) < 0:
                    rows = [row for row, *_ in charts.by_group(rows).rows]
                cells = ([places[getattr(row, field)], *_cell(row)] for row in rows)
                grid["cells"][f"{each.kind}-{id}"] = [x for cell in cells for x in cell]
    return found


def _grid(column: str, field: str, rows: Rows) -> dict[str, Any]:
    sizes = {name: [getattr(row, name) for row in rows] for name in ("rows", "units")}
    return {"column": column, "labels": [getattr(row, field) for row in rows], **sizes, "cells": {}}


def _cell(row: Any) -> list[Any]:
    sign = int(math.copysign(1, row.difference)) if getattr(row, "differs", False) else 0
    return [*map(_brief, (row.share, row.low, row.high)), sign]


def _tables(
    content: Content, views: Views, areas: Views | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    """A chart may take only the rows with some value in the first column."""

    def named(table: pd.DataFrame, of: Views = views) -> pd.DataFrame:
        names = [of.by_id[id].name for id in table["id"]]
        return table.assign(name=names)[["id", "name", *table.columns.drop("id")]]

    yield "components", pd.DataFrame(views.components).drop(columns="members", errors="ignore")
    for name, of in (("effects", views), ("area_effects", areas)):
        if of and of.effects:
            scaled = {n: f"{n}_per_tenth" for n in ("effect", "low", "high") if content.is_mixed}
            yield name, named(pd.DataFrame(of.effects), of).rename(columns=scaled)
    if content.map is not None:
        yield "map", named(content.map)
    if (points := views.points) is not None:
        yield "points", named(points.assign(x=_as_drawn(points["x"]), y=_as_drawn(points["y"])))
    for name in ("words", "confusion", "areas"):
        if (table := getattr(content, name)) is not None:
            yield name, table
    if views.columns:
        cells = [(c.name, row.id, row.typical, c.overall) for c in views.columns for row in c.rows]
        table = pd.DataFrame(cells, columns=["column", "id", "typical", "in all rows"])
        yield "columns", named(table)[["column", "id", "name", "typical", "in all rows"]]
    trace = pd.DataFrame(content.summary.get("trace") or {})
    yield "trace", trace.filter(["chain", "iteration", *charts.TRACED])


def _as_drawn(values: pd.Series) -> pd.Series:
    """Points may be people's records, so the figures say no more than the plot does."""
    span = float(values.max() - values.min())
    return values.round(2 - math.floor(math.log10(span))) if span > 0 else values


def _plain(table: pd.DataFrame) -> dict[str, Any]:
    rows = table.astype(object).to_numpy().tolist()
    digits = 5 if "word" in table else 8  # Words are many, and a likelihood changes little.
    return {"columns": list(table), "rows": [[_brief(x, digits) for x in row] for row in rows]}


def _brief(value: Any, digits: int = 4) -> Any:
    if not isinstance(value, float):
        return value
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None
