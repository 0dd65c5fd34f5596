"""Rows that are copies of others. To a mixture, a point that recurs exactly is a tight cluster."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak.arrays import Floats, Ints
from stickbreak.table.scaling import rounding_step

FEW_DISTINCT = 20  # With fewer distinct rows than this, their repeats are all that there is to see.

_NEGLIGIBLE = 1e-4  # The chance that a row has a twin, if the columns were independent.


class Repeats(NamedTuple):
    kept: Ints  # The rows to fit.
    stand_ins: Ints  # (n_rows,) for each row, a place among those

    @classmethod
    def none(cls, n_rows: int) -> Self:
        return cls(np.arange(n_rows), np.arange(n_rows))

    @classmethod
    def among(cls, values: Floats, are_numbers: Sequence[bool] | None = None) -> Self:
        """Count copies once, unless chance would make them, as it does in a few ratings.

        Rows whose numbers are all 0 are no copies either: they are customers who did nothing.
        """
        hashes = pd.util.hash_pandas_object(pd.DataFrame(values + 0.0), index=False)
        keys = hashes.to_numpy(copy=True)
        distinct = values[np.unique(keys, return_index=True)[1]]
        if not FEW_DISTINCT <= len(distinct) < len(values):
            return cls.none(len(values))
        if len(values) * np.prod([_chance_of_a_tie(column) for column in distinct.T]) > _NEGLIGIBLE:
            return cls.none(len(values))
        numbers = values if are_numbers is None else values[:, np.array(are_numbers)]
        idle = np.flatnonzero((numbers == 0).any(axis=1) & ~np.nan_to_num(numbers).any(axis=1))
        keys[idle] = idle
        stand_ins = pd.factorize(keys)[0]
        return cls(np.unique(stand_ins, return_index=True)[1], stand_ins)


def _chance_of_a_tie(column: Floats) -> float:
    """Among distinct rows. A lone column has no tie there, but its grid shows that it would."""
    values, counts = np.unique(column, return_counts=True)
    seen = counts @ (counts - 1) / (len(column) * (len(column) - 1))
    values = values[~np.isnan(values)]
    step = rounding_step(values) if len(values) else 0
    return float(max(seen, step and step / np.ptp(values)))
