"""New documents under frozen topics, on threads."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from stickbreak.arrays import CountMatrix, Floats
from stickbreak.inference.variational.e_step import CompactCounts
from stickbreak.kernels.topics import fold_in as kernels
from stickbreak.kernels.vectors import padded
from stickbreak.memory import aligned_zeros
from stickbreak.parallel.threads import Threads, equal_ranges

_DENSE_CELLS = 1 << 24
_CELLS_A_TASK = 2_000_000  # Words times topics: a small fraction of a second, for Ctrl-C's sake.


class FoldedIn(NamedTuple):
    shares: Floats  # (n_docs, n_topics)
    log_fits: Floats  # (n_docs,) Under shares fitted to the scored words, so not a likelihood.


def pieces(counts: CountMatrix, n_topics: int) -> Iterator[CompactCounts]:
    """Cut documents into runs whose words make a dense table of bounded size."""
    most_words = max(_DENSE_CELLS // n_topics, 1)
    if min(counts.nnz, counts.shape[1]) <= most_words:
        yield CompactCounts.of(counts)
    else:
        ranges = equal_ranges(counts.indptr, 1 + counts.nnz // most_words)
        yield from (CompactCounts.of(counts[first:end]) for first, end in ranges if first < end)


def fold_in(
    counts: CountMatrix, topic_word: Floats, doc_prior: Floats, threads: Threads
) -> FoldedIn:
    n_topics, width = len(doc_prior), padded(len(doc_prior))
    columns = counts.indices.astype(np.int32, copy=False)
    values = counts.data.astype(np.float32, copy=False)  # So that the kernel is compiled once.
    word_topic = aligned_zeros((counts.shape[1], width), np.float32)
    word_topic[:, :n_topics] = topic_word.T
    prior = aligned_zeros((width,), np.float32)
    prior[:n_topics] = doc_prior
    row_starts = counts.indptr.astype(np.int64)
    shares, log_fits = np.zeros((counts.shape[0], n_topics)), np.zeros(counts.shape[0])

    def run(docs: tuple[int, int]) -> None:
        starts, part = row_starts[docs[0] : docs[1] + 1], slice(*docs)
        kernels.fold_in(starts, columns, values, word_topic, prior, shares[part], log_fits[part])
        shares[part] += doc_prior
        shares[part] /= shares[part].sum(axis=1, keepdims=True)

    threads.map(run, _tasks(counts, width))
    return FoldedIn(shares, log_fits)


def held_out_fits(
    counts: CountMatrix,
    components: Floats,
    totals: Floats,
    doc_prior: Floats,
    word_prior: float,
    threads: Threads,
) -> Floats:
    """Return the `log_fits` of fitted documents, each with its own counts out of the topics."""

    def run(docs: tuple[int, int]) -> Floats:
        part = counts[docs[0] : docs[1]]
        if part.nnz == 0:
            return np.zeros(part.shape[0])
        # Each cell becomes a word of its own, so that each document can see other topics.
        cells = sparse.csr_array((part.data, np.arange(part.nnz), part.indptr))
        owners = np.arange(part.shape[0]).repeat(np.diff(part.indptr))
        pseudo_counts = components[:, part.indices].T
        own = pseudo_counts / totals
        own *= fold_in(cells, own.T, doc_prior, Threads()).shares[owners]
        own *= (part.data / own.sum(axis=1))[:, None]
        own = np.minimum(own, pseudo_counts - word_prior)
        rest = (pseudo_counts - own) / (totals - cells.sign() @ own)[owners]
        return fold_in(cells, rest.T, doc_prior, Threads()).log_fits

    return np.concatenate(threads.map(run, _tasks(counts, len(totals))))


def _tasks(counts: CountMatrix, width: int) -> list[tuple[int, int]]:
    return equal_ranges(counts.indptr, 1 + counts.nnz * width // _CELLS_A_TASK)
