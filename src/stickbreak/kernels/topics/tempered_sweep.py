"""LDA's collapsed Gibbs sweep with the likelihood of the words raised to a power."""

from typing import NamedTuple

import numpy as np

from stickbreak.arrays import Counts, Floats, Ints, WordIds
from stickbreak.kernels.compiler import kernel
from stickbreak.kernels.randomness import uniform


class Tempered(NamedTuple):
    """Looked up by a count n, so that a sweep needs no logarithm and no power."""

    logs: Floats  # ln(n + prior)
    powers: Floats  # (n + prior) to the present power
    growth: Floats  # What one step multiplies those by.


@kernel
def anneal_corpus(
    doc_starts: Ints,
    words: WordIds,
    topics: Counts,
    word_topic_counts: Counts,
    topic_totals: Counts,
    doc_prior: float,
    cells: Tempered,
    totals: Tempered,
    seed: int,
    changes: Floats,
) -> None:
    """Sweep and then raise the power, once for each entry of `changes`.

    Each entry gets that sweep's change in ln p(words | topics). A token's topic is −1 before its
    first sweep, which at power 0 is therefore a draw from the prior.
    """
    n_topics = len(topic_totals)
    shares, running = np.zeros(n_topics), np.zeros(n_topics)
    for step in range(len(changes)):
        change = 0.0
        for doc in range(len(doc_starts) - 1):
            shares[:] = 0
            for token in range(doc_starts[doc], doc_starts[doc + 1]):
                if topics[token] >= 0:
                    shares[topics[token]] += 1
            for token in range(doc_starts[doc], doc_starts[doc + 1]):
                counts, topic = word_topic_counts[words[token]], np.int64(topics[token])
                if topic >= 0:
                    shares[topic] -= 1
                    counts[topic] -= 1
                    topic_totals[topic] -= 1
                    change -= cells.logs[counts[topic]] - totals.logs[topic_totals[topic]]
                mass = 0.0
                for k in range(n_topics):
                    fit = cells.powers[np.uint32(counts[k])]
                    fit /= totals.powers[np.uint32(topic_totals[k])]
                    mass += (shares[k] + doc_prior) * fit
                    running[k] = mass
                target, topic = uniform(seed, step * len(words) + token) * mass, np.int64(0)
                for k in range(n_topics - 1):
                    topic += running[k] <= target
                change += cells.logs[counts[topic]] - totals.logs[topic_totals[topic]]
                topics[token] = topic
                shares[topic] += 1
                counts[topic] += 1
                topic_totals[topic] += 1
        changes[step] = change
        for table in (cells, totals):
            for n in range(len(table.powers)):
                table.powers[n] *= table.growth[n]
