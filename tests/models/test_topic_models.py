"""What LDA and the HDP promise as estimators."""

import pickle
import signal

import numpy as np
import pytest
from generated import planted, recovered
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer

import stickbreak as sb
from stickbreak.inference.driver import Hooks
from stickbreak.models.base import learn

COUNTS, TOPICS = planted(5)


@pytest.fixture(params=[sb.LDA(5), sb.HDP(n_components_init=12)], ids=["LDA", "HDP"])
def model(request):
    return clone(request.param).set_params(max_iter=60, random_state=0)


def assert_same_fit(first, second):
    assert np.array_equal(first.components_, second.components_)
    assert np.array_equal(first.doc_topic_, second.doc_topic_)
    assert first.trace_.equals(second.trace_)


def test_planted_topics_are_found(model):
    model.set_params(max_iter=2000).fit(COUNTS)
    assert recovered(TOPICS, model.topic_word_) == 5
    assert (model.weights_ > 0.02).sum() == 5
    assert model.stop_reason_ == "plateau"


def test_attributes_agree_with_each_other(model):
    model.fit(COUNTS)
    counts = model.components_ - model.topic_word_prior_
    assert counts.shape == (model.n_components_, 300)
    assert counts.sum(axis=0) == pytest.approx(COUNTS.sum(axis=0), rel=1e-5, abs=1e-9)
    assert model.weights_ == pytest.approx(counts.sum(axis=1) / counts.sum())
    assert (np.diff(model.weights_) <= 1e-12).all()
    assert model.topic_word_.sum(axis=1) == pytest.approx(1)
    assert model.doc_topic_.sum(axis=1) == pytest.approx(1)
    assert np.abs(model.doc_topic_ - model.transform(COUNTS)).sum(axis=1).mean() < 0.1
    assert model.trace_["iteration"].tolist() == list(range(0, 61, 10))


def test_without_averaging_counts_are_whole(model):
    counts = model.set_params(average=False).fit(COUNTS).components_ - model.topic_word_prior_
    assert counts == pytest.approx(counts.round())


def test_priors_that_are_not_learned_stay_as_given():
    lda = sb.LDA(3, doc_topic_prior=[0.1, 0.7, 0.3], learn_priors=False, max_iter=40).fit(COUNTS)
    assert lda.doc_topic_prior_.tolist() == [0.1, 0.7, 0.3]
    assert lda.topic_word_prior_ == 0.05
    hdp = sb.HDP(doc_concentration=0.7, learn_priors=False, max_iter=40).fit(COUNTS)
    assert (hdp.doc_concentration_, hdp.corpus_concentration_) == (0.7, 1)


def test_learned_priors_approach_the_planted_ones():
    counts, _ = planted(3, n_docs=1500, sizes=[5, 2, 1])
    model = sb.LDA(3, random_state=0).fit(counts)
    assert model.doc_topic_prior_ == pytest.approx([1.25, 0.5, 0.25], rel=0.15)
    assert model.topic_word_prior_ == pytest.approx(0.02, rel=0.3)


@pytest.mark.parametrize("n_jobs", [2, 7])
def test_threads_do_not_change_the_result(model, n_jobs):
    alone = clone(model).set_params(n_blocks=5, n_jobs=1).fit(COUNTS)
    assert_same_fit(alone, model.set_params(n_blocks=5, n_jobs=n_jobs).fit(COUNTS))
    assert np.array_equal(alone.transform(COUNTS), model.transform(COUNTS))


@pytest.mark.parametrize("sweep", [7, 38, 51])
def test_ctrl_c_keeps_the_work_and_a_resumed_fit_equals_an_unbroken_one(model, sweep):
    def press(progress):
        if progress.iteration == sweep:
            signal.raise_signal(signal.SIGINT)

    checkpoints, stopped, resumed = [], clone(model.set_params(n_blocks=2)), clone(model)
    with pytest.raises(KeyboardInterrupt):
        learn(stopped, COUNTS, hooks=Hooks(press, checkpoints.append))
    assert (stopped.n_iter_, stopped.stop_reason_) == (sweep, "interrupt")
    assert stopped.transform(COUNTS).sum(axis=1) == pytest.approx(1)
    learn(resumed, COUNTS, hooks=Hooks(resume_from=checkpoints[-1]))
    assert_same_fit(resumed, model.fit(COUNTS))


@pytest.mark.portable
def test_transform_is_read_only_and_blind_to_the_batch(model):
    before = pickle.dumps(model.fit(COUNTS))
    whole, order = model.transform(COUNTS), np.random.default_rng(0).permutation(300)
    assert np.array_equal(model.transform(COUNTS[order]), whole[order])
    assert np.array_equal(model.transform(COUNTS[[17]].toarray()), whole[[17]])
    assert pickle.dumps(model) == before


def test_empty_documents_get_the_prior_mean(model):
    counts = COUNTS.toarray()
    counts[[0, 150, -1]] = 0
    prior = model.fit(counts).doc_topic_prior_
    for shares in (model.doc_topic_, model.transform(counts)):
        assert shares[[0, 150, -1]] == pytest.approx(np.tile(prior / prior.sum(), (3, 1)))
    assert model.transform(counts[:1])[0] == pytest.approx(prior / prior.sum())


@pytest.mark.filterwarnings("ignore:Found no structure")
@pytest.mark.parametrize("counts", [[[1]], [[0, 2, 1]], [[1, 0], [0, 1]], [[650_000, 1, 0]]])
def test_degenerate_corpora_give_valid_models(model, counts):
    shares = model.set_params(max_iter=25).fit_transform(counts)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert model.topic_word_.sum(axis=1) == pytest.approx(1)
    assert (model.doc_topic_prior_ > 0).all()


def test_many_topics_with_tiny_priors_stay_finite():
    model = sb.LDA(400, doc_topic_prior=1e-10, topic_word_prior=1e-10, max_iter=40, random_state=0)
    for learns in (False, True):
        model.set_params(learn_priors=learns).fit(COUNTS[:5])
        assert model.transform(COUNTS).sum(axis=1) == pytest.approx(1)
        assert np.isfinite(model.trace_["log_likelihood"]).all()


def test_any_layout_of_the_same_counts_gives_the_same_fit_and_is_left_alone(model):
    cells = COUNTS.tocoo()
    rows = np.repeat(cells.row, cells.data)
    columns = np.repeat(cells.col, cells.data)[np.lexsort((np.arange(len(rows))[::-1], rows))]
    starts = np.r_[0, COUNTS.sum(axis=1).cumsum()]
    unsorted = sparse.csr_matrix(
        (np.ones(len(rows), np.int32), columns.copy(), starts), COUNTS.shape
    )
    model.fit(COUNTS)
    for counts in (unsorted, COUNTS.tocsc(), COUNTS.toarray().astype(np.float32)):
        assert_same_fit(clone(model).fit(counts), model)
    assert np.array_equal(unsorted.indices, columns)


def out_of_range():
    counts = COUNTS.copy()
    counts.indices[-1] = 300
    return counts


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (-COUNTS, "Negative"),
        (TfidfTransformer().fit_transform(COUNTS), "TF-IDF"),
        (np.zeros((3, 3)), "no words"),
        ([[2**30, 2**30]], "2,147,483,648 tokens"),
        (out_of_range(), "out of range"),
    ],
)
def test_bad_counts_are_refused_and_an_earlier_fit_survives(model, counts, message):
    before = model.fit(COUNTS).transform(COUNTS)
    with pytest.raises(sb.InputError, match=message):
        model.fit(counts)
    assert np.array_equal(model.transform(COUNTS), before)


@pytest.mark.parametrize(
    "parameters",
    [
        {"topic_word_prior": 0},
        {"topic_word_prior": float("nan")},
        {"max_iter": 0},
        {"max_iter": 2.5},
        {"tol": -1},
        {"n_blocks": 0},
        {"n_jobs": 0},
        {"method": "magic"},
        {"random_state": -1},
    ],
)
def test_bad_parameters_are_named(model, parameters):
    with pytest.raises(sb.InputError, match=next(iter(parameters))):
        model.set_params(**parameters).fit(COUNTS)


def test_a_model_beyond_memory_is_refused_with_an_estimate():
    wide = sparse.csr_array(([1], ([0], [0])), shape=(1, 10**9))
    with pytest.raises(sb.InputError, match=r"needs about [\d,.]+ GB"):
        sb.LDA(60_000).fit(wide)
