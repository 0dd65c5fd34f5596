"""The HDP's number of topics, and how sure it is."""

import warnings

import numpy as np
import pytest
from enumeration import log_polya
from generated import planted, recovered
from internals import first_chain
from scipy import sparse

import stickbreak as sb
from stickbreak.inference import convergence
from stickbreak.inference.schedule import Stage, Step
from stickbreak.inference.topics.hdp import search
from stickbreak.major import is_major, n_borderline
from stickbreak.parallel.threads import Threads

COUNTS, TOPICS = planted(8, n_docs=500, n_words=500)


@pytest.mark.parametrize(("start", "method"), [(1, "direct"), (200, "direct"), (2, "franchise")])
def test_the_start_is_forgotten(start, method):
    model = sb.HDP(n_components_init=start, method=method, random_state=0).fit(COUNTS)
    assert model.trace_["n_components"][0] == start
    assert recovered(TOPICS, model.topic_word_) == is_major(model.weights_).sum() == 8


def test_shuffled_words_have_no_structure():
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(10, 1010)
    counts = rng.multinomial(100, zipf / zipf.sum(), 400)
    with pytest.warns(sb.StickbreakWarning, match="no structure"):
        model = sb.HDP(random_state=0).fit(counts)
    assert (model.n_components_, model.n_major_interval_) == (1, (1, 1))
    assert model.components_[0] == pytest.approx(counts.sum(axis=0) + 0.05)


def test_the_search_is_over_before_sampling(monkeypatch):
    for move in ("merge_topics", "split_topics"):
        monkeypatch.setattr(search, move, lambda *_: pytest.fail("an inexact move"))
    chain = sb.HDP(random_state=0).chain(COUNTS[:50])
    assert len([next(chain) for _ in range(45)]) == 45


@pytest.mark.portable
def test_the_evidence_for_a_pair_agrees_with_a_slow_twin():
    chain = first_chain(sb.HDP(n_components_init=3, random_state=0), COUNTS[:15])
    for number in range(1, 12):
        chain.sweep(Step(number, Stage.SEARCH), Threads())
    state, topics, eta = chain.counts, chain.assignments(), chain.counts.word_prior
    pair = np.sort(np.argsort(-state.topic_totals)[:2])
    prior, of_words = state.doc_prior[pair], state.table.layout[:, pair]
    owners, in_docs = np.repeat(np.arange(15), state.tokens.lengths), np.zeros((15, state.width))
    np.add.at(in_docs, (owners, topics), 1)
    apart = (
        log_polya(of_words.T, np.full(500, eta)).sum() + log_polya(in_docs[:, pair], prior).sum()
    )
    merged = log_polya(of_words.sum(axis=1), np.full(500, eta))
    entropy = 0
    for i in np.flatnonzero(np.isin(topics, pair)):
        own = pair == topics[i]
        weights = (in_docs[owners[i], pair] - own + prior) * (
            of_words[state.tokens.words[i]] - own + eta
        )
        weights /= of_words.sum(axis=0) - own + 500 * eta
        entropy -= np.log(weights[own][0] / weights.sum())
    evidence = search.evidence_apart(
        state, chain.sweeper, state.table.to_sparse(), pair[None], Threads()
    )
    assert evidence == pytest.approx([apart - merged + entropy])


@pytest.mark.parametrize(("method", "n_blocks"), [("direct", 1), ("direct", 4), ("franchise", 1)])
def test_a_cap_holds_and_warns_only_when_it_binds(method, n_blocks):
    model = sb.HDP(max_components=3, method=method, n_blocks=n_blocks, max_iter=80, random_state=0)
    with pytest.warns(sb.StickbreakWarning, match="cap of 3 topics binds"):
        model.fit(COUNTS)
    assert model.trace_["n_components"].max() == model.n_components_ == 3
    assert 8 <= model.set_params(max_components=60).fit(COUNTS).n_components_ < 60


def test_chains_that_find_the_same_topics_say_so():
    with warnings.catch_warnings(action="ignore"):
        model = sb.HDP(n_chains=3, max_iter=400, tol=0, random_state=0).fit(COUNTS)
    assert model.n_major_interval_ == (8, 8)
    assert model.stability_[:8].min() > 0.95
    assert model.diagnostics_.set_index("quantity").loc["n_major", "r_hat"] == 1
    alone = sb.HDP(max_iter=400, tol=0, random_state=0).fit(COUNTS)
    assert np.array_equal(alone.components_, model.components_)
    assert alone.stability_ is None


def test_chains_that_differ_are_warned_of():
    with pytest.warns(sb.StickbreakWarning, match="chains disagree"):
        model = sb.LDA(3, n_chains=4, max_iter=200, tol=0, random_state=0).fit(COUNTS)
    assert model.stability_.mean() < 0.9


def test_stability_ignores_order_and_matches_one_to_one():
    topics = sparse.csr_array([[4.0, 0, 0], [0, 1, 1], [0, 2, 2]])
    other = sparse.csr_array([[0, 7.0, 7], [1, 0, 0]])
    scores = convergence.stability(topics, [other, topics])
    assert [scores[0], *sorted(scores[1:])] == pytest.approx([1, 0.5, 1])


def test_the_interval_covers_a_further_chain():
    counts = np.random.default_rng(0).normal(100, 5, (2000, 5)).round().astype(int)
    intervals = np.array([convergence.count_interval(row[:4], np.ones((4, 9))) for row in counts])
    held = (intervals[:, 0] <= counts[:, 4]) & (counts[:, 4] <= intervals[:, 1])
    assert held.mean() == pytest.approx(0.91, abs=0.025)  # Whole numbers add a little.


def test_chains_that_agree_by_luck_still_give_an_interval():
    assert n_borderline(np.array([980, 9, 6, 3, 2])) == 3
    assert convergence.count_interval([27] * 4, np.full((4, 9), 27), n_borderline=4) == (24, 30)


def test_the_major_rule():
    assert is_major(np.array([600, 394, 5, 1])).tolist() == [True, True, True, False]
    assert is_major(np.ones(1000)).sum() == 800
