"""Long cells of a large file wait on disk, and a small stand-in takes their place in the table."""

import mmap
from functools import cached_property
from typing import Any

import pandas as pd

from stickbreak.memory import Spool, is_large

_LONG = 80  # Characters. A shorter cell takes no more room than its stand-in.
_ALWAYS_HELD = 1000  # Long cells, so that the rows that show a table's layout are plain strings.


class LongCellStore:
    def __init__(self) -> None:
        self._spool, self._n_cells, self._n_characters = Spool(), 0, 0

    def keep(self, cell: str) -> Any:
        """Return the cell or its stand-in, which must not be read until all cells are kept."""
        if len(cell) < _LONG:
            return cell
        self._n_cells, self._n_characters = self._n_cells + 1, self._n_characters + len(cell)
        if self._n_cells <= _ALWAYS_HELD or not is_large(self._n_characters):
            return cell
        start = self._spool.size
        self._spool.write(cell.encode(errors="surrogatepass"))
        return LongCell(self, start, self._spool.size)

    @cached_property
    def content(self) -> bytes | mmap.mmap:
        return self._spool.to_buffer()


def with_long_cells_stored(frame: pd.DataFrame) -> pd.DataFrame:
    """For a table that a helper has read, which could only send it whole."""
    store, frame = LongCellStore(), frame.copy(deep=False)
    for name, column in frame.items():
        cells = column.tolist() if column.dtype == object else []
        if is_large(sum(len(cell) for cell in cells if type(cell) is str)):
            kept = [store.keep(cell) if type(cell) is str else cell for cell in cells]
            frame[name] = pd.Series(kept, frame.index, dtype=object)
    return frame


class LongCell:
    __slots__ = "_end", "_start", "_store"

    def __init__(self, store: LongCellStore, start: int, end: int) -> None:
        self._store, self._start, self._end = store, start, end

    def __str__(self) -> str:
        return self._store.content[self._start : self._end].decode(errors="surrogatepass")
