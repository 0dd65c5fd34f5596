"""Categorical columns as the items of a mixture, with a prior whose strength can be learned."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln, softmax

from stickbreak.arrays import Array, CountMatrix, Counts, Floats, Ints
from stickbreak.kernels.mixtures.categorical import Categorical

STRENGTHS = 2.0 ** np.arange(-1, 10)  # A column's is one of these, all equally likely a priori.
USUAL_STRENGTH = 2.0

_UNSEEN_USES = 0.5  # Added to each level's, so that a new one is possible.


class CategoryPrior(NamedTuple):
    """A cluster's shares of a column's levels are Dirichlet(strength × frequencies).

    So a column with a large strength is alike in all clusters, and neither makes nor splits one.
    """

    frequencies: Floats  # (n_levels,) summing to 1 within each column
    columns: Ints  # (n_levels,) each level's, in order
    strengths: Floats  # (n_columns,)

    @property
    def pseudo_counts(self) -> Floats:
        return np.asarray(self.frequencies * self.strengths[self.columns])

    def totals(self, by_level: Floats) -> Floats:
        """Sum the last axis within each column."""
        starts = self.columns.searchsorted(np.arange(len(self.strengths)))
        return np.ascontiguousarray(np.add.reduceat(by_level, starts, axis=-1))

    def shares(self, counts: Floats) -> Floats:
        """Each cluster's predictive probabilities of the levels."""
        return self._normalised(counts + self.pseudo_counts)

    def draw(self, counts: Floats, rng: np.random.Generator) -> Floats:
        return self._normalised(np.maximum(rng.gamma(counts + self.pseudo_counts), 1e-300))

    def log_marginals(self, counts: Floats) -> Floats:
        """Of each column, over all the clusters."""
        return self._log_marginals(counts, self.strengths)

    def strength_posterior(self, counts: Floats) -> Floats:
        """Return shape (len(STRENGTHS), n_columns)."""
        strengths = np.tile(STRENGTHS[:, None, None], len(self.strengths))
        return np.asarray(softmax(self._log_marginals(counts, strengths), axis=0))

    def _log_marginals(self, counts: Floats, strengths: Floats) -> Floats:
        if not len(self.strengths):
            return np.zeros(0)
        pseudo_counts = self.frequencies * strengths[..., self.columns]
        by_level = gammaln(counts + pseudo_counts) - gammaln(pseudo_counts)
        by_column = gammaln(strengths) - gammaln(strengths + self.totals(counts))
        return np.asarray((self.totals(by_level) + by_column).sum(axis=-2))

    def _normalised(self, weights: Floats) -> Floats:
        return np.asarray(weights / self.totals(weights)[:, self.columns])


NO_CATEGORIES = CategoryPrior(np.zeros(0), np.zeros(0, np.int64), np.zeros(0))


def indicators(levels: Counts, n_levels: int) -> CountMatrix:
    """Return shape (n_rows, n_levels), with a 1 for each cell that is not missing."""
    present = levels >= 0
    cells = np.ones(present.sum()), levels[present], np.r_[0, present.sum(axis=1).cumsum()]
    return sparse.csr_array(cells, (len(levels), n_levels))


@dataclass
class CategoryComponents:
    levels: Counts  # As in `RowCells`.
    base: CategoryPrior
    anchors: Floats  # (n_anchored, n_levels)

    def __post_init__(self) -> None:
        self.indicators = indicators(self.levels, len(self.base.columns))

    @classmethod
    def first(cls, levels: Counts, n_levels: Ints) -> Self:
        none = CategoryPrior(
            np.zeros(0), np.zeros(0, np.int64), np.full(len(n_levels), USUAL_STRENGTH)
        )
        return cls.after(none, np.zeros((0, 0)), levels, n_levels)

    @classmethod
    def after(cls, base: CategoryPrior, counts: Floats, levels: Counts, n_levels: Ints) -> Self:
        """Anchored by earlier components' counts. A column may have gained levels since."""
        columns = np.arange(len(n_levels)).repeat(n_levels)
        within = np.arange(len(base.columns)) - base.columns.searchsorted(base.columns)
        anchors = np.zeros((len(counts), len(columns)))
        anchors[:, columns.searchsorted(base.columns) + within] = counts
        uses = anchors.sum(axis=0) + indicators(levels, len(columns)).sum(axis=0) + _UNSEEN_USES
        frequencies = uses / np.bincount(columns, uses)[columns]
        return cls(levels, CategoryPrior(frequencies, columns, base.strengths), anchors)

    def counts(self, memberships: CountMatrix) -> Floats:
        """Each cluster's count of each level, given weights of shape (n_items, n_clusters)."""
        counts = (memberships.T @ self.indicators).toarray()
        counts[: len(self.anchors)] += self.anchors
        return np.asarray(counts)

    def log_likelihoods(self, rows: Array, log_shares: Floats) -> Floats:
        """Of some rows' levels under each component's shares: shape (len(rows), n_components)."""
        if not self.levels.size:  # Picking sparse rows is slow even when they are empty.
            return np.zeros((len(rows), len(log_shares)))
        return np.ascontiguousarray(self.indicators[rows] @ log_shares.T)

    def family(self, counts: Floats) -> Categorical:
        base = self.base
        return Categorical(
            self.levels, base.pseudo_counts, base.strengths, counts, base.totals(counts)
        )

    def learn(self, counts: Floats, rng: np.random.Generator) -> None:
        """Draw each column's strength, with the clusters' shares integrated out."""
        if n_columns := len(self.base.strengths):
            below = self.base.strength_posterior(counts).cumsum(axis=0)[:-1]
            chosen = (below < rng.random(n_columns)).sum(axis=0)
            self.base = self.base._replace(strengths=STRENGTHS[chosen])

    def tune(self, counts: Floats) -> None:
        """Set each column's strength to its likeliest. One cluster says nothing about it."""
        if len(self.base.strengths) and len(counts) > 1:
            likeliest = self.base.strength_posterior(counts).argmax(axis=0)
            self.base = self.base._replace(strengths=STRENGTHS[likeliest])
