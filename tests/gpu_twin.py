"""The GPU's draws as the textbook gives them: one token at a time, from the same random numbers."""

import numpy as np

from stickbreak.inference.topics.independent import SweepPlan
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.kernels.randomness import random_bits, uniform
from stickbreak.kernels.topics.drawn_topics import PIN, gamma_variate


def table_of(tokens, topics, width):
    table = np.zeros((len(tokens.frequencies), width), int)
    np.add.at(table, (tokens.words, topics), 1)
    return table


def documents(tokens):
    return (range(*span) for span in zip(tokens.doc_starts, tokens.doc_starts[1:], strict=False))


class TwinSweeper(ThreadSweeper):
    def sweep(self, counts, new, rng, threads, may_be_stale=False):
        own = int(may_be_stale and self.tokens.is_large)
        plan = SweepPlan.opening(counts, new, not own, rng, threads)
        prior, before = plan.doc_prior, self.topics.copy()
        live = np.array(sorted(np.flatnonzero(prior), key=lambda k: (k % 32, k)), int)
        cells = counts.table.layout[:, live]
        weights = cells % PIN + counts.word_prior
        if not own:
            for word, n in np.ndindex(weights.shape):
                shape = np.float32(weights[word, n])
                weights[word, n] = gamma_variate(
                    shape, plan.table_seed, word, live[n], counts.width
                )
        totals, weights = weights.sum(axis=0), weights * np.where(cells >= PIN, PIN, 1)

        for doc in documents(self.tokens):
            for i in (i for i in doc if prior[before[i]]):
                itself = live == before[i]
                in_doc = np.bincount(self.topics[doc], minlength=counts.width)[live] - itself
                of_word = (weights[self.tokens.words[i]] - own * itself) / (totals - own * itself)
                running = np.cumsum((in_doc + prior[live]) * of_word)
                point = (random_bits(plan.token_seed, i) >> 40) / 2**24 * running[-1]
                self.topics[i] = live[running.searchsorted(point, "right")]
        counts.move(before, self.topics, threads)

    def count_tables(self, prior, seed, threads):
        tables = np.zeros(len(prior), int)
        for doc in documents(self.tokens):
            for k, n in zip(
                *np.unique(self.topics[doc].astype(int), return_counts=True), strict=True
            ):
                for earlier in range(n):
                    chance = prior[k] / (prior[k] + earlier)
                    tables[k] += uniform(seed, (doc.start + earlier) * len(prior) + k) <= chance
        return tables


def halved(tokens, topics, partners, doc_prior, word_prior, seed):
    """Every token chooses between its topic and its partner, given the others as they were."""
    weights, after = table_of(tokens, topics, len(partners)) + word_prior, topics.copy()
    for doc in documents(tokens):
        in_doc = np.bincount(topics[doc], minlength=len(partners)) + doc_prior
        for i in doc:
            pair, itself = [topics[i], partners[topics[i]]], np.array([1, 0])
            odds = (in_doc[pair] - itself) * (weights[tokens.words[i], pair] - itself)
            odds /= weights.sum(axis=0)[pair] - itself
            after[i] = pair[int(uniform(seed, i) * odds.sum() > odds[0])]
    return after
