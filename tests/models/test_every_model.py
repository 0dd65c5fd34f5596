"""What every estimator promises, whatever it models."""

import pickle
import signal
from typing import Any, NamedTuple

import numpy as np
import pytest
from internals import from_archive
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks, get_tags

import stickbreak as sb
from stickbreak.inference.driver import Hooks
from stickbreak.models import HOMES
from stickbreak.models.base import fitted_model, learn
from stickbreak.storage import reading_archive, write_archive

pytestmark = pytest.mark.filterwarnings("ignore::stickbreak.StickbreakWarning")

RNG, TRUTH = np.random.default_rng(0), np.arange(120) % 3
POINTS = 9 * np.eye(3)[TRUTH] + RNG.normal(size=(120, 3))
COUNTS = RNG.multinomial(20, RNG.dirichlet(np.full(40, 0.1), 3)[TRUTH])
TABLE = np.c_[
    POINTS[:, :2], POINTS[:, 2].round(), np.random.default_rng(1).random(120) < 0.1 + 0.4 * TRUTH
]
TABLE[::17, 0] = np.nan
LISTS = [RNG.permutation(np.repeat(np.arange(40), row)).tolist() for row in COUNTS]
ANSWERS = "transform", "predict_proba", "score_samples", "novelty"


class Case(NamedTuple):
    model: Any
    X: Any

    def fit(self, model=None, X=None):
        model = clone(self.model) if model is None else model
        return model.fit(self.X if X is None else X, TRUTH if is_classifier(model) else None)

    def rows(self, chosen):
        return [self.X[row] for row in chosen] if self.X is LISTS else self.X[chosen]


def case(model, X):
    inner = model.estimator if is_classifier(model) else model
    inner.set_params(max_iter=24, tol=0)
    return Case(model.set_params(random_state=0), X)


CASES = {
    "lda": case(sb.LDA(3, n_blocks=3), COUNTS),
    "sparse lda": case(sb.LDA(3, kernel="sparse", n_blocks=3), COUNTS),
    "variational": case(sb.LDA(3, method="variational"), COUNTS),
    "online": case(sb.LDA(3, method="online", smoothing="witten-bell"), COUNTS),
    "hdp": case(sb.HDP(n_components_init=5, n_blocks=3), COUNTS),
    "franchise": case(sb.HDP(n_components_init=5, method="franchise"), COUNTS),
    "dp words": case(sb.DPMultinomialMixture(), COUNTS),
    "bigrams": case(sb.NGramMixture(3, order=2, n_init=2), LISTS),
    "topic mixture": case(sb.TopicMixture(3, 3, n_init=2), COUNTS),
    "gaussians": case(sb.GaussianMixture(3, n_init=2), POINTS),
    "dp gaussians": case(sb.DPGaussianMixture(), POINTS),
    "slice": case(
        sb.DPGaussianMixture(moves=["slice", "split_merge"], covariance_type="diag"), POINTS
    ),
    "table": case(sb.DPTableMixture(), TABLE),
    "classes of words": case(sb.GenerativeClassifier(sb.LDA(2)), COUNTS),
    "classes of lists": case(sb.GenerativeClassifier(sb.NGramMixture(1, order=2)), LISTS),
    "classes of points": case(sb.GenerativeClassifier(sb.GaussianMixture(1, n_init=1)), POINTS),
    "classes of rows": case(sb.GenerativeClassifier(sb.DPTableMixture()), TABLE),
}


def marks_of(model):
    """A classifier of tables fits a dozen mixtures each time, so its tests are long ones."""
    is_slow = isinstance(getattr(model, "estimator", None), sb.DPTableMixture)
    return [pytest.mark.thorough] * is_slow


def cases(wanted=lambda _: True):
    chosen = [
        pytest.param(case, id=name, marks=marks_of(case.model))
        for name, case in CASES.items()
        if wanted(case)
    ]
    return pytest.mark.parametrize("case", chosen)


def answers(model, X):
    return np.column_stack([getattr(model, name)(X) for name in ANSWERS if hasattr(model, name)])


def test_no_estimator_is_left_out():
    assert {type(case.model).__name__ for case in CASES.values()} == set(HOMES)


def excused(model):
    if not (hasattr(model, "predict_proba") and get_tags(model).input_tags.sparse):
        return {}
    if is_classifier(model):
        checks = "check_estimators_pickle", "check_fit2d_1feature", "check_pipeline_consistency"
        return dict.fromkeys(checks, "The check feeds a class whose documents are all empty.")
    checks = "check_estimator_sparse_array", "check_estimator_sparse_matrix"
    return dict.fromkeys(checks, "The check takes whatever has predict_proba for a classifier.")


def quick(name):
    model = clone(CASES[name].model)
    (model.estimator if is_classifier(model) else model).set_params(max_iter=4)
    return model


def checked(thorough):
    models = [
        quick(name)
        for name, case in CASES.items()
        if case.X is not LISTS and name not in ("sparse lda", "slice")
    ]
    chosen = [model for model in models if bool(marks_of(model)) == thorough]
    return estimator_checks.parametrize_with_checks(chosen, expected_failed_checks=excused)


@checked(thorough=False)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.thorough
@checked(thorough=True)
def test_long_scikit_learn_checks(estimator, check):
    check(estimator)


@cases(lambda case: case.X is LISTS)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_get_params_invariance",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
    ],
)
def test_scikit_learn_checks_that_feed_no_matrix(case, check):
    getattr(estimator_checks, check)(type(case.model).__name__, clone(case.model))


@cases()
def test_it_works_in_a_pipeline_under_a_grid_search(case):
    steps, y = [FunctionTransformer(), clone(case.model)], None
    if hasattr(case.model, "transform"):
        steps.append(LogisticRegression())
    if is_classifier(steps[-1]):
        y = TRUTH
    pipeline = make_pipeline(*steps)
    grid = {f"{pipeline.steps[1][0]}__random_state": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(case.X, y)
    assert search.best_score_ > (-np.inf if y is None else 0.9)


@cases()
def test_threads_batches_and_saving_change_no_answer(case, tmp_path):
    model = case.fit(clone(case.model).set_params(n_jobs=1))
    expected, order = answers(model, case.X), RNG.permutation(120)
    assert np.isfinite(expected).all()
    for n_jobs in (2, 7):
        threaded = case.fit(clone(model).set_params(n_jobs=n_jobs))
        assert np.array_equal(answers(threaded, case.X), expected)
    assert np.array_equal(answers(model, case.rows(order)), expected[order])
    assert np.array_equal(answers(model, case.rows([17])), expected[[17]])

    write_archive(tmp_path / "model", "model", fitted_model(model).to_archive())
    with reading_archive(tmp_path / "model", "model") as archive:
        assert np.array_equal(answers(from_archive(archive), case.X), expected)
    assert np.array_equal(answers(pickle.loads(pickle.dumps(model)), case.X), expected)


@cases(lambda case: not is_classifier(case.model))
def test_ctrl_c_keeps_the_work_and_a_resumed_fit_equals_an_unbroken_one(case):
    def press(progress):
        if progress.iteration == 19:
            signal.raise_signal(signal.SIGINT)

    checkpoints, stopped, resumed, whole = [], clone(case.model), clone(case.model), case.fit()
    with pytest.raises(KeyboardInterrupt):
        learn(stopped, case.X, hooks=Hooks(press, checkpoints.append))
    assert (stopped.n_iter_, stopped.stop_reason_) == (19, "interrupt")
    assert np.isfinite(answers(stopped, case.X)).all()
    learn(resumed, case.X, hooks=Hooks(resume_from=checkpoints[-1]))
    assert resumed.trace_.equals(whole.trace_)
    assert np.array_equal(answers(resumed, case.X), answers(whole, case.X))


@cases(lambda case: not is_classifier(case.model))
def test_an_update_leaves_the_priors_as_fitted(case):
    def priors(model):
        names = (name for name in dir(model) if name.endswith(("prior_", "concentration_")))
        found = {name: getattr(model, name) for name in names}
        if isinstance(model, sb.HDP):  # These are its topics' weights, and it may gain topics.
            del found["doc_topic_prior_"]
        return found | fitted_model(model).priors

    model = case.fit(X=case.rows(np.flatnonzero(TRUTH < 2)))
    before = priors(model)
    model.partial_fit(case.rows(np.flatnonzero(TRUTH > 0)))
    np.testing.assert_equal(priors(model), before)


@cases(lambda case: hasattr(case.model, "novelty"))
def test_an_unseen_group_is_novel(case):
    model = case.fit(X=case.rows(np.flatnonzero(TRUTH[:90] < 2)))
    novelty = model.novelty(case.rows(np.arange(90, 120)))
    assert novelty[TRUTH[90:] == 2].mean() > novelty[TRUTH[90:] < 2].mean() + 0.3


@cases(lambda case: case.X is COUNTS or case.X is LISTS)
def test_an_empty_document_gets_the_prior(case):
    model = case.fit()
    empty = [[]] if case.X is LISTS else np.zeros((1, 40))
    if hasattr(model, "predict_proba"):
        found = model.predict_proba(empty)
        prior = getattr(model, "mixture_weights_", model.weights_)
    else:
        found, prior = model.transform(empty), model.doc_topic_prior_
    assert found[0] == pytest.approx(prior / prior.sum())


@cases(lambda case: case.X is COUNTS)
def test_any_form_of_matrix_will_do_but_only_counts(case):
    model = case.fit()
    expected = answers(model, COUNTS)
    for form in (sparse.coo_array, sparse.csc_matrix, sparse.lil_array, np.float32):
        assert np.array_equal(answers(case.fit(X=form(COUNTS)), form(COUNTS)), expected)
    for counts, message in ((-COUNTS, "Negative"), (COUNTS / 3, "TF-IDF"), (COUNTS << 25, "limit")):
        with pytest.raises(sb.InputError, match=message):
            case.fit(model, counts)
    assert np.array_equal(answers(model, COUNTS), expected)


@cases()
def test_it_refuses_to_answer_unfitted_or_for_other_columns(case):
    with pytest.raises(NotFittedError):
        case.model.score_samples(case.X)
    if case.X is not LISTS:
        with pytest.raises(ValueError, match="features"):
            case.fit().score_samples(case.X[:, 1:])


@cases()
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_a_generator_will_do_for_a_seed(case, make):
    first, second = (case.fit(clone(case.model).set_params(random_state=make(3))) for _ in "ab")
    assert np.array_equal(answers(first, case.X), answers(second, case.X))
