"""Documents as the items of a mixture of word distributions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from stickbreak.arrays import CountMatrix, Counts, Floats
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.variational.e_step import CompactCounts
from stickbreak.kernels.mixtures.families import Family
from stickbreak.kernels.mixtures.multinomial import Multinomial, log_rising_factorials
from stickbreak.kernels.mixtures.scores import add_all, score_items
from stickbreak.parallel.threads import Threads, equal_ranges

_MOST_FACTOR = 3.0
_CELLS_A_TASK = 4_000_000  # Tokens times clusters.


@dataclass
class WordComponents:
    """The word prior is `least_prior` times one hyperparameter, which is log-uniform from 1 to 3.

    With no lower bound the factor shrinks until there are hundreds of tiny clusters.
    """

    tokens: Tokens
    least_prior: Floats
    anchors: Anchors
    learns: bool
    search_budget: int = 2**62

    def __post_init__(self) -> None:
        self.anchor_sizes = self.anchors.weighted_sizes
        # Start at the largest factor: a small one and many small clusters reinforce each other.
        self.hyperparameters = np.array([_MOST_FACTOR if self.learns else 1.0])

    def family(self, labels: Counts, n_slots: int) -> Multinomial:
        counts = np.zeros((len(self.least_prior), n_slots), np.int32)
        totals = np.pad(self.anchors.totals, (0, n_slots - len(self.anchors)))
        n_anchored = len(self.anchors)
        if n_anchored:
            counts[:, :n_anchored] = self.anchors.counts.T.toarray()
        family = self._over(counts, totals.astype(np.int32))
        add_all(family, labels)
        return family

    def log_marginal(self, family: Multinomial) -> float:
        return self._log_marginal_at(family, self.hyperparameters[0])

    def learn(self, family: Multinomial, rng: np.random.Generator) -> Multinomial:
        """One Metropolis step, of a random size since the posterior's width is unknown."""
        factor = self.hyperparameters[0]
        proposal = factor * np.exp(rng.normal() * 10 ** rng.uniform(-1.5, -0.5))
        if self.learns and 1 <= proposal <= _MOST_FACTOR:
            rise = self._log_marginal_at(family, proposal) - self.log_marginal(family)
            if -rng.exponential() < rise:
                self.hyperparameters = np.array([proposal])
        return self._over(family.word_counts, family.totals)

    def _over(self, counts: Counts, totals: Counts) -> Multinomial:
        prior = self.least_prior * np.clip(self.hyperparameters[0], 1, _MOST_FACTOR)
        return Multinomial.over(self.tokens.doc_starts, self.tokens.words, prior, counts, totals)

    def _log_marginal_at(self, family: Multinomial, factor: float) -> float:
        prior = factor * self.least_prior
        clusters = (gammaln(prior.sum()) - gammaln(prior.sum() + family.totals)).sum()
        return float(log_rising_factorials(family.word_counts, prior) + clusters)


def score_documents(
    counts: CountMatrix,
    word_counts: CountMatrix,
    word_prior: Floats,
    sizes: Floats,
    concentration: float,
    threads: Threads,
    widened: Callable[[Multinomial, slice], Family] = lambda words, _: words,
) -> tuple[Floats, Floats]:
    """Return documents' cluster probabilities and log densities, under frozen clusters.

    `widened` adds whatever else is modelled of a run of the documents.
    """
    compact, present = CompactCounts.of(counts)
    tokens = Tokens.from_counts(compact, n_blocks=1)
    table = np.zeros((len(present), len(sizes) + 1), np.float32)
    table[:, :-1] = word_counts[:, present].T.toarray()
    totals = np.append(word_counts.astype(np.float64).sum(axis=1), 0)
    shares, log_densities = np.empty((tokens.n_docs, len(sizes))), np.empty(tokens.n_docs)

    def run(docs: tuple[int, int]) -> None:
        starts, part = tokens.doc_starts[docs[0] : docs[1] + 1], slice(*docs)
        by_words = Multinomial.over(starts, tokens.words, word_prior[present], table, totals)
        family = widened(by_words._replace(prior_mass=word_prior.sum()), part)
        score_items(family, sizes, concentration, shares[part], log_densities[part])

    n_tasks = 1 + len(tokens.words) * len(sizes) // _CELLS_A_TASK
    threads.map(run, equal_ranges(tokens.doc_starts, n_tasks))
    return shares, log_densities
