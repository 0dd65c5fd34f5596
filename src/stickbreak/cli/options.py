"""Options that several commands share. Each becomes the keyword of the same name."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click import option

_Command = TypeVar("_Command", bound=Callable[..., Any])


def _together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


source = click.argument("source", type=click.Path())
folder = click.argument("folder", type=click.Path())
reading = _together(
    option("--text", metavar="COLUMN", help="The text column. Default: the one with most words."),
    option("--id", metavar="COLUMN", help="The id column. Default: guessed, or row numbers."),
    option("--encoding", metavar="NAME", help="The file's encoding. Default: detected."),
)
preparing = _together(
    option("--language", metavar="NAME", help="Whose function words to remove, or 'none'."),
    option("--min-count", type=int, metavar="N", help="Keep words in at least N documents."),
    option(
        "--max-share", type=float, metavar="X", help="Keep words in at most this share of them."
    ),
)
seed = option("--seed", type=int, metavar="N", help="The random seed. Default: 0.")
jobs = option("--jobs", type=int, metavar="N", help="Threads. Default: all cores.")
running = _together(
    option("--sweeps", type=int, metavar="N", help="Run exactly N. Default: stop on a plateau."),
    option("--max-time", type=float, metavar="SECONDS", help="Finish sampling within this time."),
    jobs,
)
force = option("--force", is_flag=True, help="Replace what the output already holds.")
saving = _together(
    option("-o", "--output", metavar="FOLDER", help="Save the model and its tables here."), force
)
table_output = _together(
    option("-o", "--output", metavar="FILE", help="Write the table here instead of printing it."),
    force,
)
detail = option("--detail", metavar="LEVEL", help="coarse, normal (default), fine, or a number.")
json = option("--json", is_flag=True, help="Print the result as JSON.")
printing = _together(json, option("--quiet", is_flag=True, help="Print no notes or progress."))


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that were left out, so that the library's defaults are the only ones."""
    return {name: value for name, value in options.items() if value is not None}
