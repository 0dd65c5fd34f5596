"""CSV that a spreadsheet opens safely: a cell that starts like a formula stays text."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from stickbreak.memory import stretches
from stickbreak.sources.cells.columns import each_string

_ENCODING = "utf-8-sig"  # Without the byte-order mark, Excel assumes a legacy encoding.
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?\Z"
# Apostrophes before a formula are guarded too, so that the guard can be taken off again.
_FORMULA = re.compile(rf"(?!{_NUMBER})'*(?:[\t\r]|\s*[=+\-@])")
_SPECIAL = re.compile(r'[",\r\n]')
_DELICATE = re.compile(rf"{_SPECIAL.pattern}|\0['\s=+\-@]")  # In cells that each follow a NUL.


def write_csv(table: pd.DataFrame, target: Path | IO[str]) -> None:
    if isinstance(target, Path):
        with target.open("w", encoding=_ENCODING, newline="") as file:
            write_csv(table, file)
        return
    if table.index.name:  # As the actual classes of a confusion table have.
        table = table.reset_index(allow_duplicates=True)
    # The csv module would search every number for commas, which takes most of its time.
    rows = chain(
        [[_quoted(str(_guard(name))) for name in table.columns]], spelled_rows(table, _quoted)
    )
    lone = '""' * (table.shape[1] == 1)  # An empty line would be no row.
    target.writelines(f"{','.join(row) or lone}\r\n" for row in rows)


def spelled_rows(
    table: pd.DataFrame, wrap: Callable[[str], str] = str
) -> Iterator[tuple[str, ...]]:
    """Each row's cells as they are written, whichever types they were read as."""
    if not table.shape[1]:
        yield from [()] * len(table)
    for part in stretches(len(table), table.shape[1]):
        yield from zip(*(_cells(c, wrap) for _, c in table.iloc[part].items()), strict=True)


def plain_cell(cell: str | None) -> bytes:
    """For comparing exports. One gap in a column of whole numbers gives them all a ".0"."""
    return (cell or "").strip().removesuffix(".0").encode(errors="replace")


def _cells(column: pd.Series, wrap: Callable[[str], str]) -> list[Any]:
    if not is_numeric_dtype(column):
        cells = list(each_string(column))
        if not _DELICATE.search("\0".join(["", *cells])):  # Most columns, such as ids.
            return cells
        return list(map(cache(lambda cell: wrap(_guard(cell))), cells))
    codes, distinct = pd.factorize(column)  # Shares repeat, and spelling a float is slow.
    return cast(list[str], np.array([*map(str, distinct.tolist()), ""], object)[codes].tolist())


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _SPECIAL.search(cell) else cell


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
    for name, dtype in table.dtypes.items():
        if not is_numeric_dtype(dtype):
            table[name] = table[name].map(unguard).astype(dtype)
    return table.rename(columns=unguard)


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: Any) -> Any:
    guarded = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell, 1)
    return cell[1:] if guarded else cell
