"""What runs on a worker. Dask may run a task twice, so none changes its arguments."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Self, cast

import numpy as np

from stickbreak.arrays import CountMatrix, Ints, TopicIds, WordIds
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.independent import DocumentRange, FrozenTopics, SweepPlan
from stickbreak.inference.topics.word_tables import DenseTable
from stickbreak.parallel.threads import Threads


class Shard(NamedTuple):
    """Some of `Tokens.runs`. They are the tasks of one machine too, so the results are the same."""

    run_starts: list[Ints]  # The documents of each, as positions in `words`.
    words: WordIds
    first_position: int

    @classmethod
    def of(cls, tokens: Tokens, runs: list[tuple[int, int]]) -> Self:
        starts = tokens.doc_starts
        first, end = int(starts[runs[0][0]]), starts[runs[-1][1]]
        run_starts = [starts[a : b + 1] - first for a, b in runs]
        return cls(run_starts, np.array(tokens.words[first:end]), first)

    def documents(self, topics: TopicIds) -> list[DocumentRange]:
        words, topics = _own(self.words), _own(topics)
        return [DocumentRange(_own(s), words, topics, self.first_position) for s in self.run_starts]


class ShardState(NamedTuple):
    topics: TopicIds
    changes: CountMatrix | None = None  # To the table, in the sweep that led here.


def placed(_: Shard, topics: TopicIds) -> ShardState:
    return ShardState(topics)


def relabelled(state: ShardState, new_ids: TopicIds) -> ShardState:
    return ShardState(new_ids[state.topics])


def caught_up(table: DenseTable | None, changes: CountMatrix) -> DenseTable:
    if table is None:
        return DenseTable.of(changes)
    table = table.copy()
    table.add(changes)
    return table


def frozen(plan: SweepPlan, table: DenseTable, n_threads: int) -> FrozenTopics:
    with Threads(n_threads) as threads:
        return plan.freeze(_own(table), threads)


def stepped(
    shard: Shard, state: ShardState, topics: FrozenTopics, shape: tuple[int, int], n_threads: int
) -> ShardState:
    """Sweep a shard. `shape` is that of the table."""
    topics, runs = FrozenTopics(*map(_own, topics)), shard.documents(state.topics)
    after, changes = np.empty_like(state.topics), DenseTable.empty(shape)
    with Threads(n_threads) as threads:
        threads.map(lambda docs: topics.resample(docs, after), runs)
        changes.move(runs[0].words, runs[0].topics, after, threads)
        return ShardState(after, changes.to_sparse(threads))


def summed(*parts: ShardState | CountMatrix) -> CountMatrix:
    changes = (part.changes if isinstance(part, ShardState) else part for part in parts)
    return cast(CountMatrix, reduce(add, changes))


def passed_over(
    function: Callable[..., Ints], shard: Shard, state: ShardState, n_threads: int, *arguments: Any
) -> Ints:
    arguments = tuple(a.layout if isinstance(a, DenseTable) else a for a in map(_own, arguments))
    with Threads(n_threads) as threads:
        return threads.total(lambda docs: function(docs, *arguments), shard.documents(state.topics))


def _own(value: Any) -> Any:
    """Kernels are compiled for arrays that can be written to, which those off the wire are not."""
    if isinstance(value, DenseTable):
        return DenseTable(_own(value.layout))
    return np.require(value, requirements="W") if isinstance(value, np.ndarray) else value
