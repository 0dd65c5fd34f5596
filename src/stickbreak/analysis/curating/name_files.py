"""Many names at once, from a table such as an edited copy of topics.csv."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from stickbreak.analysis.output.spreadsheet import unguard
from stickbreak.errors import InputError
from stickbreak.sources import match_column
from stickbreak.sources.cells.columns import as_strings, listed
from stickbreak.sources.loading import load
from stickbreak.wording import plural


def read_names(source: Any, kind: str) -> Mapping[Any, Any]:
    """Return names by id. A row with no name is passed over."""
    if isinstance(source, Mapping | pd.Series):
        return {int(str(id)) if str(id).isdecimal() else id: name for id, name in source.items()}
    frame = load(source).frame
    columns = list(map(str, frame.columns))
    if match_column(columns, plural(kind)):
        raise InputError(f"That table lists areas, and only {plural(kind)} can be named.")
    id_column = match_column(columns, "id") or match_column(columns, kind)
    if len(columns) == 2 and columns[0].strip().isdecimal():  # A first row, taken for a header.
        frame = load(source, header=False).frame
    if id_column and (name_column := match_column(columns, "name")):
        frame = frame[[id_column, name_column]]
    elif len(columns) == 2:
        frame = frame.iloc[:, ::-1] if id_column == columns[1] else frame
    else:
        raise InputError(
            f"The names need the columns 'id' and 'name', and these are {listed(columns)}."
        )
    names: dict[int, str] = {}
    for id, name in zip(as_strings(frame.iloc[:, 0]), as_strings(frame.iloc[:, 1]), strict=True):
        if not name.strip():
            continue
        if not (id := id.strip().removesuffix(".0")).isdecimal() or len(id) > 9:
            raise InputError(f"The name {name[:60]!r} has {id[:20]!r} for its id; give a number.")
        if names.setdefault(int(id), unguard(name)) != unguard(name):
            raise InputError(f"The {kind} {id} is given two names; give it one.")
    if not names:
        raise InputError("There are no names in that table; give rows of an id and a name.")
    return names
