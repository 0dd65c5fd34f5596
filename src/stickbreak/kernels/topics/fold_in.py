"""Topic counts of new documents under frozen topics, with no random numbers.

This is zero-order collapsed variational Bayes (Asuncion, Welling, Smyth and Teh 2009): the Gibbs
conditional, with expected counts in place of sampled ones. It approximates the posterior mean.
"""

import numpy as np
from numpy import float32

from stickbreak.arrays import Counts, Floats, Ints, Singles
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.vectors import (
    LANES,
    aligned_floats,
    broadcast,
    load,
    positive,
    store,
    total,
)

MAX_PASSES = 60
SETTLED = 2e-3  # The share of a document's tokens that may still move in its last pass.


@kernel
def fold_in(
    row_starts: Ints,
    columns: Counts,
    counts: Singles,
    word_topic: Singles,
    prior: Singles,
    doc_topic_counts: Floats,
    log_fits: Floats,
) -> None:
    """Fill `doc_topic_counts` (n_docs, n_topics) and `log_fits` for the rows of a sparse matrix.

    `word_topic` (n_words, width) holds P(word | topic); it and `prior` are zero in the padding.
    Counts may be fractions, for words that are weighted.
    """
    width = len(prior)
    longest = 0
    for doc in range(len(row_starts) - 1):
        longest = max(longest, row_starts[doc + 1] - row_starts[doc])
    shares = aligned_floats(longest * width)  # Of one token of each word, among the topics.
    expected, previous = aligned_floats(width), aligned_floats(width)
    weights = aligned_floats(width)

    for doc in range(len(row_starts) - 1):
        first, end = row_starts[doc], row_starts[doc + 1]
        shares[: (end - first) * width] = 0
        expected[:] = 0
        for done in range(MAX_PASSES):
            for k in range(width):
                previous[k] = expected[k]
            # The first pass sees the prior alone, so that the first words set no trend.
            context = expected if done else previous
            for cell in range(first, end):
                word, own = columns[cell] * width, (cell - first) * width
                lane_totals, token = broadcast(float32(0)), broadcast(float32(min(counts[cell], 1)))
                for k in range(0, width, LANES):
                    others = positive(load(context, k) - load(shares, own + k) * token)
                    weight = (others + load(prior, k)) * load(word_topic, word + k)
                    store(weights, k, weight)
                    lane_totals = lane_totals + weight
                scale, repeats = broadcast(1 / total(lane_totals)), broadcast(counts[cell])
                for k in range(0, width, LANES):
                    share = load(weights, k) * scale
                    change = (share - load(shares, own + k)) * repeats
                    store(expected, k, load(expected, k) + change)
                    store(shares, own + k, share)
            moved = length = 0.0
            for k in range(width):
                moved += abs(expected[k] - previous[k])
                length += expected[k]
            if moved <= SETTLED * length:
                break
        for k in range(doc_topic_counts.shape[1]):
            doc_topic_counts[doc, k] = max(expected[k], 0)
        mass = 0.0
        for k in range(width):
            weights[k] = max(expected[k], 0) + prior[k]
            mass += weights[k]
        for cell in range(first, end):
            word, lane_totals = columns[cell] * width, broadcast(float32(0))
            for k in range(0, width, LANES):
                lane_totals = lane_totals + load(weights, k) * load(word_topic, word + k)
            log_fits[doc] += counts[cell] * np.log(total(lane_totals) / mass)
