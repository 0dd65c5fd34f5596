"""Updates, seed words and generated documents, for LDA and the HDP."""

import signal

import numpy as np
import pytest
from generated import planted, recovered
from internals import first_chain
from monte_carlo import assert_mean
from scipy import sparse

import stickbreak as sb
from stickbreak.inference.driver import Hooks
from stickbreak.inference.topics.hdp.search import split_topics
from stickbreak.models.base import fitted_model, learn
from stickbreak.parallel.threads import Threads

OLD, OLD_TOPICS = planted(4)


def widened(matrix, before=0, after=0):
    dense = matrix.toarray() if sparse.issparse(matrix) else matrix
    return np.pad(dense, [(0, 0), (before, after)])


@pytest.mark.parametrize("method", ["direct", "franchise"])
def test_the_hdp_gains_topics_and_words_and_keeps_the_old_ones_in_place(method):
    model = sb.HDP(method=method, random_state=0).fit(OLD)
    before, n_old = model.topic_word_, model.n_components_
    new, new_topics = planted(2, seed=1, n_docs=150)
    with pytest.raises(ValueError, match="400 features"):
        model.partial_fit(widened(new, before=100))
    model.extend_vocabulary(100).partial_fit(widened(new, before=100))
    assert recovered(widened(new_topics, before=100), model.topic_word_[n_old:]) == 2
    assert (np.sqrt(before[:4] * model.topic_word_[:4, :300]).sum(axis=1) > 0.99).all()
    totals = widened(OLD, after=100).sum(axis=0) + widened(new, before=100).sum(axis=0)
    assert (model.components_ - 0.05).sum(axis=0) == pytest.approx(totals, rel=1e-4, abs=1e-6)
    assert model.weights_[n_old:].sum() == pytest.approx(1 / 3, abs=0.03)


@pytest.mark.parametrize("model", [sb.LDA(4, random_state=0), sb.HDP(random_state=0)])
def test_more_of_the_same_adds_no_topic(model):
    for part in (OLD[:150], OLD[150:220], OLD[220:]):
        model.partial_fit(part)
    assert recovered(OLD_TOPICS, model.topic_word_[:4]) == (model.weights_ > 0.005).sum() == 4


def test_a_small_topic_is_not_taken_over_by_another_subject():
    model = sb.HDP(random_state=0).fit(OLD)
    chain = first_chain(model, planted(1, seed=5, n_docs=200)[0], previous=fitted_model(model))
    start, topics = chain.counts, chain.sweeper.topics
    topics[:] = 0
    counts = type(start).of(start.tokens, topics, start.doc_prior, 0.05, start.anchors)
    split_topics(counts, chain.sweeper, 10, np.random.default_rng(0), Threads())
    assert counts.own_totals[0] == 0
    assert counts.own_totals.max() == len(topics)


def test_an_interrupted_update_changes_nothing():
    model = sb.HDP(max_iter=50, random_state=0).fit(OLD)
    components, before = model.components_.copy(), dict(vars(model))
    with pytest.raises(KeyboardInterrupt):
        learn(
            model,
            OLD,
            previous=fitted_model(model),
            hooks=Hooks(lambda _: signal.raise_signal(signal.SIGINT)),
        )
    assert all(value is before[name] for name, value in vars(model).items())
    assert np.array_equal(model.components_, components)


@pytest.mark.parametrize("model", [sb.LDA(4), sb.HDP()])
def test_seeded_topics_come_first_and_keep_their_seeds(model):
    seeds = [
        np.argsort(-OLD_TOPICS[k] / OLD_TOPICS.sum(axis=0) * OLD_TOPICS[k])[:2] for k in (2, 0)
    ]
    model.set_params(seed_words=seeds, max_iter=1000, tol=0, random_state=0).fit(OLD)
    for topic, planted_topic in enumerate((2, 0)):
        assert recovered(OLD_TOPICS[[planted_topic]], model.topic_word_[[topic]]) == 1
        assert (model.topic_word_[:, seeds[topic]].argmax(axis=0) == topic).all()
    assert recovered(OLD_TOPICS, model.topic_word_) == 4
    assert model.weights_[:4] == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize("seeds", [[[300]], [[]], [1, 2], [["word"]], [[0], [1], [2]]])
def test_bad_seeds_are_refused(seeds):
    with pytest.raises(sb.InputError, match="seed"):
        sb.LDA(2, seed_words=seeds).fit(OLD)


def test_lda_generates_by_its_story():
    prior, topics = np.array([0.6, 0.2]), np.array([[0.7, 0.3, 0], [0, 0.1, 0.9]])
    model = sb.LDA(2, doc_topic_prior=prior, random_state=0)
    words, by_topic = (m.toarray() for m in model.sample(20_000, mean_length=5, topic_word=topics))
    lengths, mean = words.sum(axis=1), prior / prior.sum()
    assert np.array_equal(lengths, by_topic.sum(axis=1))
    assert np.all(words[:, 0] <= by_topic[:, 0])
    assert_mean(np.c_[lengths, (lengths - 5) ** 2, words], [5, 5, *(5 * mean @ topics)])
    assert_mean(by_topic * (by_topic - 1), 25 * mean * (prior + 1) / (prior.sum() + 1))


def test_the_hdp_generates_by_its_story():
    alpha, gamma, rng, rows = 0.7, 1.6, np.random.default_rng(0), []
    model = sb.HDP(doc_concentration=alpha, corpus_concentration=gamma)
    for _ in range(2000):
        first, second = model.sample(2, mean_length=4, n_features=3, random_state=rng)[1].toarray()
        rows.append([first @ second, first @ (first - 1)])
    assert_mean(np.array(rows) / 16, [1 / (1 + gamma), (1 + alpha / (1 + gamma)) / (1 + alpha)])


def test_a_fitted_model_generates_documents_like_its_own():
    words, _ = sb.LDA(4, random_state=0).fit(OLD).sample(400)
    assert words.sum(axis=1).mean() == pytest.approx(60, abs=2)
    assert recovered(OLD_TOPICS, sb.HDP(random_state=0).fit(words).topic_word_) == 4
