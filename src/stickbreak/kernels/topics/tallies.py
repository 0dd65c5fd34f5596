"""Single passes over the tokens that count something."""

import numpy as np
from numpy import uint64

from stickbreak.arrays import Counts, Floats, Ints, Singles, TopicIds, WordIds
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.randomness import uniform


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
def add_doc_counts(doc_starts: Ints, topics: TopicIds, doc_topic_sums: Singles) -> None:
    # Count in integers first: a large float32 would swallow a step of 1.
    doc_counts = np.zeros(doc_topic_sums.shape[1], np.int32)
    for doc in range(len(doc_starts) - 1):
        doc_counts[:] = 0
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
def cell_histogram(cells: Counts, histogram: Ints) -> None:
    """Count, at n > 0, the cells that hold n."""
    for count in cells:
        if count:
            histogram[count] += 1


@kernel
def count_tables(doc_starts: Ints, topics: TopicIds, prior: Floats, seed: int) -> Ints:
    """Draw each topic's number of tables in some documents.

    A token that follows j others of its topic opens a table with odds prior : j.
    """
    tables, seen = np.zeros(len(prior), np.int64), np.zeros(len(prior), np.int32)
    for doc in range(len(doc_starts) - 1):
        seen[:] = 0
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            k = topics[i]
            tables[k] += uniform(seed, i) * (prior[k] + seen[k]) <= prior[k]
            seen[k] += 1
    return tables


@kernel
def differences(after: Counts, before: Counts) -> tuple[Counts, Counts, Ints]:
    """Return `after - before` as the three arrays of a sparse matrix."""
    starts = np.zeros(len(after) + 1, np.int64)
    for row in range(len(after)):
        n = 0
        for k in range(after.shape[1]):
            n += after[row, k] != before[row, k]
        starts[row + 1] = starts[row] + n
    values, columns = np.empty(starts[-1] + 1, np.int32), np.empty(starts[-1] + 1, np.int32)
    cell = 0
    for row in range(len(after)):
        for k in range(after.shape[1] if starts[row + 1] > cell else 0):
            values[uint64(cell)], columns[uint64(cell)] = after[row, k] - before[row, k], k
            cell += after[row, k] != before[row, k]
    return values[:-1], columns[:-1], starts


@kernel
def add_cells(table: Counts, values: Counts, columns: Counts, starts: Ints) -> None:
    """The reverse of `differences`."""
    for row in range(len(starts) - 1):
        for cell in range(uint64(starts[row]), uint64(starts[row + 1])):
            table[row, uint64(columns[cell])] += values[cell]
