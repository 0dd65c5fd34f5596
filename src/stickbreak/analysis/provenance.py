"""What was asked for and what was read, kept so that a report can say it and repeat it."""

import os
from collections.abc import Sized
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from stickbreak.analysis.options import PATH_OPTIONS, Limits, MachineOptions, Options
from stickbreak.fitted.history import plain
from stickbreak.sources import Documents, Numbers
from stickbreak.sources.records import Records

# These leave the result as it is, or are read off the model, where `resume` keeps them current.
_UNRECORDED = {*MachineOptions.keywords(), *Limits.keywords(), "output", "force", "scheduler"}
NEGATIONS = {"header": "--no-header", "day_first": "--month-first"}
_MOST_ITEMS = 1000


@dataclass(frozen=True)
class Provenance:
    command: str
    sources: list[str]
    options: dict[str, Any]
    text_column: str | None
    id_column: str | None
    encoding: str | None
    rows: int
    updates: list[dict[str, Any]]
    facts: dict[str, Any]  # Sizes and the like, and what was learned of the source.
    renamed: bool = False  # Format 1 noted that the user had given names, but not which.

    @classmethod
    def of(
        cls,
        command: str,
        paths: list[Path],
        options: Options,
        table: Documents | Numbers | Records,
        facts: dict[str, Any],
    ) -> Self:
        facts = facts | recorded(paths, options)
        sources, asked = facts.pop("sources"), facts.pop("options")
        columns = table.text_column, table.id_column
        return cls(command, sources, asked, *columns, table.encoding, len(table.ids), [], facts)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        kinds: dict[str, Any] = {"command": str, "sources": list, "options": dict, "updates": list}
        kinds |= {"rows": int} | dict.fromkeys(["text_column", "id_column", "encoding"], str | None)
        if not all(isinstance(data[name], kind) for name, kind in kinds.items()):
            raise ValueError("the record of the fit is malformed")
        facts = {name: data[name] for name in data if name not in (*kinds, "renamed")}
        return cls(**{name: data[name] for name in kinds}, facts=facts, renamed="renamed" in data)

    def to_json(self) -> dict[str, Any]:
        data = asdict(self)
        facts, renamed = data.pop("facts"), data.pop("renamed")
        return {**data, **facts, **({"renamed": True} if renamed else {})}

    @property
    def n_rows(self) -> int:
        return self.rows + sum(int(update["rows"]) for update in self.updates)

    @property
    def keeps_text(self) -> bool:
        return not self.options.get("no_text")

    def is_same_fit(self, other: Self) -> bool:
        """Whether they differ only in what was done after the fit."""
        return replace(self, updates=other.updates, renamed=other.renamed) == other


def recorded(paths: list[Path], options: Options) -> dict[str, Any]:
    """A command's `sources` and `options`, and how to spell any full paths from where it ran."""
    asked = {
        name: _recordable(value)
        for name, value in sorted(options.given.items())
        if name not in _UNRECORDED and (value is not False or name in NEGATIONS)
    }
    sources, here = [path.as_posix() for path in paths], Path.cwd()
    named = [*sources, *(asked[n] for n in PATH_OPTIONS if isinstance(asked.get(n), str))]
    inside = (path for path in named if Path(path).is_relative_to(here) and here != here.parent)
    short = {path: Path(path).relative_to(here).as_posix() for path in inside}
    return {"sources": sources, "options": asked} | ({"short_paths": short} if short else {})


def _recordable(value: Any) -> Any:
    """None stands for data that is too large to keep, such as embeddings."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, dict) and len(value) <= _MOST_ITEMS:
        return {str(name): _recordable(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set) and len(value) <= _MOST_ITEMS:
        items = sorted(value) if isinstance(value, set) else list(value)
        return items if all(isinstance(item, str) for item in items) else None
    value = None if isinstance(value, Sized) and not isinstance(value, str) else plain(value)
    return value if isinstance(value, str | int | float) else None
