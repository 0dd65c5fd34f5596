"""The way in for clustering: a table or an array becomes rows of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import count_filled, find_columns, match_column
from stickbreak.sources.cells.numerals import Numerals, common_mark
from stickbreak.sources.loading import load
from stickbreak.sources.records import read_records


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
    source: Any,
    *,
    columns: Sequence[str] | None = None,
    id: str | None = None,
    usual_id: str | None = None,
    apart: Sequence[str] = (),
    decimal: str | None = None,
    **settings: Any,
) -> Numbers:
    """Read the named columns of a table or an array, or else all that hold mostly numbers.

    Those in `apart`, such as a label, are used only if they are named. `decimal` is "point" or
    "comma", and is needed only where the numbers could be read both ways.
    """
    table = load(source, **settings)
    names = None if columns is None else find_columns(list(table.frame.columns), columns)
    if names == []:
        raise InputError("No column is named; name at least one.")
    records = read_records(table, id, usual_id, names or ())
    frame = records.frame
    own = [name for name in frame.columns if name != records.id_column]
    numerals = {name: Numerals.of(frame[name]) for name in names or own}
    spared = {match_column(own, name) for name in apart}
    names = names or [name for name in own if name not in spared and _is_numeric(numerals[name])]
    if not names:
        raise InputError("None of the columns holds numbers; give a table of measurements.")
    for name in names:
        if numerals[name].count() == 0:
            raise InputError(f"The column {name!r} holds no numbers; choose others with --columns.")

    table.require_everywhere(names)
    hints = [table.decimal, common_mark(numerals[name] for name in names)]
    return Numbers(
        values=np.column_stack([numerals[name].values(decimal, hints) for name in names]),
        names=names,
        ids=records.ids,
        columns=records.columns,
        id_column=records.id_column,
        encoding=table.encoding,
        is_array=table.is_array,
    )


def _is_numeric(column: Numerals) -> bool:
    return column.count() > count_filled(column.cells) / 2
