"""A sampler's state whose tokens lie on workers. The table, the priors and the averages stay here.

In a sweep each shard sees the others' counts as they were at its start, and their changes are
summed at its end (Newman, Asuncion, Smyth and Welling 2009). That is an approximation.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stickbreak.arrays import Array, CountMatrix, Floats, Singles, TopicIds
from stickbreak.distributed import tasks
from stickbreak.distributed.shards import Shards
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics.token_state import MAX_TOPICS, SplitProposal, TokenState
from stickbreak.inference.topics.word_tables import DenseTable
from stickbreak.memory import scratch

_SPARES_A_BLOCK = 2  # A shard cannot widen the table, so it opens at most so many topics a sweep.


@dataclass
class ShardedState(TokenState):
    """`topics` is only as recent as the last call of `gathered`."""

    table: DenseTable
    shards: Shards = field(kw_only=True)

    @classmethod
    def over(cls, state: TokenState, shards: Shards) -> Self:
        shards.place(state.topics)
        return cls(**vars(state), shards=shards)

    def restarted(self, topics: TopicIds, doc_prior: Floats, word_prior: float) -> Self:
        return self.over(super().restarted(topics, doc_prior, word_prior), self.shards)

    def gathered(self) -> TopicIds:
        self.shards.gather_into(self.topics)
        return self.topics

    def total(self, function: Callable[..., Array], threads: Threads, *arguments: Any) -> Array:
        return self.shards.total(function, None, *arguments)

    def total_with_table(
        self, function: Callable[..., Array], threads: Threads, *arguments: Any
    ) -> Array:
        return self.shards.total(function, self.table, *arguments)

    @property
    def n_summed_docs(self) -> int:
        return 0

    def doc_sums(self) -> Singles:
        """The last sample stands for all, so that documents' counts need never travel."""
        assert self.averages is not None
        sums = scratch((self.tokens.n_docs, self.width), np.float32)
        self._add_documents(sums, Threads())
        sums *= self.averages.n_samples.astype(np.float32)
        return sums

    @property
    def wanted_spares(self) -> int:
        return _SPARES_A_BLOCK * self.tokens.n_blocks * len(self.shards)

    def resample(
        self,
        rng: np.random.Generator,
        threads: Threads,
        unused: float = 0.0,
        corpus_concentration: float = 1.0,
        max_topics: int = MAX_TOPICS,
    ) -> None:
        if self.shards.is_due_for_gathering:
            self.shards.place(self.gathered())
        room, n = max_topics - self.n_topics if unused else 0, len(self.shards)
        spare = self.spare_slots(min(self.wanted_spares, room))[:room]
        seeds = rng.integers(2**63, size=n).tolist()
        given = {s: (spare[s::n].copy(), unused, corpus_concentration, seeds[s]) for s in range(n)}
        self._step(tasks.sweep, given)

    def move_halves(
        self, proposals: list[SplitProposal], threads: Threads, guide: CountMatrix | None = None
    ) -> None:
        """One shard finds the halves, and the others follow its counts."""
        if proposals:
            leader = int(proposals[0].seed % len(self.shards))
            (guide,) = self._step(tasks.halve, {leader: (proposals, None)})
            others = set(range(len(self.shards))) - {leader}
            self._step(tasks.halve, dict.fromkeys(sorted(others), (proposals, guide)))

    def _relabel(self, new_ids: TopicIds) -> None:
        self.shards.relabel(new_ids)

    def _step(self, function: Callable[..., Any], arguments: dict[int, Any]) -> list[Any]:
        shared = tasks.Shared(self.doc_prior.copy(), self.word_prior, self.topic_totals.copy(), 1)
        answers = self.shards.step(function, self.table, shared, arguments)
        for counts, opened_priors, _ in answers:
            self.table.add(counts)
            self.topic_totals += counts.sum(axis=0, dtype=np.int32)
            self.doc_prior += opened_priors
        return [answer.result for answer in answers]
