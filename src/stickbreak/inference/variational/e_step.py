"""The variational E-step on threads: each document's posterior under frozen topics."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats, Ints, Singles
from stickbreak.kernels.topics import mean_field
from stickbreak.kernels.vectors import padded
from stickbreak.memory import aligned_zeros
from stickbreak.parallel.threads import Threads, equal_ranges

_CELLS_A_TASK = 1_000_000  # Words times topics: a small fraction of a second.


class CompactCounts(NamedTuple):
    """Documents over only the words that they hold, so that cost follows their size."""

    counts: CountMatrix  # (n_docs, n_present)
    words: Ints  # (n_present,) their columns

    @classmethod
    def of(cls, counts: CountMatrix) -> Self:
        present = np.bincount(counts.indices, minlength=counts.shape[1]) > 0
        columns = (present.cumsum(dtype=np.int32) - 1)[counts.indices]
        narrow = sparse.csr_array(
            (counts.data, columns, counts.indptr.astype(np.int32)), (counts.shape[0], present.sum())
        )
        return cls(narrow, np.flatnonzero(present))

    def tasks(self, work_a_cell: int) -> list[tuple[int, int]]:
        n_tasks = 1 + self.counts.nnz * work_a_cell // _CELLS_A_TASK
        return equal_ranges(self.counts.indptr, min(n_tasks, self.counts.shape[0]))


class Expectations(NamedTuple):
    doc_counts: Floats  # (n_docs, n_topics) With the prior, the parameters of q(shares).
    word_counts: Singles  # (n_present, n_topics)
    bounds: Floats  # (n_docs,)


def expect(
    batch: CompactCounts,
    log_word_topic: Floats,
    doc_prior: Floats,
    threads: Threads,
    earlier: Floats | None = None,
) -> Expectations:
    """`log_word_topic` (n_present, n_topics) holds ln P(word | topic), or its expectation.

    No document's bound is below what its `earlier` counts give.
    """
    counts, n_topics = batch.counts, len(doc_prior)
    n_docs, width, peaks = counts.shape[0], padded(n_topics), log_word_topic.max(axis=1)
    word_topic = aligned_zeros((len(peaks), width), np.float32)
    relative = (log_word_topic - peaks[:, None]).astype(np.float32)
    np.exp(relative.clip(mean_field.LOG_FLOOR), out=word_topic[:, :n_topics])
    row_starts, scales = counts.indptr.astype(np.int64), np.zeros(counts.nnz, np.float32)
    weights, bounds = aligned_zeros((n_docs, width), np.float32), np.zeros(n_docs)
    doc_counts = np.zeros((n_docs, n_topics)) if earlier is None else earlier.copy()

    def run(docs: tuple[int, int]) -> None:
        starts, part = row_starts[docs[0] : docs[1] + 1], slice(*docs)
        mean_field.e_step(
            starts,
            counts.indices,
            counts.data,
            word_topic,
            doc_prior,
            scales,
            weights[part],
            doc_counts[part],
            bounds[part],
        )

    threads.map(run, batch.tasks(width))
    scaled = sparse.csr_array((scales, counts.indices, counts.indptr), counts.shape)
    word_counts = np.asarray(scaled.T @ weights * word_topic, np.float32)[:, :n_topics]
    return Expectations(doc_counts, word_counts, bounds + counts @ peaks)
