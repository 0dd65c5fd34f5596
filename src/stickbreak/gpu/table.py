"""The word table in a GPU's memory, and the copy of it that stands still during a sweep."""

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Counts, Ints
from stickbreak.corpus import offsets
from stickbreak.gpu.driver import checked_width, downloaded, empty, uploaded, zeros
from stickbreak.inference.topics.word_tables import DenseTable, WordTable
from stickbreak.kernels.cuda import sweep, tables
from stickbreak.kernels.cuda.compiler import WARP, DeviceArray, blocks_for
from stickbreak.parallel.threads import ONE_THREAD, Threads

ROWS_A_BLOCK = 8
_MOST_STRIPES = 512  # They fix the order of a topic's sum, so they must not depend on the device.


class DeviceTable(WordTable):
    """Dense. `weights` and `totals` are as `freeze` left them, and as wide as a compiled kernel."""

    def __init__(self, table: DenseTable) -> None:
        self._hold(uploaded(table.layout))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.layout), self.layout.shape[1]

    def freeze(self, is_drawn: bool = False, word_prior: float = 0.0, seed: int = 0) -> None:
        n_stripes, width = self._stripe_totals.shape
        arguments = self.layout, is_drawn, float(word_prior), seed, self.weights
        sweep.freeze((n_stripes, width // WARP), *arguments, self._stripe_totals)
        sweep.sum_stripes(width // WARP, self._stripe_totals, self.totals)
        self.is_frozen = False

    def recount(self) -> Counts:
        """Return the topics' totals, once kernels have moved tokens."""
        self.freeze()
        self.is_frozen = True
        return downloaded(self.totals)[: self.shape[1]].astype(np.int32)

    def to_sparse(self, threads: Threads = ONE_THREAD) -> CountMatrix:
        n_blocks, lengths = blocks_for(self.shape[0], WARP), empty(self.shape[:1], np.int32)
        tables.count_nonzero(n_blocks, self.layout, lengths)
        starts = offsets(downloaded(lengths))
        cells = [empty((int(starts[-1]),), np.int32) for _ in range(2)]
        tables.list_nonzero(n_blocks, self.layout, uploaded(starts), *cells)
        values, columns = map(downloaded, cells)
        return sparse.csr_array((values, columns, starts.astype(np.int32)), self.shape)

    def histogram(self, size: int, threads: Threads) -> Ints:
        histogram = zeros((int(size),), np.int32)
        tables.cell_histogram(blocks_for(self.shape[0], ROWS_A_BLOCK), self.layout, histogram)
        return downloaded(histogram).astype(np.int64)

    def add(self, changes: CountMatrix) -> None:
        cells = changes.tocoo()
        parts = (uploaded(part, np.int32) for part in (*cells.coords, cells.data))
        tables.add_cells(blocks_for(cells.nnz, WARP), self.layout, *parts)
        self.is_frozen = False

    def regroup(self, targets: Ints, width: int, threads: Threads = ONE_THREAD) -> None:
        self._hold(regrouped(self.layout, targets, width))

    def _hold(self, layout: DeviceArray) -> None:
        self.layout, n_words, width = layout, len(layout), checked_width(layout.shape[1])
        n_stripes = min(blocks_for(n_words, ROWS_A_BLOCK), _MOST_STRIPES)
        self.weights, self.totals = empty((n_words, width), np.float32), empty((width,), np.float64)
        self._stripe_totals = empty((n_stripes, width), np.float64)
        self.is_frozen = False  # Whether `weights` are known to be the present counts.


def regrouped(table: DeviceArray, targets: Ints, width: int) -> DeviceArray:
    """Return a table of a new width, with each column added to its target, unless that is -1."""
    new = zeros((len(table), int(width)), table.dtype)
    tables.add_columns(blocks_for(len(new), ROWS_A_BLOCK), table, uploaded(targets, np.int64), new)
    return new
