"""The state that every topic sampler keeps: a topic for each token, and the counts of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.threads import Threads
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.averages import Averages, moved
from stickbreak.inference.topics.word_tables import (
    DenseTable,
    SparseTable,
    WordTable,
    count_word_topics,
)
from stickbreak.kernels.topics import tallies
from stickbreak.kernels.topics.dense_sweep import STREAMS, Block, Priors
from stickbreak.kernels.vectors import padded

MAX_TOPICS = 65_000  # Slots are numbered in 16 bits, and some must be spare.
KERNELS = "auto", "dense", "sparse"

_SPARSE_FROM = 450  # Topics.
_HALVING_SWEEPS, _HALVING_PRIOR = 10, 0.5


class DocumentRange(NamedTuple):
    """Some whole documents, for a pass over their tokens."""

    doc_starts: Ints
    words: WordIds
    topics: TopicIds
    stream: int = 0  # Parts whose positions overlap must not share random numbers.


class SplitProposal(NamedTuple):
    slot: int
    spare: int
    wholly: bool  # All of its tokens leave, and its anchor stays.
    seed: int


def uses_sparse_table(kernel: str, n_topics: int) -> bool:
    return kernel == "sparse" or (kernel == "auto" and n_topics >= _SPARSE_FROM)


@dataclass
class TokenState:
    """Topics live in slots, as many as `width`. A slot whose `doc_prior` is zero is spare.

    Samplers reach the tokens through its methods alone, so that those can lie on other machines.
    """

    tokens: Tokens
    topics: TopicIds  # (n_tokens,)
    doc_prior: Floats  # (width,)
    word_prior: float
    table: WordTable
    topic_totals: Counts  # (width,)
    anchors: Anchors  # The table and the totals include these.
    kernel: str = "dense"
    averages: Averages | None = None

    @classmethod
    def initialise(
        cls,
        tokens: Tokens,
        topics: TopicIds,
        doc_prior: Floats,
        word_prior: float,
        anchors: Anchors | None = None,
        kernel: str = "dense",
    ) -> Self:
        shape = n_words, width = len(tokens.frequencies), padded(len(doc_prior))
        anchors = anchors or Anchors.none(n_words)
        totals = np.pad(anchors.totals, (0, width - len(anchors))).astype(np.int32)
        counts = anchors.counts.T.tocsr().astype(np.int32)
        counts.resize(shape)
        table: WordTable
        if uses_sparse_table(kernel, int(np.count_nonzero(doc_prior))):
            own = count_word_topics(tokens.words, topics, shape)
            totals += own.sum(axis=0, dtype=np.int32)
            table = _listed(sparse.csr_array(counts + own), tokens, anchors)
        else:
            table = DenseTable.of(counts)
            tallies.add_word_counts(tokens.words, topics, table.layout, totals)
        doc_prior = np.pad(doc_prior, (0, width - len(doc_prior)))
        return cls(tokens, topics, doc_prior, word_prior, table, totals, anchors, kernel)

    def restarted(self, topics: TopicIds, doc_prior: Floats, word_prior: float) -> "TokenState":
        return TokenState.initialise(
            self.tokens, topics, doc_prior, word_prior, self.anchors, self.kernel
        )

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
        return len(self.tokens.frequencies)

    @property
    def word_totals(self) -> Ints:
        return np.asarray(self.tokens.frequencies + self.anchors.counts.sum(axis=0))

    @property
    def own_totals(self) -> Ints:
        """Each slot's tokens, without its anchor."""
        return np.pad(-self.anchors.totals, (0, self.width - len(self.anchors))) + self.topic_totals

    def gathered(self) -> TopicIds:
        """Every token's present topic."""
        return self.topics

    def total(self, function: Callable[..., Array], threads: Threads, *arguments: Any) -> Array:
        """Sum `function(part, *arguments)` over parts of the corpus."""
        starts, words = self.tokens.doc_starts, self.tokens.words
        parts = [
            DocumentRange(starts[a : b + 1], words, self.topics) for a, b in self.tokens.doc_ranges
        ]
        return np.asarray(np.sum(threads.map(lambda p: function(p, *arguments), parts), axis=0))

    def total_with_table(
        self, function: Callable[..., Array], threads: Threads, *arguments: Any
    ) -> Array:
        """Likewise for `function(part, first_word, counts, *arguments)`, and over dense slabs."""
        return np.asarray(
            sum(self.total(function, threads, *slab, *arguments) for slab in self.table.slabs())
        )

    def collect(self, threads: Threads) -> None:
        """Add the present counts to the averages."""
        if self.averages is None:
            dense = isinstance(self.table, DenseTable)
            self.averages = Averages.initialise(self.n_words, self.n_summed_docs, self.width, dense)
        self.averages.add(self.table, self.doc_prior, threads)
        if self.n_summed_docs:
            self._add_documents(self.averages.doc_sums, threads)

    @property
    def n_summed_docs(self) -> int:
        return self.tokens.n_docs

    def doc_sums(self) -> Singles:
        """Each document's counts of each slot, summed over that slot's samples."""
        assert self.averages is not None
        return self.averages.doc_sums

    def _add_documents(self, sums: Singles, threads: Threads) -> None:
        starts, topics = self.tokens.doc_starts, self.gathered()
        threads.map(
            lambda d: tallies.add_doc_counts(starts[d[0] : d[1] + 1], topics, sums[d[0] : d[1]]),
            self.tokens.doc_ranges,
        )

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
        if uses_sparse_table(self.kernel, self.n_topics) == isinstance(self.table, DenseTable):
            counts, was_dense = self.table.to_sparse(), isinstance(self.table, DenseTable)
            self.table = (
                _listed(counts, self.tokens, self.anchors) if was_dense else DenseTable.of(counts)
            )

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
                blocks, unused = self.run_blocks(blocks, priors, spare, reserve, seed, threads)
        self.table.tidy(threads)

    def run_blocks(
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
            finished, unused = self.table.resample_block(
                blocks[b],
                self.tokens.doc_starts,
                self.tokens.words,
                self.topics,
                self.table.layout,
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
        self._regroup(targets, self.width)
        for by_slot in (self.topic_totals, self.doc_prior):
            by_slot[targets[moving]] += by_slot[moving]
            by_slot[moving] = 0

    def keep(self, slots: Ints, width: int) -> None:
        """Move `slots`, which must hold every token, to the front of tables of a new width."""
        targets = np.zeros(self.width, np.int64)
        targets[slots] = np.arange(len(slots))
        self._regroup(targets, width)
        self.topic_totals = moved(self.topic_totals, slots, width)
        self.doc_prior = moved(self.doc_prior, slots, width)
        if self.averages:
            self.averages.keep(slots, width)

    def split(self, proposals: list[SplitProposal], threads: Threads) -> None:
        """Move some tokens of some topics to spare slots, with their share of the prior."""
        self.move_halves(proposals, threads)
        for slot, spare, _, _ in proposals:
            share = self.topic_totals[spare] / self.topic_totals[[slot, spare]].sum()
            self.doc_prior[[slot, spare]] = self.doc_prior[slot] * np.array([1 - share, share])

    def move_halves(
        self, proposals: list[SplitProposal], threads: Threads, guide: CountMatrix | None = None
    ) -> None:
        """`guide` holds, by slot, the word counts of halves that were found elsewhere."""
        leaving = threads.map(lambda proposal: self._second_half(proposal, guide), proposals)
        sizes, shape = list(map(len, leaving)), (self.n_words, self.width)
        positions = np.concatenate([np.zeros(0, np.int64), *leaving])
        words, before = self.tokens.words[positions], self.topics[positions]
        after = np.array([proposal.spare for proposal in proposals], np.uint16).repeat(sizes)
        changes = sparse.csr_array(
            count_word_topics(words, after, shape) - count_word_topics(words, before, shape)
        )
        self.topics[positions] = after
        self.table.add(changes)
        self.topic_totals += changes.sum(axis=0, dtype=np.int32)

    def _second_half(self, proposal: SplitProposal, guide: CountMatrix | None) -> Ints:
        """Fit two topics to one topic's tokens, and return the positions of the second's."""
        slot, spare, wholly, seed = proposal
        members, rng = np.flatnonzero(self.topics == slot), np.random.default_rng(seed)
        if wholly or not len(members):
            return members
        anchors = self.anchors.only(slot) if slot < len(self.anchors) else None
        if guide is not None:
            anchors = Anchors.rounding(guide[[slot, spare]], np.ones(2))
        topics = rng.integers(2, size=len(members), dtype=np.uint16)
        prior = np.full(2, _HALVING_PRIOR)
        halves = TokenState.initialise(
            self.tokens.subset(members), topics, prior, self.word_prior, anchors
        )
        for _ in range(_HALVING_SWEEPS):
            halves.resample(rng, Threads())
        return members.compress(halves.topics == 1)

    def _regroup(self, targets: Ints, width: int) -> None:
        self.table.regroup(targets, width)
        self._relabel(targets.astype(np.uint16))

    def _relabel(self, new_ids: TopicIds) -> None:
        tallies.relabel(self.topics, new_ids)


def _listed(counts: CountMatrix, tokens: Tokens, anchors: Anchors) -> SparseTable:
    # In one sweep each token can add a topic to its word's list.
    anchored = np.bincount(anchors.counts.indices, minlength=len(tokens.frequencies))
    return SparseTable(counts, 2 * tokens.frequencies + anchored)
