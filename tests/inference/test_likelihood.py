"""The estimators of a document's probability, against enumeration."""

import numpy as np
import pytest
from enumeration import as_counts, lda_document, log_polya
from frozen import PRIOR, TOPICS, frozen
from generated import planted
from hypothesis import given, settings
from hypothesis import strategies as st
from monte_carlo import assert_mean

import stickbreak as sb
from stickbreak.inference.held_out.likelihood import ESTIMATORS

DOCS = [[0, 2, 2, 4, 1, 0, 3, 2], [2, 2, 0], [4]]
SPARSE_PRIOR = [0.02, 0.05, 0.01]  # Particles then differ enough to be resampled.


def repeated(model, docs, estimator, effort, n=400):
    counts = as_counts(docs)
    return [model.log_likelihood(counts, estimator, effort=effort, seed=s) for s in range(n)]


@pytest.mark.parametrize("prior", [PRIOR, SPARSE_PRIOR])
@pytest.mark.parametrize(("estimator", "effort"), [("left-to-right", 16), ("annealed", 8)])
def test_estimates_are_unbiased_even_with_little_effort(prior, estimator, effort):
    exact = [lda_document(doc, prior, TOPICS)["log_evidence"] for doc in DOCS]
    found = repeated(frozen(prior), DOCS, estimator, effort)
    assert_mean(np.exp(np.array([one.log_probabilities for one in found]) - exact), 1)


@pytest.mark.parametrize("estimator", ["left-to-right", "annealed"])
def test_standard_errors_match_the_spread(estimator):
    found = repeated(frozen(), DOCS[:1], estimator, 64, n=200)
    spread = np.std([one.log_probabilities for one in found])
    assert np.sqrt(np.mean([one.errors**2 for one in found])) == pytest.approx(spread, rel=0.2)


def test_completion_converges_to_a_conditional_given_an_even_split():
    doc = [0, 2, 3]
    orders = [doc[n:] + doc[:n] for n in range(3)]
    exact = [sum(lda_document(order, PRIOR, TOPICS)["log_conditionals"][1:]) for order in orders]
    found = repeated(frozen(), [doc], "completion", 4096, n=200)
    gaps = np.abs(np.array([one.log_probabilities for one in found]) - exact)
    assert gaps.min(axis=1).max() < 0.02 < np.diff(np.sort(exact)).min() / 4
    assert_mean(gaps.argmin(axis=1)[:, None] == np.arange(3), 1 / 3)
    assert found[0].n_tokens.tolist() == [2]


def test_a_long_document_matches_a_closed_form():
    """Topics that share no word reveal each token's topic."""
    counts = np.array([[30_000, 9_000, 0, 500]])
    model = frozen([0.3, 0.8], [[0.75, 0.25, 0, 0], [0, 0, 0.5, 0.5]])
    words = counts[0] @ np.log([0.75, 0.25, 0.5, 0.5])
    exact = log_polya(np.array([39_000, 500]), np.array([0.3, 0.8])) + words
    assert model.score(counts) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("estimator", ["left-to-right", "annealed"])
def test_one_topic_is_exact(estimator):
    found = frozen([0.7], TOPICS[:1]).log_likelihood(as_counts(DOCS), estimator)
    assert found.log_probabilities == pytest.approx(as_counts(DOCS) @ np.log(TOPICS[0]), rel=1e-6)
    assert found.errors == pytest.approx(0, abs=1e-5)


@pytest.mark.portable
@pytest.mark.parametrize("estimator", ESTIMATORS)
@settings(derandomize=True, max_examples=15, deadline=None)
@given(
    docs=st.lists(st.lists(st.integers(0, 4), max_size=30), min_size=1, max_size=6),
    scale=st.sampled_from([1e-9, 1, 1e7]),
)
def test_a_document_scores_the_same_alone_as_in_any_batch(estimator, docs, scale):
    counts, model = as_counts([np.array(doc, int) for doc in docs]), frozen(np.array(PRIOR) * scale)
    whole = model.log_likelihood(counts, estimator, effort=20)
    parts = [model.log_likelihood([row], estimator, effort=20) for row in counts]
    assert whole.log_probabilities.tolist() == [part.log_probabilities[0] for part in parts]
    assert np.isfinite(whole.errors).all()
    assert ((whole.log_probabilities < 0) == counts.any(axis=1)).all()
    assert (whole.log_probabilities[~counts.any(axis=1)] == 0).all()


@pytest.mark.parametrize("model", [sb.LDA(5), sb.HDP(n_components_init=8)], ids=["LDA", "HDP"])
def test_fitted_models_prefer_their_own_kind_on_any_number_of_threads(model):
    counts, other = planted(5)[0], planted(5, seed=1)[0]
    model.set_params(max_iter=60, random_state=0, n_jobs=1).fit(counts[:200])
    scores = model.score_samples(counts[200:])
    assert model.score(counts[200:]) == scores.sum() > model.score(other[200:])
    assert np.array_equal(model.set_params(n_jobs=3).score_samples(counts[200:]), scores)


@pytest.mark.parametrize("option", [{"estimator": "harmonic"}, {"effort": 0}, {"seed": -1}])
def test_bad_options_are_named(option):
    with pytest.raises(sb.InputError, match=next(iter(option))):
        frozen().log_likelihood(as_counts(DOCS), **option)
