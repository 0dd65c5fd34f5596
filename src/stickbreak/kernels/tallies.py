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
        seen[:] = topic_starts
        for i in range(uint64(doc_starts[doc]), uint64(doc_starts[doc + 1])):
            histogram[uint64(seen[topics[i]])] += 1
            seen[topics[i]] += 1


@kernel
def cell_histogram(word_topic_counts: Counts, histogram: Ints) -> None:
    """Count, at n > 0, the cells that hold n."""
    for count in word_topic_counts.ravel():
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
def move_tokens(
    positions: Ints, topic: int, words: WordIds, topics: TopicIds, word_topic_counts: Counts
) -> None:
    for i in positions:
        word_topic_counts[words[i], topics[i]] -= 1
        word_topic_counts[words[i], topic] += 1
        topics[i] = topic
