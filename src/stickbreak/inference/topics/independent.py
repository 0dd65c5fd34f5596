"""A sweep in which documents are independent, because the topics stand still until its end.

Against the last sweep's counts it converges as fast as the collapsed sampler, but it is an
APPROXIMATION. Against topics that are drawn from their posterior it is exact, and mixes more
slowly (Magnusson, Jonsson, Villani and Broman 2018).
"""

import math
from typing import NamedTuple, Self

import numpy as np

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.inference.topics.word_tables import DenseTable, WordTable
from stickbreak.kernels.topics.drawn_topics import LEAST_TOTAL, ROUNDING, draw_weights
from stickbreak.kernels.vectors import padded
from stickbreak.parallel.threads import Threads

_LEAST_OPEN = 0.25  # A topic's prior, summed over the documents. That of one table is about 0.4.
_MOST_BREAKS = 100_000


class DocumentRange(NamedTuple):
    """Some whole documents, for a pass over their tokens."""

    doc_starts: Ints
    words: WordIds
    topics: TopicIds
    first_position: int = 0  # Of `words` in the corpus, which addresses the random numbers.


class FrozenTopics(NamedTuple):
    """What every document is weighed against, as `kernels.topics.independent_sweep` takes it."""

    table: WordTable
    word_prior: np.float32
    own_count: np.float32
    doc_prior: Singles
    inverses: Singles
    own_inverses: Singles
    seed: int

    def for_others(self) -> Self:
        """For tokens that are not in the table."""
        return self._replace(own_count=np.float32(0), own_inverses=self.inverses)

    def resample(self, docs: DocumentRange, after: TopicIds) -> None:
        starts, words, before, first_position = docs
        self.table.resample_documents(
            starts, words, before, after, first_position, self.table.layout, *self[1:]
        )


class SweepPlan(NamedTuple):
    """All that decides a sweep, but for the table. It is small enough to send anywhere."""

    is_exact: bool
    doc_prior: Floats  # As wide as the slots in use; zero for any that no token may join or leave.
    word_prior: float
    topic_totals: Floats  # With the prior's mass.
    table_seed: int
    token_seed: int

    @classmethod
    def opening(
        cls,
        counts: TopicCounts,
        new: NewTopics,
        is_exact: bool,
        rng: np.random.Generator,
        threads: Threads,
    ) -> Self:
        """Give slots to the unused topics that tokens may join in this sweep.

        No document could tell the others of a topic that it opened, and there are endlessly many.
        So a sweep is restricted to the topics whose prior is above a bound. The bound does not
        depend on the tokens' topics, so if those in lighter topics stay, it is still a Gibbs step.
        """
        least = _LEAST_OPEN / counts.tokens.n_docs if new.unused else 0
        if room := new.room(counts):
            priors = heaviest_pieces(new.unused, new.corpus_concentration, least, rng)[:room]
            slots = counts.spare_slots(len(priors), threads)[: len(priors)]
            counts.doc_prior[slots] = priors
        width = padded(np.flatnonzero(counts.doc_prior)[-1] + 1)
        prior = counts.doc_prior[:width]
        prior = prior * (prior >= (least if is_exact else 0))
        seeds = rng.integers(2**63, size=2).tolist()
        return cls(is_exact, prior, counts.word_prior, counts.masses[:width], *seeds)

    def freeze(self, table: WordTable, threads: Threads) -> FrozenTopics:
        """An exact sweep needs a dense table."""
        word_prior, totals, own_count = self.word_prior, self.topic_totals, 1
        if self.is_exact:
            assert isinstance(table, DenseTable)
            priors = np.full(table.shape[0], word_prior)
            table, totals = drawn_weights(
                table.layout, priors, len(totals), self.table_seed, threads
            )
            word_prior, own_count = ROUNDING, 0
        inverses = (
            ((self.doc_prior > 0) / np.maximum(mass, LEAST_TOTAL)).astype(np.float32)
            for mass in (totals, totals - own_count)
        )
        scalars = np.float32(word_prior), np.float32(own_count)
        prior = self.doc_prior.astype(np.float32)
        return FrozenTopics(table, *scalars, prior, next(inverses), next(inverses), self.token_seed)


def drawn_weights(
    counts: Counts, word_prior: Floats, width: int, seed: int, threads: Threads
) -> tuple[DenseTable, Floats]:
    """Draw a word distribution for each of the first `width` columns of `counts`.

    Up to a factor for each word, it is (weights + `ROUNDING`) / totals; return those two.
    """
    drawn = DenseTable.empty((len(counts), width))

    def draw(words: slice) -> Floats:
        return draw_weights(counts, words.start, words.stop, word_prior, drawn.layout, seed)

    return drawn, np.maximum(np.sum(threads.map(draw, drawn.word_ranges), axis=0), LEAST_TOTAL)


def heaviest_pieces(
    weight: float, concentration: float, least: float, rng: np.random.Generator
) -> Floats:
    """Break a weight as a stick, and return the pieces of at least `least`, largest first."""
    # Each break takes 1 / concentration off the log of the rest, on average. These are ample.
    n_breaks = 2 * concentration * math.log(max(weight / least, 1)) + 64
    logs = rng.exponential(1 / concentration, int(min(n_breaks, _MOST_BREAKS))).cumsum()
    pieces = -np.diff(weight * np.exp(-np.r_[0, logs]))
    return np.asarray(-np.sort(-pieces[pieces >= least]))
