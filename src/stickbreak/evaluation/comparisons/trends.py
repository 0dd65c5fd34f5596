"""How the shares of components change over time."""

import numpy as np
import pandas as pd

from stickbreak.arrays import Flags, Ints
from stickbreak.errors import InputError
from stickbreak.evaluation.comparisons.contrasts import LEVEL, Cells, Rows, checked_rows
from stickbreak.evaluation.comparisons.periods import Periods, choose_periods, instants


def trends(shares: pd.DataFrame, times: pd.Series, units: pd.Series | None = None) -> pd.DataFrame:
    """Return each component's share in each period that holds a row, with a 95% interval.

    `shares` has a column for each component, named by its id, and `times` holds numbers or
    datetimes. Rows that lack either are left out. The columns are `id, period, start, end, rows,
    units, share, low, high`; a period includes its start and not its end.
    """
    rows, periods = _divide(shares, times, units)
    n_components = shares.shape[1]
    table = pd.DataFrame(
        {
            "id": np.tile(shares.columns, len(periods.starts)),
            "period": np.repeat(periods.names, n_components),
            "start": periods.starts.repeat(n_components),
            "end": periods.ends.repeat(n_components),
            **Cells.of(rows, periods.of_rows).estimates(),
        }
    )
    return table.sort_values("id", kind="stable", ignore_index=True)


def shifts(shares: pd.DataFrame, times: pd.Series, units: pd.Series | None = None) -> pd.DataFrame:
    """Compare the last third of the periods of `trends` with the first, the greatest rise first.

    The columns are `id, early, late` (the two spans' names), `share_early, share_late, change,
    p_value, differs`, with `p_value` corrected for the number of components. With one period
    there are no rows.
    """
    rows, periods = _divide(shares, times, units)
    n, period = len(periods.starts), periods.of_rows
    third = max(round(n / 3), 1)
    cells = Cells.of(
        rows, np.select([period < 0, period < third, period >= n - third], [-1, 0, 1], -1)
    )
    gaps, p_values = cells.differences()
    table = pd.DataFrame(
        {
            "id": shares.columns,
            "early": periods.name(0, third - 1),
            "late": periods.name(n - third, n - 1),
            "share_early": cells.means[0],
            "share_late": cells.means[-1],
            "change": gaps[-1],
            "p_value": p_values[-1],
            "differs": p_values[-1] <= 1 - LEVEL,
        }
    ).dropna(subset="change")
    return table.sort_values("change", ascending=False, kind="stable", ignore_index=True)


def periods_of(
    answered: Flags, times: pd.Series, units: pd.Series | None = None
) -> tuple[Ints, list[str]]:
    """Return each row's period of `trends`, or -1, and the periods' names."""
    periods = _divide(pd.DataFrame(np.where(answered, 0, np.nan)), times, units)[1]
    return periods.of_rows, periods.names


def _divide(
    shares: pd.DataFrame, times: pd.Series, units: pd.Series | None
) -> tuple[Rows, Periods]:
    values = instants(times)
    rows = checked_rows(shares, np.isfinite(values), units)
    if not rows.usable.any():
        raise InputError("No row has both an answer and a time; choose another column with --time.")
    return rows, choose_periods(values, rows.units, rows.usable)
