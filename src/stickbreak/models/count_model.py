"""What the models of word counts share: components that are counts plus a prior."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.driver import Hooks
from stickbreak.memory import require_memory
from stickbreak.models.base import Model
from stickbreak.storage import Archive, checked, counts_from_arrays, counts_to_arrays

BYTES_A_CELL = 28  # A count, its running sum, and the fitted tables made from them.

_BYTES_A_DENSE_CELL = 16


class CountModel(Model):
    @abstractmethod
    def _update(self, counts: CountMatrix, hooks: Hooks) -> None:
        """Learn from more documents. Attributes are replaced, never changed in place."""

    @abstractmethod
    def _word_prior(self) -> Array:
        """The fitted prior of each word."""

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more documents, at a cost that follows their size. The first call fits.

        Earlier documents keep their assignments, which approximates a fit to all of them. The
        components keep their order, and new ones follow. If it fails, the model is as it was.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X)
        self._partial_fit(X, Hooks())
        return self

    def extend_vocabulary(self, n: int) -> Self:
        """Add `n` words that no fitted document holds, as the last columns."""
        check_is_fitted(self)
        n_words = self.n_features_in_ + validation.whole_number("n", n, least=0)
        require_memory(BYTES_A_CELL * n_words, "This vocabulary", "add fewer")
        counts = enlarged(self._word_counts, self.n_components_, n_words)
        self._set_components(counts, self._sizes, self._n_docs)
        self.__dict__.pop("feature_names_in_", None)
        return self

    def _partial_fit(self, X: Any, hooks: Hooks) -> None:
        counts = _with_words(self._new_data(X))
        validation.within_token_limit(
            counts.data.sum(dtype=float) + self._word_counts.sum(dtype=float)
        )
        self._update(counts, hooks)

    def _counts(self, X: Any) -> CountMatrix:
        return _with_words(validation.word_counts(check_array(X, accept_sparse="csr")))

    def _new_data(self, X: Any) -> CountMatrix:
        check_is_fitted(self)
        return validation.word_counts(validate_data(self, X, accept_sparse="csr", reset=False))

    def _lengths(self, data: CountMatrix) -> Floats:
        return np.asarray(data.sum(axis=1), float)

    def _set_components(self, word_counts: CountMatrix, sizes: Floats, n_docs: int) -> None:
        self._word_counts = word_counts.astype(np.float32).sorted_indices()
        self._sizes, self._n_docs = sizes, n_docs
        self.n_components_, self.n_features_in_ = word_counts.shape
        self.weights_ = sizes / sizes.sum()
        for name in ("components_", "topic_word_"):
            self.__dict__.pop(name, None)

    # The dense tables are made on first use, because they can dwarf everything else.
    @cached_property
    def components_(self) -> Floats:
        check_is_fitted(self)
        require_memory(_BYTES_A_DENSE_CELL * self.n_components_ * self.n_features_in_, "That table")
        return self._pseudo_counts(np.arange(self.n_features_in_))

    @cached_property
    def topic_word_(self) -> Floats:
        check_is_fitted(self)
        require_memory(_BYTES_A_DENSE_CELL * self.n_components_ * self.n_features_in_, "That table")
        return self._word_probabilities(np.arange(self.n_features_in_))

    def _word_probabilities(self, words: Ints) -> Floats:
        """Some columns of `topic_word_`."""
        return self._pseudo_counts(words) / self._pseudo_totals()[:, None]

    def _pseudo_counts(self, words: Ints) -> Floats:
        counts: Floats = self._word_counts[:, words].astype(np.float64).toarray()
        counts += self._word_prior()[words]
        return counts

    def _pseudo_totals(self) -> Floats:
        return np.asarray(
            self._word_counts.astype(np.float64).sum(axis=1) + self._word_prior().sum()
        )

    @property
    def _mean_length(self) -> float:
        return float(self._sizes.sum() / self._n_docs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # Makes scikit-learn's checks feed whole numbers.
        return tags

    def _to_archive(self) -> Archive:
        manifest, arrays = super()._to_archive()
        manifest |= {"n_words": self.n_features_in_, "n_docs": self._n_docs}
        return Archive(
            manifest, arrays | {"sizes": self._sizes} | counts_to_arrays(self._word_counts)
        )

    def _take_up(self, archive: Archive) -> None:
        super()._take_up(archive)
        manifest, arrays = archive
        n_words, n_docs = int(manifest["n_words"]), int(manifest["n_docs"])
        word_counts = counts_from_arrays(arrays, n_words)
        sizes = checked(arrays["sizes"], np.float64, word_counts.shape[:1])
        if not (sizes.any() and n_docs > 0):
            raise ValueError("the components are empty")
        require_memory(BYTES_A_CELL * n_words, "This model")
        self._set_components(word_counts, sizes, n_docs)


def enlarged(counts: CountMatrix, n_rows: int, n_columns: int | None = None) -> CountMatrix:
    """Add empty rows and columns to a matrix."""
    starts = np.pad(counts.indptr, (0, n_rows - counts.shape[0]), mode="edge")
    shape = n_rows, n_columns or counts.shape[1]
    return sparse.csr_array((counts.data.astype(np.float32), counts.indices, starts), shape)


def _with_words(counts: CountMatrix) -> CountMatrix:
    if counts.nnz == 0:
        raise InputError("X holds no words, so there is nothing to fit.")
    return counts
