"""The public names, signatures and flags. A release may add to them, and never take away.

After adding one, run this file as a script to write it into surface.txt.
"""

import inspect
from functools import cached_property
from pathlib import Path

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


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in surface()))
