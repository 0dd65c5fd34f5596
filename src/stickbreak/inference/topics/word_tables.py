"""How often each word has each topic, in the layout of either kernel. Rows are words."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Counts, Ints, TopicIds, WordIds
from stickbreak.corpus import offsets
from stickbreak.kernels.topics import (
    dense_sweep,
    independent_sweep,
    sparse_sweep,
    tallies,
    topic_lists,
)
from stickbreak.kernels.vectors import LANES
from stickbreak.memory import aligned_zeros, stretches
from stickbreak.parallel.threads import ONE_THREAD, Threads, equal_ranges

_SLAB_CELLS = 1 << 24
_CELLS_A_TASK, _MOST_TASKS = 100_000, 64
_TOKENS_A_RUN, _RUNS_AT_ONCE = 1 << 15, 128  # Of moves; the second bounds their memory.


class WordTable(ABC):
    """`layout` is the table as its three kernels take it."""

    resample_block: Callable[..., tuple[bool, float]]
    resample_documents: Callable[..., None]
    make_moves: Callable[..., None]
    layout: Any

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def to_sparse(self, threads: Threads = ONE_THREAD) -> CountMatrix: ...

    @abstractmethod
    def histogram(self, size: int, threads: Threads) -> Ints:
        """Count, at n > 0, the cells that hold n."""

    @abstractmethod
    def add(self, changes: CountMatrix) -> None: ...

    @abstractmethod
    def regroup(self, targets: Ints, width: int, threads: Threads = ONE_THREAD) -> None:
        """Move each slot's counts to its target, in a table of this width."""

    def slabs(self) -> Iterator[tuple[int, Counts]]:
        """Yield dense runs of rows, each with its first word."""
        counts, step = self.to_sparse(), _SLAB_CELLS // self.shape[1]
        for first in range(0, self.shape[0], step):
            yield first, counts[first : first + step].toarray()

    def tidy(self, threads: Threads) -> None:  # noqa: B027 - only lists need it
        """Called after each sweep."""

    def move(self, words: WordIds, before: TopicIds, after: TopicIds, threads: Threads) -> Ints:
        """Follow some tokens from one topic to another, and return what each topic gains."""
        step = _TOKENS_A_RUN * _RUNS_AT_ONCE
        gains = np.zeros(self.shape[1], np.int64)
        for part in (slice(start, start + step) for start in range(0, len(words), step)):
            gains += self._move_at_once(words[part], before[part], after[part], threads)
        self.tidy(threads)
        return gains

    def _move_at_once(
        self, words: WordIds, before: TopicIds, after: TopicIds, threads: Threads
    ) -> Ints:
        """The moves are sorted by group of words first, so that no two threads share a row."""
        starts = np.arange(0, len(words), _TOKENS_A_RUN)
        bounds = np.tile(starts[:, None], tallies.WORD_GROUPS + 1)
        moves = tallies.Moves(bounds, np.empty_like(words), *np.empty((2, len(words)), np.uint16))

        def list_run(run: int) -> Ints:
            part, gains = slice(*starts[run] + [0, _TOKENS_A_RUN]), np.zeros(self.shape[1], int)
            tallies.list_moves(words[part], before[part], after[part], moves, run, gains)
            return gains

        gains = np.sum(threads.map(list_run, range(len(starts))), axis=0)
        groups = equal_ranges(np.arange(tallies.WORD_GROUPS + 1), min(len(starts), 16))
        threads.map(lambda some: self.make_moves(self.layout, moves, *some), groups)
        return np.asarray(gains)


@dataclass
class DenseTable(WordTable):
    layout: Counts  # (n_words, width)

    resample_block = staticmethod(dense_sweep.resample_block)
    resample_documents = staticmethod(independent_sweep.resample_dense)
    make_moves = staticmethod(tallies.make_moves)

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> Self:
        return cls(aligned_zeros(shape, np.int32))

    @classmethod
    def of(cls, counts: CountMatrix) -> Self:
        table = cls.empty(counts.shape)
        table.add(counts)
        return table

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.layout), self.layout.shape[1]

    @property
    def word_ranges(self) -> list[slice]:
        """For passes over the table on threads."""
        n_words, n_tasks = len(self.layout), n_cell_tasks(self.layout.size)
        return [slice(n_words * n // n_tasks, n_words * (n + 1) // n_tasks) for n in range(n_tasks)]

    def to_sparse(self, threads: Threads = ONE_THREAD) -> CountMatrix:
        parts = threads.map(lambda rows: tallies.nonzero_cells(self.layout[rows]), self.word_ranges)
        values, columns, lengths = map(np.concatenate, zip(*parts, strict=True))
        return sparse.csr_array((values, columns, offsets(lengths).astype(np.int32)), self.shape)

    def histogram(self, size: int, threads: Threads) -> Ints:
        return _histogram(self.layout.ravel(), size, threads)

    def copy(self) -> Self:
        table = self.empty(self.shape)
        table.layout[...] = self.layout
        return table

    def slabs(self) -> Iterator[tuple[int, Counts]]:
        yield 0, self.layout

    def add(self, changes: CountMatrix) -> None:
        starts, columns, values = parts_of(changes)
        tallies.add_cells(self.layout, values, columns, starts)

    def regroup(self, targets: Ints, width: int, threads: Threads = ONE_THREAD) -> None:
        """Within one width the slots move in turn, so each target must be free by then, or stay."""
        old, sources = self.layout, np.arange(len(targets))
        if width == self.shape[1]:
            sources = np.flatnonzero(targets != sources)
        else:
            self.layout = aligned_zeros((len(old), width), np.int32)
        moves = sources, targets[sources]
        threads.map(
            lambda rows: tallies.add_columns(old[rows], *moves, self.layout[rows]), self.word_ranges
        )


class SparseTable(WordTable):
    """Its memory follows the tokens, and not topics × vocabulary."""

    layout: topic_lists.TopicLists

    resample_block = staticmethod(sparse_sweep.resample_block)
    resample_documents = staticmethod(independent_sweep.resample_sparse)
    make_moves = staticmethod(topic_lists.make_moves)

    def __init__(self, counts: CountMatrix, room: Ints) -> None:
        """`room` is the most topics that each word can list, emptied ones included."""
        self._room = room
        self._fill(counts)

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    def to_sparse(self, threads: Threads = ONE_THREAD) -> CountMatrix:
        starts, _, topics, counts = self.layout
        held = np.flatnonzero(counts)
        cells = counts[held], topics[held].astype(np.int32), held.searchsorted(starts)
        return sparse.csr_array(cells, self._shape).sorted_indices()

    def histogram(self, size: int, threads: Threads) -> Ints:
        return _histogram(self.layout.counts, size, threads)

    def add(self, changes: CountMatrix) -> None:
        self._fill(sparse.csr_array(self.to_sparse() + changes))

    def regroup(self, targets: Ints, width: int, threads: Threads = ONE_THREAD) -> None:
        counts = self.to_sparse()
        cells = counts.data, targets[counts.indices], counts.indptr
        self._fill(sparse.csr_array(cells, (counts.shape[0], width)))

    def tidy(self, threads: Threads) -> None:
        starts = self.layout.starts
        ranges = equal_ranges(starts, n_cell_tasks(starts[-1]))
        threads.map(lambda words: topic_lists.tidy(self.layout, *words), ranges)

    def _fill(self, counts: CountMatrix) -> None:
        counts.sum_duplicates()
        counts.eliminate_zeros()
        self._shape, lengths = counts.shape, np.diff(counts.indptr).astype(np.int32)
        starts = offsets(-(-np.minimum(self._room, counts.shape[1]) // LANES) * LANES)
        topics, cells = (aligned_zeros((starts[-1],), kind) for kind in (np.uint16, np.int32))
        places = (starts[:-1] - counts.indptr[:-1]).repeat(lengths) + np.arange(counts.nnz)
        topics[places], cells[places] = counts.indices, counts.data
        self.layout = topic_lists.TopicLists(starts, lengths, topics, cells)


def count_word_topics(words: WordIds, topics: TopicIds, shape: tuple[int, int]) -> CountMatrix:
    total: CountMatrix = sparse.csr_array(shape).astype(np.int32)
    for part in stretches(len(words)):
        cells = words[part].astype(np.int32), topics[part].astype(np.int32)
        total = sparse.csr_array(total + sparse.csr_array((np.ones_like(cells[0]), cells), shape))
    return total


def _histogram(cells: Counts, size: int, threads: Threads) -> Ints:
    parts = np.array_split(cells, min(n_cell_tasks(len(cells)), 1 + len(cells) // size))
    return threads.total(lambda part: tallies.cell_histogram(part, size), parts)


def n_cell_tasks(n_cells: int) -> int:
    return min(1 + int(n_cells) // _CELLS_A_TASK, _MOST_TASKS)


def parts_of(counts: CountMatrix) -> tuple[Ints, Counts, Counts]:
    """A sparse matrix's starts, columns and values, in the types that kernels take."""
    return (
        np.require(counts.indptr, np.int64, "W"),
        np.require(counts.indices, np.int32, "W"),
        np.require(counts.data, np.int32, "W"),
    )
