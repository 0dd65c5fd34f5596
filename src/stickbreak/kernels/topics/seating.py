"""Tokens at the tables of the Chinese restaurant franchise.

A document has at most as many tables as tokens, so `seats` numbers them within the document. A
table's dish is the topic of the tokens that sit at it.
"""

import numpy as np
from numpy import float32

from stickbreak.arrays import Counts, Flags, Floats, Ints, TopicIds, WordIds
from stickbreak.kernels.compiler import inlined, kernel, signed
from stickbreak.kernels.randomness import uniform, uniform_pair
from stickbreak.kernels.topics.draws import draw, weigh
from stickbreak.kernels.vectors import aligned_floats


@kernel
def seat_by_topic(
    doc_starts: Ints, topics: TopicIds, prior: Floats, seats: Counts, seed: int
) -> None:
    """Draw the seating given the topics: a restaurant process for each document and topic."""
    for doc in range(len(doc_starts) - 1):
        start, end = doc_starts[doc], doc_starts[doc + 1]
        sizes, dishes = np.zeros(end - start, np.int32), np.zeros(end - start, np.uint16)
        doc_counts, n_tables = np.zeros(len(prior), np.int32), 0
        for i in range(start, end):
            k = topics[i]
            place = uniform(seed, i) * (doc_counts[k] + prior[k])
            seats[i] = _table_at(place, k, doc_counts[k], sizes, dishes, n_tables)
            n_tables = max(n_tables, seats[i] + 1)
            sizes[seats[i]] += 1
            dishes[seats[i]] = k
            doc_counts[k] += 1


@kernel
def reseat_tokens(
    doc_starts: Ints,
    words: WordIds,
    topics: TopicIds,
    seats: Counts,
    word_topic_counts: Counts,
    totals: Counts,
    dish_tables: Floats,
    renewed: Flags,
    priors: tuple[float, float, float],
    max_topics: int,
    first_token: int,
    seed: int,
) -> int:
    """Redraw each token's table: first its dish, summed over tables, and then a table of that.

    `priors` holds α, γ and η. Returns the token to go on from, once there are more slots, or the
    number of tokens.
    """
    doc_concentration, corpus_concentration, word_prior = priors
    (n_words, width), counts = word_topic_counts.shape, word_topic_counts.ravel()
    running, all_tables = aligned_floats(width), dish_tables.sum()
    n_dishes, smoothing = np.count_nonzero(dish_tables), float32(n_words * word_prior)
    for doc in range(len(doc_starts) - 1):
        start, end = doc_starts[doc], doc_starts[doc + 1]
        sizes, dishes = np.zeros(end - start, np.int32), np.zeros(end - start, np.uint16)
        doc_counts, n_tables = np.zeros(width, np.int32), 0
        for i in range(start, end):
            sizes[seats[i]] += 1
            dishes[seats[i]], n_tables = topics[i], max(n_tables, seats[i] + 1)
            doc_counts[topics[i]] += 1
        for i in range(max(start, first_token), end):
            if n_dishes == width:
                return i
            old, row = topics[i], signed(words[i]) * width
            counts[row + old] -= 1
            totals[old] -= 1
            doc_counts[old] -= 1
            sizes[seats[i]] -= 1
            if sizes[seats[i]] == 0:
                dish_tables[old] -= 1
                all_tables -= 1
                n_dishes -= dish_tables[old] == 0

            per_table = doc_concentration / (all_tables + corpus_concentration)
            for k in range(width):
                in_doc = float32(doc_counts[k] + per_table * dish_tables[k])
                running[k] = in_doc / (float32(totals[k]) + smoothing)
            next_row = signed(words[min(i + 1, end - 1)]) * width
            weigh(running, 0, running, width, counts, row, next_row, float32(word_prior))
            new, weight = draw(running, width, uniform_pair(seed, 3 * i))
            fresh = per_table * corpus_concentration / n_words * (n_dishes < max_topics)
            if uniform(seed, 3 * i + 1) * (weight + fresh) >= weight:
                new = signed(np.argmin(dish_tables))
                renewed[new], n_dishes = True, n_dishes + 1

            place = uniform(seed, 3 * i + 2) * (doc_counts[new] + per_table * dish_tables[new])
            table = _table_at(place, new, doc_counts[new], sizes, dishes, n_tables)
            if sizes[table] == 0:
                dish_tables[new] += 1
                all_tables += 1
                dishes[table], n_tables = new, max(n_tables, table + 1)
            topics[i], seats[i] = new, table
            counts[row + new] += 1
            totals[new] += 1
            doc_counts[new] += 1
            sizes[table] += 1
    return len(words)


@inlined
def _table_at(
    place: float, dish: int, n_eating: int, sizes: Counts, dishes: TopicIds, n_tables: int
) -> int:
    """Line up the customers of a dish; return the table of the one at `place`, or an empty one."""
    for table in range(n_tables):
        if place >= n_eating:
            if sizes[table] == 0:
                return table
        elif dishes[table] == dish:
            place -= sizes[table]
            if place < 0:
                return table
    return n_tables


@kernel
def group_by_table(
    doc_starts: Ints, words: WordIds, topics: TopicIds, seats: Counts
) -> tuple[Ints, WordIds, Counts, Counts]:
    """List the tables, in an order that ignores their dishes.

    Returns where each starts in a copy of the words, that copy, each table's dish, and each
    token's table.
    """
    tables, dishes = np.empty(len(words), np.int32), np.empty(len(words), np.int32)
    starts, n_tables = np.zeros(len(words) + 2, np.int64), 0
    for doc in range(len(doc_starts) - 1):
        numbers = np.full(doc_starts[doc + 1] - doc_starts[doc], -1, np.int32)
        for i in range(doc_starts[doc], doc_starts[doc + 1]):
            if numbers[seats[i]] < 0:
                numbers[seats[i]], dishes[n_tables] = n_tables, topics[i]
                n_tables += 1
            tables[i] = numbers[seats[i]]
            starts[tables[i] + 2] += 1
    for table in range(n_tables):
        starts[table + 2] += starts[table + 1]
    grouped = np.empty_like(words)
    for i in range(len(words)):
        grouped[starts[tables[i] + 1]] = words[i]
        starts[tables[i] + 1] += 1
    return starts[: n_tables + 1].copy(), grouped, dishes[:n_tables].copy(), tables
