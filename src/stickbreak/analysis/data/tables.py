"""Tables that are more than plain numbers: with categories, ratings, amounts or missing cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch, source_rows
from stickbreak.analysis.data.numbers import NumberColumns, plane_of
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.output.spreadsheet import plain_cell, spelled_rows
from stickbreak.arrays import Array, Flags, Floats
from stickbreak.errors import InputError
from stickbreak.fitted.items import Items, as_table
from stickbreak.fitted.protocol import FittedModel
from stickbreak.inference.moments import Moments
from stickbreak.sources.cells.columns import count_filled, find_columns, match_column
from stickbreak.storage import Archive
from stickbreak.table.columns import Column, Role
from stickbreak.table.schema import Schema, TableRows
from stickbreak.wording import counted


@dataclass(frozen=True, kw_only=True)
class TableColumns(NumberColumns):
    """Its `columns` are those that the schema uses, and a batch holds the schema's values."""

    needs = "a value in any column"

    schema: Schema

    @classmethod
    def of(cls, rows: TableRows, nameless: bool) -> Self:
        names = tuple(column.name for column in rows.schema.used)
        kind = cls(names, nameless, None, None, schema=rows.schema)
        return replace(kind, plane=plane_of(kind._drawn(rows.values), shared_unit=True))

    @staticmethod
    def from_archive(archive: Archive) -> "TableColumns":
        schema = Schema.from_json(archive.manifest["schema"])
        numbers = NumberColumns.from_archive(archive)
        if numbers.columns != tuple(column.name for column in schema.used):
            raise ValueError("the schema is of other columns")
        model = archive.manifest["model"]
        parts = model.get("estimators", [model])  # A classifier has one for each class.
        if any("schema" in part and Schema.from_json(part["schema"]) != schema for part in parts):
            raise ValueError("the model has another schema")
        return TableColumns(**vars(numbers), schema=schema)

    def to_archive(self) -> Archive:
        return super().to_archive().adding({"schema": self.schema.to_json()}, {})

    @property
    def described(self) -> tuple[Column, ...]:
        return self.schema.used

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        """Columns are found by name, unless they have none or others are given for them."""
        records, given = reader.records(self.columns), reader.number_options.columns
        frame = records.frame
        if given is not None or reader.table.is_array or self.shared_unit:
            others = [name for name in frame.columns if name != records.id_column]
            names = others if given is None else find_columns(list(frame.columns), given)
            if set(names) != set(self.columns):
                every = [column.name for column in self.schema.columns]
                own = every if len(names) == len(every) and given is None else self.columns
                self.check_width(len(names), len(own))
                frame = frame[names].set_axis(list(own), axis=1)
        decimal = reader.number_options.decimal
        schema = self.schema.widened(frame, decimal) if learning else self.schema
        values = schema.read(frame, decimal).values
        reader.review(records, *_unread(schema, frame, values))
        batch = Batch.of_numbers(source_rows(records.ids, records.columns), values)
        return replace(self, schema=schema), batch

    def contents(self, batch: Batch, n_words: int) -> Iterator[bytes]:
        """A category is taken as typed, since a rare one's code changes when it is learned."""
        places = {
            place: name
            for place, column in enumerate(self.schema.used)
            if column.is_categorical and (name := match_column(batch.rows.columns[1:], column.name))
        }
        numbers = replace(batch, values=np.delete(batch.values, list(places), axis=1))
        rows = spelled_rows(batch.rows[list(places.values())])
        categories = (b"\0".join(map(plain_cell, cells)) for cells in rows)
        return map(bytes.__add__, super().contents(numbers, n_words), categories)

    def generate(
        self, model: FittedModel, n: int, length: float | None, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        if length is not None:
            raise InputError("This model makes rows, which have no length; drop --length.")
        items, components = model.generate(n, None, rng)
        return as_table(items).to_frame(), pd.Series(components, dtype="Int64")

    def _items(self, values: Floats) -> Items:
        return TableRows(self.schema, values)

    def _has_gaps(self, values: Floats) -> Flags:
        return np.zeros(len(values), bool)

    def _drawn(self, values: Floats) -> Floats:
        """Two plain numbers are drawn as they are, and others by their latent values."""
        if self._own_axes:
            return values[:, list(self.schema.scales)]
        return np.nan_to_num(self.schema.middles(values))

    @property
    def _own_axes(self) -> tuple[str, ...] | None:
        columns = [self.schema.used[place] for place in self.schema.scales]
        are_plain = all(c.role in (Role.NUMBER, Role.COUNT) for c in columns)
        return tuple(c.name for c in columns) if len(columns) == 2 and are_plain else None

    def _ellipses(self, model: FittedModel, points: pd.DataFrame) -> tuple[Array, Floats, Floats]:
        ids, labels = np.unique(points["id"], return_inverse=True)
        places = points[["x", "y"]].to_numpy()[:, None]
        sizes, means, scatters = Moments.labelled(places, labels, len(ids))
        return ids, means[:, 0], scatters[:, 0] / sizes[:, None, None]


def _unread(schema: Schema, frame: pd.DataFrame, values: Floats) -> Iterator[str]:
    """What to say of cells that mean nothing to the model."""
    for column, found in zip(schema.used, values.T, strict=True):
        name = match_column(frame.columns, column.name)
        if column.is_categorical:
            n, fate = int((found == 0).sum()), "counted as rare"
        else:
            n = count_filled(frame[name]) - int(np.isfinite(found).sum()) if name else 0
            fate = "taken as missing"
        if n > 0:
            yield f"In {column.name!r}: an unknown value in {counted(n, 'cell')}, {fate}."
