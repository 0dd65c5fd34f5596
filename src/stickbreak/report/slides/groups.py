"""A panel for each component and each of the user's columns, with a bar for each group."""

import math

import pandas as pd
from matplotlib.axes import Axes

from stickbreak.report.charts import share_axis
from stickbreak.report.content import Content
from stickbreak.report.figures import percent
from stickbreak.report.slides.lettering import fitted
from stickbreak.report.slides.shortlist import Shortlist, needed, strongest
from stickbreak.report.slides.slide import (
    BOTTOM,
    INK,
    LEFT,
    QUIET,
    RIGHT,
    TOP,
    Slide,
    row_labels,
    verdict,
)
from stickbreak.wording import counted

_ROWS, _FEW_ROWS = 14, 5  # So few leave room for a second tier of panels.
_NOTE = "Lines are 95% intervals. ▲ ▼ clearly differ from the other groups; grey could be chance."


def draw(slide: Slide, content: Content, shortlist: Shortlist) -> None:
    table = needed(content.groups, "groups", "--by")
    table = table if "by" in table else table.assign(by=content.each("by")[0])
    every = table.drop_duplicates(["by", "group"])
    kept = _largest(every)
    table, columns = kept[["by", "group"]].merge(table), list(kept["by"].unique())
    headings = columns if len(columns) > 1 else []
    n_rows = len(kept) + len(headings)
    default, most = (6, 8) if n_rows <= _FEW_ROWS else (4, 5)
    shown, selection = shortlist.take(
        default, most, strongest(table, "difference"), "most different"
    )
    if len(kept) < len(every):
        selection += f" · {len(kept)} largest of {counted(len(every), 'group')}"
    names = " and ".join(fitted(name, 15, 200) for name in columns)
    note = _NOTE + " No line: too few to tell." * bool(table["low"].isna().any())
    slide.head(f"How the {shortlist.kinds} differ by {names}", selection, note)

    n_tiers = 2 if n_rows <= _FEW_ROWS and len(shown) > 3 else 1
    n_across, down = math.ceil(len(shown) / n_tiers), (BOTTOM - TOP - 14) / n_tiers
    pitch, texts = min((down - 54) / n_rows, 56), [*kept["group"], *headings]
    labels, size, margin = row_labels(texts, pitch, 190)
    cut, across = dict(zip(texts, labels, strict=True)), (RIGHT - LEFT - margin) / n_across
    for i, (id, label) in enumerate(zip(shown["id"], shown["label"], strict=True)):
        left, top = LEFT + margin + across * (i % n_across), TOP + down * (i // n_across) + 42
        slide.write(left, top - 4, fitted(label, 15, across - 14, 2), 15, va="bottom")
        rows, is_first = table[table["id"] == id], i % n_across == 0
        end = share_axis(rows["share"].to_numpy(), rows["high"].to_numpy(), 50).high
        for by in columns:
            part = rows[rows["by"] == by]
            if headings and is_first:
                y = top + pitch * 0.6
                slide.write(left - 7, y, cut[by], size, ha="right", color=QUIET, style="italic")
            top += pitch * bool(headings)
            axes = slide.axes(left, top, left + across - 82, top + pitch * len(part))
            _bars(axes, part, end, min(size, 14))
            if is_first:
                axes.set_yticks(range(len(part)), part["group"].map(cut), size=size, color=INK)
            top += pitch * len(part)
    caption = "Average share in the group" + ", on each panel’s own scale" * (len(shown) > 1)
    slide.write(LEFT + margin, top + 18, caption, 15)


def _bars(axes: Axes, rows: pd.DataFrame, end: float, size: float) -> None:
    for y, row in enumerate(rows.to_dict("records")):
        colour, sign = verdict(row["differs"], row["difference"])
        axes.barh(y, row["share"], 0.7, color=colour, alpha=0.75 if sign else 0.5)
        axes.hlines(y, row["low"], row["high"], INK if sign else QUIET, lw=1.5)
        if row["high"] > end:
            axes.plot(end, y, ">", color=INK if sign else QUIET, ms=5, clip_on=False)
        place = min(max(row["share"], row["high"]), end), y
        axes.annotate(
            sign + percent(row["share"]),
            place,
            (5, 0),
            textcoords="offset points",
            annotation_clip=False,
            va="center_baseline",
            size=size,
            color=INK if sign else QUIET,
        )
    axes.spines["left"].set(visible=True, color=QUIET)
    axes.set(xlim=(0, end), ylim=(len(rows) - 0.5, -0.5))


def _largest(groups: pd.DataFrame) -> pd.DataFrame:
    """The groups that fit, in their own order. The columns take turns to add their largest."""
    turns = groups.groupby("by")["units"].rank(method="first", ascending=False)
    n_columns = groups["by"].nunique()
    room = max(_ROWS - n_columns * (n_columns > 1), 2 * n_columns)
    return groups.loc[turns.nsmallest(room).index].sort_index()
