"""Fill the templates."""

import base64
import hashlib
import math
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from markupsafe import Markup

from stickbreak.report import charts, figures, methods, plane, quoting, words
from stickbreak.report.content import Content
from stickbreak.report.views import Views
from stickbreak.wording import counted, plural

if TYPE_CHECKING:
    from jinja2 import Environment


def render(content: Content) -> str:
    """Return the page. It holds its own styles and script, and may fetch nothing."""
    return _page(content, framed=False)


def notebook_html(content: Content) -> str:
    """Return the page in a frame, which keeps its styles and script apart from the notebook's."""
    frame = _environment().get_template("frame.html")
    return frame.render(title=content.title, page=_page(content, framed=True))


def _page(content: Content, framed: bool) -> str:
    folder = files(__package__) / "templates"
    styles, script = ((folder / name).read_text("utf-8") for name in ("page.css", "page.js"))
    styles += (folder / "charts.css").read_text("utf-8")
    return (
        _environment()
        .get_template("page.html")
        .render(
            content=content,
            summary=content.summary,
            views=Views(content),
            kind=content.kind,
            kinds=plural(content.kind),
            row_name="row" if content.is_of_columns else "document",
            framed=framed,
            styles=Markup(styles),
            script=Markup(script),
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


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
    environment.globals.update(
        charts=charts, methods=methods, plane=plane, pieces=quoting.pieces, word_limits=words
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment
