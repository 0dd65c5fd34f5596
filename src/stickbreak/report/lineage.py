"""Where a model's rows came from: its first fit, and each update."""

from pathlib import PurePosixPath
from typing import Any, NamedTuple


class Arrival(NamedTuple):
    name: str | None  # Of its file or folder, if it had just one.
    rows: int


def arrivals(summary: dict[str, Any]) -> list[Arrival]:
    origin, found = summary.get("input", {}), []
    for batch in (origin, *origin.get("updates", ())):
        names = [PurePosixPath(source).name for source in batch.get("sources", ())]
        is_named = len(names) == 1 and names[0] not in ("", "-", "..")
        found.append(Arrival(names[0] if is_named else None, int(batch.get("rows", 0))))
    return found


def repeats_updates(summary: dict[str, Any]) -> bool:
    """Whether commands can. Format 1 kept no sources, and an edit may have come in between."""
    updates = summary.get("input", {}).get("updates", ())
    is_edited = any(edit["action"] != "rename" for edit in summary.get("edits", ()))
    return not is_edited and all("sources" in update for update in updates)
