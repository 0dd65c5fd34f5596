"""Components as users refer to them: by id or by name."""

from typing import Any

from stickbreak import validation
from stickbreak.analysis.model_file import ModelFile
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import folded


def checked_id(file: ModelFile, given: Any) -> int:
    """Refuse an id that is not in use, and say what became of it."""
    id, kind, pools = validation.whole_number("The id", given, least=0), file.task.kind, file.pools
    if id >= (n := len(file.names)):
        raise InputError(f"There is no {kind} {id}; ids run from 0 to {n - 1}.")
    if pools.dropped[leader := pools.leaders[id]]:
        raise InputError(f"The {kind} {id} was dropped; `stickbreak undo` takes edits back.")
    if leader != id:
        raise InputError(f"The {kind} {id} was merged into {leader}; give that id.")
    return id


def named_ids(file: ModelFile, given: list[str]) -> list[int]:
    """A number is an id, unless it is only a name, or is a class's label."""
    table, kind, ids = file.components(), file.task.kind, []
    for each in given:
        named = table["id"][table["name"].map(folded) == folded(each)].tolist()
        id = int(each) if each.strip().isdecimal() and len(each) < 10 else None
        if id is not None and not (named and (kind == "class" or id >= len(file.names))):
            named = [checked_id(file, id)]
        if not named:
            raise InputError(
                f"No {kind} is called {each!r}; give an id or a name from `stickbreak show`."
            )
        ids += named
    return list(dict.fromkeys(ids))
