"""The graph of components, and the planted partition model of its communities."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import Flags, Floats, Ints

_MOST_SWEEPS = 50
_DECIMALS = 9  # Of a likelihood, so that rounding errors break no ties.
_TINY = 1e-12


class LinkGraph(NamedTuple):
    """Both arrays are symmetric and sum to 1. A node's links to itself say nothing, and are 0."""

    observed: Floats
    expected: Floats  # If only the nodes' degrees mattered.

    @classmethod
    def of(cls, links: Floats) -> Self:
        # The floor leaves a node without links equally near to all others.
        observed = _between_nodes(links + _TINY)
        degrees = observed.sum(axis=1).clip(_TINY**2)
        # Without a diagonal, the product of the degrees expects too little of a heavy node.
        # Three nodes keep it even so, because fitted factors would explain all their links.
        factors = degrees
        for _ in range(30 if len(links) > 3 else 0):
            factors = np.sqrt(factors * degrees / (factors.sum() - factors).clip(_TINY))
        return cls(observed, _between_nodes(np.outer(factors, factors)))

    @property
    def lifts(self) -> Floats:
        return self.observed / np.where(self.expected > 0, self.expected, 1)

    @property
    def residuals(self) -> Floats:
        return np.asarray((self.lifts - 1) * np.sqrt(self.expected))

    def pooled(self, groups: Ints) -> Self:
        members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
        return self.of(np.asarray(members @ (members @ self.observed).T))

    def attach(self, heads: Ints, areas: Ints) -> Ints:
        """Return each node's closest head within its area, as a position in `heads`."""
        groups = np.where(areas[:, None] == areas[heads], self.lifts[:, heads], -1).argmax(axis=1)
        groups[heads] = np.arange(len(heads))
        return np.asarray(groups)

    def within(self, areas: Ints) -> Floats:
        """Return the observed and the expected links inside each area, of shape (2, n_areas)."""
        together = areas[:, None] == areas
        return np.array([np.bincount(areas, links.sum(axis=1, where=together)) for links in self])

    def log_likelihood(self, areas: Ints) -> float:
        """Per link, with a rate for each area and one for all links between, against one rate."""
        inside = self.within(areas)
        return round(float(_gain(inside).sum() + _gain(1 - inside.sum(axis=1))), _DECIMALS)

    def contrast(self, coarse: Ints, fine: Ints) -> float:
        """Return how far the links that `fine` cuts fall short of their `coarse` area's rate."""
        observed, expected = self.within(coarse)
        rates = observed / np.where(expected > 0, expected, 1)
        deficits = rates[coarse, None] * self.expected - self.observed
        return float(deficits.sum(where=(coarse[:, None] == coarse) & (fine[:, None] != fine)))

    def corrected(self, areas: Ints, major: Flags) -> Ints:
        """Move single nodes while the likelihood rises. Every area keeps a major one."""
        areas, inside = areas.copy(), self.within(areas)
        for _ in range(_MOST_SWEEPS):
            before = areas.copy()
            for node, area in enumerate(before):
                if major[node] and np.count_nonzero(major & (areas == area)) == 1:
                    continue
                own = 2 * np.array([np.bincount(areas, links[node]) for links in self])
                inside[:, area] -= own[:, area]
                between = 1 - inside.sum(axis=1, keepdims=True) - own
                gains = _gain(inside + own) - _gain(inside) + _gain(between)
                if gains.max() > gains[area] + _TINY:
                    areas[node] = gains.argmax()
                inside[:, areas[node]] += own[:, areas[node]]
            if np.array_equal(areas, before):
                break
        return areas


def _gain(links: Floats) -> Floats:
    """What blocks of observed and expected links add to the log likelihood by their own rates."""
    observed, expected = links.clip(_TINY)
    return np.asarray(observed * np.log(observed / expected))


def _between_nodes(links: Floats) -> Floats:
    np.fill_diagonal(links, 0)
    return links / (links.sum() or 1)
