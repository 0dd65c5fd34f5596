"""A pool of threads for kernels, which release the interpreter lock."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np

from stickbreak.arrays import Array

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Threads:
    """Maps a function over items. How work is cut into items must never depend on `n_threads`."""

    def __init__(self, n_threads: int = 1) -> None:
        self._pool = ThreadPoolExecutor(n_threads, "stickbreak") if n_threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        items = list(items)
        if self._pool is None or len(items) == 1:
            return [function(item) for item in items]
        return list(self._pool.map(function, items))


def equal_ranges(starts: Array, n_ranges: int) -> list[tuple[int, int]]:
    """Cut items into consecutive ranges of nearly equal mass, given the mass before each item.

    `starts` has one more entry than there are items: the total.
    """
    inner = np.searchsorted(starts, np.arange(1, n_ranges) * (starts[-1] / n_ranges))
    return list(pairwise([0, *inner.tolist(), len(starts) - 1]))
