"""The Dirichlet-multinomial factors of a topic model's joint, and their priors' fixed points.

Both depend on the counts only through a histogram, because Γ(a + n) / Γ(a) is the product of
a + j over j < n. One pass over the counts therefore serves any number of evaluations.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import digamma, gammaln

from stickbreak.arrays import Array, Floats, Ints
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.sweeper import Sweeper
from stickbreak.parallel.threads import ONE_THREAD, Threads

LEARNED_RANGE = 1e-5, 1e4  # An unused topic's prior falls to zero, and with no signal none stops.
_FIXED_POINT_STEPS = 10
_SMALL_HISTOGRAM = 50_000


@dataclass(frozen=True)
class Polya:
    """Count vectors that share one Dirichlet prior, whose entries are tied in groups."""

    groups: Ints  # Ascending. In `groups[i]`, `times[i]` counts are larger than `steps[i]`.
    steps: Ints
    times: Array
    group_size: int
    totals: Array  # `total_times[i]` of the vectors sum to `totals[i]`.
    total_times: Ints

    @classmethod
    def of_documents(cls, counts: TopicCounts, sweeper: Sweeper, threads: Threads) -> Self:
        """The documents' topic counts, with a prior for each slot."""
        lengths = counts.tokens.lengths
        sizes = np.minimum(counts.topic_totals, lengths.max(), dtype=np.int64)
        if sizes.sum() > _SMALL_HISTOGRAM:  # Every run has one, and a few long documents size it.
            sizes = np.minimum(sizes, sweeper.largest_counts(counts.width, threads))
        ends = sizes.cumsum()
        starts = np.r_[0, ends[:-1]]
        histogram = sweeper.doc_histogram(starts, ends[-1], threads)
        cells = np.flatnonzero(histogram)
        groups = np.arange(len(sizes)).repeat(sizes)[cells]
        totals = counts.tokens.length_counts
        return cls(groups, cells - starts[groups], histogram[cells], 1, *totals)

    @classmethod
    def of_topics(cls, counts: TopicCounts, threads: Threads = ONE_THREAD) -> Self:
        """The topics' word counts, with one prior for all words."""
        histogram = counts.table.histogram(counts.word_totals.max() + 1, threads)
        times = np.trim_zeros(histogram[:0:-1].cumsum()[::-1], "b")
        steps, totals = np.arange(len(times)), np.unique(counts.topic_totals, return_counts=True)
        return cls(np.zeros_like(steps), steps, times, counts.n_words, *totals)

    def log_probability(self, prior: Floats, unused: float = 0.0) -> float:
        """`unused` is the prior weight of outcomes that have no group."""
        mass = self.group_size * prior.sum() + unused
        cells = self.times * np.log(prior[self.groups] + self.steps)
        vectors = self.total_times * (gammaln(mass) - gammaln(mass + self.totals))
        return float(cells.sum() + vectors.sum())

    def fit(self, prior: Floats) -> Floats:
        """Raise the probability by fixed-point steps on the prior (Minka 2000)."""
        firsts = np.flatnonzero(np.diff(self.groups, prepend=-1))
        used, sizes = self.groups[firsts], np.diff(firsts, append=len(self.groups))
        steps, times, up = self.steps.astype(float), self.times.astype(float), np.zeros(len(prior))
        for _ in range(_FIXED_POINT_STEPS):
            mass = self.group_size * prior.sum()
            up[used] = np.add.reduceat(times / (prior[used].repeat(sizes) + steps), firsts)
            down = (self.total_times * (digamma(mass + self.totals) - digamma(mass))).sum()
            prior = np.clip(prior * up / (self.group_size * down), *LEARNED_RANGE)
        return prior


class JointFactors(NamedTuple):
    """Both factors of one state, under any priors."""

    documents: Polya
    topics: Polya

    @classmethod
    def of(cls, counts: TopicCounts, sweeper: Sweeper, threads: Threads) -> Self:
        return cls(Polya.of_documents(counts, sweeper, threads), Polya.of_topics(counts, threads))

    def log_joint(self, counts: TopicCounts, unused: float = 0.0) -> float:
        """Return ln p(words, topics) per token, given the priors of `counts`."""
        documents = self.documents.log_probability(counts.doc_prior, unused)
        topics = self.topics.log_probability(np.array([counts.word_prior]))
        return (documents + topics) / len(counts.tokens.words)


def log_joint(
    counts: TopicCounts, sweeper: Sweeper, threads: Threads, unused: float = 0.0
) -> float:
    return JointFactors.of(counts, sweeper, threads).log_joint(counts, unused)
