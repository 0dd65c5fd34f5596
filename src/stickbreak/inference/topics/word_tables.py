"""How often each word has each topic, in the layout of either kernel. Rows are words."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Counts, Ints, TopicIds, WordIds
from stickbreak.corpus import offsets
from stickbreak.inference.threads import Threads, equal_ranges
from stickbreak.kernels.topics import dense_sweep, sparse_sweep, tallies
from stickbreak.kernels.vectors import LANES
from stickbreak.memory import aligned_zeros, stretches

_SLAB_CELLS = 1 << 24
_CELLS_A_TASK = 100_000


class WordTable(ABC):
    """`resample_block` is the layout's kernel, and `layout` is the table as that takes it."""

    resample_block: Callable[..., tuple[bool, float]]
    layout: Any

    @property
    @abstractmethod
    def cells(self) -> Counts:
        """Every count, among some zeros."""

    @abstractmethod
    def to_sparse(self) -> CountMatrix: ...

    @abstractmethod
    def slabs(self) -> Iterator[tuple[int, Counts]]:
        """Yield dense runs of rows, each with its first word."""

    @abstractmethod
    def add(self, changes: CountMatrix) -> None: ...

    @abstractmethod
    def regroup(self, targets: Ints, width: int) -> None:
        """Move each slot's counts to its target, in a table of this width."""

    def tidy(self, threads: Threads) -> None:  # noqa: B027 - only lists need it
        """Called after each sweep."""


@dataclass
class DenseTable(WordTable):
    layout: Counts  # (n_words, width)

    resample_block = staticmethod(dense_sweep.resample_block)

    @classmethod
    def of(cls, counts: CountMatrix) -> Self:
        table = cls(aligned_zeros(counts.shape, np.int32))
        table.add(counts)
        return table

    @property
    def cells(self) -> Counts:
        return self.layout.ravel()

    def to_sparse(self) -> CountMatrix:
        return self.since(np.zeros(self.layout.shape, np.int32))

    def since(self, before: Counts) -> CountMatrix:
        return sparse.csr_array(tallies.differences(self.layout, before), before.shape)

    def copy(self) -> Self:
        layout = aligned_zeros(self.layout.shape, np.int32)
        layout[...] = self.layout
        return type(self)(layout)

    def slabs(self) -> Iterator[tuple[int, Counts]]:
        yield 0, self.layout

    def add(self, changes: CountMatrix) -> None:
        starts, columns, values = parts_of(changes)
        tallies.add_cells(self.layout, values, columns, starts)

    def regroup(self, targets: Ints, width: int) -> None:
        self.layout = self.of(regrouped(self.to_sparse(), targets, width)).layout


class SparseTable(WordTable):
    """Its memory follows the tokens, and not topics × vocabulary."""

    layout: sparse_sweep.TopicLists
    resample_block = staticmethod(sparse_sweep.resample_block)

    def __init__(self, counts: CountMatrix, room: Ints) -> None:
        """`room` is the most topics that each word can list, emptied ones included."""
        self._room = room
        self._fill(counts)

    @property
    def cells(self) -> Counts:
        return self.layout.counts

    def to_sparse(self) -> CountMatrix:
        starts, _, topics, counts = self.layout
        held = np.flatnonzero(counts)
        cells = counts[held], topics[held].astype(np.int32), held.searchsorted(starts)
        return sparse.csr_array(cells, self._shape).sorted_indices()

    def slabs(self) -> Iterator[tuple[int, Counts]]:
        counts, step = self.to_sparse(), _SLAB_CELLS // self._shape[1]
        for first in range(0, self._shape[0], step):
            yield first, counts[first : first + step].toarray()

    def add(self, changes: CountMatrix) -> None:
        self._fill(sparse.csr_array(self.to_sparse() + changes))

    def regroup(self, targets: Ints, width: int) -> None:
        self._fill(regrouped(self.to_sparse(), targets, width))

    def tidy(self, threads: Threads) -> None:
        starts = self.layout.starts
        ranges = equal_ranges(starts, 1 + starts[-1] // _CELLS_A_TASK)
        threads.map(lambda words: sparse_sweep.tidy(self.layout, *words), ranges)

    def _fill(self, counts: CountMatrix) -> None:
        counts.sum_duplicates()
        counts.eliminate_zeros()
        self._shape, lengths = counts.shape, np.diff(counts.indptr).astype(np.int32)
        starts = offsets(-(-np.minimum(self._room, counts.shape[1]) // LANES) * LANES)
        topics, cells = (aligned_zeros((starts[-1],), kind) for kind in (np.uint16, np.int32))
        places = (starts[:-1] - counts.indptr[:-1]).repeat(lengths) + np.arange(counts.nnz)
        topics[places], cells[places] = counts.indices, counts.data
        self.layout = sparse_sweep.TopicLists(starts, lengths, topics, cells)


def count_word_topics(words: WordIds, topics: TopicIds, shape: tuple[int, int]) -> CountMatrix:
    total: CountMatrix = sparse.csr_array(shape).astype(np.int32)
    for part in stretches(len(words)):
        cells = words[part].astype(np.int32), topics[part].astype(np.int32)
        total = sparse.csr_array(total + sparse.csr_array((np.ones_like(cells[0]), cells), shape))
    return total


def regrouped(counts: CountMatrix, targets: Ints, width: int) -> CountMatrix:
    """Columns that share a target are summed, though they may stay separate entries."""
    cells = counts.data, targets[counts.indices], counts.indptr
    return sparse.csr_array(cells, (counts.shape[0], width))


def parts_of(counts: CountMatrix) -> tuple[Ints, Counts, Counts]:
    """A sparse matrix's starts, columns and values, in the types that kernels take."""
    return (
        np.require(counts.indptr, np.int64, "W"),
        np.require(counts.indices, np.int32, "W"),
        np.require(counts.data, np.int32, "W"),
    )
