"""A bar for each component's share."""

from stickbreak.report.content import Content
from stickbreak.report.figures import percent
from stickbreak.report.slides.shortlist import Shortlist
from stickbreak.report.slides.slide import BOTTOM, INK, LEFT, MOST_ROWS, TOP, Slide, row_labels


def draw(slide: Slide, content: Content, shortlist: Shortlist) -> None:
    shown, selection = shortlist.take(15, MOST_ROWS)
    slide.head(f"The {shortlist.kinds}, by size", selection)
    colours, n = slide.colour_by_area(content, shown), len(shown)
    pitch = min((BOTTOM - TOP) / n, 90)
    top = (TOP + BOTTOM - pitch * n) / 2
    labels, size, margin = row_labels(list(shown["label"]), pitch, (slide.right - LEFT) * 0.48)
    axes = slide.axes(LEFT + margin, top, slide.right - 4 * size, top + pitch * n)
    bars = axes.barh(range(n), shown["share"], 0.72, color=colours)
    axes.bar_label(bars, list(map(percent, shown["share"])), padding=6, size=size)
    axes.set_yticks(range(n), labels, size=size, color=INK)
    axes.set(xlim=(0, shown["share"].max() or 1), ylim=(n - 0.5, -0.5))
    wholes = {"topic": "all words", "area": "the collection"}
    axes.set_xlabel(
        "Share of " + wholes.get(shortlist.kind, f"all {shortlist.row_name}s"), loc="left"
    )
