"""Scoring and writing text with one smoothed N-gram model for each cluster."""

from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Counts, Floats, Ints
from stickbreak.kernels.compiler import inlined, kernel
from stickbreak.kernels.randomness import uniform
from stickbreak.kernels.smoothing import presence, shrink, witten_bell_mass

BOUNDARY = 0  # The start symbol in a history, and the end symbol as an outcome. Word w is w + 1.
SYMBOL_BITS = 32  # A key is the number of a history, followed by a symbol.
_FACTORS_A_LOG = 6  # No probability is below 1e-50, so this many cannot underflow.


class DocumentGrams(NamedTuple):
    """Each document's distinct grams: shorter ones first, and those of one history together."""

    starts: Ints  # (n_docs + 1,)
    grams: Counts  # (n_cells,), like the rest
    times: Floats
    histories: Counts
    shorter: Counts  # The place in its document of the cell that it backs off to, or -1.
    first_scored: int  # Grams from this one on have the full order.


class GramCounts(NamedTuple):
    counts: Floats  # (n_grams, n_clusters)
    totals: Floats  # (n_histories, n_clusters)
    types: Floats  # Likewise: the summed `presence` of each history's grams.
    n_outcomes: int
    witten_bell: bool
    additive_mass: float  # Otherwise: of a history's outcomes together.


@kernel
def score_sequences(
    cells: DocumentGrams,
    tables: GramCounts,
    left_out: Floats,
    first: int,
    last: int,
    scores: Floats,
) -> None:
    """Add ln P(document | cluster) to some rows of `scores`.

    Document d is first taken out of cluster k's counts, which hold it with weight left_out[d, k].
    """
    starts, grams, times, histories, shorter, first_scored = cells
    counts, totals, types, n_outcomes, witten_bell, additive_mass = tables
    n_clusters, longest = scores.shape[1], 0
    for doc in range(first, last):
        longest = max(longest, starts[doc + 1] - starts[doc])
    probabilities = np.empty((longest + 1, n_clusters))
    probabilities[0] = 1 / n_outcomes  # Where backing off ends. A cell's row is its place + 1.
    mass, total, product = np.empty(n_clusters), np.empty(n_clusters), np.ones(n_clusters)

    for doc in range(first, last):
        start, end = starts[doc], starts[doc + 1]
        run_end, n_factors = start, 0
        for cell in range(start, end):
            if cell == run_end:
                history, own_total = histories[cell], 0.0
                for k in range(n_clusters):
                    mass[k] = types[history, k]
                while run_end < end and histories[run_end] == history:
                    gram, own = grams[run_end], times[run_end]
                    for k in range(n_clusters):
                        count = counts[gram, k]
                        mass[k] -= presence(count) - presence(count - left_out[doc, k] * own)
                    own_total += own
                    run_end += 1
                for k in range(n_clusters):
                    mass[k] = witten_bell_mass(mass[k]) if witten_bell else additive_mass
                    total[k] = max(totals[history, k] - left_out[doc, k] * own_total, 0.0)

            gram, own, row, back = grams[cell], times[cell], cell - start + 1, shorter[cell] + 1
            for k in range(n_clusters):
                count = max(counts[gram, k] - left_out[doc, k] * own, 0.0)
                probabilities[row, k] = shrink(count, total[k], probabilities[back, k], mass[k])

            # Logarithms are most of the cost, so several factors share one.
            if gram >= first_scored and own > _FACTORS_A_LOG:
                for k in range(n_clusters):
                    scores[doc, k] += own * np.log(probabilities[row, k])
            elif gram >= first_scored:
                for _ in range(int(own)):
                    for k in range(n_clusters):
                        product[k] *= probabilities[row, k]
                    n_factors += 1
                    if n_factors % _FACTORS_A_LOG == 0:
                        _flush(product, scores, doc)
        _flush(product, scores, doc)


@inlined
def _flush(product: Floats, scores: Floats, doc: int) -> None:
    for k in range(len(product)):
        scores[doc, k] += np.log(product[k])
        product[k] = 1.0


@kernel
def write_documents(
    history_keys: Ints,
    gram_keys: Ints,
    tables: GramCounts,
    running: Floats,
    order: int,
    clusters: Ints,
    lengths: Ints,
    seed: int,
    words: Ints,
) -> bool:
    """Fill `words` with a document for each of `clusters`; return False if they do not fit.

    A length of -1 is replaced by the number of words before the end symbol. For any other, texts
    are joined and cut to it. `running[k, g]` is the sum of cluster k's counts before gram g.
    """
    recent, path = np.empty(order, np.int64), np.zeros(order, np.int64)
    n_written = n_draws = 0
    for doc, k in enumerate(clusters):
        start = n_written
        recent[:] = BOUNDARY
        while n_written - start != lengths[doc]:
            if n_draws == len(words):
                return False
            depth = _known_histories(history_keys, recent, path)
            symbol = int(uniform(seed, 8 * n_draws + 7) * tables.n_outcomes)
            shortest = 0 if tables.witten_bell else order - 1
            for level in range(depth - 1, shortest - 1, -1):
                history, mass = path[level], tables.additive_mass
                if tables.witten_bell:
                    mass = witten_bell_mass(tables.types[history, k])
                total = tables.totals[history, k]
                target = uniform(seed, 8 * n_draws + level) * (total + mass)
                if target < total:
                    symbol = _outcome(gram_keys, running[k], history, target)
                    break
            n_draws += 1
            if symbol != BOUNDARY:
                words[n_written] = symbol - 1
                n_written += 1
                for age in range(order - 1, 0, -1):
                    recent[age] = recent[age - 1]
                recent[0] = symbol
            elif lengths[doc] < 0:
                lengths[doc] = n_written - start
            else:
                recent[:] = BOUNDARY
    return True


@inlined
def _known_histories(history_keys: Ints, recent: Ints, path: Ints) -> int:
    """Put the ever longer histories that end in `recent` into `path`; return how many there are."""
    for depth in range(1, len(path)):
        key = path[depth - 1] << SYMBOL_BITS | recent[depth - 1]
        path[depth] = np.searchsorted(history_keys, key)
        if path[depth] == len(history_keys) or history_keys[path[depth]] != key:
            return depth
    return len(path)


@inlined
def _outcome(gram_keys: Ints, running: Floats, history: int, target: float) -> int:
    first = np.searchsorted(gram_keys, history << SYMBOL_BITS)
    end = np.searchsorted(gram_keys, (history + 1) << SYMBOL_BITS)
    # Staying below the last running sum keeps rounding from choosing a gram with no count.
    point = min(running[first] + target, np.nextafter(running[end], 0.0))
    gram = max(np.searchsorted(running, point, side="right") - 1, first)
    return int(gram_keys[gram] & ((1 << SYMBOL_BITS) - 1))
