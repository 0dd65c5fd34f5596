"""Dividing a topic's tokens in two, for the HDP's search."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Ints, TopicIds
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.threads import Threads
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.token_sweep import NewTopics, sweep_tokens
from stickbreak.inference.topics.word_tables import count_word_topics

_SWEEPS, _DOC_PRIOR = 10, 0.5  # Of the two-topic LDA that finds the halves.


class SplitProposal(NamedTuple):
    slot: int
    spare: int  # Where the second half goes.
    moves_all: bool  # All of the slot's tokens leave, and only its anchor stays.
    seed: int


def split_tokens(
    counts: TopicCounts,
    topics: TopicIds,
    proposals: list[SplitProposal],
    threads: Threads,
    guide: CountMatrix | None = None,
) -> None:
    """Move each proposal's second half to its spare slot.

    `guide` holds, by slot, the word counts of halves that were found among other documents.
    """
    leaving = threads.map(lambda proposal: _second_half(counts, topics, proposal, guide), proposals)
    positions = np.concatenate([np.zeros(0, np.int64), *leaving])
    spares = np.array([proposal.spare for proposal in proposals], np.uint16)
    before, after = topics[positions], spares.repeat(list(map(len, leaving)))
    words, shape = counts.tokens.words[positions], (counts.n_words, counts.width)
    changes = count_word_topics(words, after, shape) - count_word_topics(words, before, shape)
    topics[positions] = after
    counts.add(sparse.csr_array(changes))


def _second_half(
    counts: TopicCounts, topics: TopicIds, proposal: SplitProposal, guide: CountMatrix | None
) -> Ints:
    """Fit two topics to one topic's tokens, and return the positions of the second's."""
    slot, spare, moves_all, seed = proposal
    members = np.flatnonzero(topics == slot)
    if moves_all or not len(members):
        return members
    anchors = counts.anchors.only(slot) if slot < len(counts.anchors) else None
    if guide is not None:
        anchors = Anchors.rounding(guide[[slot, spare]], np.ones(2))
    rng = np.random.default_rng(seed)
    sides = rng.integers(2, size=len(members), dtype=np.uint16)
    tokens = counts.tokens.subset(members)
    halves = TopicCounts.of(tokens, sides, np.full(2, _DOC_PRIOR), counts.word_prior, anchors)
    with halves.pinned():
        for _ in range(_SWEEPS):
            sweep_tokens(halves, sides, NewTopics(), rng, Threads())
    return members.compress(sides == 1)
