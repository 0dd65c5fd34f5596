"""A sweeper keeps each token's topic, and runs every pass over the tokens.

Samplers hold only `TopicCounts` and a `Sweeper`, so the tokens can lie wherever the sweeper works.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from stickbreak.arrays import Ints, TopicIds
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.compiling import expect_independent_sweeps
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.independent import DocumentRange, FrozenTopics, SweepPlan
from stickbreak.inference.topics.token_sweep import NewTopics, sweep_tokens
from stickbreak.inference.topics.word_tables import DenseTable, WordTable
from stickbreak.kernels.topics import tallies
from stickbreak.kernels.vectors import padded
from stickbreak.memory import scratch, stretches
from stickbreak.parallel.threads import ONE_THREAD, Threads

_MOST_CELLS_A_TOKEN = 4  # With more, drawing the topics costs more than sweeping in blocks.
_LEAST_TO_DRAW = 1_000_000  # Tokens. Blocks mix faster, and for fewer a few threads will do.


class Sweeper(Protocol):
    is_local: bool  # Whether `assignments` is cheap enough to read for every sample.

    def assignments(self) -> TopicIds:
        """Every token's present topic."""

    def assign(self, topics: TopicIds) -> None:
        """Replace them all, as on resuming."""

    def relabel(self, targets: Ints, threads: Threads) -> None:
        """Move each slot's tokens to its target, after the counts have been moved."""

    def sweep(
        self,
        counts: TopicCounts,
        new: NewTopics,
        rng: np.random.Generator,
        threads: Threads,
        may_be_stale: bool = False,
    ) -> None:
        """Redraw every token's topic once, and update the counts."""

    def total(self, function: Callable[..., Ints], threads: Threads, *arguments: Any) -> Ints:
        """Sum the whole numbers `function(documents, *arguments)` over `Tokens.runs`."""

    def total_with_table(
        self, function: Callable[..., Ints], table: WordTable, threads: Threads, *arguments: Any
    ) -> Ints:
        """Likewise for `function(documents, first_word, slab, *arguments)`, and over the slabs."""


Backend: TypeAlias = Callable[[Tokens, TopicIds], Sweeper]  # Makes one, given the first topics.


@dataclass
class ThreadSweeper:
    """Sweeps in this process."""

    tokens: Tokens
    topics: TopicIds  # (n_tokens,)
    is_local = True

    def __post_init__(self) -> None:
        if self.tokens.is_large:
            expect_independent_sweeps(may_draw=len(self.topics) >= _LEAST_TO_DRAW)

    def assignments(self) -> TopicIds:
        return self.topics

    def assign(self, topics: TopicIds) -> None:
        self.topics = topics

    def relabel(self, targets: Ints, threads: Threads) -> None:
        new_ids, topics = targets.astype(np.uint16), self.topics
        parts = stretches(len(topics), width=8)
        threads.map(lambda part: tallies.relabel(topics[part], new_ids), parts)

    def sweep(
        self,
        counts: TopicCounts,
        new: NewTopics,
        rng: np.random.Generator,
        threads: Threads,
        may_be_stale: bool = False,
    ) -> None:
        counts.choose_table()
        if self.tokens.is_large and (may_be_stale or _is_worth_drawing(counts)):
            plan = SweepPlan.opening(counts, new, not may_be_stale, rng, threads)
            self.resample(plan.freeze(counts.table, threads), threads)
            counts.move(self._other_topics, self.topics, threads)
        else:
            sweep_tokens(counts, self.topics, new, rng, threads)

    def resample(self, frozen: FrozenTopics, threads: Threads) -> None:
        """Redraw the tokens' topics, and change no counts."""
        after = self._other_topics
        threads.map(lambda run: frozen.resample(self._documents(run), after), self.tokens.runs)
        self.topics, self._other_topics = after, self.topics

    def total(self, function: Callable[..., Ints], threads: Threads, *arguments: Any) -> Ints:
        threads = threads if self.tokens.n_blocks > 1 else ONE_THREAD  # Waking them takes longer.
        return threads.total(
            lambda run: function(self._documents(run), *arguments), self.tokens.runs
        )

    def total_with_table(
        self, function: Callable[..., Ints], table: WordTable, threads: Threads, *arguments: Any
    ) -> Ints:
        totals = (self.total(function, threads, *slab, *arguments) for slab in table.slabs())
        return np.asarray(sum(totals))

    @cached_property
    def _other_topics(self) -> TopicIds:
        """Where `resample` writes, and then leaves the topics that it replaced."""
        return scratch(self.topics.shape, np.uint16)

    def _documents(self, run: tuple[int, int]) -> DocumentRange:
        starts = self.tokens.doc_starts[run[0] : run[1] + 1]
        return DocumentRange(starts, self.tokens.words, self.topics)


def _is_worth_drawing(counts: TopicCounts) -> bool:
    n_cells, n_tokens = counts.n_words * padded(counts.n_topics), len(counts.tokens.words)
    is_ample = n_tokens >= max(_LEAST_TO_DRAW, n_cells / _MOST_CELLS_A_TOKEN)
    return is_ample and isinstance(counts.table, DenseTable)
