"""The frame and colours that the charts share. Lengths are in points, from the top left."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.patches import Patch

from stickbreak.report.content import Content
from stickbreak.report.figures import Axis
from stickbreak.report.slides.files import SlideFigure
from stickbreak.report.slides.lettering import fitted, width
from stickbreak.wording import counted

WIDTH, HEIGHT = 960, 540  # PowerPoint's wide slide.
LEFT, RIGHT, TOP, BOTTOM = 40, 920, 102, 488  # The room between the headings and the note.
MOST_ROWS = 30
_DPI = 144  # 1920 by 1080 pixels.
_LEGEND = 210

INK, QUIET, MUTED = "#1f2328", "#656c76", "#a3a9b1"
# Okabe and Ito's colours, with two of Tol's for their yellow and black.
MORE, LESS = "#0072b2", "#d55e00"
HUES = MORE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", LESS, "#332288", "#882255"
STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "font.size": 15,
    **dict.fromkeys(["text.color", "axes.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], QUIET),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
    **dict.fromkeys(["xtick.major.pad", "ytick.major.pad", "axes.labelpad"], 7),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "axes.axisbelow": True,
    "grid.color": "#e4e7eb",
}


class Slide:
    def __init__(self, title: str | None, source: str) -> None:
        self.figure = SlideFigure((WIDTH / 72, HEIGHT / 72), _DPI)
        self._title, self._source = title, source
        self.right: float = RIGHT  # A legend moves it.

    def head(self, title: str, selection: str, note: str = "") -> None:
        """The user's title replaces both the chart's and the report's."""
        room = RIGHT - LEFT
        if self._title is not None:
            title = self._title
        elif (spare := room - width(f" · {selection}", 16)) > 200:
            selection = f"{fitted(self._source, 16, spare)} · {selection}"
        size = next((size for size in (30, 26) if width(title, size) <= room), 21)
        self.write(LEFT, 60, fitted(title, size, room, 2), size, va="bottom")
        self.write(LEFT, 75, fitted(selection, 16, room), 16, color=QUIET)
        self.write(LEFT, 514, fitted(note, 13, room, 2), 13, color=QUIET)

    def write(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        self.figure.text(
            x / WIDTH, 1 - y / HEIGHT, text, size=size, va=style.pop("va", "center"), **style
        )

    def axes(self, left: float, top: float, right: float, bottom: float) -> Axes:
        box = left / WIDTH, 1 - bottom / HEIGHT, (right - left) / WIDTH, (bottom - top) / HEIGHT
        return self.figure.add_axes(box, xticks=[], yticks=[])

    def legend(self, keys: Sequence[tuple[str, str]], title: str | None = None) -> None:
        """List colours and their names down the right side."""
        self.right = RIGHT - _LEGEND - 20
        n_lines = 2 if len(keys) < 10 else 1
        self.figure.legend(
            [Patch(color=hue) for hue, _ in keys],
            # The space keeps a name that starts with an underscore from being dropped.
            [
                " " + fitted(name, 13, _LEGEND - 16, n_lines).replace("\n", "\n ")
                for _, name in keys
            ],
            loc="upper left",
            bbox_to_anchor=((RIGHT - _LEGEND) / WIDTH, 1 - TOP / HEIGHT),
            title=title,
            alignment="left",
            fontsize=13,
            frameon=False,
            handlelength=0.8,
            handletextpad=0.3,
            labelspacing=0.35 * n_lines,
            borderpad=0,
            borderaxespad=0,
        )

    def colour_by_area(self, content: Content, shown: pd.DataFrame) -> list[str]:
        """Return each component's colour, and add a legend.

        An area has one colour in every chart, and the smallest are grey if there are many.
        """
        if content.areas is None or len(content.areas) == 1 or "area" not in shown:
            return [MORE] * len(shown)
        names = content.areas.sort_values("share", ascending=False, kind="stable").set_index("id")[
            "name"
        ]
        hues, present = dict(zip(names.index, HUES, strict=False)), set(shown["area"])
        keys = [(hue, names[area]) for area, hue in hues.items() if area in present]
        if others := [names[area] for area in present.difference(hues)]:
            keys.append((MUTED, counted(len(others), "other area") if others[1:] else others[0]))
        self.legend(keys, "Area")
        return [hues.get(area, MUTED) for area in shown["area"]]


def graduate(drawn: DrawnAxis, axis: Axis, as_percent: bool = False, size: float = 14) -> None:
    ticks = axis.ticks(as_percent)
    places = [axis.low + i * axis.step for i in range(len(ticks))]
    drawn.set_ticks(places, [tick.label for tick in ticks], size=size)
    drawn.grid(True)


def row_labels(names: Sequence[str], pitch: float, room: float) -> tuple[list[str], float, float]:
    """Return names that fit rows so far apart, their type's size, and the width that they take."""
    size = min(pitch * 0.7, 18)
    if pitch < 48:  # With no room for a second line, smaller type is better than a cut.
        size = min(size, max(room / max(1, *(width(name, 1.01) for name in names)), 15))
    labels = [fitted(name, size, room, 2 if pitch > 2.6 * size else 1) for name in names]
    return labels, size, max(width(label, size) for label in labels) + 12


def verdict(differs: bool, difference: float) -> tuple[str, str]:
    """A colour and a sign, so that the colour is never needed."""
    return (MUTED, "") if not differs else (MORE, "▲ ") if difference > 0 else (LESS, "▼ ")
