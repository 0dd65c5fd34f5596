"""How the shares of components differ between groups of rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stickbreak.arrays import Ints
from stickbreak.errors import InputError
from stickbreak.evaluation.comparisons.contrasts import LEVEL, Cells, checked_rows
from stickbreak.sources import number_labels
from stickbreak.sources.cells.labels import label_numbers

MAX_GROUPS = 1000

_NOTHING_TO_COMPARE = "No row has both an answer and a group; choose another column with --by."


def groups(shares: pd.DataFrame, groups: pd.Series, units: pd.Series | None = None) -> pd.DataFrame:
    """Return each component's share in each group, and how it differs from the other groups'.

    `shares` has a column for each component, named by its id. Rows without shares or without a
    label are left out. The columns are `id, group, rows, units, share, low, high, difference,
    p_value, differs`; within a component, groups that are all numbers come in their order, and
    others from the one with most units. `p_value` is corrected for every comparison in the
    table, and is missing for a group of one unit.
    """
    codes, names = checked_groups(groups)
    rows = checked_rows(shares, codes >= 0, units)
    present = np.unique(codes[rows.usable])
    if not len(present):
        raise InputError(_NOTHING_TO_COMPARE)
    cells = Cells.of(rows, np.where(rows.usable, np.searchsorted(present, codes), -1))
    gaps, p_values = cells.differences()
    table = pd.DataFrame(
        {
            "id": np.tile(shares.columns, len(present)),
            "group": np.array(names, object)[present].repeat(shares.shape[1]),
            **cells.estimates(),
            "difference": gaps.ravel(),
            "p_value": p_values.ravel(),
            "differs": p_values.ravel() <= 1 - LEVEL,
        }
    )
    numbers = label_numbers(names)[present].repeat(shares.shape[1])
    table["rank"] = -table["units"] if np.isnan(numbers).any() else numbers
    return table.sort_values(["id", "rank", "group"], ignore_index=True).drop(columns="rank")


def joined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack the tables of several columns, named in `by`, and correct for their number too."""
    table = pd.concat([each.assign(by=name) for name, each in tables.items()], ignore_index=True)
    p_values = (table["p_value"] * len(tables)).clip(upper=1)
    return table.assign(p_value=p_values, differs=p_values <= 1 - LEVEL)


def checked_groups(labels: pd.Series) -> tuple[Ints, list[str]]:
    codes, names = number_labels(labels)
    if not names:
        raise InputError(_NOTHING_TO_COMPARE)
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"The column holds {len(names):,} groups and the limit is {MAX_GROUPS:,}; "
            "choose another for --by."
        )
    return codes, names
