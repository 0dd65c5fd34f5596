"""A pool of threads for kernels, which release the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np

from stickbreak.arrays import Array

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_GROUPS_A_THREAD = 2


class Threads:
    """Maps a function over items. How work is cut into items must never depend on `n_threads`."""

    def __init__(self, n_threads: int = 1, device: str = "cpu") -> None:
        self.n_threads = n_threads
        self.device = device  # Where a topic model sweeps and folds in, in place of the threads.
        # The caller works too, and each helper has a queue of its own.
        self._helpers = [ThreadPoolExecutor(1, "stickbreak") for _ in range(n_threads - 1)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for helper in self._helpers:
            helper.shutdown(cancel_futures=True)

    def map(self, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """Each thread starts on the same stretch of items every time, whose data it may still
        have in its cache, and then helps the others from their far ends."""
        items, results = list(items), {}
        n_threads = min(self.n_threads, len(items))
        if n_threads <= 1:
            return [function(item) for item in items]
        cuts = [len(items) * n // n_threads for n in range(n_threads + 1)]
        queues = [deque(range(*stretch)) for stretch in pairwise(cuts)]

        def work(own: int) -> None:
            for take in (queues[own].popleft, *(queue.pop for queue in queues)):
                while (index := _next(take)) is not None:
                    results[index] = function(items[index])

        helping = [
            helper.submit(work, n) for n, helper in enumerate(self._helpers[: n_threads - 1], 1)
        ]
        try:
            work(0)
        finally:
            for queue in queues:
                queue.clear()
        for future in helping:
            future.result()
        return [results[index] for index in range(len(items))]

    def total(self, function: Callable[[_Item], Array], items: Sequence[_Item]) -> Array:
        """Sum arrays of whole numbers, whose order cannot matter, with few in memory at once."""
        n_groups = min(len(items), _GROUPS_A_THREAD * self.n_threads)
        groups = (items[n::n_groups] for n in range(n_groups))
        return reduce(np.add, self.map(lambda group: reduce(np.add, map(function, group)), groups))


ONE_THREAD = Threads()


def _next(take: Callable[[], int]) -> int | None:
    try:
        return take()
    except IndexError:
        return None


def equal_ranges(starts: Array, n_ranges: int) -> list[tuple[int, int]]:
    """Cut items into consecutive ranges of nearly equal mass, given the mass before each item.

    `starts` has one more entry than there are items: the total.
    """
    inner = np.searchsorted(starts, np.arange(1, n_ranges) * (starts[-1] / n_ranges))
    return list(pairwise([0, *inner.tolist(), len(starts) - 1]))
