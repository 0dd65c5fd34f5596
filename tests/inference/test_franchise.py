"""The franchise and each of its moves against enumeration; both HDP samplers by Geweke's test."""

from dataclasses import replace

import enumeration
import numpy as np
import pytest
from enumeration import CORPUS, VOCABULARY_SIZE, WORD_PRIOR, as_counts
from internals import first_chain
from monte_carlo import assert_mean, assert_posterior, draws
from scipy.special import digamma

import stickbreak as sb
from stickbreak.inference import concentrations
from stickbreak.inference.schedule import Stage, Step
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.sweeper import ThreadSweeper
from stickbreak.parallel.threads import Threads

ALPHA, GAMMA, N_DRAWS = 0.7, 1.6, 20_000
EXACT = enumeration.hdp(CORPUS, VOCABULARY_SIZE, ALPHA, GAMMA, WORD_PRIOR)


def hdp(**parameters):
    usual = {
        "doc_concentration": ALPHA,
        "corpus_concentration": GAMMA,
        "topic_word_prior": WORD_PRIOR,
        "method": "franchise",
        "learn_priors": False,
        "n_components_init": 1,
        "random_state": 0,
    }
    return sb.HDP(**usual | parameters)


def sampler(corpus=CORPUS, **parameters):
    return first_chain(hdp(**parameters), as_counts(corpus))


def test_the_franchise_matches_enumeration():
    labels = draws(hdp().chain(as_counts(CORPUS)), N_DRAWS)
    assert_posterior(labels, EXACT)
    with pytest.raises(AssertionError):
        assert_posterior(labels, enumeration.hdp(CORPUS, VOCABULARY_SIZE, ALPHA, 2.1, WORD_PRIOR))


def test_the_token_step_alone_matches_enumeration():
    chain, rng, labels, tables = sampler(), np.random.default_rng(0), [], []
    for _ in range(2 * N_DRAWS):
        chain.token_step(rng, Threads())
        chain.counts.doc_prior[chain.counts.topic_totals == 0] = 0
        labels.append(chain.sweeper.topics.astype(int))
        tables.append(chain.count_tables(rng, Threads()).sum())
    assert_posterior(np.array(labels), EXACT)
    assert_mean(np.array(tables), EXACT["mean_tables"])


@pytest.mark.parametrize("move", ["table_step", "split_merge"])
def test_a_move_on_tables_alone_matches_the_posterior_given_the_seating(move):
    chain, rng, labels = sampler(), np.random.default_rng(0), []
    chain.seats[:] = [0, 0, 1, 0, 1, 0, 0, 1]
    tables, first_tokens = [[0, 0], [1], [2, 3], [2], [0], [3]], [0, 2, 3, 4, 6, 7]
    for _ in range(N_DRAWS):
        getattr(chain, move)(rng)
        chain.counts.doc_prior[chain.counts.topic_totals == 0] = 0
        labels.append(chain.sweeper.topics[first_tokens].astype(int))
    exact = enumeration.dp_multinomial(tables, [0], VOCABULARY_SIZE, GAMMA, WORD_PRIOR)
    assert_posterior(np.array(labels), exact)


@pytest.mark.thorough
@pytest.mark.parametrize("method", ["direct", "franchise"])
def test_geweke_with_the_concentrations_learned(method, monkeypatch):
    """Redrawing the words from the topics after each sweep must leave the prior unchanged."""
    shape, rate = 3.0, 2.0  # Narrower than usual, so that the chain mixes soon.
    monkeypatch.setattr(concentrations, "SHAPE", shape)
    monkeypatch.setattr(concentrations, "RATE", rate)
    chain, rng, rows = sampler(method=method, learn_priors=True), np.random.default_rng(1), []
    owners = np.repeat(np.arange(3), chain.counts.tokens.lengths)
    for number in range(1, 15_000):
        chain.sweep(Step(number, Stage.SAMPLE), Threads())
        counts = chain.counts
        topic_word = rng.dirichlet(np.full(VOCABULARY_SIZE, WORD_PRIOR), counts.width)
        words = rng.multinomial(1, topic_word[chain.sweeper.topics]).argmax(axis=1)
        alpha, gamma, z = chain.doc_concentration, chain.corpus_concentration, chain.sweeper.topics
        shared = z[:, None] == z
        within = (owners[:, None] == owners) & ~np.eye(len(z), dtype=bool)
        rows.append(
            [
                *(alpha, gamma, np.log(alpha), np.log(gamma)),
                shared[owners[:, None] != owners].mean() - 1 / (1 + gamma),
                shared[within].mean() - (1 + alpha / (1 + gamma)) / (1 + alpha),
            ]
        )
        order = np.lexsort((words, owners))
        tokens = replace(counts.tokens, words=words[order].astype(np.uint32))
        chain.counts = TopicCounts.of(tokens, z[order], counts.doc_prior, WORD_PRIOR)
        chain.sweeper = ThreadSweeper(tokens, z[order])
        if method == "franchise":
            chain.seats = chain.seats[order]
    mean_log = digamma(shape) - np.log(rate)
    assert_mean(np.array(rows), [shape / rate] * 2 + [mean_log] * 2 + [0, 0])


@pytest.mark.portable
def test_the_franchise_grows_its_tables_and_keeps_its_counts():
    corpus = np.random.default_rng(0).integers(5, size=(12, 25)).tolist()
    chain = sampler(corpus, doc_concentration=50, corpus_concentration=80)
    for number in range(1, 200):
        chain.sweep(Step(number, Stage.SEARCH if number < 40 else Stage.SAMPLE), Threads())
    counts = chain.counts
    fresh = TopicCounts.of(counts.tokens, chain.sweeper.topics, counts.doc_prior, WORD_PRIOR)
    assert counts.n_topics > 40
    assert np.array_equal(counts.table.layout, fresh.table.layout)
    assert np.array_equal(counts.topic_totals, fresh.topic_totals)
    assert np.array_equal(counts.doc_prior > 0, counts.topic_totals > 0)
    chain.restore(chain.snapshot())  # Which checks that each table has one dish.
