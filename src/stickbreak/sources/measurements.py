"""The way in for clustering: a table or an array becomes rows of numbers."""

import io
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.sources.archives import format_suffix, read_file
from stickbreak.sources.cells.columns import (
    as_strings,
    find_column,
    guess_id_column,
    is_missing,
    match_column,
    split_names,
    with_long_cells_read,
)
from stickbreak.sources.cells.numerals import Numerals
from stickbreak.sources.loading import AnyPath, as_paths, load_table
from stickbreak.sources.table import Settings, Table

NumberSource: TypeAlias = AnyPath | Sequence[os.PathLike[str]] | pd.DataFrame | npt.NDArray[Any]


@dataclass(frozen=True)
class Numbers:
    """One entry for each row of a source, in its order."""

    values: Floats  # (n_rows, n_columns); NaN for a missing, non-numeric or infinite cell
    names: list[str]  # of the columns of `values`
    ids: list[str]  # as typed; else row numbers from 1
    columns: pd.DataFrame  # all the user's columns but the id; none for an array
    id_column: str | None
    encoding: str | None
    is_array: bool  # Its columns have no names, and are taken to share a unit.
    text_column: None = None


def read_numbers(
    source: NumberSource,
    *,
    columns: Sequence[str] | None = None,
    id: str | None = None,
    usual_id: str | None = None,
    apart: Sequence[str] = (),
    encoding: str | None = None,
    format: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
) -> Numbers:
    """Read the named columns of a table or an array, or else all that hold mostly numbers.

    Those in `apart`, such as a label, are used only if they are named. `decimal` is "point" or
    "comma", and is needed only where the numbers could be read both ways.
    """
    loaded: object = Table.of_frame(source) if isinstance(source, pd.DataFrame) else source
    if paths := as_paths(source):
        is_array = len(paths) == 1 and format_suffix(paths[0].name) == ".npy"
        settings = Settings(encoding, format, sheet, header)
        loaded = _load_npy(paths[0]) if is_array else load_table(paths, settings)
    table = loaded if isinstance(loaded, Table) else _table_of_array(loaded)
    frame = table.frame
    if frame.empty:
        raise InputError("The table has no rows of data; give one with at least one row.")

    names = None if columns is None else _find_columns(list(frame.columns), columns)
    if id is None:
        others = frame.drop(columns=names or [])
        id = match_column(others.columns, usual_id) or guess_id_column(others)
    else:
        id = find_column(frame.columns, id)
    own = [name for name in frame.columns if name != id]
    numerals = {name: Numerals.of(frame[name]) for name in names or own}
    spared = {match_column(own, name) for name in apart}
    names = names or [name for name in own if name not in spared and _is_numeric(numerals[name])]
    if not names:
        raise InputError("None of the columns holds numbers; give a table of measurements.")
    for name in names:
        if numerals[name].count() == 0:
            raise InputError(f"The column {name!r} holds no numbers; choose others with --columns.")

    table.require_everywhere(names)
    marks = {numerals[name].evident_mark() for name in names} - {None}
    hints = [table.decimal, marks.pop() if len(marks) == 1 else None]
    return Numbers(
        values=np.column_stack([numerals[name].values(decimal, hints) for name in names]),
        names=names,
        ids=[str(row + 1) for row in frame.index] if id is None else as_strings(frame[id]),
        columns=with_long_cells_read(frame[own if isinstance(loaded, Table) else []]),
        id_column=id,
        encoding=table.encoding,
        is_array=not isinstance(loaded, Table),
    )


def _find_columns(names: list[str], wanted: Sequence[str]) -> list[str]:
    wanted = split_names(names, wanted) if isinstance(wanted, str) else wanted
    found = [find_column(names, name) for name in wanted]
    if not found:
        raise InputError("No column is named; name at least one.")
    name, uses = Counter(found).most_common(1)[0]
    if uses > 1:
        raise InputError(f"The column {name!r} is named twice; name each column once.")
    return found


def _is_numeric(column: Numerals) -> bool:
    if column.cells.dtype.kind in "biuf":
        return column.count() > 0
    filled = sum(not is_missing(cell) for cell in as_strings(column.cells))
    return column.count() > filled / 2


def _load_npy(path: Path) -> npt.NDArray[Any]:
    data = read_file(path).data
    try:
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except (ValueError, MemoryError):
        raise InputError(
            f"{path} is not a complete array of plain numbers; write it with numpy.save."
        ) from None


def _table_of_array(array: object) -> Table:
    if (
        not isinstance(array, np.ndarray)
        or array.ndim not in (1, 2)
        or array.dtype.kind not in "biuf"
    ):
        raise InputError(
            "Cannot read numbers from this; give a table, or an array of real numbers "
            "with one row for each item."
        )
    return Table.of_frame(pd.DataFrame(array.astype(np.float64)))
