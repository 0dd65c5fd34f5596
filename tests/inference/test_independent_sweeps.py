"""Topic sweeps in which documents are independent, here forced on corpora that are small."""

import signal

import enumeration
import numpy as np
import pytest
from enumeration import CORPUS, VOCABULARY_SIZE, WORD_PRIOR, as_counts
from generated import planted, recovered
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from internals import first_chain
from monte_carlo import assert_posterior, draws
from scipy import stats
from sklearn.base import clone

import stickbreak as sb
from stickbreak.inference import tokens as token_module
from stickbreak.inference.driver import Hooks
from stickbreak.inference.schedule import Stage, Step
from stickbreak.inference.tokens import Tokens
from stickbreak.inference.topics import sample_first, sweeper, word_tables
from stickbreak.inference.topics.counts import TopicCounts
from stickbreak.inference.topics.independent import drawn_weights
from stickbreak.inference.topics.token_sweep import NewTopics
from stickbreak.kernels.topics.drawn_topics import ROUNDING
from stickbreak.models.base import fitted_model, learn
from stickbreak.parallel.threads import Threads
from stickbreak.validation import word_counts

FIXED = {"learn_priors": False, "random_state": 0, "topic_word_prior": WORD_PRIOR, "n_jobs": 1}
SKEWED, N_DRAWS, REPEATS = [1.3, 0.4, 0.15], 30_000, 2000
COUNTS, TOPICS = planted(6)


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(token_module, "_LARGE", 1)
    monkeypatch.setattr(sweeper, "_MOST_CELLS_A_TOKEN", np.inf)
    monkeypatch.setattr(sweeper, "_LEAST_TO_DRAW", 1)
    monkeypatch.setattr(word_tables, "_TOKENS_A_RUN", 1000)  # Several runs, in several waves.
    monkeypatch.setattr(word_tables, "_RUNS_AT_ONCE", 7)


def exact_lda(word_prior=WORD_PRIOR, *seeds):
    return enumeration.lda(CORPUS, VOCABULARY_SIZE, SKEWED, word_prior, *seeds)


def test_lda_with_drawn_topics_matches_enumeration():
    labels = draws(sb.LDA(3, doc_topic_prior=SKEWED, **FIXED).chain(as_counts(CORPUS)), N_DRAWS)
    assert_posterior(labels, exact_lda())
    with pytest.raises(AssertionError):
        assert_posterior(labels, exact_lda(1.25 * WORD_PRIOR))


@pytest.mark.parametrize(
    ("alpha", "gamma"), [(0.7, 1.6), pytest.param(6, 4, marks=pytest.mark.thorough)]
)
def test_the_hdp_with_drawn_topics_matches_enumeration(alpha, gamma):
    model = sb.HDP(doc_concentration=alpha, corpus_concentration=gamma, **FIXED)
    labels = draws(model.chain(as_counts(CORPUS)), 2 * N_DRAWS)
    assert_posterior(labels, enumeration.hdp(CORPUS, VOCABULARY_SIZE, alpha, gamma, WORD_PRIOR))
    wrong = enumeration.hdp(CORPUS, VOCABULARY_SIZE, alpha, 1.25 * gamma, WORD_PRIOR)
    with pytest.raises(AssertionError):
        assert_posterior(labels, wrong)


@pytest.mark.thorough
def test_seeded_lda_with_drawn_topics_matches_enumeration():
    model = sb.LDA(3, doc_topic_prior=SKEWED, seed_words=[[1], [3]], **FIXED)
    labels = draws(model.chain(as_counts(CORPUS)), N_DRAWS)
    assert_posterior(labels, exact_lda(WORD_PRIOR, (1, 3)))


def test_stale_counts_are_an_approximation():
    chain = first_chain(sb.LDA(3, doc_topic_prior=SKEWED, **FIXED), as_counts(CORPUS))
    labels = []
    for number in range(5000):
        chain.sweep(Step(number, Stage.SEARCH), Threads())
        labels.append(chain.assignments().copy())
    with pytest.raises(AssertionError):
        assert_posterior(np.array(labels, int), exact_lda())


def twin_stale_sweeps(tokens, start, prior, rng, own_count):
    """The textbook step, but with the word counts as they were at the start."""
    before = np.eye(len(prior))[start]
    topics, owners = np.tile(before, (REPEATS, 1, 1)), np.arange(12).repeat(tokens.lengths)
    for i, word in enumerate(tokens.words):
        topics[:, i] = 0
        of_word = before[tokens.words == word].sum(axis=0) - own_count * before[i] + WORD_PRIOR
        totals = before.sum(axis=0) - own_count * before[i] + len(tokens.frequencies) * WORD_PRIOR
        weights = (topics[:, owners == owners[i]].sum(axis=1) + prior) * of_word / totals
        topics[:, i] = rng.multinomial(1, weights / weights.sum(axis=1, keepdims=True))
    return topics.sum(axis=0)


@pytest.mark.parametrize("kernel", ["dense", "sparse"])
def test_a_stale_sweep_agrees_with_its_twin(kernel):
    rng = np.random.default_rng(0)
    tokens = Tokens.from_counts(word_counts(rng.poisson(0.6, (12, 9))))
    prior = rng.uniform(0.5, 1.5, 17) / 17
    start = rng.choice([0, 8, 16], len(tokens.words)).astype(np.uint16)
    ours = np.zeros((len(start), 17))
    for _ in range(REPEATS):
        counts = TopicCounts.of(tokens, start, prior, WORD_PRIOR, kernel=kernel)
        local = sweeper.ThreadSweeper(tokens, start.copy())
        local.sweep(counts, NewTopics(), rng, Threads(), may_be_stale=True)
        ours[np.arange(len(start)), local.topics] += 1

    def smallest_p_value(own_count):
        tables = np.stack([ours, twin_stale_sweeps(tokens, start, prior, rng, own_count)], axis=1)
        return len(start) * min(stats.chi2_contingency(t[:, t.any(axis=0)]).pvalue for t in tables)

    assert smallest_p_value(own_count=1) > 1e-3 > smallest_p_value(own_count=0)


@pytest.mark.parametrize("prior", [0.01, 0.3, 40.0])
def test_drawn_weights_are_gamma_variates(prior):
    shapes = np.array([0, 1, 5, 3000, 10**6, 10**6, *[0] * 10])
    counts = np.tile(shapes.astype(np.int32), (50_000, 1))
    table, totals = drawn_weights(counts, np.full(len(counts), prior), 16, 0, Threads())
    expected = len(counts) * (shapes + prior)
    assert (np.abs(totals - expected) < 4.5 * np.sqrt(expected)).all()
    weights = table.layout + ROUNDING
    for a, b in ((2, 3), (3, 4), (4, 5)):
        shares = weights[:, a] / (weights[:, a] + weights[:, b])
        assert stats.kstest(shares, stats.beta(*shapes[[a, b]] + prior).cdf).pvalue > 1e-3


@pytest.mark.portable
@settings(
    deadline=None,
    derandomize=True,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 4)),
    st.integers(1, 40),
    st.sampled_from([1e-10, 0.1, 1e8]),
    st.booleans(),
    st.sampled_from(["dense", "sparse"]),
)
def test_counts_equal_a_recount(counts, n_topics, prior, hierarchical, kernel):
    counts[0, 0] += 1
    shared = {"topic_word_prior": prior, "kernel": kernel, "random_state": 0}
    if hierarchical:
        model = sb.HDP(n_components_init=n_topics, doc_concentration=prior, **shared)
    else:
        model = sb.LDA(n_topics, doc_topic_prior=prior, **shared)
    chain = first_chain(model, counts)
    for number in range(1, 22):
        chain.sweep(Step(number, Stage.SEARCH if number < 13 else Stage.SAMPLE), Threads())
    state, counted = chain.counts, np.zeros((counts.shape[1], chain.counts.width), int)
    np.add.at(counted, (state.tokens.words, chain.assignments()), 1)
    assert (state.table.to_sparse().toarray() == counted).all()
    assert (state.topic_totals == counted.sum(axis=0)).all()
    assert (state.doc_prior[state.topic_totals > 0] > 0).all()


@pytest.mark.parametrize("is_sampled", [False, True])
@pytest.mark.parametrize(
    "model", [sb.LDA(8), sb.HDP(n_components_init=2), sb.HDP(kernel="sparse")], ids=str
)
def test_planted_topics_are_found_alike_on_any_threads_and_after_resuming(
    model, is_sampled, monkeypatch
):
    if is_sampled:
        monkeypatch.setattr(sample_first, "_TOKENS", 2000)
        monkeypatch.setattr(sample_first, "_DOCUMENTS", 100)
        monkeypatch.setattr(sample_first, "_LEAST_RATIO", 2)
        monkeypatch.setattr(sample_first, "_SAMPLE_SWEEPS", 60)
    model = clone(model).set_params(max_iter=120, n_jobs=1, random_state=0).fit(COUNTS)
    assert recovered(TOPICS, model.topic_word_[fitted_model(model).major]) == 6
    assert fitted_model(model).word_counts.sum(axis=0) == pytest.approx(COUNTS.sum(axis=0), 1e-5)

    def press(progress):
        if progress.iteration == sweep:
            signal.raise_signal(signal.SIGINT)

    for sweep in (7, 95):
        checkpoints, other = [], clone(model).set_params(n_jobs=3)
        with pytest.raises(KeyboardInterrupt):
            learn(other, COUNTS, hooks=Hooks(press, checkpoints.append))
        assert other.doc_topic_.shape[0] == 300
        assert ("sample/topics" in checkpoints[-1].snapshots[0]) == (is_sampled and sweep == 7)
        learn(other, COUNTS, hooks=Hooks(resume_from=checkpoints[-1]))
        assert np.array_equal(other.components_, model.components_)


def test_a_cap_and_seed_words_hold():
    seeds = [[TOPICS[0].argmax(), TOPICS[1].argmax()]]
    model = sb.HDP(max_components=4, seed_words=seeds, max_iter=60, random_state=0)
    with pytest.warns(sb.StickbreakWarning, match="cap of 4"):
        model.fit(COUNTS)
    assert model.trace_["n_components"].max() == 4
    uses = COUNTS.sum(axis=0)[seeds[0]] + 1 + model.topic_word_prior
    assert model.components_[0, seeds[0]] == pytest.approx(uses, abs=0.01)
