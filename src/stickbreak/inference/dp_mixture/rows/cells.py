"""Rows as a mixture of Gaussians and categories sees them."""

from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Array, Counts, Flags, Floats


class RowCells(NamedTuple):
    """Each number is known to lie between two bounds.

    They are equal for an exact value, apart for a rounded one, and infinite for a missing one.
    """

    lower: Floats  # (n_rows, n_blocks, size)
    upper: Floats
    levels: Counts  # (n_rows, n_categorical) numbered on through all the columns; -1 if missing

    @classmethod
    def exact(cls, points: Floats, levels: Counts | None = None) -> Self:
        no_levels = np.zeros((len(points), 0), np.int32)
        return cls(points, points, no_levels if levels is None else levels)

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.lower[rows], self.upper[rows], self.levels[rows])

    @property
    def missing(self) -> Flags:
        return np.asarray(np.isinf(self.lower) & np.isinf(self.upper))

    @property
    def are_exact(self) -> bool:
        return np.array_equal(self.lower, self.upper)
