"""A sweeper whose tokens lie on Dask workers. The counts stay with the sampler.

In a sweep each shard sees the others' counts as they were at its start, and their changes are
summed at its end (Newman, Asuncion, Smyth and Welling 2009). That is an approximation.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from stickbreak.arrays import Array, Ints, TopicIds
from stickbreak.distributed import tasks
from stickbreak.distributed.shards import Shards
from stickbreak.inference.threads import Threads
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import SplitProposal
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.inference.topics.word_tables import DenseTable, WordTable

_SPARES_A_BLOCK = 2  # A shard cannot widen the table, so it opens at most so many topics a sweep.


class DaskSweeper:
    """Its counts must have the dense table."""

    is_local = False

    def __init__(self, client: Any, n_shards: int, tokens: Tokens, topics: TopicIds) -> None:
        self._shards, self._n_blocks = Shards(client, tokens, n_shards), tokens.n_blocks
        self.assign(topics)

    @property
    def wanted_spares(self) -> int:
        return _SPARES_A_BLOCK * self._n_blocks * len(self._shards)

    def assignments(self) -> TopicIds:
        self._shards.gather_into(self._buffer)
        return self._buffer

    def assign(self, topics: TopicIds) -> None:
        self._shards.place(topics)
        self._buffer = topics

    def relabel(self, targets: Ints) -> None:
        self._shards.relabel(targets.astype(np.uint16))

    def sweep(
        self, counts: TopicCounts, new: NewTopics, rng: np.random.Generator, threads: Threads
    ) -> None:
        if self._shards.is_due_for_gathering:
            self.assign(self.assignments())
        room, n = new.room(counts), len(self._shards)
        spare = counts.spare_slots(min(self.wanted_spares, room))[:room]
        seeds = rng.integers(2**63, size=n).tolist()
        self._step(counts, tasks.sweep, {s: (spare[s::n].copy(), new, seeds[s]) for s in range(n)})

    def split(self, counts: TopicCounts, proposals: list[SplitProposal], threads: Threads) -> None:
        """One shard finds the halves, and the others follow its counts."""
        if proposals:
            leader = int(proposals[0].seed % len(self._shards))
            (guide,) = self._step(counts, tasks.split, {leader: (proposals, None)})
            others = [shard for shard in range(len(self._shards)) if shard != leader]
            self._step(counts, tasks.split, dict.fromkeys(others, (proposals, guide)))

    def total(self, function: Callable[..., Array], threads: Threads, *arguments: Any) -> Array:
        return self._shards.total(function, None, *arguments)

    def total_with_table(
        self, function: Callable[..., Array], table: WordTable, threads: Threads, *arguments: Any
    ) -> Array:
        return self._shards.total(function, cast(DenseTable, table), *arguments)

    def _step(
        self, counts: TopicCounts, function: Callable[..., Any], arguments: dict[int, Any]
    ) -> list[Any]:
        """Run `function` on the shards that have arguments, and add up their changes."""
        totals = counts.topic_totals.copy()
        shared = tasks.Shared(counts.doc_prior.copy(), counts.word_prior, totals, n_threads=1)
        answers = self._shards.step(function, cast(DenseTable, counts.table), shared, arguments)
        for answer in answers:
            counts.add(answer.counts)
            counts.doc_prior += answer.opened_priors
        return [answer.result for answer in answers]
