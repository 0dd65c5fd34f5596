"""The broad areas above a model's components: their tree, where it is cut, and their names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.analysis.describe.names import are_alike
from stickbreak.analysis.edits import Pools
from stickbreak.arrays import Array, CountMatrix, Flags, Ints
from stickbreak.corpus import Corpus, runs, sampled
from stickbreak.evaluation import areas
from stickbreak.storage import checked
from stickbreak.text.forms import stem_function

_PARTS = 3
_MOST_ROWS, _MOST_TOKENS = 50_000, 10_000_000  # A larger corpus is sampled.


@dataclass(frozen=True)
class Areas:
    """The tree is grown once. Later components join it, so that an area keeps its id."""

    tree: areas.AreaTree
    wanted: int = 0  # How many the user asked for, or 0 to let the data choose.
    is_name_taken: bool = False  # Whether the fitted rows had an `area` of their own, which stays.

    @classmethod
    def grow(cls, pools: Pools, counts: CountMatrix, corpus: Corpus, shares: CountMatrix) -> Self:
        """`counts` are the components' words, and `shares` are of the passages."""
        rows = sampled(corpus.row_lengths, _MOST_TOKENS, _MOST_ROWS)
        shares, corpus = shares[runs(corpus.row_starts, rows)], corpus.take(rows)
        parts = corpus.passage_lengths / corpus.row_lengths[corpus.passage_rows]
        by_row = corpus.sparse_sum_by_row(sparse.csr_array(shares * parts[:, None]))
        words = corpus.sparse_sum_by_row(corpus.counts())
        return cls(areas.grow_tree(counts, by_row, words, pools.weights, pools.major))

    def adding(self, counts: CountMatrix) -> Self:
        """Put each new component beside the earlier one with the most like words."""
        earlier, new = np.split(np.arange(counts.shape[0]), [len(self.tree.leaves)])
        return self.beside(areas.nearest(counts, new, earlier)) if len(new) else self

    def beside(self, neighbours: Ints) -> Self:
        """Add a component in the finest area of each of these."""
        leaves = np.append(self.tree.leaves, self.tree.leaves[neighbours])
        return replace(self, tree=self.tree._replace(leaves=leaves))

    def of_first(self, n_components: int) -> Self:
        return replace(self, tree=self.tree._replace(leaves=self.tree.leaves[:n_components]))

    def cut(self, live: Flags) -> Ints:
        """Each component's area. Edits may have emptied some, and then the cut goes deeper."""
        level, n_leaves = self.wanted or self.tree.n_chosen, len(self.tree.parents)
        while len(set(self.tree.cut(level)[live])) < self.wanted and level < n_leaves:
            level += 1
        return self.tree.cut(level)

    def to_arrays(self) -> dict[str, Array]:
        leaves, parents, n_chosen = self.tree
        settings = np.array([n_chosen, self.wanted, self.is_name_taken], np.int64)
        return {"leaves": leaves, "parents": parents, "settings": settings}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_components: int) -> Self:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        parents = checked(arrays["parents"], np.int64, (None,))
        leaves = checked(arrays["leaves"], np.int64, (n_components,), below=len(parents))
        n_chosen, wanted, is_name_taken = checked(arrays["settings"], np.int64, (3,)).tolist()
        if (parents >= np.arange(len(parents)).clip(1)).any():
            raise ValueError("the areas form no tree")
        return cls(areas.AreaTree(leaves, parents, n_chosen), wanted, bool(is_name_taken))


def area_name(words: str, member_names: Sequence[str], language: str) -> str:
    """An area's best words, each as its members' names spell it or in the phrase that they use."""
    if len(member_names) == 1 or not words:
        return member_names[0]
    known = [part for name in member_names for part in name.split(", ")]
    parts, stem = list[str](), stem_function(language)
    for word in (word.replace("_", " ") for word in words.split()):
        holders = [part for part in known if f" {word} " in f" {part.lower()} "]
        part = min(holders, key=len, default=word)
        used = " ".join(parts).lower().split()
        if not any(are_alike(pair, stem) for pair in product(used, part.lower().split())):
            parts.append(part)
    return ", ".join(parts[:_PARTS])
