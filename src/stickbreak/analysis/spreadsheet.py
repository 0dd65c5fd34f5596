"""CSV that a spreadsheet opens safely: a cell that starts like a formula stays text."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

_ENCODING = "utf-8-sig"  # Without the byte-order mark, Excel assumes a legacy encoding.
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?\Z"
# Apostrophes before a formula are guarded too, so that the guard can be taken off again.
_FORMULA = re.compile(rf"(?!{_NUMBER})'*(?:[\t\r]|\s*[=+\-@])")


def write_csv(table: pd.DataFrame, target: Path | IO[str]) -> None:
    # With both characters in the line end, a cell that holds either one is quoted.
    _map_text(table, _guard).to_csv(target, index=False, encoding=_ENCODING, lineterminator="\r\n")


def read_csv(source: Path | IO[str], types: Callable[[str], Any] = lambda _: str) -> pd.DataFrame:
    """Read what `write_csv` wrote. `types` gives a column's type from its name."""
    names = pd.read_csv(source, encoding=_ENCODING, nrows=0).columns
    if not isinstance(source, Path):
        source.seek(0)
    table = pd.read_csv(
        source,
        encoding=_ENCODING,
        dtype={name: types(name) for name in names},
        keep_default_na=False,
        na_values={name: [""] for name in names if types(name) is not str},
        skip_blank_lines=False,
    )
    return _map_text(table, _unguard)


def _map_text(table: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if not is_numeric_dtype(dtype):
            table[name] = table[name].map(change)
    return table.rename(columns=change)


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguard(cell: Any) -> Any:
    guarded = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell, 1)
    return cell[1:] if guarded else cell
