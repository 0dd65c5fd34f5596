"""Documents as the items of a mixture of word distributions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from stickbreak.arrays import CountMatrix, Counts, Floats
from stickbreak.inference.anchors import Anchors
from stickbreak.inference.tokens import Tokens
from stickbreak.kernels.mixtures.families import Family
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.mixtures.scores import add_all, score_items
from stickbreak.parallel.threads import Threads, equal_ranges

_MOST_FACTOR = 3.0
_CELLS_A_TASK = 20_000_000  # Tokens times clusters.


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
        return self._log_marginal_by_factor(family)(self.hyperparameters[0])

    def learn(self, family: Multinomial, rng: np.random.Generator) -> Multinomial:
        """One Metropolis step, of a random size since the posterior's width is unknown."""
        factor = self.hyperparameters[0]
        proposal = factor * np.exp(rng.normal() * 10 ** rng.uniform(-1.5, -0.5))
        if self.learns and 1 <= proposal <= _MOST_FACTOR:
            log_marginal = self._log_marginal_by_factor(family)
            if -rng.exponential() < log_marginal(proposal) - log_marginal(factor):
                self.hyperparameters = np.array([proposal])
        return self._over(family.word_counts, family.totals)

    def _over(self, counts: Counts, totals: Counts) -> Multinomial:
        prior = self.least_prior * np.clip(self.hyperparameters[0], 1, _MOST_FACTOR)
        return Multinomial.over(self.tokens.doc_starts, self.tokens.words, prior, counts, totals)

    def _log_marginal_by_factor(self, family: Multinomial) -> Callable[[float], float]:
        cells = np.flatnonzero(family.word_counts > 0)
        counts = family.word_counts.ravel()[cells]
        least = self.least_prior[cells // len(family.totals)]
        # A count of 1, the usual one, needs no gamma function.
        once, counts, more = least[counts == 1], counts[counts > 1], least[counts > 1]

        def log_marginal(factor: float) -> float:
            mass = factor * self.least_prior.sum()
            words = (gammaln(factor * more + counts) - gammaln(factor * more)).sum()
            clusters = (gammaln(mass) - gammaln(mass + family.totals)).sum()
            return float(np.log(factor * once).sum() + words + clusters)

        return log_marginal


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
    present = np.unique(counts.indices)
    tokens = Tokens.from_counts(counts, n_blocks=1)
    words = present.searchsorted(tokens.words).astype(np.uint32)
    table = np.zeros((len(present), len(sizes) + 1), np.float32)
    table[:, :-1] = word_counts[:, present].T.toarray()
    totals = np.append(word_counts.astype(np.float64).sum(axis=1), 0)
    shares, log_densities = np.empty((tokens.n_docs, len(sizes))), np.empty(tokens.n_docs)

    def run(docs: tuple[int, int]) -> None:
        starts, part = tokens.doc_starts[docs[0] : docs[1] + 1], slice(*docs)
        by_words = Multinomial.over(starts, words, word_prior[present], table, totals)
        family = widened(by_words._replace(prior_mass=word_prior.sum()), part)
        score_items(family, sizes, concentration, shares[part], log_densities[part])

    threads.map(run, equal_ranges(tokens.doc_starts, 1 + len(words) * len(sizes) // _CELLS_A_TASK))
    return shares, log_densities
