"""A column whose cells are vectors, as lists or as a file spells them: [0.1, -0.2]."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.arrays import Floats
from stickbreak.errors import InputError
from stickbreak.sources.cells.columns import is_missing
from stickbreak.sources.cells.long_cells import LongCell
from stickbreak.wording import counted


def as_vectors(cells: Sequence[Any], where: str) -> Floats:
    """Return a row for each cell, of NaN if it is empty."""
    vectors = None
    for row, cell in enumerate(cells):
        try:
            vector = _vector(cell)
        except (ValueError, TypeError):
            raise InputError(
                f"Row {row + 1} of {where} holds {str(cell)[:60]!r}, which is not a whole list of "
                "numbers; write it like [0.1, -0.2]."
            ) from None
        if not len(vector):
            continue
        if vectors is None:
            vectors = np.full((len(cells), len(vector)), np.nan)
        if len(vector) != vectors.shape[1]:
            raise InputError(
                f"Row {row + 1} of {where} has {counted(len(vector), 'number')} where the first "
                f"has {vectors.shape[1]:,}; give vectors of one length."
            )
        vectors[row] = vector
    if vectors is None:
        raise InputError(f"There are no numbers in {where}; give a vector for each row.")
    return vectors


def _vector(cell: Any) -> Floats:
    if isinstance(cell, str | LongCell):
        text = str(cell).strip()
        cell = [] if is_missing(text) else text.strip("[](){}").replace(",", " ").split()
    return np.array([] if pd.isna(cell) is True else cell, np.float64).ravel()
