"""Options that several commands share. Each becomes the keyword of the same name."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click import option

USUAL_ENCODER = "default"

_Command = TypeVar("_Command", bound=Callable[..., Any])


def _together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


def _paths(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> list[Path]:
    return [Path(name) for name in names]


def text(name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    return option(name, metavar=metavar, help=help)


def repeated(name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    """Given once, its value is not a list."""

    def unwrapped(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> Any:
        return values[0] if len(values) == 1 else list(values) or None

    return option(name, metavar=metavar, help=help, multiple=True, callback=unwrapped)


def columns(name: str, help: str) -> Callable[[Any], Any]:
    """Names, set apart by commas or by giving the option again."""

    def joined(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | None:
        return ",".join(values) if values else None

    return option(name, metavar="COLUMNS", help=help, multiple=True, callback=joined)


def whole(name: str, help: str) -> Callable[[Any], Any]:
    return option(name, type=int, metavar="N", help=help)


def switch(name: str, help: str) -> Callable[[Any], Any]:
    return option(name, is_flag=True, default=None, help=help)


source = click.argument("source", nargs=-1, required=True, type=click.Path(), callback=_paths)
folder = click.argument("folder", type=click.Path())

reading = _together(
    columns("--text", "The text column, or a,b for several. Default: the wordiest."),
    text("--id", "COLUMN", "The id column. Default: guessed, or row numbers."),
    text(
        "--format",
        "NAME",
        "csv, json, lines, ris, mallet, uci, ldac and more. Default: by extension.",
    ),
    text("--encoding", "NAME", "The file's encoding. Default: detected."),
    text("--sheet", "NAME", "A workbook's sheet. Default: the fullest."),
    switch("--header/--no-header", "Whether the first row holds names. Default: guessed."),
    text("--vocabulary", "FILE", "The words of a bag-of-words file, one a line."),
    text("--split", "PATTERN", "Start a document at each line that matches this expression."),
    switch("--tokenised", "Take the words between spaces as they are."),
)


def embed(help: str) -> Callable[[Any], Any]:
    """Its value may be left out."""

    def parsed(_: click.Context, __: click.Parameter, name: str | None) -> str | bool | None:
        return True if name == USUAL_ENCODER else name

    return option(
        "--embed",
        metavar="[MODEL]",
        is_flag=False,
        flag_value=USUAL_ENCODER,
        callback=parsed,
        help=help,
    )


embedding = embed("Use meaning too. Alone, it fetches the encoder all-MiniLM-L6-v2.")
encoder = embed("Fetch the model's encoder if need be, or say where it is.")
measuring = _together(
    columns("--columns", "Use only these columns of a table, and no text."),
    text("--embeddings", "FILE", "A .npy file, or a column, with a vector for each text."),
    text("--decimal", "MARK", "point or comma, where numbers could be read both ways."),
)
roles = _together(
    columns("--ignore", "Leave these columns out, as a,b."),
    columns("--categories", "Take these columns as categories, whatever they hold."),
)
dimensions = whole(
    "--dimensions", "Principal components to keep. Default: 20, if there are over 40 columns."
)
preparing = _together(
    text("--language", "NAME", "Whose words such as 'the' to remove, or none. Default: detected."),
    whole("--min-count", "Keep words in at least N documents."),
    option(
        "--max-share",
        type=float,
        metavar="X",
        help="Keep words in at most this share of documents.",
    ),
    text("--stop-words", "FILE", "More words to remove."),
    text("--keep-words", "FILE", "Words never to remove."),
    switch("--stem", "Join the forms of a word, under the commonest."),
    switch("--phrases", "Join common phrases, such as new_york."),
)
cleaning = _together(
    switch("--drop-duplicates", "Fit each text once. Every row still gets an answer."),
    switch("--keep-boilerplate", "Fit repeated sentences and non-answers like any text."),
)
cutting = _together(
    text("--passages", "UNIT", "auto (default), sentence, paragraph, long, whole, or N words."),
    text("--common-words", "HOW", "Words that say little: auto (default), discount or keep."),
)
focusing = _together(
    text("--time", "COLUMN", "Dates or years, to show trends."),
    repeated("--by", "COLUMN", "Groups to compare. It may be repeated."),
    text("--between", "A,B", "Compare just these two groups, with each other."),
    text("--outcome", "COLUMN", "A rating or a yes/no to explain. A fit does not cluster by it."),
    repeated("--adjust", "COLUMN", "Hold this fixed, for --outcome. It may be repeated."),
    text("--unit", "COLUMN", "Rows that share this value count as one, in intervals."),
    switch("--day-first/--month-first", "How to read 03/04/2020, if no date settles it."),
    text("--title", "TEXT", "The report's title."),
    text(
        "--documents", "WHICH", "Documents in the report: sample (what fits in 5 MB), all or none."
    ),
)
seed = whole("--seed", "The random seed. Default: 0.")
machine = _together(
    whole("--jobs", "Cores to use. Default: all."),
    text("--memory", "SIZE", "Large arrays go to disk to stay near this. Default: 2GB."),
)
running = _together(
    whole(
        "--sweeps", "Make exactly N passes over the data. Default: until the fit stops improving."
    ),
    option("--max-time", type=float, metavar="SECONDS", help="Finish sampling within this time."),
    machine,
)
scheduler = text("--scheduler", "ADDRESS", "Sweep on the workers of this Dask scheduler.")
device = text("--device", "NAME", "cpu (default), or cuda for topics on an NVIDIA GPU.")
force = option("--force", is_flag=True, help="Replace what the output already holds.")
saving = _together(
    option(
        "-o",
        "--output",
        metavar="FOLDER",
        help="Save the results here. Default: only print them.",
    ),
    force,
)
table_output = _together(
    option("-o", "--output", metavar="FILE", help="Write the table here instead of printing it."),
    force,
)
detail = text(
    "--detail", "LEVEL", "coarse, normal (default) or fine; or a number, where more is coarser."
)
printing = _together(
    option("--json", is_flag=True, help="Print the result as JSON."),
    option("--quiet", is_flag=True, help="Print no notes or progress."),
)
areas = text("--areas", "N", "Gather the topics or clusters into N broad areas. Default: auto.")
choosing = _together(
    repeated("--topic", "ID", "Only this topic, by its id or name. It may be repeated."),
    repeated("--cluster", "ID", "The same, for a cluster."),
)
fitted_source = option(
    "--source",
    multiple=True,
    type=click.Path(),
    callback=lambda *given: _paths(*given) or None,
    help="The fitted input, where it is needed and the folder lacks it. It may be repeated.",
)
editing = _together(
    fitted_source,
    text("--embeddings", "FILE", "The vectors of --source: a .npy file, or a column."),
    encoder,
    machine,
    printing,
)
fitting = _together(
    focusing,
    switch("--no-text", "Leave no texts, quotations or checkpoint in the finished folder."),
    reading,
    preparing,
    option("--dry-run", is_flag=True, help="Show how the input is read, and fit nothing."),
    seed,
    running,
    printing,
)
