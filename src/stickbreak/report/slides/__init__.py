"""A report's tables as Matplotlib figures for slides. Only this folder needs Matplotlib."""

from collections.abc import Sequence
from typing import Literal

from matplotlib import style
from matplotlib.figure import Figure

from stickbreak.report.content import Content
from stickbreak.report.slides import effects, groups, lettering, maps, topics, trends
from stickbreak.report.slides.files import save
from stickbreak.report.slides.shortlist import Shortlist
from stickbreak.report.slides.slide import STYLE, Slide

__all__ = ["draw", "save"]

_CHARTS = {"topics": topics, "trends": trends, "groups": groups, "effects": effects, "map": maps}


def draw(
    content: Content,
    chart: Literal["topics", "trends", "groups", "effects", "map"],
    ids: Sequence[int] | None = None,
    n: int | None = None,
    title: str | None = None,
) -> Figure:
    """Draw the components in `ids`, or the `n` that show most; or raise InputError."""
    with style.context(["default", STYLE]):
        slide = Slide(title, content.title)
        _CHARTS[chart].draw(slide, content, Shortlist(content, ids, n))
        lettering.set_fonts(slide.figure)
    return slide.figure
