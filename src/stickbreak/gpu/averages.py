"""Running sums over samples, in a GPU's memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stickbreak.arrays import Flags, Ints
from stickbreak.gpu.driver import downloaded, uploaded
from stickbreak.gpu.table import ROWS_A_BLOCK, regrouped
from stickbreak.inference.topics.averages import Averages
from stickbreak.inference.topics.word_tables import WordTable
from stickbreak.kernels.cuda import tables
from stickbreak.kernels.cuda.compiler import WARP, DeviceArray, blocks_for
from stickbreak.parallel.threads import Threads


@dataclass
class DeviceAverages(Averages):
    word_sums: DeviceArray
    doc_sums: DeviceArray

    @classmethod
    def of(cls, sums: Averages) -> Self:
        if isinstance(sums, cls):
            return sums
        words = words if isinstance(words := sums.word_sums, np.ndarray) else words.toarray()
        return cls(sums.n_samples, uploaded(words), uploaded(sums.doc_sums), sums.prior_sums)

    def on_host(self) -> Averages:
        words, docs = downloaded(self.word_sums), downloaded(self.doc_sums)
        return Averages(self.n_samples, words, docs, self.prior_sums)

    def _clear(self, slots: Flags) -> None:
        columns = uploaded(np.flatnonzero(slots))
        for sums in (self.word_sums, self.doc_sums):
            tables.clear_columns(blocks_for(len(sums), WARP), sums, columns)

    def _add_words(self, table: WordTable, threads: Threads) -> None:
        tables.add_table(blocks_for(table.shape[0], ROWS_A_BLOCK), table.layout, self.word_sums)

    def _move(self, slots: Ints, width: int) -> None:
        targets = np.full(self.word_sums.shape[1], -1)
        targets[slots] = np.arange(len(slots))
        self.word_sums = regrouped(self.word_sums, targets, width)
        self.doc_sums = regrouped(self.doc_sums, targets, width)
