"""Users' text: made safe, cut to fit, and set in fonts that have its letters."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import regex
from matplotlib import font_manager, get_cachedir
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from stickbreak.errors import StickbreakWarning
from stickbreak.wording import harmless

_FAMILY = "DejaVu Sans"  # It comes with Matplotlib, so a slide is the same everywhere.
_LONGEST = 400  # Characters; no place on a slide holds more.


def plain(text: str) -> str:
    """One line, without the code points that SVG forbids."""
    return " ".join(regex.sub(r"[\p{Cs}\ufffe\uffff]", "\ufffd", harmless(text)).split())


def width(text: str, size: float) -> float:
    """Of the longest line, in points."""
    return size * max(sum(map(_ems, line)) for line in text.split("\n"))


def fitted(text: str, size: float, room: float, n_lines: int = 1) -> str:
    """Wrap to a width in points, and end with an ellipsis if there is more."""
    rest, lines = plain(text)[:_LONGEST], list[str]()
    while width(rest, size) > room and len(lines) < n_lines:
        end = "…" * (len(lines) == n_lines - 1)
        line, left = "", room - width(end, size)
        for letter in regex.findall(r"\X", rest):
            if (left := left - width(letter, size)) < 0:
                break
            line += letter
        if (space := rest.rfind(" ", 0, len(line) + 1)) > len(line) * (0.7 if end else 0.2):
            line = line[:space]
        lines.append(line.rstrip(", ") + end if end else line)
        rest = "" if end else rest[len(line) :].lstrip()
    return "\n".join([*lines, rest]).strip()


def set_fonts(figure: Figure) -> None:
    """Give each text the fonts that it needs, and warn once of letters that none has."""
    missing = set()
    for text in figure.findobj(Text):
        text.set_fontfamily(_families(text.get_text()))
        missing |= {x for x in text.get_text() if x.isprintable() and _family(x) is None}
    if missing:
        warnings.warn(
            f"No installed font has some of the chart's letters, such as {min(missing)}; save "
            f"it as SVG, or install a font for them and delete the font list in {get_cachedir()}.",
            StickbreakWarning,
            stacklevel=4,
        )


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """Matplotlib would repeat, for each letter, what `set_fonts` says once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield


def _families(text: str) -> list[str]:
    """The generic family at the end is for an SVG's viewer that lacks the others."""
    return list(dict.fromkeys([_FAMILY, *filter(None, map(_family, text)), "sans-serif"]))


@cache
def _ems(letter: str) -> float:
    if (family := _family(letter)) is None:
        return 1.2  # The box that stands for it.
    font = font_manager.FontProperties(family=[family], size=100)
    return 1.02 * text_to_path.get_text_width_height_descent(letter, font, False)[0] / 100


@cache
def _family(letter: str) -> str | None:
    upright = [
        font
        for font in font_manager.fontManager.ttflist
        # Last Resort claims every letter, and draws a box.
        if (font.style, font.weight) == ("normal", 400) and "Last" not in font.name
    ]
    for font in sorted(upright, key=lambda f: (f.name != _FAMILY, "Sans" not in f.name, f.name)):
        if ord(letter) in _letters(font.fname):
            return font.name
    return None


@cache
def _letters(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # The list of fonts outlives their files.
        if (font := FT2Font(path)).scalable:
            return frozenset(font.get_charmap())
    return frozenset()
