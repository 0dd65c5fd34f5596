"""A figure as a file, and in a notebook."""

from io import BytesIO
from pathlib import Path
from typing import IO, Any, Literal

from matplotlib import style
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from stickbreak.report.slides.lettering import without_glyph_warnings

# Text stays text, and nothing in a file is random or depends on the clock.
_SETTINGS = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "stickbreak"}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class SlideFigure(Figure):
    def draw(self, renderer: RendererBase) -> None:
        with without_glyph_warnings():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has started."""
        save(self, image := BytesIO(), "png")
        return image.getvalue()


def save(figure: Figure, path: Path | IO[bytes], format: Literal["png", "svg", "pdf"]) -> None:
    """Write the figure, whatever the path's suffix. The same figure gives the same bytes."""
    with style.context(["default", _SETTINGS]), without_glyph_warnings():
        figure.savefig(path, format=format, dpi=figure.dpi, metadata=_UNDATED.get(format))
