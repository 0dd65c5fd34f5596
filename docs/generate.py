"""Write the references of the commands and of Python from the code. `make docs` runs this."""

import inspect
import re
from collections import defaultdict
from pathlib import Path

import click

import stickbreak as sb
from stickbreak.cli.commands import stickbreak as commands
from stickbreak.cli.help import COMMAND_GROUPS, OPTION_GROUPS

MARK = "<!-- `make docs` writes the rest from the code. -->\n"
FOLDER = Path(__file__).parent / "reference"


def commands_page():
    users = defaultdict(lambda: defaultdict(list))  # Of each row, under each heading.
    for group, names in COMMAND_GROUPS.items():
        yield f"## {group}"
        for name in names.split():
            command = commands.commands[name]
            context = click.Context(command)
            yield f"### `{name}`"
            yield f"`stickbreak {name} {' '.join(command.collect_usage_pieces(context))}`"
            yield inspect.cleandoc(command.help)
            own, shared = [], []
            for heading, options in command.sections(with_first=False).items():
                rows = [option.get_help_record(context) for option in options]
                if heading not in OPTION_GROUPS:
                    own = rows
                    continue
                flags = " ".join(f"`{option.opts[-1]}`" for option in options)
                shared.append(f"- [{heading}](#{heading.lower().replace(' ', '-')}): {flags}")
                for row in rows:
                    users[heading][row].append(name)
            yield from filter(None, [own and table(own), "\n".join(shared)])
    yield "## Shared options"
    for heading in OPTION_GROUPS:
        yield f"### {heading}"
        yield table(told_apart(users[heading]))


def told_apart(users):
    """Where an option has several descriptions, each but the commonest names its commands."""
    by_flag = defaultdict(list)
    for usage, meaning in sorted(users, key=lambda row: -len(users[row])):
        by_flag[usage.split()[0]].append((usage, meaning))
    for usual, *others in by_flag.values():
        yield usual
        for row in others:
            yield row[0], f"In {', '.join(f'`{name}`' for name in users[row])}: {row[1]}"


def table(rows):
    return "\n".join(["| Option | Meaning |", "|---|---|", *(f"| `{a}` | {b} |" for a, b in rows)])


def api_page():
    things = {name: getattr(sb, name) for name in sb.__all__}
    yield "## Functions"
    for name, thing in things.items():
        if inspect.isfunction(thing):
            yield from (f"### `{name}`", f"`{name}{signature(thing)}`", *described(thing))
    yield "## Classes"
    told = {}  # Where each method that is inherited was first described.
    for name in sorted(things, key=lambda name: (name not in ("Analysis", "LDA"), name)):
        if inspect.isclass(thing := things[name]):
            yield f"### `{name}`"
            if hasattr(thing, "fit"):
                yield f"`{name}{signature(thing)}`"
            yield from described(thing)
            yield from filter(None, ["\n".join(members(thing, told))])


def members(owner, told):
    """Fitted attributes are left to the class's own description."""
    ours = (vars(base) for base in owner.__mro__ if base.__module__.startswith("stickbreak"))
    inherited = defaultdict(list)
    for name in dict.fromkeys(name for names in ours for name in names):
        if name.startswith(("_", "set_")) or name.endswith("_"):
            continue
        member = getattr(owner, name)
        if not (callable(member) or isinstance(member, property)):
            continue
        text = " ".join((inspect.getdoc(member) or "").split())
        if (first := told.setdefault((name, text), owner)) is owner:
            yield f"- `{name}{signature(member) if callable(member) else ''}`: {text}"
        else:
            inherited[first.__name__].append(f"`{name}`")
    for first, names in inherited.items():
        yield f"- {', '.join(names)}: As for [`{first}`](#{first.lower()})."


def signature(function):
    """`**options` are not spelled out, since the commands' page has them."""
    given = list(inspect.signature(function).parameters.values())
    if inspect.isfunction(function) and "__signature__" in vars(function):
        own = function.__code__.co_varnames[: function.__code__.co_argcount]
        given = [p for p in given if p.name in own or p.default is not None]
        given.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD))
    return inspect.Signature([p.replace(annotation=p.empty) for p in given if p.name != "self"])


def described(thing):
    """Each section of a NumPy docstring becomes a list."""
    for paragraph in inspect.getdoc(thing).split("\n\n"):
        if not (section := re.match(r"(\w+)\n-+\n(.*)", paragraph, re.DOTALL)):
            yield paragraph
            continue
        items = []
        for entry in re.split(r"\n(?=\S)", section[2]):
            head, _, text = entry.partition("\n")
            names, _, kind = head.partition(" : ")
            said = " ".join(text.split())
            items.append(f"- `{names}`{f' ({kind})' * bool(kind)}{f': {said}' * bool(said)}")
        yield from (f"**{section[1]}**", "\n".join(items))


def pages():
    for name, blocks in {"commands.md": commands_page(), "api.md": api_page()}.items():
        opening = (FOLDER / name).read_text("utf-8").partition(MARK)[0]
        yield FOLDER / name, opening + MARK + "".join(f"\n{block}\n" for block in blocks)


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, "utf-8")
