"""Running sums over the samples of a topic model, slot by slot."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix, Flags, Floats, Ints, Singles, TopicIds
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics.word_tables import DenseTable, WordTable
from stickbreak.kernels.topics.tallies import add_doc_counts
from stickbreak.memory import copied, scratch, stretches
from stickbreak.parallel.threads import Threads
from stickbreak.storage import checked, counts_from_arrays, counts_to_arrays


@dataclass
class Averages:
    """A slot's sums cover only the samples since its present topic moved in."""

    n_samples: Ints  # (width,)
    word_sums: Singles | CountMatrix  # (n_words, width); sparse, if the table was at the start
    doc_sums: Singles  # (n_docs, width)
    prior_sums: Floats  # (width,)

    @classmethod
    def initialise(cls, n_words: int, n_docs: int, width: int, dense: bool = True) -> Self:
        shape = n_words, width
        word_sums = (
            np.zeros(shape, np.float32) if dense else sparse.csr_array(shape).astype(np.float32)
        )
        doc_sums = scratch((n_docs, width), np.float32)
        return cls(np.zeros(width, np.int64), word_sums, doc_sums, np.zeros(width))

    def restart(self, slots: Flags) -> None:
        """Forget the history of slots that now hold another topic, or none."""
        self._widen(len(slots))
        self.n_samples[slots] = 0

    def add(self, table: WordTable, doc_prior: Floats, threads: Threads) -> None:
        """Add a sample. Its documents are for the caller to add, afterwards."""
        self._widen(len(doc_prior))
        if (restarted := (self.n_samples == 0) & (self.prior_sums > 0)).any():
            self.prior_sums[restarted] = 0
            self._clear(restarted)
        self.prior_sums += doc_prior
        self.n_samples += doc_prior > 0
        self._add_words(table, threads)

    def keep(self, slots: Ints, width: int) -> None:
        """Move `slots` to the front of sums of a new width."""
        self.n_samples = moved(self.n_samples, slots, width)
        self.prior_sums = moved(self.prior_sums, slots, width)
        self._move(slots, width)

    def on_host(self) -> "Averages":
        """The same, in this machine's memory."""
        return self

    def _clear(self, slots: Flags) -> None:
        self.doc_sums[:, np.flatnonzero(slots)] = 0
        if isinstance(sums := self.word_sums, np.ndarray):
            sums[:, np.flatnonzero(slots)] = 0
        else:
            sums.data[slots[sums.indices]] = 0

    def _add_words(self, table: WordTable, threads: Threads) -> None:
        sums = self.word_sums
        if not isinstance(sums, np.ndarray):
            self.word_sums = sparse.csr_array(sums + table.to_sparse().astype(np.float32))
            return
        counts = table.layout if isinstance(table, DenseTable) else table.to_sparse().toarray()
        threads.map(
            lambda rows: np.add(
                sums[rows], counts[rows], sums[rows], dtype=np.float32, casting="unsafe"
            ),
            stretches(len(sums), 4 * sums.shape[1]),
        )

    def _move(self, slots: Ints, width: int) -> None:
        self.doc_sums = moved(self.doc_sums, slots, width)
        if isinstance(self.word_sums, np.ndarray):
            self.word_sums = moved(self.word_sums, slots, width)
        else:
            kept = self.word_sums[:, slots]
            self.word_sums = sparse.csr_array(
                (kept.data, kept.indices, kept.indptr), (kept.shape[0], width)
            )

    def _widen(self, width: int) -> None:
        """Follow the counts, which a sweep widens when it needs more slots."""
        if width > len(self.n_samples):
            self.keep(np.arange(len(self.n_samples)), width)

    def to_arrays(self) -> dict[str, Array]:
        arrays = {name: copied(a) for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        sums = self.word_sums
        return arrays if isinstance(sums, np.ndarray) else arrays | counts_to_arrays(sums)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], n_words: int, n_docs: int, width: int
    ) -> Self:
        word_sums: Singles | CountMatrix
        if "word_sums" in arrays:
            word_sums = checked(arrays["word_sums"], np.float32, (n_words, width))
        elif (word_sums := counts_from_arrays(arrays, width)).shape[0] != n_words:
            raise ValueError("the sums have the wrong shape")
        return cls(
            checked(arrays["n_samples"], np.int64, (width,)),
            word_sums,
            checked(arrays["doc_sums"], np.float32, (n_docs, width)),
            checked(arrays["prior_sums"], np.float64, (width,)),
        )


def add_documents(tokens: Tokens, topics: TopicIds, sums: Singles, threads: Threads) -> None:
    starts = tokens.doc_starts
    threads.map(
        lambda docs: add_doc_counts(starts[docs[0] : docs[1] + 1], topics, sums[slice(*docs)]),
        tokens.runs,
    )


def moved(table: Array, slots: Ints, width: int) -> Array:
    """Return a table of a new width, with `slots` at the front of its last axis."""
    if table.ndim == 1:
        return np.pad(table[slots], (0, width - len(slots)))
    resized = scratch((len(table), width), table.dtype)
    for rows in stretches(len(table), width):
        resized[rows, : len(slots)] = table[rows].take(slots, axis=1)
    return resized
