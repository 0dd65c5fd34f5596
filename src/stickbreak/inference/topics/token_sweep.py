"""One collapsed Gibbs sweep over tokens that are in this process, in blocks on threads."""

import math
from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Counts, Ints, TopicIds
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.counts import MAX_TOPICS, TopicCounts
from stickbreak.kernels.topics.dense_sweep import STREAMS, Block, Priors
from stickbreak.parallel.threads import Threads


class NewTopics(NamedTuple):
    """How a sweep may open topics. Without unused weight, as in LDA, it opens none."""

    unused: float = 0.0  # The document prior of all the topics that have no slot.
    corpus_concentration: float = 1.0
    max_topics: int = MAX_TOPICS

    def room(self, counts: TopicCounts) -> int:
        return self.max_topics - counts.n_topics if self.unused else 0


def wanted_spares(tokens: Tokens) -> int:
    """Enough spare slots for each block to open a few topics before it has to pause."""
    return (STREAMS + 4) * tokens.n_blocks


def sweep_tokens(
    counts: TopicCounts,
    topics: TopicIds,
    new: NewTopics,
    rng: np.random.Generator,
    threads: Threads,
) -> None:
    """Redraw every token's topic once.

    Within a round, a block sees neither the other blocks' changes to the topic totals nor the
    topics that they open. With one block nothing is stale, and the sweep is exact.
    """
    seed = int(rng.integers(2**63))
    for number in range(counts.tokens.n_blocks):
        blocks = counts.tokens.round(number)
        while blocks:
            room = new.room(counts)
            spare = counts.spare_slots(min(wanted_spares(counts.tokens), room), threads)[:room]
            reserve = STREAMS if len(spare) < room else 0
            blocks, new = _resample_blocks(
                counts, topics, blocks, new, spare, reserve, seed, threads
            )
    counts.table.tidy(threads)


def _resample_blocks(
    counts: TopicCounts,
    topics: TopicIds,
    blocks: list[Block],
    new: NewTopics,
    spare: Ints,
    reserve: int,
    seed: int,
    threads: Threads,
) -> tuple[list[Block], NewTopics]:
    """Run blocks at once. Return those that paused for spare slots, and the weight still unused."""
    opened = np.zeros(counts.width)
    priors = Priors(
        counts.doc_prior, counts.word_prior, counts.n_words, new.unused, new.corpus_concentration
    )

    def run(b: int) -> tuple[Counts, bool, float]:
        totals = counts.topic_totals.copy()  # Made here, away from other threads' cache lines.
        finished, unused = counts.table.resample_block(
            blocks[b],
            counts.tokens.doc_starts,
            counts.tokens.words,
            topics,
            counts.table.layout,
            totals,
            priors,
            spare[b :: len(blocks)].copy(),
            reserve,
            opened,
            seed,
        )
        return totals - counts.topic_totals, finished, unused

    changes, finished, left = zip(*threads.map(run, range(len(blocks))), strict=True)
    counts.topic_totals += sum(changes)
    counts.doc_prior += opened
    if new.unused:
        new = new._replace(unused=new.unused * math.prod(x / new.unused for x in left))
    return [block for block, done in zip(blocks, finished, strict=True) if not done], new
