"""The commands: each parses its arguments, calls the library and prints."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import stickbreak as sb
from stickbreak.cli import curating, listing, options, overviews, printing
from stickbreak.cli.help import SectionedGroup


class _Commands(SectionedGroup):
    def main(self, args: Sequence[str] | None = None, *more: Any, **named: Any) -> Any:
        """If an argument is missing, then --embed has taken it for an encoder."""
        words = list(sys.argv[1:] if args is None else args)
        try:
            return super().main(args, *more, **named)
        except click.MissingParameter:
            if "--embed" not in words:
                raise
        words[words.index("--embed")] += f"={options.USUAL_ENCODER}"
        return super().main(words, *more, **named)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(sb.__version__)
def stickbreak() -> None:
    """Find the topics and clusters in a collection without being told how many there are."""


@stickbreak.command(first="detail text time by dry_run output")
@options.source
@options.saving
@options.whole("-k", "Find exactly N topics, by LDA.")
@options.detail
@options.areas
@options.whole("--chains", "Run N chains, to see how far they agree.")
@options.text("--seed-words", "FILE", "Topics to look for: lines of 'Name: word word'.")
@options.whole("--max-components", "A cap on the number of topics.")
@options.text("--method", "NAME", "direct or franchise; with -k, gibbs, variational or online.")
@options.text("--kernel", "NAME", "auto (default), dense or sparse.")
@options.device
@options.scheduler
@options.whole("--shards", "With --scheduler: parts of the corpus. Default: one a worker.")
@options.cutting
@options.cleaning
@options.fitting
def topics(source: list[Path], json: bool, **keywords: Any) -> None:
    """Find several topics in each document.

    SOURCE is files, a folder of texts, or - for a pipe. Without -k, a hierarchical Dirichlet
    process finds how many topics there are.
    """
    listing.show_fit(sb.topics(source, **keywords), json, keywords["output"])


@stickbreak.command(first="detail text embed ignore outcome dry_run output")
@options.source
@options.saving
@options.whole("-k", "Find exactly N clusters.")
@options.detail
@options.areas
@options.whole("--order", "With -k: model runs of N words, from 1 (default) to 4.")
@options.switch("--hard", "With -k: while fitting, give each text wholly to one cluster.")
@options.embedding
@options.measuring
@options.roles
@options.dimensions
@options.cleaning
@options.fitting
def cluster(source: list[Path], json: bool, **keywords: Any) -> None:
    """Put each text, or each row of a table, in one cluster.

    SOURCE is files or a folder of texts. Without -k, their number is found.
    """
    listing.show_fit(sb.cluster(source, **keywords), json, keywords["output"])


@stickbreak.command(first="text embed ignore dry_run output")
@options.source
@options.saving
@options.text("--label", "COLUMN", "The labels to learn. Rows without one get a prediction.")
@options.whole("-k", "Topics or Gaussians a class. Default: chosen from the data.")
@options.whole("--folds", "Folds of cross-validation. Default: 3.")
@options.embedding
@options.measuring
@options.roles
@options.dimensions
@options.fitting
def classify(source: list[Path], json: bool, **keywords: Any) -> None:
    """Learn a column of labels, with one model for each class."""
    listing.show_fit(sb.classify(source, **keywords), json, keywords["output"])


@stickbreak.command(first="text output")
@options.folder
@options.source
@options.table_output
@options.reading
@options.encoder
@options.measuring
@options.machine
@options.device
@options.printing
def apply(
    folder: str, source: list[Path], output: str | None, force: bool, json: bool, **keywords: Any
) -> None:
    """Apply a saved model to new rows, without changing it."""
    target = printing.checked_target(output, force, source, **keywords)
    printing.deliver(sb.load(folder).apply(source, **keywords), target, json)


@stickbreak.command(first="text")
@options.folder
@options.source
@options.reading
@options.encoder
@options.measuring
@options.seed
@options.running
@options.device
@options.printing
def update(folder: str, source: list[Path], json: bool, **keywords: Any) -> None:
    """Learn from more rows, keeping every id and name."""
    with curating.changing(folder) as analysis:
        changes = analysis.update(source, **keywords)
        analysis.save(folder)
    listing.show_changes(changes, analysis.kind, json, folder)


@stickbreak.command()
@options.folder
@options.source
@options.text("--label", "COLUMN", "Known labels, to compare the answers with.")
@options.text("--estimator", "NAME", "left-to-right (default), completion or annealed.")
@options.whole("--effort", "The estimator's particles or annealing steps.")
@options.reading
@options.encoder
@options.measuring
@options.seed
@options.machine
@options.printing
def evaluate(folder: str, source: list[Path], json: bool, **keywords: Any) -> None:
    """Score a saved model on held-out rows."""
    analysis = sb.load(folder)
    listing.show_scores(analysis.evaluate(source, **keywords), analysis.kind, json)


@stickbreak.command("choose-k", first="text output")
@options.source
@options.saving
@options.text("-k", "LIST", "Such as 5,10,20 or 2-12 or 10-100:10. Default: a search.")
@options.detail
@options.reading
@options.preparing
@options.cutting
@options.cleaning
@options.seed
@options.running
@options.printing
def choose_k(source: list[Path], json: bool, **keywords: Any) -> None:
    """Compare numbers of topics, and recommend a range."""
    listing.show_choice(sb.choose_k(source, **keywords), json, keywords["output"])


@stickbreak.command()
@options.folder
@click.option("--all", "everything", is_flag=True, help="List the minor ones too.")
@options.printing
def show(folder: str, everything: bool, json: bool, quiet: bool) -> None:
    """List the topics, clusters or classes of a saved model."""
    listing.show(sb.load(folder), json, everything)


@stickbreak.command(first="time by between unit outcome adjust areas title documents")
@options.folder
@options.focusing
@options.areas
@options.fitted_source
@options.printing
def report(folder: str, json: bool, quiet: bool, **keywords: Any) -> None:
    """Build the report again, without refitting."""
    with curating.changing(folder) as analysis:
        analysis.report(folder, **keywords)
    if keywords["areas"] is not None and not json:
        overviews.show_areas(analysis)
    if (keywords["outcome"] or keywords["adjust"]) and not json:
        overviews.show_effects(analysis)
    listing.show_report_path(folder, json)


for command in curating.COMMANDS:
    stickbreak.add_command(command)


@stickbreak.command()
@options.folder
@options.running
@options.device
@options.scheduler
@click.option("--force", is_flag=True, help="Go on although names, edits or updates are lost.")
@options.printing
def resume(folder: str, json: bool, **keywords: Any) -> None:
    """Continue a stopped fit, or lengthen one with --sweeps."""
    listing.show_fit(sb.resume(folder, **keywords), json, folder)


@stickbreak.command()
@options.folder
@click.option("-n", type=int, default=5, metavar="N", help="How many rows. Default: 5.")
@click.option("--length", type=float, metavar="X", help="Their mean length. Default: as fitted.")
@options.seed
@options.table_output
@options.printing
def sample(
    folder: str, output: str | None, force: bool, json: bool, quiet: bool, **keywords: Any
) -> None:
    """Generate documents or rows from a saved model."""
    target = printing.checked_target(output, force)
    given = {n: v for n, v in keywords.items() if v is not None}
    printing.deliver(sb.load(folder).sample(**given), target, json)


@stickbreak.command()
@click.option("-o", "--output", metavar="FOLDER", default="demo", help="Save here. Default: demo.")
@options.force
@options.seed
@options.running
@options.printing
def demo(json: bool, **keywords: Any) -> None:
    """Find the topics of the State of the Union speeches."""
    focus: Any = {
        "time": "year",
        "by": "party",
        "unit": "president",
        "title": "The State of the Union",
    }
    speeches = sb.example("speeches")
    speeches.attrs["stickbreak demo"] = True
    listing.show_fit(sb.topics(speeches, **focus, **keywords), json, keywords["output"])


@stickbreak.command()
@click.argument("name")
@options.table_output
@options.printing
def example(name: str, output: str | None, force: bool, json: bool, quiet: bool) -> None:
    """Write a table to practise on.

    NAME is speeches, which are real, or tickets-may, tickets-june or customers, which are made up.
    """
    target = printing.checked_target(output, force)
    printing.deliver(sb.example(name), target, json)
