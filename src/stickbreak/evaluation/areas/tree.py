"""Nested areas, and the linkage that builds them."""

from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Floats, Ints
from stickbreak.evaluation.areas.graph import LinkGraph


class AreaTree(NamedTuple):
    """Of an area's two parts, the heavier keeps its number."""

    leaves: Ints  # (n_components,) each component's finest area
    parents: Ints  # (n_leaves,) area j >= 1 was split off from area parents[j] < j
    n_chosen: int  # The number of areas that the data choose.

    def cut(self, n: int) -> Ints:
        """Return each component's area among `n`, or its leaf if there are fewer leaves."""
        areas = np.arange(len(self.parents))
        for area in range(max(n, 1), len(areas)):
            areas[area] = areas[self.parents[area]]
        return areas[self.leaves]


def average_linkage(
    graph: LinkGraph, weights: Floats | None = None, areas: Ints | None = None
) -> AreaTree:
    """Merge the two groups with the highest lift until one is left, first within `areas`."""
    observed, expected, n = graph.observed.copy(), graph.expected.copy(), len(graph.observed)
    weights = np.ones(n) if weights is None else weights.copy()
    areas = np.zeros(n, np.int64) if areas is None else areas
    n_areas = len(np.unique(areas))
    leaves, joined = np.zeros((2, n), np.int64)
    partners, lifts, is_left = np.zeros(n, np.int64), np.zeros(n), np.ones(n, bool)
    stale = np.arange(n)  # The groups whose best partner must be looked for.
    for n_left in range(n, 1, -1):
        if n_left == n_areas:
            areas, stale = np.zeros_like(areas), np.flatnonzero(is_left)
        allowed = is_left & (areas[stale, None] == areas) & (stale[:, None] != np.arange(n))
        rows = np.divide(
            observed[stale], expected[stale], np.full(allowed.shape, -1.0), where=allowed
        )
        partners[stale], lifts[stale] = rows.argmax(axis=1), rows.max(axis=1)
        first = lifts.argmax()
        kept, gone = sorted((first, partners[first]), key=lambda node: (-weights[node], node))
        for links in (observed, expected):
            links[kept] += links[gone]
            links[:, kept] = links[kept]
        weights[kept] += weights[gone]
        leaves[gone], joined[n_left - 1] = n_left - 1, kept
        is_left[gone], lifts[gone] = False, -np.inf
        # A merged group's lift is a mean of its parts', so other best partners stay the best.
        partners[kept] = gone
        stale = np.flatnonzero(is_left & ((partners == kept) | (partners == gone)))
    return AreaTree(leaves, np.where(np.arange(n) > 0, leaves[joined], 0), n_areas)
