"""Each conjugate pair against Bayes' rule, with the likelihood written out from SciPy."""

from itertools import product

import numpy as np
import pytest
from enumeration import gaussian_score, log_polya
from hypothesis import given, settings
from hypothesis import strategies as st
from monte_carlo import assert_mean
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

from stickbreak.probability import (
    DirichletMultinomial,
    GammaPoisson,
    GaussianMean,
    NormalInverseWishart,
)

# No matrix commutes with another and no mean is 0, so that the usual slips change the answers.
MEAN, COVARIANCE = np.array([0.7, -1.2]), np.array([[2.0, 0.6], [0.6, 0.5]])
NOISE = np.array([[0.8, -0.3], [-0.3, 1.7]])
POINTS = np.array([[1.1, 0.3], [2.4, -0.8], [-0.5, 1.9], [1.7, 0.2], [0.9, -2.2]])
SYMBOLS, COUNTS = np.eye(3, dtype=int)[[0, 2, 2, 0, 2]], np.array([3, 0, 7, 2, 2])

DIRICHLET, GAMMA = DirichletMultinomial([0.4, 1.3, 2.2]), GammaPoisson(2.5, 0.7)
GAUSSIAN = GaussianMean(MEAN, COVARIANCE, NOISE)
WISHART = NormalInverseWishart(MEAN, 0.6, 3.4, COVARIANCE)
CASES = [
    (DIRICHLET, SYMBOLS),
    (GAMMA, COUNTS),
    (GAUSSIAN, POINTS),
    (WISHART, POINTS),
    (GaussianMean(0.7, 2, 0.8), POINTS[:, 0]),
    (NormalInverseWishart(0.7, 0.6, 0.5, 2), POINTS[:, 0]),
]
each_pair = pytest.mark.parametrize(("prior", "data"), CASES)


def log_p(distribution, x):
    return (distribution.logpmf if hasattr(distribution, "logpmf") else distribution.logpdf)(x)


def assert_same(pair, other):
    for name, value in vars(pair).items():
        assert_allclose(value, getattr(other, name), rtol=1e-9, atol=1e-11)


@each_pair
def test_no_data_returns_the_prior(prior, data):
    for nothing in data[:0], []:
        assert_same(prior.update(nothing), prior)
        assert prior.log_evidence(nothing) == 0


@each_pair
def test_single_updates_equal_the_batch_and_predictives_multiply_to_the_evidence(prior, data):
    belief, total = prior, 0.0
    for item in data:
        total += log_p(belief.predictive(), item)
        belief = belief.update(item)
    assert_same(belief, prior.update(data))
    assert total == pytest.approx(prior.log_evidence(data))


@each_pair
@settings(derandomize=True, deadline=None, max_examples=15)
@given(rows=st.lists(st.integers(0, 4), max_size=12), cut=st.integers(0, 12))
def test_any_split_of_the_data_gives_the_same_posterior_and_evidence(prior, data, rows, cut):
    first, rest = data[rows[:cut]], data[rows[cut:]]
    assert_same(prior.update(rest).update(first), prior.update(data[rows]))
    in_two = prior.log_evidence(first) + prior.update(first).log_evidence(rest)
    assert in_two == pytest.approx(prior.log_evidence(data[rows]))


@pytest.mark.parametrize(
    ("prior", "data", "parameter", "likelihood"),
    [
        (DIRICHLET, SYMBOLS, ([0.2, 0.5, 0.3],), lambda shares: stats.multinomial(1, shares)),
        (GAMMA, COUNTS, (1.9,), stats.poisson),
        (GAUSSIAN, POINTS, ([2, 1],), lambda mean: stats.multivariate_normal(mean, NOISE)),
        (WISHART, POINTS, ([2, 1], NOISE), stats.multivariate_normal),
    ],
)
def test_bayes_rule_holds_and_the_plug_in_uses_the_mode(prior, data, parameter, likelihood):
    posterior = prior.update(data)
    joint = prior.distribution().logpdf(*parameter) + log_p(likelihood(*parameter), data).sum()
    assert posterior.distribution().logpdf(*parameter) == pytest.approx(
        joint - prior.log_evidence(data)
    )
    mode = posterior.mode() if prior is WISHART else (posterior.mode(),)
    assert_allclose(log_p(posterior.plug_in(), data), log_p(likelihood(*mode), data))


def test_each_mode_is_where_a_search_finds_the_highest_density():
    def peak(log_density, start):
        options = {"xatol": 1e-6, "fatol": 1e-10}
        return optimize.minimize(
            lambda x: -np.sum(log_density(x)), start, method="Nelder-Mead", options=options
        ).x

    for posterior, start in (GAMMA.update(COUNTS), [1]), (GAUSSIAN.update(POINTS), [1, 1]):
        assert_allclose(peak(posterior.distribution().logpdf, start), posterior.mode(), atol=1e-4)
    shares = DIRICHLET.update(SYMBOLS)
    assert_allclose(peak(shares.distribution().logpdf, [0.2, 0.1]), shares.mode()[:2], atol=1e-4)
    joint, (mean, covariance) = WISHART.distribution(), WISHART.mode()
    found = peak(lambda x: joint.logpdf(x[:2], x[2] * covariance), [1, -1, 1.5])
    assert_allclose(found, [*mean, 1], atol=1e-4)


def test_evidences_equal_independent_calculations():
    assert DIRICHLET.log_evidence([2, 0, 3]) == pytest.approx(
        log_polya(np.array([2, 0, 3]), DIRICHLET.pseudo_counts)
    )
    sequences = product(np.eye(3), repeat=4)
    assert sum(np.exp(DIRICHLET.log_evidence(s)) for s in sequences) == pytest.approx(1)

    rates = np.linspace(0, 20, 2001)
    joint = stats.gamma.pdf(rates, 2.5, scale=1 / 0.7) * stats.poisson.pmf(
        COUNTS[:, None], rates
    ).prod(0)
    assert GAMMA.log_evidence(COUNTS) == pytest.approx(np.log(integrate.simpson(joint, x=rates)))

    together = np.kron(np.ones((5, 5)), COVARIANCE) + np.kron(np.eye(5), NOISE)
    assert GAUSSIAN.log_evidence(POINTS) == pytest.approx(
        stats.multivariate_normal.logpdf(POINTS.ravel(), np.tile(MEAN, 5), together)
    )
    assert WISHART.log_evidence(POINTS) == pytest.approx(
        gaussian_score(POINTS, MEAN, 0.6, 3.4, COVARIANCE)(tuple(range(5)))
    )


def test_the_predictive_of_counts_has_the_multinomial_coefficient():
    sequence = np.exp(DIRICHLET.log_evidence([2, 0, 3]))
    assert DIRICHLET.predictive(5).pmf([2, 0, 3]) == pytest.approx(10 * sequence)


def test_overwhelming_priors_lose_no_precision():
    assert DirichletMultinomial([1e15, 3e15]).log_evidence([1, 1]) == pytest.approx(np.log(3 / 16))
    assert GammaPoisson(1e12, 5e11).log_evidence(3) == pytest.approx(stats.poisson.logpmf(3, 2))


def test_the_posterior_over_a_mean_shrinks_onto_the_sample_mean():
    points = np.random.default_rng(0).multivariate_normal([5, 3], NOISE, 10_000)
    before = GAUSSIAN
    for n in 1, 10, 100, 10_000:
        after = GAUSSIAN.update(points[:n])
        assert np.linalg.eigvalsh(before.covariance - after.covariance).min() > 0
        assert np.abs(after.mean - points[:n].mean(axis=0)).max() < 20 / n
        before = after
    assert_allclose(after.covariance, NOISE / n, rtol=0.01)


def test_a_mean_in_very_different_units_gives_the_same_evidence():
    units = np.array([1e-6, 1e6])
    square = np.outer(units, units)
    rescaled = GaussianMean(MEAN * units, COVARIANCE * square, NOISE * square)
    assert rescaled.log_evidence(POINTS * units) == pytest.approx(GAUSSIAN.log_evidence(POINTS))


@pytest.mark.parametrize("d", [1, 2, 3])
def test_draws_of_mean_and_covariance_have_the_right_moments(d):
    centre, scale = np.arange(1, d + 1), np.diag(np.arange(1, d + 1)) + 0.8
    joint = NormalInverseWishart(centre, 0.6, d + 9, scale).distribution()
    draws = joint.rvs(20_000, random_state=0)
    offsets = draws["mean"] - centre
    assert_mean(offsets, 0)
    assert_mean(draws["covariance"], scale / 8)
    assert_mean(offsets[:, :, None] * offsets[:, None, :], scale / 8 / 0.6)
    assert joint.rvs(random_state=0)["covariance"].shape == (1, d, d)
