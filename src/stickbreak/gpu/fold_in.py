"""New documents under frozen topics, on a GPU."""

import numpy as np

from stickbreak.arrays import CountMatrix, Floats
from stickbreak.gpu.driver import checked_width, downloaded, empty, uploaded
from stickbreak.inference.held_out.fold_in import FoldedIn
from stickbreak.kernels.cuda.fold_in import folder
from stickbreak.parallel.threads import equal_ranges

_SHARES_AT_ONCE = 1 << 28  # A gigabyte.


def fold_in(counts: CountMatrix, topic_word: Floats, doc_prior: Floats) -> FoldedIn:
    n_docs, n_topics, width = counts.shape[0], len(doc_prior), checked_width(len(doc_prior))
    word_topic = np.zeros((counts.shape[1], width), np.float32)
    word_topic[:, :n_topics] = topic_word.T
    model = uploaded(word_topic), uploaded(np.pad(doc_prior, (0, width - n_topics)), np.float32)
    shares, log_fits = np.empty((n_docs, n_topics)), np.empty(n_docs)
    rows_before = counts.indptr + np.arange(n_docs + 1)  # A document takes one for its answer.
    for first, end in equal_ranges(rows_before, 1 + rows_before[-1] * width // _SHARES_AT_ONCE):
        part = counts[first:end]
        cells = uploaded(part.indices, np.int32), uploaded(part.data, np.float32)
        room, found = (empty((n, width), np.float32) for n in (part.nnz, end - first))
        starts, fits = uploaded(part.indptr, np.int64), empty((end - first,), np.float64)
        folder(width)(end - first, starts, *cells, *model, room, found, fits)
        shares[first:end], log_fits[first:end] = downloaded(found)[:, :n_topics], downloaded(fits)
    shares += doc_prior
    shares /= shares.sum(axis=1, keepdims=True)
    return FoldedIn(shares, log_fits)
