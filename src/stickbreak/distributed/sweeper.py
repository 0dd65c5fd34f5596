"""A sweeper whose tokens lie on Dask workers. The counts stay with the sampler.

Every sweep is one in which documents are independent, so the shards make no difference to it.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from stickbreak.arrays import Ints, TopicIds
from stickbreak.distributed.shards import Shards
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.averages import Averages
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.independent import SweepPlan
from stickbreak.inference.topics.passes import RunPasses
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.inference.topics.word_tables import DenseTable, WordTable
from stickbreak.parallel.threads import Threads


class DaskSweeper(RunPasses):
    """Its counts must have the dense table."""

    collects_documents = False

    def __init__(self, client: Any, n_shards: int, tokens: Tokens, topics: TopicIds) -> None:
        self._shards = Shards(client, tokens, n_shards)
        self.assign(topics)

    def assignments(self) -> TopicIds:
        self._shards.gather_into(self._buffer)
        return self._buffer

    def assign(self, topics: TopicIds) -> None:
        self._shards.place(topics)
        self._buffer = topics

    def relabel(self, targets: Ints, threads: Threads) -> None:
        self._shards.relabel(targets.astype(np.uint16))

    def sweep(
        self,
        counts: TopicCounts,
        new: NewTopics,
        rng: np.random.Generator,
        threads: Threads,
        may_be_stale: bool = False,
    ) -> None:
        if self._shards.is_due_for_gathering:
            self.assign(self.assignments())
        is_exact = not (may_be_stale and counts.tokens.is_large)
        plan = SweepPlan.opening(counts, new, is_exact, rng, threads)
        counts.add(self._shards.sweep(plan, cast(DenseTable, counts.table)))

    def collect(self, averages: Averages, counts: TopicCounts, threads: Threads) -> Averages:
        averages.add(counts.table, counts.doc_prior, threads)
        return averages

    def total(self, function: Callable[..., Ints], threads: Threads, *arguments: Any) -> Ints:
        return self._shards.total(function, None, *arguments)

    def total_with_table(
        self, function: Callable[..., Ints], table: WordTable, threads: Threads, *arguments: Any
    ) -> Ints:
        return self._shards.total(function, cast(DenseTable, table), *arguments)
