"""From a table's rows to the cells that its mixture explains."""

from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Floats
from stickbreak.fitted.subspace import WIDE, Subspace
from stickbreak.inference.dp_mixture.rows.cells import RowCells
from stickbreak.table.schema import Schema, TableRows


class Encoding(NamedTuple):
    schema: Schema
    subspace: Subspace | None  # Of many latent values, which are then taken at their middles.

    @classmethod
    def of(cls, rows: TableRows) -> Self:
        schema, is_wide = rows.schema, len(rows.schema.scales) > WIDE and len(rows) > 2
        return cls(schema, Subspace.above_noise(schema.middles(rows.values)) if is_wide else None)

    @property
    def shape(self) -> tuple[int, int]:
        return 1, len(self.subspace.axes if self.subspace else self.schema.scales)

    def middles(self, values: Floats) -> Floats:
        """A latent point for each row, with 0 where a number is missing."""
        middles = self.schema.middles(values)
        points = self.subspace.coordinates(middles) if self.subspace else np.nan_to_num(middles)
        return np.ascontiguousarray(points[:, None])

    def cells(self, values: Floats) -> RowCells:
        if self.subspace:
            return RowCells.exact(self.middles(values), self.schema.levels(values))
        lower, upper = (np.ascontiguousarray(side[:, None]) for side in self.schema.bounds(values))
        return RowCells(lower, upper, self.schema.levels(values))

    def log_remainders(self, values: Floats, left_out: bool = False) -> Floats:
        """What the directions outside the subspace add to each row's log density."""
        if not self.subspace:
            return np.zeros(len(values))
        return self.subspace.log_remainders(self.schema.middles(values), left_out)

    def rows(self, latents: Floats, levels: Array, rng: np.random.Generator) -> TableRows:
        if subspace := self.subspace:
            latents = latents @ subspace.loadings + subspace.draw_remainders(len(latents), rng)
        return TableRows(self.schema, self.schema.values(latents, levels))
