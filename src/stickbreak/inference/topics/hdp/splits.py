"""Dividing a topic's tokens in two, for the HDP's search."""

from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Ints, TopicIds
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.kernels.topics.drawn_topics import PIN
from stickbreak.kernels.topics.topic_pairs import halve
from stickbreak.parallel.threads import Threads

_SWEEPS, HALVES_PRIOR = 10, 0.5  # Of the two-topic LDA that finds the halves; its document prior.


class SplitProposal(NamedTuple):
    slot: int
    spare: int  # Where the second half goes.
    moves_all: bool  # All of the slot's tokens leave, and only its anchor stays.
    seed: int


def split_tokens(
    counts: TopicCounts, topics: TopicIds, proposals: list[SplitProposal], threads: Threads
) -> None:
    """Move each proposal's second half to its spare slot, in `topics` and in the counts."""
    # Threads take work from the far end of each other's shares, so that is where the least goes.
    proposals = sorted(proposals, key=lambda proposal: -counts.topic_totals[proposal.slot])
    leaving = threads.map(lambda proposal: _second_half(counts, topics, proposal), proposals)
    positions = np.concatenate([np.zeros(0, np.int64), *leaving])
    spares = np.array([proposal.spare for proposal in proposals], np.uint16)
    before, after = topics[positions], spares.repeat(list(map(len, leaving)))
    counts.topic_totals += counts.table.move(counts.tokens.words[positions], before, after, threads)
    topics[positions] = after


def _second_half(counts: TopicCounts, topics: TopicIds, proposal: SplitProposal) -> Ints:
    """Fit two topics to one topic's tokens, and return the positions of the second's."""
    slot, _, moves_all, seed = proposal
    members, anchors = np.flatnonzero(topics == int(slot)), counts.anchors
    if moves_all or not len(members):
        return members
    word_weights = np.full((counts.n_words, 2), counts.word_prior)
    if slot < len(anchors):
        word_weights[:, 0] += anchors.counts[[slot]].toarray()[0]
    totals = np.array([column.sum() for column in word_weights.T])
    if slot < len(anchors) and anchors.pins is not None:
        word_weights[anchors.pins[[slot]].indices, 0] += PIN
    sides = np.random.default_rng(seed).integers(2, size=len(members), dtype=np.uint16)
    docs = counts.tokens.doc_starts.searchsorted(members, side="right")
    doc_starts = np.flatnonzero(np.diff(docs, prepend=-1, append=-1))
    words = counts.tokens.words[members]
    halve(doc_starts, words, sides, word_weights, totals, HALVES_PRIOR, _SWEEPS, seed)
    return members.compress(sides == 1)
