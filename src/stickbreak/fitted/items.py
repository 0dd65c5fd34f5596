"""Items are what a model explains: documents, as a corpus or a matrix of counts, or rows."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.table.schema import TableRows


@dataclass(frozen=True)
class EmbeddedCounts:
    """Texts, each as its words and its embedding."""

    counts: CountMatrix
    vectors: Array  # (n_texts, width) floats of any precision
    unknown: Ints  # (n_texts,) tokens outside the vocabulary

    @classmethod
    def of(cls, counts: CountMatrix, vectors: Array) -> Self:
        return cls(counts, vectors, np.zeros(len(vectors), np.int64))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.counts[rows], self.vectors[rows], self.unknown[rows])

    @property
    def shape(self) -> tuple[int, int]:
        """To scikit-learn, the features are the words."""
        return len(self), self.counts.shape[1]

    def without_words(self) -> Self:
        return replace(self, counts=sparse.csr_array(self.counts.shape, dtype=self.counts.dtype))


# Each passage of a corpus is an item.
Items: TypeAlias = Corpus | CountMatrix | EmbeddedCounts | Floats | TableRows


def as_corpus(items: Items) -> Corpus:
    assert isinstance(items, Corpus)
    return items


def as_counts(items: Items) -> CountMatrix:
    assert not isinstance(items, np.ndarray | TableRows)
    if isinstance(items, EmbeddedCounts):
        return items.counts
    return validation.word_counts(items.counts()) if isinstance(items, Corpus) else items


def as_embedded(items: Items) -> EmbeddedCounts:
    assert isinstance(items, EmbeddedCounts)
    return items


def as_points(items: Items) -> Floats:
    assert isinstance(items, np.ndarray)
    return items


def as_table(items: Items) -> TableRows:
    assert isinstance(items, TableRows)
    return items


def item_lengths(items: Items) -> Ints:
    """Each document's tokens, or 1 for each row or embedded text."""
    if isinstance(items, Corpus):
        return items.passage_lengths
    if isinstance(items, sparse.csr_array):
        return np.asarray(items.sum(axis=1, dtype=np.int64))
    return np.ones(len(items), np.int64)


def take_rows(items: Items, rows: Ints) -> Items:
    return items.take(rows) if isinstance(items, Corpus) else items[rows]
