"""Topic counts of new documents under frozen topics, on threads."""

import numpy as np

from stickbreak.arrays import CountMatrix, Floats
from stickbreak.inference.threads import Threads, equal_ranges
from stickbreak.kernels.fold_in import fold_in
from stickbreak.kernels.vectors import aligned_zeros, padded

_CELLS_A_TASK = 2_000_000  # Words times topics: a small fraction of a second, for Ctrl-C's sake.


def expected_topic_counts(
    counts: CountMatrix, topic_word: Floats, doc_prior: Floats, threads: Threads
) -> Floats:
    """Return how many tokens of each document each topic explains, shape (n_docs, n_topics)."""
    n_topics, width = len(doc_prior), padded(len(doc_prior))
    present = np.bincount(counts.indices, minlength=counts.shape[1]) > 0
    columns = (present.cumsum(dtype=np.int32) - 1)[counts.indices]
    word_topic = aligned_zeros((int(present.sum()), width), np.float32)
    word_topic[:, :n_topics] = topic_word[:, present].T
    prior = aligned_zeros((width,), np.float32)
    prior[:n_topics] = doc_prior
    row_starts = counts.indptr.astype(np.int64)
    expected = np.zeros((counts.shape[0], n_topics))

    def run(docs: tuple[int, int]) -> None:
        first, end = docs
        starts = row_starts[first : end + 1]
        fold_in(starts, columns, counts.data, word_topic, prior, expected[first:end])

    threads.map(run, equal_ranges(row_starts, 1 + counts.nnz * width // _CELLS_A_TASK))
    return expected
