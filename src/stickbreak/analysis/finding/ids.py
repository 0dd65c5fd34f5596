"""Components as users refer to them: by id or by name."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from stickbreak import validation
from stickbreak.analysis.model_file import ModelFile
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import folded
from stickbreak.wording import plural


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


def named_ids(file: ModelFile, given: Iterable[Any]) -> list[int]:
    """A name stands for all that have it."""
    names = {id: name for id, name in enumerate(file.names) if file.pools.live[id]}
    meant = partial(_meant, kind=file.task.kind, names=names, n_ids=len(file.names))
    lists = (meant(each) if isinstance(each, str) else [each] for each in given)
    return list(dict.fromkeys(checked_id(file, id) for ids in lists for id in ids))


def named_id(file: ModelFile, given: Any) -> int:
    id, *others = ids = named_ids(file, [given])
    if others:
        raise InputError(
            f"Several {plural(file.task.kind)} are called {given!r}; give one of the ids "
            f"{', '.join(map(str, ids))}."
        )
    return id


def ids_in_areas(file: ModelFile, given: Iterable[str]) -> list[int]:
    file.task.check_areas(file.data)
    if (areas := file.area_table) is None:
        raise InputError(
            "This model has no areas yet; `stickbreak report FOLDER --areas auto` finds them."
        )
    names, components = dict(zip(areas["id"], areas["name"], strict=True)), file.components()
    chosen = [id for typed in given for id in _meant(typed, "area", names, max(names) + 1)]
    if unknown := set(chosen) - names.keys():
        raise InputError(f"There is no area '{min(unknown)}'; `stickbreak show` lists them.")
    return components["id"][components["area"].isin(chosen)].tolist()


def _meant(typed: str, kind: str, names: Mapping[int, str], n_ids: int) -> list[int]:
    """A number is an id, unless it is only a name, or is a class's label."""
    named = [id for id, name in names.items() if folded(name) == folded(typed)]
    id = int(typed) if typed.strip().isdecimal() and len(typed) < 10 else None
    if id is not None and not (named and (kind == "class" or id >= n_ids)):
        return [id]
    if not named:
        raise InputError(
            f"No {kind} is called {typed!r}; give an id or a name from `stickbreak show`."
        )
    return named
