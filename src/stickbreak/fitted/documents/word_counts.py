"""What models of word counts share: components that are mean counts plus a Dirichlet prior."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.fitted.division import divided_counts, divided_values
from stickbreak.fitted.history import History
from stickbreak.fitted.items import Items, as_counts
from stickbreak.fitted.protocol import FittedModel, WordProfile
from stickbreak.inference.moments import one_hot
from stickbreak.memory import require_memory
from stickbreak.storage import Archive, checked, counts_from_arrays, counts_to_arrays

BYTES_A_CELL = 28  # A count, its running sum, and the fitted tables made from them.

_BYTES_A_DENSE_CELL = 16


@dataclass(frozen=True, kw_only=True, eq=False)
class WordCounts(FittedModel):
    word_counts: CountMatrix  # (n_components, n_words)
    sizes: Floats  # (n_components,) tokens, or a mixture's documents
    n_docs: int

    def __post_init__(self) -> None:
        # In the form that is saved, so that a loaded model gives the same answers to the bit.
        as_saved = self.word_counts.astype(np.float32).sorted_indices()
        object.__setattr__(self, "word_counts", as_saved)

    @property
    @abstractmethod
    def word_priors(self) -> Floats:
        """One for each word."""

    @property
    def n_features(self) -> int:
        return int(self.word_counts.shape[1])

    @property
    def weights(self) -> Floats:
        return np.asarray(self.sizes / self.sizes.sum())

    @property
    def mean_length(self) -> float:
        return float(self.sizes.sum() / self.n_docs)

    @property
    def profile(self) -> WordProfile:
        return WordProfile(self.word_counts, self.word_probabilities)

    @cached_property
    def topic_word(self) -> Floats:
        return self.word_probabilities(self.every_word())

    def every_word(self) -> Ints:
        """The columns of a whole dense table, which can dwarf everything else."""
        require_memory(_BYTES_A_DENSE_CELL * self.n_components * self.n_features, "That table")
        return np.arange(self.n_features)

    def word_probabilities(self, words: Ints) -> Floats:
        return self.pseudo_counts(words) / self.pseudo_totals()[:, None]

    def pseudo_counts(self, words: Ints) -> Floats:
        counts: Floats = self.word_counts[:, words].astype(np.float64).toarray()
        counts += self.word_priors[words]
        return counts

    def pseudo_totals(self) -> Floats:
        return np.asarray(self.word_counts.astype(np.float64).sum(axis=1) + self.word_priors.sum())

    def with_vocabulary_size(self, n_words: int) -> Self:
        require_memory(BYTES_A_CELL * n_words, "This vocabulary", "add fewer")
        return replace(self, word_counts=enlarged(self.word_counts, self.n_components, n_words))

    def divided(self, id: int, items: Items, parts: Ints) -> Self:
        evidence = sparse.csr_array(one_hot(parts).T @ as_counts(items))
        return self._divided(id, evidence, np.bincount(parts).astype(float))

    def _divided(self, id: int, evidence: CountMatrix, sizes: Floats) -> Self:
        return replace(
            self,
            history=self.history.with_room_for(self.n_components + len(sizes) - 1),
            word_counts=divided_counts(self.word_counts, id, evidence),
            sizes=divided_values(self.sizes, id, sizes),
        )

    def without_words(self, words: Ints) -> Self:
        return replace(self, word_counts=without_columns(self.word_counts, words))

    def to_archive(self) -> Archive:
        sizes = {"n_words": self.n_features, "n_docs": self.n_docs}
        arrays = {"sizes": self.sizes, **counts_to_arrays(self.word_counts)}
        return super().to_archive().adding(sizes, arrays)


def stored_counts(archive: Archive) -> dict[str, Any]:
    """Validate the fields of `WordCounts` in an archive, or raise ValueError."""
    manifest, arrays = archive
    n_words, n_docs = int(manifest["n_words"]), int(manifest["n_docs"])
    word_counts = counts_from_arrays(arrays, n_words)
    sizes = checked(arrays["sizes"], np.float64, word_counts.shape[:1])
    if not (sizes.any() and n_docs > 0):
        raise ValueError("the components are empty")
    require_memory(BYTES_A_CELL * n_words, "This model")
    history = History.from_json(manifest)
    return {"history": history, "word_counts": word_counts, "sizes": sizes, "n_docs": n_docs}


def without_columns(counts: CountMatrix, columns: Ints) -> CountMatrix:
    """Empty some columns of a matrix."""
    kept = counts.copy()
    kept.data[np.isin(kept.indices, columns)] = 0
    kept.eliminate_zeros()
    return kept


def enlarged(counts: CountMatrix, n_rows: int, n_columns: int | None = None) -> CountMatrix:
    """Add empty rows and columns to a matrix."""
    starts = np.pad(counts.indptr, (0, n_rows - counts.shape[0]), mode="edge")
    shape = n_rows, n_columns or counts.shape[1]
    return sparse.csr_array((counts.data.astype(np.float32), counts.indices, starts), shape)
