"""Choose the areas, correct them, and build the tree around them."""

import numpy as np

from stickbreak.arrays import CountMatrix, Flags, Floats, Ints
from stickbreak.evaluation.areas import links
from stickbreak.evaluation.areas.graph import LinkGraph
from stickbreak.evaluation.areas.tree import AreaTree, average_linkage

MOST_AREAS = 24
HANDFUL = 5  # So few components need no overview.

_ENOUGH_AREAS = 10
_LEAST_KEPT = 0.4  # Of a finer cut's contrast, in data that had no part in finding it.
_LEAST_CONTRAST = 1e-6  # Less is rounding.


def grow_tree(
    word_counts: CountMatrix,
    shares: CountMatrix,
    row_words: CountMatrix,
    weights: Floats,
    major: Flags,
) -> AreaTree:
    """Give each major component a leaf, which the minor ones nearest to it join.

    `word_counts` is (n_components, n_words), `shares` is (n_rows, n_components), and `row_words`
    holds the same rows' counts, (n_rows, n_words). `weights` only settle the areas' numbers.
    """
    if not major.any():
        major = np.arange(len(weights)) == weights.argmax()
    heads = np.flatnonzero(major)
    graph, *halves = links.whole_and_halves(word_counts, shares, row_words)
    areas, n_chosen = np.zeros(len(weights), np.int64), len(heads)
    if len(heads) > HANDFUL:
        leaves = graph.attach(heads, areas)
        likeliest = _likeliest_cut(graph.pooled(leaves))
        n_chosen = _n_supported([half.pooled(leaves) for half in halves], int(likeliest.max()) + 1)
        areas = graph.corrected(likeliest[leaves], major)
    leaves = graph.attach(heads, areas)
    leaf_weights = np.bincount(leaves, weights).astype(np.float64)
    tree = average_linkage(graph.pooled(leaves), leaf_weights, areas[heads])
    return AreaTree(tree.leaves[leaves], tree.parents, n_chosen)


def _likeliest_cut(graph: LinkGraph) -> Ints:
    cuts = map(average_linkage(graph).cut, range(1, min(MOST_AREAS + 1, len(graph.observed))))
    return max(cuts, key=graph.log_likelihood)


def _n_supported(halves: list[LinkGraph], n_likeliest: int) -> int:
    """Return the likeliest number of areas, less any that one half finds and the other lacks.

    Two or three true areas, such as eras, are a poor overview of many components. So the number
    rises to the square root of theirs if the finer areas hold up as well.
    """
    trees = [average_linkage(half) for half in halves]

    def holds_up(n_coarse: int, n_fine: int) -> bool:
        found = kept = 0.0
        for tree, own, other in zip(trees, halves, halves[::-1], strict=True):
            cuts = tree.cut(n_coarse), tree.cut(n_fine)
            found, kept = found + own.contrast(*cuts), kept + other.contrast(*cuts)
        return kept > max(_LEAST_KEPT * found, _LEAST_CONTRAST)

    for n in range(1, n_likeliest):
        if not holds_up(n, n_likeliest):
            return n
    n_readable = min(round(len(trees[0].leaves) ** 0.5), _ENOUGH_AREAS)
    is_too_few = 1 < n_likeliest <= n_readable / 2 and holds_up(n_likeliest, n_readable)
    return n_readable if is_too_few else n_likeliest
