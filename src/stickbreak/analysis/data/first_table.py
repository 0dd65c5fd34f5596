"""The first reading of a table: its columns' roles, and the kind of data that follows from them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch, source_rows
from stickbreak.analysis.data.numbers import NumberColumns
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.tables import TableColumns
from stickbreak.errors import InputError
from stickbreak.fitted.subspace import WIDE
from stickbreak.sources import Numbers
from stickbreak.sources.cells.columns import listed
from stickbreak.sources.records import Records
from stickbreak.table.columns import Role
from stickbreak.table.scales import Stretch
from stickbreak.table.schema import Schema, TableRows
from stickbreak.wording import counted, plural


def read_table(
    reader: Reader, dimensions: int | None
) -> tuple[NumberColumns, Batch, Numbers | Records, dict[str, Any]]:
    """Return the kind of data, the rows, what they were read from, and facts about them."""
    table, choices = reader.table, reader.choices()
    are_vectors = table.is_array and (len(table.frame.columns) > WIDE or dimensions)
    if are_vectors and not (choices.ignore or choices.categories):
        numbers = reader.numbers()  # Their coordinates have no roles.
        data, batch, facts = NumberColumns.learn(numbers, dimensions, reader.work)
        return data, batch, numbers, facts
    records = reader.records()
    rows = Schema.learn(records.frame, replace(choices, id=records.id_column))
    uses, used = rows.schema.uses(), rows.schema.used
    table.require_everywhere(column.name for column in used)
    places = [place for place, c in enumerate(used) if not (c.levels or c.role is Role.DATE)]
    if dimensions and not places:
        raise InputError("--dimensions is for numbers, and this table has none; drop it.")
    reduces = bool(dimensions and dimensions < len(places))
    if reduces:
        uses["modelled"] = uses["column"].isin([used[place].name for place in places])
    reader.review(records, *_said(uses, records.id_column, table.is_array))

    # A model of plain numbers finds an array's columns by their places, so it must have them all.
    is_whole = not table.is_array or choices.columns is not None or len(used) == len(uses)
    if reduces or (_is_plain(rows) and is_whole):
        shared = records.ids, records.columns, records.id_column, records.encoding, table.is_array
        numbers = Numbers(rows.values[:, places], [used[place].name for place in places], *shared)
        data, batch, facts = NumberColumns.learn(numbers, dimensions, reader.work)
    else:
        data = TableColumns.of(rows, nameless=table.is_array)
        batch = Batch.of_numbers(source_rows(records.ids, records.columns), rows.values)
        n_invalid, n_modelled = int((~batch.usable).sum()), len(rows.schema.modelled)
        facts = {"columns": len(used), "dimensions": n_modelled, "invalid_rows": n_invalid}
        if n_invalid:
            reader.work.say(f"There is no value to model in {counted(n_invalid, 'row')}.")
    return data, batch, records, facts | {"column_roles": uses.to_dict("records")}


def _is_plain(rows: TableRows) -> bool:
    """Whether Gaussians suit the rows as they are, or their principal components."""
    used, missing = rows.schema.used, np.isnan(rows.values)
    if (missing != missing[:, :1]).any() or any(c.levels or c.role is Role.DATE for c in used):
        return False
    if any(column.unit or column.missing_codes for column in used):
        return False
    if len(used) > WIDE:
        return 2 * sum(c.role is Role.AMOUNT for c in used) < len(used)
    return all(
        isinstance(c.scale, Stretch) and c.role is Role.NUMBER and not (c.scale.knee or c.formula)
        for c in used
    )


def _said(uses: pd.DataFrame, id_column: str | None, nameless: bool) -> Iterator[str]:
    for role, names in uses[uses["modelled"]].groupby("role", sort=False)["column"]:
        shown = counted(len(names), "column") if nameless else listed(list(names))
        yield f"{plural(str(role)).capitalize()}: {shown}."
    rest = uses[(uses["column"] != id_column) & ~uses["note"].isin(["not chosen", "set apart"])]
    for (is_modelled, why), names in rest.groupby(
        ["modelled", rest["note"].mask(rest["note"] == "", rest["role"])], sort=False
    )["column"]:
        if not is_modelled:
            yield f"Not modelled ({why}): {listed(list(names))}."
        elif why not in set(Role):
            yield f"In {listed(list(names))}: {why}."
