"""A dot and an interval for each component's association with an outcome."""

import math

import numpy as np
import pandas as pd

from stickbreak.report import figures
from stickbreak.report.content import Content
from stickbreak.report.figures import Axis
from stickbreak.report.slides.lettering import fitted, width
from stickbreak.report.slides.shortlist import Shortlist, needed, strongest
from stickbreak.report.slides.slide import (
    BOTTOM,
    INK,
    LEFT,
    MOST_ROWS,
    QUIET,
    RIGHT,
    TOP,
    Slide,
    graduate,
    row_labels,
    verdict,
)

_NOTE = "Associations, not causes. Lines are simultaneous 95% intervals; grey could be chance."


def draw(slide: Slide, content: Content, shortlist: Shortlist) -> None:
    table = needed(content.shown_effects, "outcome", "--outcome")
    shown, selection = shortlist.take(12, MOST_ROWS, strongest(table, "effect"), "strongest")
    rows = table.merge(shown[["id", "label"]]).sort_values("effect", ascending=False, kind="stable")
    measure = fitted(content.outcome or "", 15, 220)
    outcome, means = f"higher or lower {measure}", _cells(rows["mean"], "")
    if content.outcome_label is not None:
        outcome = f"{measure} = {fitted(content.outcome_label, 15, 120)}"
        measure, means = "percentage points", [figures.outcome(mean, True) for mean in rows["mean"]]
        rows[["effect", "low", "high"]] *= 100
    note = _NOTE + (f" Held fixed: {', '.join(content.each('adjust'))}." if content.adjust else "")
    slide.head(f"Which {shortlist.kinds} go with {outcome}", selection, note)

    pitch = min((BOTTOM - TOP - 58) / len(rows), 64)
    top = (TOP + BOTTOM - 30 - pitch * len(rows)) / 2
    bottom, right = top + pitch * len(rows), float(RIGHT)
    labels, size, margin = row_labels(list(rows["label"]), pitch, 320)
    inks = [INK if differs else QUIET for differs in rows["differs"]]
    for heading, cells in ("Average", means), ("Difference", _cells(rows["effect"], "+")):
        slide.write(right, top - 10, heading, 13, ha="right", color=QUIET)
        for i, (cell, ink) in enumerate(zip(cells, inks, strict=True)):
            slide.write(right, top + pitch * (i + 0.55), cell, size, ha="right", color=ink)
        right -= max(width(heading, 13), *(width(cell, size) for cell in cells)) + 20

    axes = slide.axes(LEFT + margin, top, right, bottom)
    reach = np.append(rows[["effect", "low", "high"]].fillna(0), 0)
    low, high = reach.min(), reach.max()
    graduate(axes.xaxis, Axis.around(low, high, 7 if 0.1 < high - low < 1000 else 3))
    axes.axvline(0, color=QUIET, lw=1.2)
    for y, row in enumerate(rows.to_dict("records")):
        colour = verdict(row["differs"], row["effect"])[0]
        axes.hlines(y, row["low"], row["high"], colour, lw=size / 5)
        axes.plot(row["effect"], y, "o", color=colour, ms=size * 0.7)
    pad = (high - low) / 25 or 1
    axes.set(xlim=(low - pad, high + pad), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), labels, size=size)
    for label, ink in zip(axes.get_yticklabels(), inks, strict=True):
        label.set_color(ink)
    step = f"a {shortlist.row_name} in this {shortlist.kind}, against the others"
    if content.is_mixed:
        step = f"a tenth more of a document on this {shortlist.kind}"
    caption = f"Difference in {measure} for {step}"
    middle = min((LEFT + margin + right) / 2, RIGHT - width(caption, 15) / 2)
    slide.write(max(middle, LEFT + width(caption, 15) / 2), bottom + 38, caption, 15, ha="center")


def _cells(values: pd.Series, sign: str) -> list[str]:
    """A column with three digits in its largest number, and the same decimals throughout."""
    decimals = 2 - math.floor(math.log10(values.fillna(0).abs().max() or 1))
    form = f"{sign}z,.{max(decimals, 0)}f" if abs(decimals) < 7 else f"{sign}.3g"
    return ["–" if pd.isna(x) else format(x, form).replace("-", "−") for x in values]
