"""The family of words and vectors against enumeration."""

import enumeration
import numpy as np
import pytest
from enumeration import VOCABULARY_SIZE, WORD_PRIOR, as_counts
from internals import first_chain
from monte_carlo import assert_mean, assert_posterior, draws
from scipy import stats
from scipy.special import logsumexp, softmax

from stickbreak.inference.dp_mixture.embedded import components
from stickbreak.inference.schedule import Stage, Step
from stickbreak.kernels.mixtures.scores import score_items
from stickbreak.models.base import fitted_model
from stickbreak.models.dp_embedded import DPEmbeddedMixture
from stickbreak.parallel.threads import Threads

ALPHA, N_EFFECTIVE, WIDTH, N_DRAWS = 0.8, 12, 19, 6000  # The width needs padding.
DOCS = [[0, 0, 1], [0, 1, 0, 0], [2, 3], [], [1, 2], [0]]
_CENTRES, _NOISE = np.split(np.random.default_rng(0).normal(0, 0.2, (8, WIDTH)), [2])
VECTORS = (_CENTRES[[0, 1, 1, 0, 0, 1]] + _NOISE).astype(np.float32).astype(float)


def mixture(**parameters):
    fixed = {"concentration": ALPHA, "learn_priors": False, "random_state": 0, "n_jobs": 1}
    fixed |= {"word_prior": WORD_PRIOR, "effective_dimensions": N_EFFECTIVE, "standardise": False}
    return DPEmbeddedMixture(**fixed | parameters)


def first(n):
    return as_counts([np.array(doc, int) for doc in DOCS[:n]]), VECTORS[:n]


def score(spheres, use_words=True, **changes):
    _, _, *settings = spheres._replace(**changes)
    words = enumeration.text_score(DOCS, VOCABULARY_SIZE, WORD_PRIOR)
    vectors = enumeration.spherical_score(VECTORS, *settings)
    return lambda block: use_words * words(block) + vectors(block)


def prior_of(n):
    return first_chain(mixture(), first(n)).components.anchors


@pytest.mark.parametrize(
    ("moves", "use_words"), [(["gibbs"], True), (["split_merge"], True), (None, False)]
)
def test_each_move_matches_enumeration(moves, use_words):
    labels = draws(mixture(moves=moves, use_words=use_words).chain(first(5)), N_DRAWS)
    spheres = prior_of(5)
    assert_posterior(labels, enumeration.dp_mixture(5, ALPHA, score(spheres, use_words)))
    for mistake in ({"n_effective": WIDTH}, {"shrinkage": spheres.shrinkage / 2}):
        wrong = score(spheres, use_words, **mistake)
        with pytest.raises(AssertionError):
            assert_posterior(labels, enumeration.dp_mixture(5, ALPHA, wrong))


def test_the_learned_variance_matches_quadrature(monkeypatch):
    monkeypatch.setattr(components, "PRIOR_ROWS", 1)  # So that the rows matter.
    spheres, grid = prior_of(4), np.geomspace(0.15, 4, 40)
    cases = [enumeration.dp_mixture(4, ALPHA, score(spheres, variance=each)) for each in grid]
    prior = stats.invgamma(N_EFFECTIVE / 2, scale=N_EFFECTIVE / 2 * spheres.variance)
    weights = softmax(prior.logpdf(grid) + np.log(grid) + [c["log_evidence"] for c in cases])
    chain, labels, variances = first_chain(mixture(learn_priors=True), first(4)), [], []
    for number in range(1, N_DRAWS):
        chain.sweep(Step(number, Stage.SAMPLE), Threads())
        labels.append(chain.labels.copy())
        variances.append([chain.components.variance])
    exact = {n: np.tensordot(weights, [c[n] for c in cases], 1) for n in ("p_k", "co_assignment")}
    assert_posterior(np.array(labels), exact)
    assert_mean(np.array(variances), weights @ grid)
    with pytest.raises(AssertionError):
        assert_mean(np.array(variances), 1.05 * weights @ grid)


def test_the_log_joint_and_the_scores_are_those_of_the_formulas():
    chain, exact = first_chain(mixture(), first(5)), score(prior_of(5))
    constant = N_EFFECTIVE / 2 * np.log(WIDTH / (2 * np.pi))  # Of each row; it is left out.
    for labels in enumeration.partitions(5)[::7]:
        found = chain.components.log_marginal(chain.components.family(np.int32(labels), 6))
        assert found + 5 * constant == pytest.approx(sum(map(exact, enumeration.blocks(labels))))

    estimator = mixture(n_components=1, max_iter=8).fit(first(5))
    joins = exact((0, 1, 2, 3, 4, 5)) - exact((0, 1, 2, 3, 4))
    expected = logsumexp([joins, exact((5,))], b=[5, ALPHA]) - np.log(5 + ALPHA)
    assert estimator.score_samples(first(6))[5] + constant == pytest.approx(expected, abs=1e-4)


def test_an_update_samples_the_posterior_given_the_earlier_rows():
    earlier = fitted_model(mixture(n_components=1, max_iter=8).fit(first(2)))
    counts, vectors = first(6)
    chain, labels = first_chain(mixture(), (counts[2:], vectors[2:]), earlier), []
    for number in range(1, N_DRAWS):
        chain.sweep(Step(number, Stage.SAMPLE), Threads())
        labels.append([0, 0, *chain.labels])
    exact = score(earlier.spheres)
    states = [p for p in enumeration.partitions(6) if p[1] == 0]
    logs = [enumeration.log_crp(p, ALPHA) + sum(map(exact, enumeration.blocks(p))) for p in states]
    assert_posterior(np.array(labels), enumeration.summarise(np.array(states), np.array(logs), 6))


def test_a_vector_can_outweigh_words_that_are_too_unlikely_for_a_double():
    counts, vectors = np.diag([2000, 2000])[[0, 1, 0]], np.array([[-40.0], [40], [40]])
    chain = first_chain(mixture(), (counts, vectors))
    family = chain.components.family(np.int32([0, 1, 2]), 3)
    family = family._replace(variance=1e-3, shrinkage=1e-3)
    shares = np.empty((3, 2))
    score_items(family, np.ones(2), ALPHA, shares, np.empty(3))
    assert shares[2].tolist() == [0, 1]
