"""The geometry of charts along an axis. Paths fill a square of side `SIDE`, which is stretched.

Labels are not in the drawing but are laid over it as text, so they keep their size on a phone.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stickbreak.arrays import Array, Floats
from stickbreak.report.figures import Axis, Tick
from stickbreak.sources.cells.labels import label_numbers

SIDE = 1000
SHOWN_GROUPS = 12
TRACED = "log_likelihood", "n_major"
_HEADROOM = 1.5  # An interval may stretch an axis to this many times the largest estimate.
_AXIS_CHARACTERS = 30  # What fits along the narrowest chart.
_TRACE_POINTS = 200


class Lines(NamedTuple):
    lines: list[str]
    band: str
    dots: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    overflows: Sequence[float] = ()  # Where the band runs off the top, in 0-100.


class Ranges(NamedTuple):
    rows: list[tuple[Any, float, float, float]]  # A row, and its estimate, low and high in 0-100.
    ticks: list[Tick]
    zero: float = 0


def trend(rows: Sequence[Any]) -> Lines:
    """One component's rows of `trends`. The band breaks where a period is empty or has one unit."""
    start, end, share, low, high = _columns(rows, "start", "end", "share", "low", "high")
    x_axis = Axis(start[0], max(end[-1], np.nextafter(start[0], np.inf)), 0)
    y_axis = share_axis(share, high)
    left, right = x_axis.place(start), x_axis.place(end)
    middle, y = (left + right) / 2, y_axis.place(share)
    bands, known = [], np.flatnonzero(~np.isnan(low + high))
    for run in np.split(known, np.flatnonzero(left[known[1:]] - right[known[:-1]] > 1e-6) + 1):
        if len(run):
            x, held = np.r_[left[run[0]], middle[run], right[run[-1]]], np.r_[run[0], run, run[-1]]
            outline = y_axis.place(np.r_[high[held], low[held][::-1]])
            bands.append(path(np.r_[x, x[::-1]], outline) + "z")
    x_ticks = _period_ticks([row.period for row in rows], left, middle)
    overflows = (100 * middle[high > y_axis.high]).round(1).tolist()
    drawn = [path(middle, y)], "".join(bands), dots(middle, y)
    return Lines(*drawn, x_ticks, y_axis.ticks(True), overflows)


def sparkline(rows: Sequence[Any]) -> str:
    start, share = _columns(rows, "start", "share")
    return path((start - start[0]) / (np.ptp(start) or 1), share / (share.max() or 1))


def by_group(rows: Sequence[Any], featured: str | None = None) -> Ranges:
    """One component's rows of `groups`: any that is featured or differs, or is large.

    They come by share, unless the groups are numbers.
    """
    is_numeric = np.isfinite(label_numbers([row.group for row in rows])).all()

    def claim(row: Any) -> tuple[bool, float, int]:
        return row.group == featured, abs(row.difference) if row.differs else 0, row.units

    shown = sorted(rows, key=claim, reverse=True)[:SHOWN_GROUPS]
    rows = sorted(shown, key=rows.index if is_numeric else lambda row: -row.share)
    share, low, high = _columns(rows, "share", "low", "high")
    axis = share_axis(share, high, n_steps=2)
    return Ranges(_placed(rows, axis, share, low, high), axis.ticks(True))


def effects(rows: Sequence[Any], scaled_by: Sequence[Any]) -> Ranges:
    """Rows of `effects`, on an axis through 0 that suits some of them."""
    effect, low, high = np.nan_to_num(_columns(scaled_by, "effect", "low", "high"))
    reach = _HEADROOM * np.abs(effect).max(initial=0)
    axis = Axis.around(max(low.min(initial=0), -reach), min(high.max(initial=0), reach))
    placed = _placed(rows, axis, *_columns(rows, "effect", "low", "high"))
    return Ranges(placed, axis.ticks(), round(100 * float(axis.place(np.zeros(()))), 1))


def _placed(rows: Sequence[Any], axis: Axis, *values: Floats) -> list[Any]:
    """A place past 0 or 100 runs off the chart."""
    return list(zip(rows, *((100 * axis.place(x)).round(1).tolist() for x in values), strict=True))


def trace(summary: dict[str, Any], measure: str) -> Lines | None:
    """One line a chain, over a band for the sweeps after burn-in."""
    table = pd.DataFrame(
        {"chain": 0, "stage": ""} | summary["trace"] if summary.get("trace") else {}
    )
    if not {measure, "iteration"} <= set(table):
        return None
    table = table[np.isfinite(table[measure].astype(float))]
    if table["iteration"].nunique() > 3:  # The random start would flatten all that follows.
        table = table[table["iteration"] > 0]
    if table["iteration"].nunique() < 2:
        return None
    x_axis = Axis(0, table["iteration"].max(), 0)
    whole = table[measure].dtype.kind == "i"
    y_axis = Axis.around(table[measure].min(), table[measure].max() + whole * 1e-6, 4, whole)
    lines = []
    for _, chain in table.groupby("chain"):
        kept = np.linspace(0, len(chain) - 1, min(len(chain), _TRACE_POINTS)).round().astype(int)
        x, y = chain[["iteration", measure]].to_numpy(float)[kept].T
        lines.append(path(x_axis.place(x), y_axis.place(y)))
    sampled = x_axis.place(table["iteration"][table["stage"] == "sample"].to_numpy())
    corners = np.array([[sampled.min(initial=1)] * 2 + [1, 1], [0, 1, 1, 0]])
    x_ticks = [Tick(0, "0"), Tick(100, f"{x_axis.high:,}")]
    return Lines(lines, path(*corners) + "z" if len(sampled) else "", "", x_ticks, y_axis.ticks())


def path(x: Array, y: Array) -> str:
    return "M" + " ".join(_pairs(x, y))


def dots(x: Array, y: Array) -> str:
    """Lines of no length, whose round caps stay round however the chart is stretched."""
    return "".join(f"M{pair}h0" for pair in _pairs(x, y))


def _pairs(x: Array, y: Array) -> list[str]:
    points = (SIDE * np.column_stack([x, 1 - y])).round().astype(int).tolist()
    return [f"{across},{down}" for across, down in points]


def _columns(rows: Sequence[Any], *names: str) -> Floats:
    return np.array([[getattr(row, name) for row in rows] for name in names], float)


def share_axis(share: Floats, high: Floats, n_steps: int = 4) -> Axis:
    top = min(np.fmax(high, share).max(), _HEADROOM * share.max(), 1)
    return Axis.around(0, max(top, 0.001), n_steps)


def _period_ticks(names: list[str], left: Floats, middle: Floats) -> list[Tick]:
    """Name the periods if they all fit, or else mark where some of them start."""
    room = (max(map(len, names)) + 2) / _AXIS_CHARACTERS
    if len(names) == 1 or min(np.diff(middle).min(), 2 * middle[0]) >= room:
        return [Tick(round(100 * x, 1), name) for x, name in zip(middle, names, strict=True)]
    starts = [re.split("–| to ", name)[0] for name in names]
    places = middle if starts == names else left
    room, ticks = (max(map(len, starts)) + 1) / _AXIS_CHARACTERS, list[Tick]()
    for x, start in list(zip(places, starts, strict=True))[starts != names :]:
        if room / 4 <= x <= 1 - room / 3 and (
            not ticks or x - ticks[-1].place / 100 >= room - 1e-3
        ):
            ticks.append(Tick(round(100 * x, 1), start))
    return ticks or [Tick(50, f"{starts[0]} to {starts[-1]}")]
