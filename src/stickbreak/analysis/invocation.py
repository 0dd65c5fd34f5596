"""What was asked for, kept so that the report can say how to ask for it again."""

import os
import shlex
from collections.abc import Iterator
from typing import Any

from stickbreak.analysis.options import Running, flag
from stickbreak.fitted.history import plain
from stickbreak.sources.loading import as_paths

# These leave the result as it is, or are read off the model, where `resume` keeps them current.
_UNRECORDED = {*Running.__annotations__, "output", "force", "scheduler"}
_NEGATIONS = {"header": "--no-header", "day_first": "--month-first"}
_MOST_ITEMS = 1000


def record(command: str, source: Any, options: Any) -> dict[str, Any]:
    return {
        "command": command,
        "sources": [path.as_posix() for path in as_paths(source) or []],
        "options": {
            name: _plain(value)
            for name, value in sorted(options.items())
            if name not in _UNRECORDED and (value is not False or name in _NEGATIONS)
        },
    }


def command(origin: dict[str, Any], settings: dict[str, Any]) -> str:
    """A command line, or a Python call where something was given that only Python can give."""
    options = dict(origin["options"])
    if settings.get("tol") == 0:
        options["sweeps"] = settings["max_iter"]
    if settings.get("max_time") is not None:
        options["max_time"] = settings["max_time"]

    sources = origin["sources"]
    if sources and all(isinstance(value, str | int | float) for value in options.values()):
        return shlex.join(["stickbreak", origin["command"], *sources, *_flags(options)])
    arguments = [repr(sources[0]) if len(sources) == 1 else "data"]
    arguments += [f"{name}={name if v is None else repr(v)}" for name, v in options.items()]
    return f"sb.{origin['command']}({', '.join(arguments)})"


def _flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        yield _NEGATIONS[name] if value is False else flag(name)
        if not isinstance(value, bool):
            yield str(value)


def _plain(value: Any) -> Any:
    """None stands for data that is too large to keep, such as embeddings."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set) and len(value) <= _MOST_ITEMS:
        items = sorted(value) if isinstance(value, set) else list(value)
        return items if all(isinstance(item, str) for item in items) else None
    value = None if getattr(value, "ndim", 0) else plain(value)
    return value if isinstance(value, str | int | float) else None
