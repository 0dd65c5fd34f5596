"""A panel for each component, with its share over time."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stickbreak.report.charts import share_axis, trend
from stickbreak.report.content import Content
from stickbreak.report.figures import percent
from stickbreak.report.slides.lettering import fitted
from stickbreak.report.slides.shortlist import Shortlist, needed, strongest
from stickbreak.report.slides.slide import BOTTOM, LEFT, QUIET, RIGHT, TOP, Slide, graduate, verdict


def draw(slide: Slide, content: Content, shortlist: Shortlist) -> None:
    table = needed(content.trends, "trends", "--time")
    moved = [] if content.shifts is None else strongest(content.shifts, "change")
    ranked = moved + shortlist.by_size(table)
    shown, selection = shortlist.take(6, 9, ranked, "most changed" if moved else "largest")
    note = "Bands are 95% intervals, and ▲ marks one that runs off the top."
    if shifts := [row for id in shown["id"] for row in shortlist.views.shifts.get(id, ())]:
        note += f" Figures compare {shifts[0].early} with {shifts[0].late}; grey could be chance."
    time = fitted(content.time or "", 15, 200)
    slide.head(f"How the {shortlist.kinds} changed, by {time}", selection, note)
    caption = "Average share" + ", on each panel’s own scale" * (len(shown) > 1)
    slide.write(LEFT + 6, (TOP + BOTTOM) / 2, caption, 15, rotation=90, ha="center")
    n_columns = len(shown) if len(shown) < 3 else 2 if len(shown) == 4 else 3
    across, size = (RIGHT - LEFT - 16) / n_columns, 12 if n_columns == 3 else 15
    down = (BOTTOM - TOP + 12) / math.ceil(len(shown) / n_columns)
    for i, (id, label) in enumerate(zip(shown["id"], shown["label"], strict=True)):
        left, top = LEFT + 34 + across * (i % n_columns), TOP + down * (i // n_columns)
        slide.write(left, top + 8, fitted(label, size + 4, across - 14), size + 4)
        colour = QUIET
        for shift in shortlist.views.shifts.get(id, ()):
            hue, sign = verdict(shift.differs, shift.change)
            colour = hue if sign else QUIET
            change = f"{sign}{percent(shift.share_early)} to {percent(shift.share_late)}"
            slide.write(left, top + 29, change, size + 2, color=colour)
        axes = slide.axes(left + 3 * size, top + 50, left + across - 24, top + down - 36)
        _line(axes, table[table["id"] == id], colour, size)


def _line(axes: Axes, rows: pd.DataFrame, colour: str, size: float) -> None:
    start, end, share, low, high = rows[["start", "end", "share", "low", "high"]].to_numpy().T
    middle, span = (start + end) / 2, end[-1] - start[0] or 1
    axes.plot(middle, share, "o-", color=colour, lw=size / 5, ms=size / 2.5, clip_on=False)
    # The band breaks where a period is empty or has no interval.
    known = np.flatnonzero(~np.isnan(low + high))
    for run in np.split(known, np.flatnonzero(start[known[1:]] - end[known[:-1]] > span / 1e6) + 1):
        if len(run):
            x, held = np.r_[start[run[0]], middle[run], end[run[-1]]], np.r_[run[0], run, run[-1]]
            axes.fill_between(x, low[held], high[held], color=colour, alpha=0.18, lw=0)
    axis, ticks = share_axis(share, high, 3), trend(list(rows.itertuples())).x_ticks
    overflows = middle[high > axis.high]
    axes.plot(
        overflows, [axis.high] * len(overflows), "^", color=colour, ms=size / 2, clip_on=False
    )
    graduate(axes.yaxis, axis, as_percent=True, size=size)
    places = [start[0] + span * tick.place / 100 for tick in ticks]
    axes.set_xticks(places, [tick.label for tick in ticks], size=size)
    axes.tick_params("x", length=4, pad=3)
    axes.set(xlim=(start[0], start[0] + span), ylim=(0, axis.high))
