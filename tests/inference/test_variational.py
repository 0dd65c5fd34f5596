"""The variational bound and its steps, against enumeration and the textbook's formulas."""

import numpy as np
import pytest
from enumeration import CORPUS, VOCABULARY_SIZE, WORD_PRIOR, as_counts, lda, lda_document
from frozen import PRIOR, TOPICS, frozen
from generated import planted
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import digamma, gammaln

import stickbreak as sb
from stickbreak.inference.variational import dirichlet_newton
from stickbreak.kernels.topics.mean_field import exp_digamma

COUNTS, _ = planted(4, n_docs=80, n_words=60, length=30)


def log_beta(parameters):
    return gammaln(parameters).sum(axis=-1) - gammaln(parameters.sum(axis=-1))


def expected_logs(parameters):
    return digamma(parameters) - digamma(parameters.sum(axis=-1, keepdims=True))


def divergence(posterior, prior):
    cross = ((posterior - prior) * expected_logs(posterior)).sum(axis=-1)
    return log_beta(prior) - log_beta(posterior) + cross


def textbook_bounds(counts, posterior, prior, topics):
    words = counts * np.log(np.exp(expected_logs(posterior)) @ topics)
    return words.sum(axis=1) - divergence(posterior, prior)


def test_exp_digamma():
    points = np.geomspace(0.03, 1e9, 200)
    assert [exp_digamma(x) for x in points] == pytest.approx(
        np.exp(digamma(points)), rel=1e-6, abs=0
    )
    assert 0 < exp_digamma(1e-10) < 1e-16


@pytest.mark.portable
@settings(derandomize=True, max_examples=40, deadline=None)
@given(doc=st.lists(st.integers(0, 4), min_size=1, max_size=6), scale=st.sampled_from([0.01, 1, 9]))
def test_a_documents_bound_is_the_textbooks_and_below_its_probability(doc, scale):
    counts, prior = as_counts([doc]), np.array(PRIOR) * scale
    posterior, bounds = frozen(prior).variational_posterior(counts)
    assert posterior.sum() == pytest.approx(prior.sum() + len(doc))
    assert bounds == pytest.approx(textbook_bounds(counts, posterior, prior, TOPICS), abs=2e-3)
    assert bounds[0] <= lda_document(doc, prior, TOPICS)["log_evidence"]


def test_with_one_topic_a_documents_bound_is_exact():
    counts = as_counts([*CORPUS, np.array([], int)])
    bounds = frozen([0.7], TOPICS[:1]).variational_posterior(counts).bounds
    assert bounds == pytest.approx(counts @ np.log(TOPICS[0]), abs=1e-6)


@pytest.mark.parametrize("method", ["variational", "online"])
@pytest.mark.parametrize("prior", [[0.7], [0.4, 1.3], PRIOR])
def test_the_corpus_bound_is_below_the_evidence_and_meets_it_with_one_topic(method, prior):
    priors = {"doc_topic_prior": prior, "topic_word_prior": WORD_PRIOR, "learn_priors": False}
    model = sb.LDA(len(prior), method=method, random_state=0, **priors).fit(as_counts(CORPUS))
    evidence = lda(CORPUS, VOCABULARY_SIZE, prior, WORD_PRIOR)["log_evidence"]
    if len(prior) == 1:
        assert model.bound_ == pytest.approx(evidence, abs=1e-5)
    else:
        assert model.bound_ < evidence


@pytest.mark.parametrize("method", ["variational", "online"])
def test_the_corpus_bound_is_the_textbooks(method):
    model = sb.LDA(4, method=method, batch_size=30, random_state=0).fit(COUNTS)
    topics = np.exp(expected_logs(model.components_))
    posteriors, prior = model.doc_topic_posterior_, model.doc_topic_prior_
    documents = textbook_bounds(COUNTS.toarray(), posteriors, prior, topics).sum()
    expected = documents - divergence(model.components_, np.full(60, 0.05)).sum()
    assert model.bound_ == pytest.approx(
        expected, abs=2e-3 * len(posteriors)
    )  # As for one document.


@pytest.mark.parametrize("word_prior", [1e-4, 0.05, 2])
@pytest.mark.parametrize("seed_words", [None, [[0, 1]]])
def test_the_bound_never_falls(word_prior, seed_words):
    model = sb.LDA(20, method="variational", topic_word_prior=word_prior, seed_words=seed_words)
    bounds = model.set_params(max_iter=40, tol=0, random_state=0).fit(COUNTS).trace_["bound"]
    assert len(bounds) == 41
    assert np.diff(bounds).min() > -1e-3


def test_a_full_online_step_on_the_whole_corpus_is_a_batch_step():
    batch, online = (
        sb.LDA(4, method=method, learn_priors=False, max_iter=1, random_state=0).fit(COUNTS)
        for method in ("variational", "online")
    )
    assert online.components_ == pytest.approx(batch.components_, rel=1e-5)


@pytest.mark.parametrize("start", [1e-4, 1, 300])
def test_newtons_method_finds_the_prior_behind_exact_statistics(start):
    found = dirichlet_newton.maximise(np.full(3, float(start)), expected_logs(np.array(PRIOR)))
    assert found == pytest.approx(PRIOR, rel=1e-6)
