"""Components in a plane: bubbles for those of words, and a scatter plot for those of numbers."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Ellipse

from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.report.content import Content
from stickbreak.report.figures import Axis
from stickbreak.report.plane import REACH_95, bubble_maps
from stickbreak.report.slides.lettering import fitted, width
from stickbreak.report.slides.shortlist import Shortlist
from stickbreak.report.slides.slide import BOTTOM, HUES, LEFT, MUTED, TOP, Slide, graduate

_SIZES = range(17, 7, -1)
_INKED = 0.2  # Bubbles cover this share of the map.
_CROWDED = 0.5  # If labels took more of it, they would lose their neighbours.
_TINT = 0.45  # Pale enough to write upon.
_LINE_EMS, _PARTING_STEPS = 8.5, 300


def draw(slide: Slide, content: Content, shortlist: Shortlist) -> None:
    if content.points is not None and content.ellipses is not None and content.axes:
        _scatter(slide, content.points, content.ellipses, content.axes, shortlist)
    elif content.map is not None and len(content.map):
        _bubbles(slide, content, content.map, shortlist)
    else:
        raise InputError(f"These {shortlist.kinds} have no map; choose the topics chart instead.")


def _bubbles(slide: Slide, content: Content, places: pd.DataFrame, shortlist: Shortlist) -> None:
    shown, selection = shortlist.take(20, 40, shortlist.by_size(places))
    note = (
        f"{shortlist.kinds.capitalize()} with similar words lie close, and larger ones have larger"
    )
    slide.head(
        f"A map of the {shortlist.kinds}", selection, note + " circles. Directions mean nothing."
    )
    colours = slide.colour_by_area(content, shown)
    room, shares = np.array([slide.right - LEFT, BOTTOM - TOP]), shown["share"].to_numpy() + 1e-12
    radii = np.sqrt(shares / shares.sum() * _INKED * room.prod() / np.pi)
    radii *= min(70 / radii.max(), 1)
    drawing = bubble_maps(places, shown)["wide"]
    centres = np.array(drawing.bubbles)[:, 1:3] / [drawing.width, drawing.height] * room
    axes = slide.axes(LEFT, TOP, slide.right, BOTTOM)
    axes.set(xlim=(0, room[0]), ylim=(0, room[1]))
    centres = _name(axes, shown["label"], centres * [1, -1] + [0, room[1]], radii, room)
    for centre, radius, colour in zip(centres, radii, colours, strict=True):
        axes.add_patch(Circle(centre, radius, color=colour, alpha=_TINT, lw=0))
    for legend in slide.figure.legends:
        for patch in legend.get_patches():
            patch.set(alpha=_TINT, linewidth=0)


def _scatter(
    slide: Slide,
    points: pd.DataFrame,
    ellipses: pd.DataFrame,
    names: tuple[str, str],
    shortlist: Shortlist,
) -> None:
    shown, selection = shortlist.take(20, 20, shortlist.by_size(ellipses))
    hues, labels = {id: HUES[i % len(HUES)] for i, id in enumerate(shown["id"])}, shown["label"]
    colours, ellipses = [hues.get(id, MUTED) for id in points["id"]], shown[["id"]].merge(ellipses)
    note = (
        f"Dots are a sample of rows. An ellipse would hold 95% of a bell-shaped {shortlist.kind}."
    )
    note += " The others are grey." * (MUTED in colours)
    slide.head(f"Where the {shortlist.kinds} lie", selection, note)
    if len(shown) > len(HUES):  # So many names would hide the points.
        slide.legend([(hues[id], f"{id}: {name}") for id, name in sorted(shown["name"].items())])
        labels = shown["id"].astype(str)
    x_axis, y_axis = (_axis(points[x], ellipses[x], ellipses[x + x]) for x in "xy")
    left = LEFT + 34 + max(width(tick.label, 14) for tick in y_axis.ticks())
    room = np.array([slide.right - 30 - left, BOTTOM - 42 - TOP])
    axes = slide.axes(left, TOP, left + room[0], TOP + room[1])
    axes.scatter(points["x"], points["y"], 30 if len(points) < 500 else 9, colours, alpha=0.7, lw=0)
    for id, x, y, xx, xy, yy in ellipses[["id", "x", "y", "xx", "xy", "yy"]].to_numpy():
        variances, directions = np.linalg.eigh([[xx, xy], [xy, yy]])
        angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
        across, along = 2 * REACH_95 * np.sqrt(variances.clip(0))
        axes.add_patch(Ellipse((x, y), across, along, angle=angle, fill=False, ec=hues[id], lw=2))
    graduate(axes.xaxis, x_axis)
    graduate(axes.yaxis, y_axis)
    axes.tick_params("x", pad=10)  # Clear of the lowest label on the other axis.
    axes.set(xlim=x_axis[:2], xlabel=fitted(names[0], 15, room[0]))
    axes.set(ylim=y_axis[:2], ylabel=fitted(names[1], 15, room[1]))
    x, y = ellipses.drop_duplicates("id")[["x", "y"]].to_numpy().T
    centres = np.column_stack([x_axis.place(x), y_axis.place(y)]) * room
    _name(axes, labels, centres, np.zeros(len(shown)), room)
    for text in axes.texts:
        text.set_bbox({"boxstyle": "round,pad=0.15", "fc": "white", "alpha": 0.8, "lw": 0})


def _axis(points: pd.Series, means: pd.Series, variances: pd.Series) -> Axis:
    arms = REACH_95 * variances**0.5
    reached = pd.concat([points, means - arms, means + arms])
    return Axis.around(reached.min(), reached.max(), 5)


def _name(axes: Axes, names: Iterable[str], centres: Floats, radii: Floats, room: Floats) -> Floats:
    """Write names upon circles, in the largest type that lets them part. Return their places."""
    for size in _SIZES:
        labels = [fitted(name, size, _LINE_EMS * size, 3) for name in names]
        boxes = [(width(x, size), 1.2 * size * (x.count("\n") + 1)) for x in labels]
        halves = np.maximum(np.array(boxes) / 2, radii[:, None]) + np.divide(size, [2, 3])
        if 4 * halves.prod(axis=1).sum() < _CROWDED * room.prod() or size <= 10:
            places, clear = _parted(centres, halves, room)
            if clear:
                break
    for label, (x, y) in zip(labels, places / room, strict=True):
        axes.text(x, y, label, size=size, ha="center", va="center", transform=axes.transAxes)
    return places


def _parted(centres: Floats, halves: Floats, room: Floats) -> tuple[Floats, bool]:
    """Push boxes apart within the room, and say whether none is left upon another."""
    turns = np.arange(len(centres))
    centres = centres + 0.01 * np.column_stack([np.cos(turns), np.sin(turns)])  # Parts ties.
    for _ in range(_PARTING_STEPS):
        centres = centres.clip(halves, room - halves)
        offsets = centres[:, None] - centres
        overlaps = (halves[:, None] + halves - np.abs(offsets)).min(axis=2).clip(0)
        np.fill_diagonal(overlaps, 0)
        if overlaps.max() < 1:
            return centres, True
        ways = offsets / (halves[:, None] + halves)
        ways /= np.maximum(np.linalg.norm(ways, axis=2, keepdims=True), 1e-9)
        centres = centres + (ways * overlaps[..., None] / 2).sum(axis=1)
    return centres.clip(halves, room - halves), False
