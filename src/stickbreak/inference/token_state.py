"""The state that every topic sampler keeps: a topic for each token, and the counts of them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from stickbreak.arrays import Array, Counts, Floats, Ints, TopicIds
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.averages import Averages
from stickbreak.inference.blocks import Tokens
from stickbreak.inference.threads import Threads
from stickbreak.kernels import tallies
from stickbreak.kernels.token_sweep import STREAMS, Block, Priors, resample_block
from stickbreak.kernels.vectors import aligned_zeros, padded

MAX_TOPICS = 65_000  # Slots are numbered in 16 bits, and some must be spare.


@dataclass
class TokenState:
    """Topics live in slots, as many as `width`. A slot whose `doc_prior` is zero is spare."""

    tokens: Tokens
    topics: TopicIds  # (n_tokens,)
    doc_prior: Floats  # (width,)
    word_prior: float
    word_topic_counts: Counts  # (n_words, width)
    topic_totals: Counts  # (width,)
    anchors: Anchors  # Both tables of counts include these.
    averages: Averages | None = None

    @classmethod
    def initialise(
        cls,
        tokens: Tokens,
        topics: TopicIds,
        doc_prior: Floats,
        word_prior: float,
        anchors: Anchors | None = None,
    ) -> Self:
        n_words, width = len(tokens.frequencies), padded(len(doc_prior))
        counts, totals = aligned_zeros((n_words, width), np.int32), np.zeros(width, np.int32)
        if anchors:
            counts[:, : len(anchors)], totals[: len(anchors)] = (
                anchors.counts.T.toarray(),
                anchors.totals,
            )
        tallies.add_word_counts(tokens.words, topics, counts, totals)
        doc_prior = np.pad(doc_prior, (0, width - len(doc_prior)))
        anchors = anchors or Anchors.none(n_words)
        return cls(tokens, topics, doc_prior, word_prior, counts, totals, anchors)

    @property
    def width(self) -> int:
        return len(self.doc_prior)

    @property
    def n_topics(self) -> int:
        return int(np.count_nonzero(self.doc_prior))

    @property
    def wanted_spares(self) -> int:
        """Enough spare slots for each block to open a few topics before it has to pause."""
        return (STREAMS + 4) * self.tokens.n_blocks

    @property
    def n_words(self) -> int:
        return len(self.word_topic_counts)

    @property
    def word_totals(self) -> Ints:
        return np.asarray(self.tokens.frequencies + self.anchors.counts.sum(axis=0))

    @property
    def own_totals(self) -> Ints:
        """Each slot's tokens, without its anchor."""
        return np.pad(-self.anchors.totals, (0, self.width - len(self.anchors))) + self.topic_totals

    def resample(
        self,
        rng: np.random.Generator,
        threads: Threads,
        unused: float = 0.0,
        corpus_concentration: float = 1.0,
        max_topics: int = MAX_TOPICS,
    ) -> None:
        """Redraw every token's topic once. With `unused` prior weight, new topics may open.

        Within a round, a block sees neither the other blocks' changes to the topic totals nor
        the topics that they open. With one block nothing is stale, and the sweep is exact.
        """
        seed = int(rng.integers(2**63))
        for number in range(self.tokens.n_blocks):
            blocks = self.tokens.round(number)
            while blocks:
                room = max_topics - self.n_topics if unused else 0
                spare = self.spare_slots(min(self.wanted_spares, room))[:room]
                priors = Priors(
                    self.doc_prior, self.word_prior, self.n_words, unused, corpus_concentration
                )
                reserve = STREAMS if len(spare) < room else 0
                blocks, unused = self._run(blocks, priors, spare, reserve, seed, threads)

    def _run(
        self,
        blocks: list[Block],
        priors: Priors,
        spare: Ints,
        reserve: int,
        seed: int,
        threads: Threads,
    ) -> tuple[list[Block], float]:
        """Run blocks at once; return those that paused for spare slots, and the unused weight."""
        opened = np.zeros(self.width)

        def run(b: int) -> tuple[Counts, bool, float]:
            totals = self.topic_totals.copy()  # Made here, away from other threads' cache lines.
            finished, unused = resample_block(
                blocks[b],
                self.tokens.doc_starts,
                self.tokens.words,
                self.topics,
                self.word_topic_counts,
                totals,
                priors,
                spare[b :: len(blocks)].copy(),
                reserve,
                opened,
                seed,
            )
            return totals - self.topic_totals, finished, unused

        changes, finished, left = zip(*threads.map(run, range(len(blocks))), strict=True)
        self.topic_totals += sum(changes)
        self.doc_prior += opened
        unused = priors.unused and priors.unused * math.prod(x / priors.unused for x in left)
        return [block for block, done in zip(blocks, finished, strict=True) if not done], unused

    def spare_slots(self, at_least: int = 0) -> Ints:
        """Return the spare slots, after widening the tables if there are too few."""
        if (wanted := self.n_topics + at_least) > self.width:
            self.keep(np.arange(self.width), padded(wanted))
        return np.flatnonzero(self.doc_prior == 0)

    def merge(self, targets: Ints) -> None:
        """Move each slot's tokens and prior to its target. A target must stay where it is."""
        moving = np.flatnonzero(targets != np.arange(self.width))
        tallies.relabel(self.topics, targets.astype(np.uint16))
        for table in (self.word_topic_counts, self.topic_totals, self.doc_prior):
            table[..., targets[moving]] += table[..., moving]
            table[..., moving] = 0

    def split(self, slot: int, spare: int, leaving: Ints) -> None:
        """Move some tokens of a topic to a spare slot, with their share of its prior."""
        if 0 < len(leaving) < self.topic_totals[slot]:
            tallies.move_tokens(
                leaving, spare, self.tokens.words, self.topics, self.word_topic_counts
            )
            self.doc_prior[spare] = self.doc_prior[slot] * len(leaving) / self.topic_totals[slot]
            self.doc_prior[slot] -= self.doc_prior[spare]
            self.topic_totals[spare] = len(leaving)
            self.topic_totals[slot] -= len(leaving)

    def keep(self, slots: Ints, width: int) -> None:
        """Move `slots`, which must hold every token, to the front of tables of a new width."""

        def moved(table: Array) -> Array:
            resized = aligned_zeros((*table.shape[:-1], width), table.dtype)
            resized[..., : len(slots)] = table.take(slots, axis=-1)
            return resized

        new_ids = np.zeros(self.width, np.uint16)
        new_ids[slots] = np.arange(len(slots))
        tallies.relabel(self.topics, new_ids)
        self.word_topic_counts = moved(self.word_topic_counts)
        self.topic_totals = moved(self.topic_totals)
        self.doc_prior = moved(self.doc_prior)
        self.averages = self.averages and self.averages.map(moved)
