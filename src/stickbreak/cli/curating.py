"""The commands that turn a first fit into finished work: looking up, editing and drawing."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import click

import stickbreak as sb
from stickbreak.cli import options, printing, results
from stickbreak.cli.help import SectionedCommand

_command = partial(click.command, cls=SectionedCommand)
_ids = click.argument("ids", nargs=-1, required=True)


@_command()
@options.folder
@options.choosing
@options.repeated("--area", "ID", "The same, for a broad area.")
@options.repeated(
    "--where", "COLUMN=VALUE", "Only rows with this value; also !=, < or >. It may be repeated."
)
@options.text("--like", "ID", "The rows most like this one.")
@options.text("--query", "TEXT", "The rows with any of these words, best first.")
@options.text("-n", "N", "How many rows, or all. Default: 10, and all with --csv.")
@click.option(
    "--csv",
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Print CSV, or write it to a file.",
)
@options.table_output
@options.editing
def find(
    folder: str, csv: str | None, output: str | None, force: bool, json: bool, **keywords: Any
) -> None:
    """List documents, each with its best passage."""
    if csv not in (None, "-"):
        if output:
            raise click.UsageError("--csv and --output both name a file; give one of them.")
        output = csv
    target = printing.checked_target(output, force, keywords["source"])
    if as_table := bool(csv or target):
        keywords["n"] = keywords["n"] or "all"
    analysis = sb.load(folder)
    found = analysis.find(**keywords)
    if as_table or json:
        printing.deliver(found, target, json)
    else:
        results.show_found(found, analysis.kind)


@_command()
@options.folder
@click.argument("id", required=False)
@click.argument("name", required=False)
@click.option("--from", "names", metavar="FILE", help="Name many, from a table of id and name.")
@options.printing
def rename(
    folder: str, id: str | None, name: str | None, names: str | None, json: bool, quiet: bool
) -> None:
    """Name a topic or cluster."""
    if (id is not None) if names else (name is None):
        raise click.UsageError("Give an ID and a NAME, or else --from FILE.")
    _edit(folder, json, lambda analysis: analysis.rename(names or id, name))


@_command()
@options.folder
@_ids
@options.editing
def merge(folder: str, ids: tuple[str, ...], json: bool, **keywords: Any) -> None:
    """Join topics or clusters into the first, whose id stays."""
    _edit(folder, json, lambda analysis: analysis.merge(*ids, **keywords))


@_command()
@options.folder
@click.argument("id")
@options.whole("-k", "Make exactly N parts. Default: as many as the data support.")
@options.seed
@options.editing
def split(folder: str, id: str, json: bool, **keywords: Any) -> None:
    """Split a topic or cluster. Its largest part keeps the id."""
    _edit(folder, json, lambda analysis: analysis.split(id, **keywords))


@_command()
@options.folder
@_ids
@options.editing
def drop(folder: str, ids: tuple[str, ...], json: bool, **keywords: Any) -> None:
    """Drop topics or clusters. Their rows go to their next one, or get a status."""
    _edit(folder, json, lambda analysis: analysis.drop(*ids, **keywords))


@_command("remove-words")
@options.folder
@click.argument("words", nargs=-1, required=True)
@options.editing
def remove_words(folder: str, words: tuple[str, ...], json: bool, **keywords: Any) -> None:
    """Take words out of a model, without refitting."""
    _edit(folder, json, lambda analysis: analysis.remove_words(*words, **keywords))


@_command()
@options.folder
@options.editing
def undo(folder: str, json: bool, **keywords: Any) -> None:
    """Take back the latest edit."""
    _edit(folder, json, lambda analysis: analysis.undo(**keywords))


@_command()
@options.folder
@click.argument("chart", metavar="topics|trends|groups|effects|map")
@click.option("-o", "--output", metavar="FILE", required=True, help="A .png, .svg or .pdf file.")
@options.force
@options.choosing
@options.whole("-n", "How many to show.")
@options.switch("--by-area", "Show the broad areas instead.")
@options.text("--title", "TEXT", "The chart's title.")
@options.printing
def plot(folder: str, chart: str, output: str, json: bool, quiet: bool, **keywords: Any) -> None:
    """Draw a chart for a slide."""
    sb.load(folder).plot(chart, output, **keywords)
    if json:
        printing.say_json({"chart": output})
    else:
        printing.say(f"Saved in {output}")


COMMANDS = find, rename, merge, split, drop, remove_words, undo, plot


def changing(folder: str) -> AbstractContextManager["sb.Analysis"]:
    from stickbreak.analysis.run import changing

    return changing(folder)


def _edit(folder: str, as_json: bool, change: Callable[["sb.Analysis"], None]) -> None:
    with changing(folder) as analysis:
        before = analysis.summary["edits"]
        change(analysis)
        analysis.save(folder)
    results.show_edit(analysis, before, as_json, folder)
