"""The public names, signatures and flags. A release may add to them, and never take away.

After adding one, run this file as a script to write it into surface.txt. Each format's folder has
the surface of the release that brought it, which is never rewritten.
"""

import ast
import inspect
from functools import cached_property
from pathlib import Path

import pytest

import stickbreak as sb
from stickbreak.cli.commands import stickbreak as commands

PINNED = Path(__file__).with_name("surface.txt")


def signature(function):
    whole = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in whole.parameters.values()]
    return whole.replace(parameters=bare, return_annotation=whole.empty)


def describe(name, thing):
    if not inspect.isclass(thing):
        yield f"{name}{signature(thing)}" if callable(thing) else name
        return
    is_made_by_users = not issubclass(thing, Exception) and thing is not sb.Analysis
    yield f"{name}{signature(thing)}" if is_made_by_users else name
    own = (vars(base) for base in thing.__mro__ if base.__module__.startswith("stickbreak"))
    for member in sorted({member for members in own for member in members}):
        found = getattr(thing, member, None)
        if not member.startswith(("_", "set_")):
            is_method = callable(found) and not isinstance(found, cached_property)
            yield f"{name}.{member}{signature(found) if is_method else ''}"


def surface():
    for prefix, module in (("sb", sb), ("sb.probability", sb.probability)):
        for name in module.__all__:
            yield from describe(f"{prefix}.{name}", getattr(module, name))
    for name, command in commands.commands.items():
        flags = (flag for p in command.params for flag in (*p.opts, *p.secondary_opts))
        yield f"stickbreak {name} {' '.join(flags)}"


def test_the_surface_is_as_pinned():
    assert list(surface()) == PINNED.read_text().splitlines()


def promises(lines):
    """What a program can rely on: each name, flag, parameter's place and default."""
    for line in lines:
        if line.startswith("stickbreak "):
            _, command, *flags = line.split()
            yield from ((command, flag) for flag in flags)
            continue
        name, bracket, parameters = line.partition("(")
        yield (name,)
        if bracket:
            given = ast.parse(f"def f({parameters}: ...").body[0].args
            yield from ((name, place, each.arg) for place, each in enumerate(given.args))
            yield from ((name, each.arg) for each in (*given.args, *given.kwonlyargs))
            by_place = zip(given.args[::-1], given.defaults[::-1], strict=False)
            defaults = *by_place, *zip(given.kwonlyargs, given.kw_defaults, strict=True)
            yield from ((name, each.arg, ast.unparse(value)) for each, value in defaults if value)


@pytest.mark.parametrize(
    "released", sorted(PINNED.parent.glob("format_*/surface.txt")), ids=lambda p: p.parent.name
)
def test_nothing_that_was_released_is_gone_or_changed(released):
    assert set(promises(released.read_text().splitlines())) - set(promises(surface())) == set()


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in surface()))
