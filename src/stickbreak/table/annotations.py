"""What people write among a column's numbers: a unit, a scale's labels, a code for no answer."""

from collections import Counter

import numpy as np
import pandas as pd
import regex

from stickbreak.arrays import Floats
from stickbreak.sources.cells.columns import as_strings, folded, is_missing

ANY_LABEL = "*"  # In place of a unit, for a scale such as "1 - Never", 2, 3, 4, "5 - Always".

_WITH_UNIT = regex.compile(r"\s*([-+<>]?\d[\d.,' ]*?) ?((?:°| \p{L}|\p{Ll})[\p{L}/²³]{0,9})\s*")
_WITH_LABEL = regex.compile(r"\s*(\d\d?) ?([-–=:(] ?\p{L}.*)")
_SAMPLED_CELLS, _MOSTLY = 500, 0.9
_CODES = [sign * (10.0**digits - 1) for digits in range(2, 8) for sign in (1, -1)] + [-9.0]


def find_unit(cells: pd.Series) -> str:
    """The unit that nearly all cells share, `ANY_LABEL`, or else nothing."""
    if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.CategoricalDtype):
        return ""
    sample = as_strings(cells.iloc[:: len(cells) // _SAMPLED_CELLS + 1])
    filled = [cell for cell in sample if not is_missing(cell)]
    units = Counter(_singular(found[2]) for found in map(_WITH_UNIT.fullmatch, filled) if found)
    if units and max(units.values()) >= _MOSTLY * len(filled):
        return units.most_common(1)[0][0]
    n_labelled = sum(bool(_WITH_LABEL.fullmatch(cell)) for cell in filled)
    n_bare = sum(cell.strip().isdecimal() for cell in filled)
    is_scale = n_labelled and n_bare and n_labelled + n_bare >= _MOSTLY * len(filled)
    return ANY_LABEL if is_scale else ""


def without_unit(cells: pd.Series, unit: str) -> pd.Series:
    """A cell with another unit stays as it is, and so is no number."""
    pattern = _WITH_LABEL if unit == ANY_LABEL else _WITH_UNIT

    def bare(cell: object) -> object:
        found = pattern.fullmatch(cell) if isinstance(cell, str) else None
        return found[1] if found and unit in (ANY_LABEL, _singular(found[2])) else cell

    return cells.astype(object).map(bare) if unit else cells


def find_missing_codes(values: Floats) -> tuple[float, ...]:
    """Numbers such as 99 and -999 that lie further from all the others than those are spread."""
    others = values[np.isfinite(values) & ~np.isin(values, _CODES)]
    if len(np.unique(others)) < 3 or len(others) < np.isfinite(values).sum() / 2:
        return ()
    least, most = others.min() - np.ptp(others), others.max() + np.ptp(others)
    codes = np.intersect1d(values, _CODES)
    return tuple(codes[(codes < least) | (codes > most)].tolist())


def _singular(unit: str) -> str:
    return folded(unit).removesuffix("s") or "s"
