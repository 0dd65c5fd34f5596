"""`plot`: one of a report's charts as a figure, and perhaps as a file."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from stickbreak import validation
from stickbreak.analysis.contents import Contents
from stickbreak.analysis.finding.ids import named_ids
from stickbreak.analysis.options import Options, output_path, several
from stickbreak.analysis.output import folder
from stickbreak.analysis.output.commits import write_whole
from stickbreak.errors import InputError
from stickbreak.wording import installing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHARTS = "topics", "trends", "groups", "effects", "map"
_FORMATS = "png", "svg", "pdf"


def _picture_path(name: str, value: Any) -> Path:
    path = output_path(name, value)
    if path.suffix.lower()[1:] not in _FORMATS:
        raise InputError(f"{path} must end in .png, .svg or .pdf, which says what to write.")
    return path


@dataclass(frozen=True, kw_only=True)
class PlotOptions(Options):
    topic: Any = None
    cluster: Any = None  # The same, by its other name.
    n: Annotated[int | None, validation.whole_number] = None
    by_area: bool = False
    title: str | None = None
    force: bool = False


def plot(contents: Contents, chart: str, output: Any, options: PlotOptions) -> "Figure":
    chart = "topics" if chart in ("clusters", "classes") else chart
    validation.one_of("The chart", chart, CHARTS)
    if path := None if output is None else _picture_path("--output", output):
        folder.check_table(path, options.force, contents.home.inputs)
    if not find_spec("matplotlib"):
        raise InputError(f"Charts need Matplotlib; {installing('plot')}.")
    from stickbreak.report import slides

    file, content = contents.file, contents.report.content
    ids = named_ids(file, several(options.topic) + several(options.cluster))
    if options.by_area:
        options.refuse("The chart is of areas", "topic", "cluster")
        file.task.check_areas(file.data)
        if chart == "map" or contents.report.of_areas is None:
            raise InputError("There is no such chart of this model's areas; drop --by-area.")
        content = contents.report.of_areas
    figure = slides.draw(content, cast(Any, chart), ids or None, options.n, options.title)
    if path:
        format = cast(Any, path.suffix.lower()[1:])
        write_whole(path.resolve(), partial(slides.save, figure, format=format))
    return figure
