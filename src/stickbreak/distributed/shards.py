"""A corpus in pieces on workers, as chains of pure tasks.

When a worker dies, Dask runs the lost tasks again on another, and they give the same results.
Gathering the topics now and then starts the chains afresh, which bounds what must be run again.
"""

import warnings
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from stickbreak.arrays import CountMatrix, Ints, TopicIds
from stickbreak.distributed import tasks
from stickbreak.errors import InputError
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.independent import SweepPlan
from stickbreak.inference.topics.word_tables import DenseTable
from stickbreak.parallel.threads import equal_ranges

_LONGEST_CHAIN = 50  # Sweeps.
_BRANCHES = 4
_PATIENCE = 60.0  # Seconds to wait once no worker is left.


def worker_addresses(client: Any) -> list[str]:
    return sorted(client.nthreads())


def submitted(client: Any, function: Callable[..., Any], *arguments: Any, **place: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(function, *arguments, pure=False, **place)


def gathered(client: Any, futures: list[Any]) -> list[Any]:
    """Dask itself would wait for ever if no worker is left."""
    for future in futures:
        while not future.done():
            try:
                future.exception(timeout=_PATIENCE)
            except TimeoutError:
                if not worker_addresses(client):
                    raise InputError(
                        "Every worker has gone; start some, and resume the fit."
                    ) from None
    return list(client.gather(futures))


class Shards:
    """Each worker also holds a copy of the table, which only its changes keep current."""

    def __init__(self, client: Any, tokens: Tokens, n_shards: int) -> None:
        runs = tokens.runs
        groups = [runs[a:b] for a, b in equal_ranges(np.arange(len(runs) + 1), n_shards) if a < b]
        self._spans = [slice(*tokens.doc_starts[[group[0][0], group[-1][1]]]) for group in groups]
        self._client = client
        self._threads: dict[str, int] = client.nthreads()
        workers = sorted(self._threads)
        self._homes = [workers[shard % len(workers)] for shard in range(len(groups))]
        self._shards = [
            self._submit(home, itemgetter(0), [tasks.Shard.of(tokens, group)])
            for home, group in zip(self._homes, groups, strict=True)
        ]
        self._states: list[Any] = []
        self._tables: dict[str, Any] = {}
        self._sent: DenseTable | None = None
        self._n_steps = 0

    @property
    def is_due_for_gathering(self) -> bool:
        return self._n_steps >= _LONGEST_CHAIN

    def place(self, topics: TopicIds) -> None:
        """Start the chains. The topics go in the tasks, since scattered data cannot be remade."""
        self._rehome()
        self._states = [
            self._submit(home, tasks.placed, shard, np.array(topics[span]))
            for home, shard, span in zip(self._homes, self._shards, self._spans, strict=True)
        ]
        self._sent, self._n_steps = None, 0

    def gather_into(self, topics: TopicIds) -> None:
        parts = [self._submit(home, itemgetter(0), state) for home, _, state in self._each()]
        for span, part in zip(self._spans, gathered(self._client, parts), strict=True):
            topics[span] = part

    def relabel(self, new_ids: TopicIds) -> None:
        self._states = [
            self._submit(home, tasks.relabelled, state, new_ids) for home, _, state in self._each()
        ]

    def total(
        self, function: Callable[..., Ints], table: DenseTable | None, *arguments: Any
    ) -> Ints:
        tables, results = table and self._send(table), []
        for home, shard, state in self._each():
            slab = (0, tables[home]) if tables else ()
            given = shard, state, self._threads_a_shard(home), *slab
            results.append(self._submit(home, tasks.passed_over, function, *given, *arguments))
        return np.asarray(np.sum(gathered(self._client, results), axis=0))

    def sweep(self, plan: SweepPlan, table: DenseTable) -> CountMatrix:
        """Return the changes to the table. The workers make them to their copies meanwhile."""
        self._rehome()
        frozen = {
            home: self._submit(home, tasks.frozen, plan, copy, self._threads[home])
            for home, copy in self._send(table).items()
        }
        self._states = [
            self._submit(
                home, tasks.stepped, *own, frozen[home], table.shape, self._threads_a_shard(home)
            )
            for home, *own in self._each()
        ]
        self._n_steps += 1
        self._catch_up(total := self._summed_changes())
        changes: CountMatrix = gathered(self._client, [total])[0]
        assert self._sent is not None
        self._sent.add(changes)
        return changes

    def _summed_changes(self) -> Any:
        """Sum on each worker, and then up a tree, so that none receives more than a few parts."""
        level = []
        for home in self._tables:
            states = [state for own, _, state in self._each() if own == home]
            level.append((home, self._submit(home, tasks.summed, *states)))
        while len(level) > 1:
            branches = [dict(level[n : n + _BRANCHES]) for n in range(0, len(level), _BRANCHES)]
            level = [
                (home := min(parts), self._submit(home, tasks.summed, *parts.values()))
                for parts in branches
            ]
        return level[0][1]

    def _send(self, table: DenseTable) -> dict[str, Any]:
        """Return the workers' copies, with whatever the sampler has changed between sweeps."""
        if self._sent is None or self._sent.shape != table.shape:
            self._sent, self._tables = table.copy(), dict.fromkeys(self._homes)
            self._catch_up(table.to_sparse())
        elif not np.array_equal(table.layout, self._sent.layout):
            self._catch_up(DenseTable(table.layout - self._sent.layout).to_sparse())
            self._sent = table.copy()
        return self._tables

    def _catch_up(self, changes: Any) -> None:
        self._tables = {
            home: self._submit(home, tasks.caught_up, copy, changes)
            for home, copy in self._tables.items()
        }

    def _each(self) -> Iterator[tuple[str, Any, Any]]:
        return zip(self._homes, self._shards, self._states, strict=True)

    def _threads_a_shard(self, home: str) -> int:
        return max(self._threads[home] // self._homes.count(home), 1)

    def _rehome(self) -> None:
        """Give the shards of workers that have gone to those with the fewest."""
        self._threads |= (present := self._client.nthreads())
        for shard, home in enumerate(self._homes):
            if present and home not in present:
                self._homes[shard], self._sent = min(sorted(present), key=self._homes.count), None

    def _submit(self, home: str, function: Callable[..., Any], *arguments: Any) -> Any:
        place = {"workers": [home], "allow_other_workers": True}
        return submitted(self._client, function, *arguments, **place)
