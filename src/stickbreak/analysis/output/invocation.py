"""The commands that repeat a fit and its updates, without the analyst's own folders."""

import os
import shlex
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from stickbreak.analysis.options import PATH_OPTIONS, AreaOptions, ReportOptions, flag, several
from stickbreak.analysis.provenance import NEGATIONS, Provenance

_OUTPUT = "repeated"
_REPEATABLE = "by", "adjust"
_DEMO_OPTIONS = "seed", "sweeps", "max_time"
_SHALLOW = 2  # Parts of a folder such as /home, below which a path would name its owner.


class _Step(NamedTuple):
    sources: list[str]  # Empty for data that was in memory.
    options: dict[str, Any]

    @property
    def needs_python(self) -> bool:
        return not self.sources or not all(
            isinstance(value, str | int | float) or name in _REPEATABLE
            for name, value in self.options.items()
        )

    @property
    def paths(self) -> list[str]:
        given = map(self.options.get, PATH_OPTIONS)
        return [*self.sources, *(value for value in given if isinstance(value, str))]

    def shortened(self, short: dict[str, str]) -> "_Step":
        options = {
            name: short.get(value, value)
            if name in PATH_OPTIONS and isinstance(value, str)
            else value
            for name, value in self.options.items()
        }
        return _Step([short.get(source, source) for source in self.sources], options)

    def words(self) -> Iterator[str]:
        for source in self.sources:
            yield f"./{source}" if source.startswith("-") and source != "-" else source
        for name, value in self.options.items():
            if isinstance(value, bool):
                yield flag(name) if value else NEGATIONS[name]
            else:
                yield from (word for each in several(value) for word in (flag(name), each))

    def arguments(self, variable: str) -> list[str]:
        """What was too large to record is a variable of its own name."""
        sources = self.sources[0] if len(self.sources) == 1 else self.sources
        return [repr(sources) if sources else variable] + [
            f"{name}={name if value is None else repr(value)}"
            for name, value in self.options.items()
        ]


def invocation(
    origin: Provenance, settings: dict[str, Any], with_updates: bool, reporting: dict[str, Any]
) -> str:
    """Command lines, or a Python program where something was given that only Python can give.

    `reporting` holds the options of the report as they now are.
    """
    options = dict(origin.options)
    if settings.get("tol") == 0:
        options["sweeps"] = settings["max_iter"]
    if settings.get("max_time") is not None:
        options["max_time"] = settings["max_time"]
    if is_demo := origin.command == "demo":
        options = {name: options[name] for name in _DEMO_OPTIONS if name in options}
    steps = [_Step(origin.sources, options)]
    if with_updates:
        steps += [_Step(update["sources"], update["options"]) for update in origin.updates]
    short = {
        path: spelling
        for record in (origin.facts, *origin.updates)
        for path, spelling in record.get("short_paths", {}).items()
    }
    short |= _short_paths([path for step in steps for path in step.paths if path not in short])
    fit, *updates = (step.shortened(short) for step in steps)
    report = _Step([_OUTPUT], _changed(origin.options, reporting))
    if not is_demo and any(step.needs_python for step in (fit, *updates, report)):
        return "\n".join(_program(origin.command, fit, updates, report))
    lines = [[origin.command, *fit.words(), "-o", _OUTPUT]]
    lines += [["update", _OUTPUT, *update.words()] for update in updates]
    lines += [["report", *report.words()]] if report.options else []
    return "\n".join(shlex.join(["stickbreak", *words]) for words in lines)


def _changed(fitted: dict[str, Any], reporting: dict[str, Any]) -> dict[str, Any]:
    """What `report` must be given after the fit. They cannot join the fit's, which they steer."""
    then = ReportOptions.among(fitted).parsed() | {"areas": AreaOptions.among(fitted).areas}
    now = {name: reporting.get(name) for name in (*ReportOptions.keywords(), "areas")}
    changed = {name: value for name, value in now.items() if value != then.get(name)}
    if "by" in changed and now["between"]:
        changed["between"] = now["between"]
    return {
        name: "" if value is None else "auto" if (name, value) == ("areas", 0) else value
        for name, value in changed.items()
    }


def _program(command: str, fit: _Step, updates: list[_Step], report: _Step) -> Iterator[str]:
    variables = ["data", *(f"batch_{n + 1}" for n in range(len(updates)))]
    steps = dict(zip(variables, (fit, *updates), strict=True))
    unset = [variable for variable, step in steps.items() if not step.sources]
    unset += [name for step in steps.values() for name, v in step.options.items() if v is None]
    yield "import stickbreak as sb"
    if unset:
        yield f"# First set to what was given in Python: {', '.join(dict.fromkeys(unset))}"
    for variable, step in steps.items():
        call = f"analysis = sb.{command}" if step is fit else "analysis.update"
        yield f"{call}({', '.join(step.arguments(variable))})"
    yield f"analysis.save({_OUTPUT!r})"
    if report.options:
        yield f"analysis.report({', '.join(report.arguments(''))})"


def _short_paths(paths: list[str]) -> dict[str, str]:
    """Spell the absolute ones from the folder that holds them all, or by their names alone."""
    absolute = {path: PurePath(path) for path in paths if PurePath(path).is_absolute()}
    names = {path: whole.name or "." for path, whole in absolute.items()}
    if len({whole.anchor for whole in absolute.values()}) != 1:
        return names
    shared = PurePath(os.path.commonpath([whole.parent for whole in absolute.values()]))
    if len(shared.parts) <= _SHALLOW and len(set(names.values())) == len(names):
        return names
    return {path: whole.relative_to(shared).as_posix() for path, whole in absolute.items()}
