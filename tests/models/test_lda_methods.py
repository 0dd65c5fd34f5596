"""What LDA promises with the variational methods, and with each smoothing."""

import signal

import numpy as np
import pytest
from generated import planted, recovered
from internals import from_archive
from sklearn.base import clone

import stickbreak as sb
from stickbreak.inference.driver import Hooks
from stickbreak.models.base import fitted_model, learn

COUNTS, TOPICS = planted(5)


@pytest.fixture(params=["variational", "online"])
def model(request):
    return sb.LDA(5, method=request.param, batch_size=64, random_state=0)


def assert_same_fit(first, second):
    assert np.array_equal(first.components_, second.components_)
    assert np.array_equal(first.doc_topic_posterior_, second.doc_topic_posterior_)
    assert first.trace_.equals(second.trace_)


def test_planted_topics_are_found(model):
    model.fit(COUNTS)
    assert recovered(TOPICS, model.topic_word_) == 5
    assert model.stop_reason_ == "plateau"
    assert model.doc_topic_prior_ == pytest.approx([0.4] * 5, rel=0.35)
    assert (np.diff(model.weights_) <= 0).all()
    assert np.abs(model.doc_topic_ - model.transform(COUNTS)).sum(axis=1).mean() < 0.1
    lengths = model.doc_topic_posterior_.sum(axis=1) - model.doc_topic_prior_.sum()
    assert lengths == pytest.approx(COUNTS.sum(axis=1))


def test_threads_do_not_change_the_result(model):
    model.set_params(n_components=200, batch_size=300, max_iter=2)
    assert_same_fit(*(clone(model).set_params(n_jobs=n).fit(COUNTS) for n in (1, 3)))


def test_ctrl_c_keeps_the_work_and_a_resumed_fit_equals_an_unbroken_one(model):
    def press(progress):
        if progress.iteration == 3:
            signal.raise_signal(signal.SIGINT)

    checkpoints, stopped, resumed = [], clone(model), clone(model)
    with pytest.raises(KeyboardInterrupt):
        learn(stopped, COUNTS, hooks=Hooks(press, checkpoints.append))
    assert (stopped.n_iter_, stopped.stop_reason_) == (3, "interrupt")
    learn(resumed, COUNTS, hooks=Hooks(resume_from=checkpoints[-1]))
    assert_same_fit(resumed, model.fit(COUNTS))
    checkpoints[-1].snapshots[0]["doc_prior"][0] = 0
    with pytest.raises(sb.InputError, match="checkpoint"):
        learn(resumed, COUNTS, hooks=Hooks(resume_from=checkpoints[-1]))


def test_a_saved_model_scores_and_learns_as_the_original(model):
    model.set_params(smoothing="interpolated").fit(COUNTS[:200])
    loaded = from_archive(fitted_model(model).to_archive())
    assert (loaded.bound_, loaded.score(COUNTS)) == (model.bound_, model.score(COUNTS))
    assert_same_fit(loaded.partial_fit(COUNTS[200:]), model.partial_fit(COUNTS[200:]))


def test_a_stream_adds_its_counts_and_improves_the_topics(model):
    first = model.partial_fit(COUNTS[:60]).topic_word_
    before = model.score(COUNTS[260:])
    for start in range(60, 260, 50):
        model.partial_fit(COUNTS[start : start + 50])
    assert model.score(COUNTS[260:]) > before
    assert (np.sqrt(first) @ np.sqrt(model.topic_word_).T).argmax(axis=1).tolist() == [*range(5)]
    totals = (model.components_ - model.topic_word_prior_).sum(axis=0)
    assert totals == pytest.approx(COUNTS[:260].sum(axis=0), abs=1e-2)


def test_an_update_learns_new_words(model):
    model.fit(COUNTS).extend_vocabulary(1).partial_fit(np.c_[COUNTS[:9].toarray(), [4] * 9])
    assert (model.components_[:, -1] - model.topic_word_prior_).sum() == pytest.approx(36, abs=1e-3)


def test_seed_words_fix_the_first_topics(model):
    seeds = [np.argsort(-TOPICS[topic])[:3].tolist() for topic in (3, 1)]
    found = model.set_params(seed_words=seeds).fit(COUNTS).topic_word_
    assert (np.sqrt(found[:2]) @ np.sqrt(TOPICS).T).argmax(axis=1).tolist() == [3, 1]


@pytest.mark.filterwarnings("ignore:The restarts disagree")
def test_the_best_restart_gives_the_topics(model):
    model.set_params(n_components=9, n_chains=12, max_iter=6).fit(COUNTS)
    ends = model.trace_.groupby("chain")["bound"].last()
    assert ends.idxmax() != 0
    assert model.bound_ == ends.max()
    alone = clone(model).set_params(n_chains=1).fit(COUNTS)
    assert alone.bound_ == ends[0]
    assert not np.array_equal(alone.components_, model.components_)
    assert model.stability_.shape == (9,)
    assert model.diagnostics_["r_hat"].isna().all()


def test_restarts_that_disagree_say_so(model):
    noise = np.random.default_rng(0).poisson(0.05, (100, 300))
    with pytest.warns(sb.StickbreakWarning, match="restarts disagree"):
        model.set_params(n_components=20, n_chains=2, max_iter=10).fit(noise)


@pytest.mark.parametrize("prior", [1e-10, 0.1, 1e8])
@pytest.mark.parametrize("counts", [[[1]], [[0, 0], [0, 2], [0, 2]], [[650_000, 1, 0], [0, 1, 1]]])
def test_degenerate_corpora_and_extreme_priors_give_valid_models(model, counts, prior):
    model.set_params(doc_topic_prior=prior, topic_word_prior=prior, max_iter=8).fit(counts)
    assert model.doc_topic_.sum(axis=1) == pytest.approx(1)
    assert model.topic_word_.sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.trace_["bound"]).all()
    assert model.sample(2)[0].shape == (2, len(counts[0]))


def test_there_is_no_chain_to_follow(model):
    with pytest.raises(sb.InputError, match="draws no samples"):
        model.chain(COUNTS)


@pytest.mark.parametrize("name", ["batch_size", "learning_offset", "learning_decay", "smoothing"])
def test_bad_parameters_are_named(name):
    with pytest.raises(sb.InputError, match=name):
        sb.LDA(method="online", **{name: 0}).fit(COUNTS)


@pytest.mark.parametrize("smoothing", ["interpolated", "witten-bell"])
def test_smoothing_backs_off_to_the_corpus_and_reaches_the_scores(smoothing):
    counts, corpus = np.array([6, 2, 0]), np.array([7, 3, 1]) / 11
    weight = 0.25 if smoothing == "interpolated" else 2 / (8 + 2)
    expected = (1 - weight) * counts / 8 + weight * corpus
    model = sb.LDA(1, smoothing=smoothing, smoothing_weight=0.25, max_iter=5).fit([counts])
    assert model.topic_word_[0] == pytest.approx(expected)
    assert model.score_samples(np.eye(3)) == pytest.approx(np.log(expected), rel=1e-6)
    assert model.variational_posterior(np.eye(3)).bounds == pytest.approx(np.log(expected))
