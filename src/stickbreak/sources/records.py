"""The way in for a table of mixed columns, before any of them is given a role."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import (
    as_strings,
    find_column,
    guess_id_column,
    match_column,
    with_long_cells_read,
)
from stickbreak.sources.table import Table


@dataclass(frozen=True)
class Records:
    """One entry for each row of a source, in its order."""

    frame: pd.DataFrame  # every column
    ids: list[str]  # as typed; else row numbers from 1
    columns: pd.DataFrame  # all the user's columns but the id; none for an array
    id_column: str | None
    encoding: str | None
    text_column: None = None


def read_records(
    table: Table, id: str | None = None, usual_id: str | None = None, data: Sequence[str] = ()
) -> Records:
    """The id column is guessed if it is not named, though never among those that are `data`."""
    frame = with_long_cells_read(table.frame)
    if frame.empty:
        raise InputError("The table has no rows of data; give one with at least one row.")
    if id is not None:
        id = find_column(frame.columns, id)
    elif not table.is_array:
        others = frame.drop(columns=list(data))
        id = match_column(others.columns, usual_id) or guess_id_column(others)
    return Records(
        frame=frame,
        ids=[str(row + 1) for row in frame.index] if id is None else as_strings(frame[id]),
        columns=frame[[name for name in frame.columns if name != id and not table.is_array]],
        id_column=id,
        encoding=table.encoding,
    )
