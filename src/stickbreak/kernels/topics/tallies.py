"""Single passes over the tokens that count something."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.randomness import uniform
from stickbreak.kernels.vectors import LANES, broadcast, lanes_above, load, lowest_bit, prefetch

WORD_GROUPS = 32  # By remainder. Threads that work on different groups share no row of a table.
_AHEAD = 8  # Moves between fetching a cell and changing it.


class Moves(NamedTuple):
    """The tokens that changed their topic, in runs that are each sorted by group of words."""

    bounds: Ints  # (n_runs, WORD_GROUPS + 1) where each group starts in the other arrays
    words: WordIds
    before: TopicIds
    after: TopicIds


@kernel
def spell_out(
    row_starts: Ints, columns: Counts, counts: Counts, words: WordIds, frequencies: Ints
) -> Ints:
    """Write a sparse count matrix out as `words`; return where each document starts."""
    doc_starts, token = np.zeros(len(row_starts), np.int64), 0
    for doc in range(len(row_starts) - 1):
        for cell in range(row_starts[doc], row_starts[doc + 1]):
            frequencies[columns[cell]] += counts[cell]
            for _ in range(counts[cell]):
                words[token] = columns[cell]
                token += 1
        doc_starts[doc + 1] = token
    return doc_starts


@kernel
def add_word_counts(
    words: WordIds, topics: TopicIds, word_topic_counts: Counts, topic_totals: Counts
) -> None:
    for i in range(len(words)):
        word_topic_counts[words[i], topics[i]] += 1
        topic_totals[topics[i]] += 1


@kernel
def list_moves(
    words: WordIds, before: TopicIds, after: TopicIds, moves: Moves, run: int, gains: Ints
) -> None:
    """Fill a run of `moves`, from the start that its bounds give, and add to each topic's gain."""
    movers, n_movers = np.empty(len(words) + 1, np.uint32), 0
    for i in range(len(words)):
        movers[uint64(n_movers)] = i
        n_movers += before[i] != after[i]
    bounds, cursors = moves.bounds[run], np.zeros(WORD_GROUPS, np.int64)
    for n in range(n_movers):
        cursors[words[movers[n]] % WORD_GROUPS] += 1
    for group in range(WORD_GROUPS):
        bounds[group + 1], cursors[group] = bounds[group] + cursors[group], bounds[group]
    for n in range(n_movers):
        i = movers[n]
        place = uint64(cursors[words[i] % WORD_GROUPS])
        cursors[words[i] % WORD_GROUPS] += 1
        moves.words[place], moves.before[place], moves.after[place] = words[i], before[i], after[i]
        gains[before[i]] -= 1
        gains[after[i]] += 1


@kernel
def make_moves(table: Counts, moves: Moves, first_group: int, end_group: int) -> None:
    """Bring the rows of some groups of words up to date."""
    words, before, after, width = moves.words, moves.before, moves.after, table.shape[1]
    for run in range(len(moves.bounds)):
        end = moves.bounds[run, end_group]
        for i in range(moves.bounds[run, first_group], end):
            ahead = uint64(min(i + _AHEAD, end - 1))
            prefetch(table, words[ahead] * width + before[ahead])
            prefetch(table, words[ahead] * width + after[ahead])
            table[words[uint64(i)], before[uint64(i)]] -= 1
            table[words[uint64(i)], after[uint64(i)]] += 1


@kernel
def add_doc_counts(doc_starts: Ints, topics: TopicIds, doc_topic_sums: Singles) -> None:
    # Count in integers first: a large float32 would swallow a step of 1.
    doc_counts = np.zeros(doc_topic_sums.shape[1], np.int32)
    for doc in range(len(doc_starts) - 1):
        for k in range(len(doc_counts)):
            doc_counts[k] = 0
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            doc_counts[topics[i]] += 1
        for k in range(len(doc_counts)):
            doc_topic_sums[doc, k] += np.float32(doc_counts[k])


@kernel
def relabel(topics: TopicIds, new_ids: TopicIds) -> None:
    for i in range(len(topics)):
        topics[i] = new_ids[topics[i]]


@kernel
def doc_count_histogram(
    doc_starts: Ints, topics: TopicIds, topic_starts: Ints, histogram: Counts
) -> None:
    """Count, at `topic_starts[k] + n`, the documents with more than n tokens of topic k."""
    seen = np.zeros(len(topic_starts), np.int64)
    for doc in range(len(doc_starts) - 1):
        for k in range(len(seen)):  # Assigning to a slice takes seconds more to compile.
            seen[k] = topic_starts[k]
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            histogram[uint64(seen[topics[i]])] += 1
            seen[topics[i]] += 1


@kernel
def largest_doc_counts(doc_starts: Ints, topics: TopicIds, width: int) -> Counts:
    """Return the most tokens that one document has of each topic."""
    largest, seen = np.zeros(width, np.int32), np.zeros(width, np.int32)
    for doc in range(len(doc_starts) - 1):
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            seen[topics[i]] += 1
        for k in range(width):
            largest[k], seen[k] = max(largest[k], seen[k]), 0
    return largest


@kernel
def cell_histogram(cells: Counts, size: int) -> Ints:
    """Count, at n > 0, the cells that hold n."""
    histogram = np.zeros(size, np.int64)
    for count in cells:
        if count:
            histogram[count] += 1
    return histogram


@kernel
def count_tables(
    doc_starts: Ints, topics: TopicIds, first_position: int, prior: Floats, seed: int
) -> Ints:
    """Draw each topic's number of tables in some documents.

    A token that follows j others of its topic opens a table with odds prior : j.
    """
    tables, seen = np.zeros(len(prior), np.int64), np.zeros(len(prior), np.int32)
    for doc in range(len(doc_starts) - 1):
        for k in range(len(seen)):
            seen[k] = 0
        for i in range(doc_starts[doc], doc_starts[doc + 1]):
            k = topics[uint64(i)]
            tables[k] += uniform(seed, first_position + i) * (prior[k] + seen[k]) <= prior[k]
            seen[k] += 1
    return tables


@kernel
def nonzero_cells(table: Counts) -> tuple[Counts, Counts, Counts]:
    """Return their values and columns, and how many each row has."""
    lengths, n_cells = np.zeros(len(table), np.int32), 0
    for row in range(len(table)):
        n = 0
        for k in range(table.shape[1]):
            n += table[row, k] != 0
        lengths[row], n_cells = n, n_cells + n
    values, columns = np.empty(n_cells, np.int32), np.empty(n_cells, np.int32)
    cell, cells, zeros = 0, table.ravel(), broadcast(np.float32(0))
    for row in range(len(table)):
        for first in range(0, table.shape[1], LANES):
            some = load(cells, row * table.shape[1] + first)
            held = lanes_above(some * some, zeros)
            while held:
                k, held = first + lowest_bit(held), held & (held - 1)
                values[uint64(cell)], columns[uint64(cell)] = table[row, uint64(k)], k
                cell += 1
    return values, columns, lengths


@kernel
def add_columns(table: Counts, sources: Ints, targets: Ints, regrouped: Counts) -> None:
    """Move some columns' counts to their targets in another table, or in the same."""
    for row in range(len(table)):
        for n in range(len(sources)):
            count, table[row, uint64(sources[n])] = table[row, uint64(sources[n])], 0
            regrouped[row, uint64(targets[n])] += count


@kernel
def add_cells(table: Counts, values: Counts, columns: Counts, starts: Ints) -> None:
    """Add a sparse matrix."""
    for row in range(len(starts) - 1):
        for cell in range(uint64(starts[row]), uint64(starts[row + 1])):
            table[row, uint64(columns[cell])] += values[cell]
