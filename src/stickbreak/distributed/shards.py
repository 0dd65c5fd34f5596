"""A corpus in pieces on workers, as chains of pure tasks.

When a worker dies, Dask runs the lost tasks again on another, and they give the same results.
Gathering the topics now and then starts the chains afresh, which bounds what must be run again.
"""

import warnings
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from stickbreak.arrays import Array, TopicIds
from stickbreak.distributed import tasks
from stickbreak.errors import InputError
from stickbreak.inference.threads import equal_ranges
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.word_tables import DenseTable

_LONGEST_CHAIN = 50  # Steps.
_PATIENCE = 60.0  # Seconds to wait once no worker is left.


def worker_addresses(client: Any) -> list[str]:
    return sorted(client.nthreads())


class Shards:
    """Each worker also holds a copy of the table, which only its changes keep current."""

    def __init__(self, client: Any, tokens: Tokens, n_shards: int) -> None:
        starts = tokens.doc_starts
        ranges = [(a, b) for a, b in equal_ranges(starts, n_shards) if starts[a] < starts[b]]
        self._client, self._spans = client, [slice(starts[a], starts[b]) for a, b in ranges]
        self._threads: dict[str, int] = client.nthreads()
        workers = sorted(self._threads)
        self._homes = [workers[shard % len(workers)] for shard in range(len(ranges))]
        self._tokens = [
            self._submit(home, itemgetter(0), [tokens.of_documents(*docs)])
            for home, docs in zip(self._homes, ranges, strict=True)
        ]
        self._shards: list[Any] = []
        self._tables: dict[str, Any] = {}
        self._sent: DenseTable | None = None
        self._n_steps = 0

    def __len__(self) -> int:
        return len(self._homes)

    @property
    def is_due_for_gathering(self) -> bool:
        return self._n_steps >= _LONGEST_CHAIN

    def place(self, topics: TopicIds) -> None:
        """Start the chains. The topics go in the tasks, since scattered data cannot be remade."""
        self._rehome()
        self._shards = [
            self._submit(home, tasks.placed, tokens, np.array(topics[span]))
            for home, tokens, span in zip(self._homes, self._tokens, self._spans, strict=True)
        ]
        self._sent, self._n_steps = None, 0

    def gather_into(self, topics: TopicIds) -> None:
        for span, part in zip(self._spans, self._fetch(0, range(len(self))), strict=True):
            topics[span] = part

    def relabel(self, new_ids: TopicIds) -> None:
        pairs = zip(self._homes, self._shards, strict=True)
        self._shards = [self._submit(home, tasks.relabelled, s, new_ids) for home, s in pairs]

    def total(
        self, function: Callable[..., Array], table: DenseTable | None, *arguments: Any
    ) -> Array:
        tables, results = table and self._send(table), []
        for shard, home in enumerate(self._homes):
            given = self._tokens[shard], self._shards[shard], *((0, tables[home]) if tables else ())
            results.append(
                self._submit(home, tasks.passed_over, function, shard, *given, *arguments)
            )
        return np.asarray(np.sum(self._gather(results), axis=0))

    def step(
        self,
        function: Callable[..., Any],
        table: DenseTable,
        shared: tasks.Shared,
        arguments: dict[int, tuple[Any, ...]],
    ) -> list[tasks.Changes]:
        """Run a step on the shards that `arguments` has entries for."""
        self._rehome()
        tables = self._send(table)
        for shard, own in arguments.items():
            home = self._homes[shard]
            n_threads = max(self._threads[home] // self._homes.count(home), 1)
            given = self._tokens[shard], self._shards[shard], tables[home]
            self._shards[shard] = self._submit(
                home, tasks.stepped, function, *given, shared._replace(n_threads=n_threads), *own
            )
        self._n_steps += 1
        return self._fetch(1, list(arguments))

    def _send(self, table: DenseTable) -> dict[str, Any]:
        if self._sent is None or self._sent.layout.shape != table.layout.shape:
            self._sent, self._tables = DenseTable(np.zeros_like(table.layout)), {}
        changes = table.since(self._sent.layout)
        if changes.nnz or not self._tables:
            self._sent.add(changes)
            self._tables = {
                home: self._submit(home, tasks.caught_up, self._tables.get(home), changes)
                for home in set(self._homes)
            }
        return self._tables

    def _rehome(self) -> None:
        """Give the shards of workers that have gone to those with the fewest."""
        self._threads |= (present := self._client.nthreads())
        for shard, home in enumerate(self._homes):
            if present and home not in present:
                self._homes[shard], self._sent = min(sorted(present), key=self._homes.count), None

    def _fetch(self, item: int, shards: Sequence[int]) -> list[Any]:
        return self._gather(
            [self._submit(self._homes[s], itemgetter(item), self._shards[s]) for s in shards]
        )

    def _gather(self, futures: list[Any]) -> list[Any]:
        for future in futures:
            while not future.done():
                try:
                    future.exception(timeout=_PATIENCE)
                except TimeoutError:
                    if not worker_addresses(self._client):
                        raise InputError(
                            "Every worker has gone; start some, and resume the fit."
                        ) from None
        return list(self._client.gather(futures))

    def _submit(self, home: str, function: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(
                function, *arguments, pure=False, workers=[home], allow_other_workers=True
            )
