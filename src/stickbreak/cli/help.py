"""Help that fits a screen: commands and options in groups, with the rarer options only named."""

import textwrap
from itertools import zip_longest
from typing import Any

import click

COMMAND_GROUPS = {
    "Fit": "topics cluster classify choose-k resume",
    "Look": "show find report plot",
    "Edit": "rename merge split drop remove-words undo",
    "Use a model": "apply update evaluate sample",
    "Try it": "demo example",
}
# By keyword, so an option is under one heading in every command.
OPTION_GROUPS = {
    "Reading": "source text id format encoding sheet header split tokenised vocabulary dry_run",
    "Tables": "columns ignore categories decimal dimensions",
    "Meaning": "embed embeddings",
    "Words": "language min_count max_share stop_words keep_words stem phrases passages "
    "common_words drop_duplicates keep_boilerplate",
    "The model": "detail areas chains seed_words max_components method kernel order hard folds",
    "The report": "time by between unit outcome adjust day_first title documents no_text",
    "Running": "seed sweeps max_time jobs memory device scheduler shards",
    "Output": "output force json quiet",
}
_SCREENFUL = 14  # Options.
_HEADING = 16  # Characters, with its margins.
_Row = tuple[str, str]


class SectionedCommand(click.Command):
    """`first` are the keywords of its everyday options. Those of no group always come first."""

    def __init__(self, *arguments: Any, first: str = "", **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.first = first.split()

    def sections(self, with_first: bool = True) -> dict[str, list[click.Option]]:
        unplaced = {str(p.name): p for p in self.params if isinstance(p, click.Option)}
        first = [unplaced.pop(name) for name in self.first if with_first]
        groups = {
            heading: [unplaced.pop(name) for name in names.split() if name in unplaced]
            for heading, names in OPTION_GROUPS.items()
        }
        sections = {"Options": [*unplaced.values(), *first], **groups}
        return {heading: options for heading, options in sections.items() if options}

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), _HELP_ALL]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        is_whole = len(self.params) <= _SCREENFUL or ctx.meta.get(_HELP_ALL.opts[0])
        named: list[_Row] = []
        for heading, options in self.sections().items():
            if is_whole or heading == "Options":
                _write(formatter, heading, [r for o in options if (r := o.get_help_record(ctx))])
            else:
                flags = " ".join(option.opts[-1] for option in options)
                lines = textwrap.wrap(flags, formatter.width - _HEADING, break_on_hyphens=False)
                named += zip_longest([heading], lines, fillvalue="")
        if named:
            _write(formatter, "More options, which --help-all explains", named)


class SectionedGroup(click.Group):
    command_class = SectionedCommand

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), _HELP_ALL]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, names in COMMAND_GROUPS.items():
            rows = [
                (n.ljust(width), self.commands[n].get_short_help_str(99)) for n in names.split()
            ]
            _write(formatter, heading, rows)


def _write(formatter: click.HelpFormatter, heading: str, rows: list[_Row]) -> None:
    with formatter.section(heading):
        formatter.write_dl(rows)


def _show_all(ctx: click.Context, option: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta[option.opts[0]] = True
        click.echo(ctx.get_help())
        ctx.exit()


_HELP_ALL = click.Option(
    ["--help-all"], hidden=True, is_flag=True, is_eager=True, expose_value=False, callback=_show_all
)
