"""Fill the templates."""

import base64
import hashlib
import math
import re
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from markupsafe import Markup

from stickbreak.report import charts, figures, lineage, methods, plane, trust, words
from stickbreak.report.content import Content
from stickbreak.report.payload import datasets
from stickbreak.report.payload.passages import Library, as_script_data, packed
from stickbreak.report.quoting import pieces
from stickbreak.report.views import Views
from stickbreak.wording import counted, plural

if TYPE_CHECKING:
    from jinja2 import Environment

_STYLES = "page", "lists", "charts", "documents"
_SCRIPTS = (  # Each comes after those that it imports.
    *(
        "dom",
        "data",
        "text",
        "query",
        "address",
        "library",
        "excerpts",
        "reader",
        "words",
        "search",
    ),
    *("readouts", "saving", "figures", "scatter", "main"),
)
_MODULE_SYNTAX = re.compile(r"^(?:import .*\n|export )", re.MULTILINE)


def render(content: Content, areas: Content | None = None, passages: Library | None = None) -> str:
    """Return the page. It holds its own styles and script, and may fetch nothing.

    `areas` has the trends, groups and effects of the content's areas.
    """
    return _page(content, areas, passages, framed=False)


def notebook_html(
    content: Content, areas: Content | None = None, passages: Library | None = None
) -> str:
    """Return the page in a frame, which keeps its styles and script apart from the notebook's."""
    frame = _environment().get_template("frame.html")
    return frame.render(title=content.title, page=_page(content, areas, passages, framed=True))


def _page(content: Content, areas: Content | None, passages: Library | None, framed: bool) -> str:
    views, area_views, script = Views(content), None, _script()
    if views.areas and content.areas is not None:
        bare = Content("area", content.title, content.areas.assign(major=True), content.summary)
        area_views = Views(areas or bare)
    data = datasets.script_data(content, views, area_views)
    page = (
        _environment()
        .get_template("page.html")
        .render(
            content=content,
            summary=content.summary,
            views=views,
            area_views=area_views,
            passages=passages,
            kind=content.kind,
            kinds=plural(content.kind),
            row_name="row" if content.is_of_columns else "document",
            framed=framed,
            data=Markup(as_script_data(data)),
            styles=Markup("".join(_asset(f"styles/{name}.css") for name in _STYLES)),
            script=Markup(script),
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    if passages is None:
        return page
    labels = {key: grid["labels"] for key, grid in data["grids"].items()}
    library = packed(passages, labels, passages.page_bytes - len(page.encode(errors="replace")))
    before, after = page.rsplit("</body>", 1)
    return (
        f'{before}<script type="application/json" id="library">{library}</script>\n</body>{after}'
    )


def _asset(name: str) -> str:
    return (files(__package__) / "templates").joinpath(name).read_text("utf-8")


@cache
def _script() -> str:
    """A page in one file cannot import, so the modules are joined, and share their names."""
    return "\n".join(_MODULE_SYNTAX.sub("", _asset(f"script/{name}.js")) for name in _SCRIPTS)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # `apply` needs no page.

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=figures.percent, number=figures.number, counted=counted)
    environment.filters.update(outcome=figures.outcome, effect=figures.effect)
    environment.tests["known"] = lambda value: isinstance(value, float) and not math.isnan(value)
    environment.globals.update(charts=charts, datasets=datasets, lineage=lineage, methods=methods)
    environment.globals.update(plane=plane, pieces=pieces, trust=trust, word_limits=words)
    return environment
