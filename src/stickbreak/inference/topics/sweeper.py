"""A sweeper keeps each token's topic, and runs every pass over the tokens.

Samplers hold only `TopicCounts` and a `Sweeper`, so the tokens can lie wherever the sweeper works.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from stickbreak.arrays import Floats, Ints, TopicIds
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.averages import Averages, add_documents
from stickbreak.inference.topics.compiling import expect_independent_sweeps
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import SplitProposal
from stickbreak.inference.topics.independent import DocumentRange, FrozenTopics, SweepPlan
from stickbreak.inference.topics.passes import Links, RunPasses
from stickbreak.inference.topics.token_sweep import NewTopics, sweep_tokens
from stickbreak.inference.topics.word_tables import DenseTable, WordTable
from stickbreak.kernels.topics import tallies
from stickbreak.kernels.vectors import padded
from stickbreak.memory import scratch, stretches
from stickbreak.parallel.threads import ONE_THREAD, Threads

_MOST_CELLS_A_TOKEN = 4  # With more, drawing the topics costs more than sweeping in blocks.
_LEAST_TO_DRAW = 1_000_000  # Tokens. Blocks mix faster, and for fewer a few threads will do.


class Sweeper(Protocol):
    collects_documents: bool  # Otherwise the last sample stands for all of theirs.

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

    def collect(self, averages: Averages, counts: TopicCounts, threads: Threads) -> Averages:
        """Add the present state, and return the sums, which may have moved to where it lies."""

    def largest_counts(self, width: int, threads: Threads) -> Ints:
        """For each slot, a close bound on the most tokens that one document has of it."""

    def doc_histogram(self, starts: Ints, size: int, threads: Threads) -> Ints:
        """Count, at `starts[k] + n`, the documents with more than n tokens of topic k."""

    def count_tables(self, prior: Floats, seed: int, threads: Threads) -> Ints:
        """Draw each slot's number of tables."""

    def token_evidence(self, counts: TopicCounts, links: Links, threads: Threads) -> Floats:
        """Terms by link, whose sum over a pair's two is that of `topic_pairs.token_terms`."""

    def split(self, counts: TopicCounts, proposals: list[SplitProposal], threads: Threads) -> None:
        """Move each proposal's second half to its spare slot, in the counts too."""


Backend: TypeAlias = Callable[[Tokens, TopicIds], Sweeper]  # Makes one, given the first topics.


@dataclass
class ThreadSweeper(RunPasses):
    """Sweeps in this process."""

    tokens: Tokens
    topics: TopicIds  # (n_tokens,)
    collects_documents = True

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

    def collect(self, averages: Averages, counts: TopicCounts, threads: Threads) -> Averages:
        averages.add(counts.table, counts.doc_prior, threads)
        add_documents(self.tokens, self.topics, averages.doc_sums, threads)
        return averages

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
