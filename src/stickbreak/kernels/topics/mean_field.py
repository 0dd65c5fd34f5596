"""The E-step of variational LDA (Blei, Ng and Jordan 2003).

A token's topic has q(k) ∝ weight[k] × word_topic[word, k]. That is never stored: a document's
weights and one scale for each of its words give it back. The bound is computed from the weights
actually used, so it is a true bound even though they are approximate and floored.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.vectors import (
    LANES,
    aligned_floats,
    broadcast,
    load,
    multiply_add,
    store,
    total,
)

LOG_FLOOR = -40.0  # The product of two floored weights is still a normal float32.
_MAX_PASSES = 100
_TRACE = 1e-12  # Of a topic's prior. Most topics get less, and add nothing to the bound.
_SETTLED = 5e-3  # The share of a document's tokens that may still move in its last pass.


class Document(NamedTuple):
    words: Counts  # (n_cells,) rows of `word_topic`
    repeats: Counts  # (n_cells,)
    scales: Singles  # (n_cells,) out: repeats over the normaliser of q
    weights: Singles  # (width,) out
    expected: Floats  # (n_topics,) in and out: its tokens in each topic


@kernel
def exp_digamma(x: float) -> float:
    """Return exp ψ(x) to seven digits, above a floor. It calls nothing, so its loops vectorise."""
    y = x + 3.5
    inverse = 1 / (y * y)
    shifted = y * (1 + inverse * (1 / 24 + inverse * (-37 / 5760 + inverse * 10313 / 2903040)))
    # ψ(x) = ψ(x + 4) − Σ 1/(x + j), and exp(−s) = exp(−s/1024)^1024.
    steps = (2 * x + 3) * (2 * x * (x + 3) + 2) / (x * (x + 3) * (x * (x + 3) + 2))
    s = min(steps, -LOG_FLOOR) / 1024
    factor = 1 - s * (1 - s * (1 / 2 - s * (1 / 6 - s * (1 / 24 - s * (1 / 120)))))
    for _ in range(10):
        factor *= factor
    return shifted * factor


@inlined
def _ascend(
    doc: Document, word_topic: Singles, prior: Floats, sums: Singles, max_passes: int
) -> float:
    """Update q(topics) and q(shares) in turn from `doc.expected`, and return the bound."""
    words, repeats, scales, weights, expected = doc
    width, length = len(weights), repeats.sum()
    for _ in range(max_passes):
        for k in range(len(prior)):
            weights[k] = exp_digamma(prior[k] + expected[k])
        sums[:] = 0
        for cell in range(0, len(words), 2):  # In pairs, which share their loads and stores.
            this, other = uint64(cell), uint64(min(cell + 1, len(words) - 1))
            row, other_row = words[this] * width, words[other] * width
            own_totals = other_totals = broadcast(np.float32(0))
            for k in range(0, width, LANES):
                some = load(weights, k)
                own_totals = multiply_add(some, load(word_topic, row + k), own_totals)
                other_totals = multiply_add(some, load(word_topic, other_row + k), other_totals)
            scales[this] = np.float32(repeats[this]) / total(own_totals)
            scales[other] = np.float32(repeats[other]) / total(other_totals)
            scale = broadcast(scales[this])
            other_scale = broadcast(scales[other] * np.float32(other > this))
            for k in range(0, width, LANES):
                some = multiply_add(scale, load(word_topic, row + k), load(sums, k))
                store(sums, k, multiply_add(other_scale, load(word_topic, other_row + k), some))
        moved = 0.0
        for k in range(len(prior)):
            moved += abs(weights[k] * sums[k] - expected[k])
            expected[k] = weights[k] * sums[k]
        if moved <= _SETTLED * length:
            break
    # Rounding must not create tokens: each would be worth a logarithm of the length.
    expected *= length / expected.sum()
    bound = math.lgamma(prior.sum()) - math.lgamma(prior.sum() + length)
    for k in range(len(prior)):
        if expected[k] > _TRACE * prior[k]:
            bound += math.lgamma(prior[k] + expected[k]) - math.lgamma(prior[k])
            bound -= expected[k] * math.log(np.float64(weights[k]))
    for cell in range(len(words)):
        bound += repeats[cell] * math.log(repeats[cell] / np.float64(scales[cell]))
    return float(bound)


@kernel
def e_step(
    row_starts: Ints,
    columns: Counts,
    counts: Counts,
    word_topic: Singles,
    prior: Floats,
    scales: Singles,
    weights: Singles,
    doc_counts: Floats,
    bounds: Floats,
) -> None:
    """Fill the last four arrays for the rows of a sparse matrix.

    Each document starts afresh, which finds better optima. If `doc_counts` holds an earlier answer
    and that does better, it is continued instead, so that the bound never falls.
    """
    sums = aligned_floats(weights.shape[1])
    for d in range(len(row_starts) - 1):
        cells = slice(row_starts[d], row_starts[d + 1])
        words, repeats = columns[cells], counts[cells]
        if len(words) == 0:
            continue
        doc = Document(words, repeats, scales[cells], weights[d], doc_counts[d])
        earlier = doc.expected.copy()
        doc.expected[:] = repeats.sum() / len(prior)
        bounds[d] = _ascend(doc, word_topic, prior, sums, signed(_MAX_PASSES))
        if earlier.sum() > 0:
            trial = Document(words, repeats, doc.scales.copy(), doc.weights.copy(), earlier)
            if _ascend(trial, word_topic, prior, sums, signed(1)) > bounds[d]:
                for k in range(len(prior)):
                    doc.expected[k] = earlier[k]
                bounds[d] = _ascend(doc, word_topic, prior, sums, signed(_MAX_PASSES))
