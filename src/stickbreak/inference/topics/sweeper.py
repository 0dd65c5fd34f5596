"""A sweeper keeps each token's topic, and runs every pass over the tokens.

Samplers hold only `TopicCounts` and a `Sweeper`, so the tokens can lie wherever the sweeper works.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from stickbreak.arrays import Array, Ints, TopicIds, WordIds
from stickbreak.inference.threads import Threads
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.hdp.splits import SplitProposal, split_tokens
from stickbreak.inference.topics.token_sweep import NewTopics, sweep_tokens, wanted_spares
from stickbreak.inference.topics.word_tables import WordTable
from stickbreak.kernels.topics import tallies


class DocumentRange(NamedTuple):
    """Some whole documents, for a pass over their tokens."""

    doc_starts: Ints
    words: WordIds
    topics: TopicIds
    stream: int = 0  # Ranges whose positions overlap must not share random numbers.


class Sweeper(Protocol):
    is_local: bool  # Whether `assignments` is cheap enough to read for every sample.

    @property
    def wanted_spares(self) -> int:
        """How many spare slots a sweep that may open topics would like to find."""

    def assignments(self) -> TopicIds:
        """Every token's present topic."""

    def assign(self, topics: TopicIds) -> None:
        """Replace them all, as on resuming."""

    def relabel(self, targets: Ints) -> None:
        """Move each slot's tokens to its target, after the counts have been moved."""

    def sweep(
        self, counts: TopicCounts, new: NewTopics, rng: np.random.Generator, threads: Threads
    ) -> None:
        """Redraw every token's topic once, and update the counts."""

    def split(self, counts: TopicCounts, proposals: list[SplitProposal], threads: Threads) -> None:
        """Move about half of some topics' tokens to spare slots, and update the counts."""

    def total(self, function: Callable[..., Array], threads: Threads, *arguments: Any) -> Array:
        """Sum `function(documents, *arguments)` over ranges of documents that cover the corpus."""

    def total_with_table(
        self, function: Callable[..., Array], table: WordTable, threads: Threads, *arguments: Any
    ) -> Array:
        """Likewise for `function(documents, first_word, slab, *arguments)`, and over the slabs."""


Backend: TypeAlias = Callable[[Tokens, TopicIds], Sweeper]  # Makes one, given the first topics.


@dataclass
class ThreadSweeper:
    """Sweeps in this process."""

    tokens: Tokens
    topics: TopicIds  # (n_tokens,)
    is_local = True

    @property
    def wanted_spares(self) -> int:
        return wanted_spares(self.tokens)

    def assignments(self) -> TopicIds:
        return self.topics

    def assign(self, topics: TopicIds) -> None:
        self.topics = topics

    def relabel(self, targets: Ints) -> None:
        tallies.relabel(self.topics, targets.astype(np.uint16))

    def sweep(
        self, counts: TopicCounts, new: NewTopics, rng: np.random.Generator, threads: Threads
    ) -> None:
        sweep_tokens(counts, self.topics, new, rng, threads)

    def split(self, counts: TopicCounts, proposals: list[SplitProposal], threads: Threads) -> None:
        split_tokens(counts, self.topics, proposals, threads)

    def total(self, function: Callable[..., Array], threads: Threads, *arguments: Any) -> Array:
        def of_range(docs: tuple[int, int]) -> Array:
            starts = self.tokens.doc_starts[docs[0] : docs[1] + 1]
            return function(DocumentRange(starts, self.tokens.words, self.topics), *arguments)

        return np.asarray(np.sum(threads.map(of_range, self.tokens.doc_ranges), axis=0))

    def total_with_table(
        self, function: Callable[..., Array], table: WordTable, threads: Threads, *arguments: Any
    ) -> Array:
        totals = (self.total(function, threads, *slab, *arguments) for slab in table.slabs())
        return np.asarray(sum(totals))
