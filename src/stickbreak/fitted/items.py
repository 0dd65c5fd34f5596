"""Items are what a model explains: documents, as a corpus or a matrix of counts, or rows."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.table.schema import TableRows

Items: TypeAlias = Corpus | CountMatrix | Floats | TableRows  # Each passage of a corpus is an item.


def as_corpus(items: Items) -> Corpus:
    assert isinstance(items, Corpus)
    return items


def as_counts(items: Items) -> CountMatrix:
    assert not isinstance(items, np.ndarray | TableRows)
    return validation.word_counts(items.counts()) if isinstance(items, Corpus) else items


def as_points(items: Items) -> Floats:
    assert isinstance(items, np.ndarray)
    return items


def as_table(items: Items) -> TableRows:
    assert isinstance(items, TableRows)
    return items


def item_lengths(items: Items) -> Ints:
    """Each document's tokens, or 1 for each row."""
    if isinstance(items, Corpus):
        return items.passage_lengths
    if isinstance(items, sparse.csr_array):
        return np.asarray(items.sum(axis=1, dtype=np.int64))
    return np.ones(len(items), np.int64)


def take_rows(items: Items, rows: Ints) -> Items:
    return items.take(rows) if isinstance(items, Corpus) else items[rows]
