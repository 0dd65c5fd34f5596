from collections import Counter
from fractions import Fraction
from functools import cache
from math import prod

import enumeration
import numpy as np
import pytest
from enumeration import log_crp, partitions
from hypothesis import given, settings
from hypothesis import strategies as st
from monte_carlo import assert_mean, assert_posterior
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from stickbreak.probability import DirichletProcess, DiscreteMeasure, NormalInverseWishart

ALPHA, N_ITEMS, N_DRAWS = 1.7, 4, 6000
quick = settings(derandomize=True, deadline=None, max_examples=30)
concentrations = st.floats(-10, 8).map(lambda power: 10**power)


class Uniform:
    """As scipy.stats.uniform(), without the overhead on each of thousands of calls."""

    def rvs(self, size, random_state):
        return random_state.random(size)


PROCESS = DirichletProcess(ALPHA, Uniform())


def repeat(draw, n=N_DRAWS):
    rng = np.random.default_rng(0)
    return np.array([draw(rng) for _ in range(n)])


def partition_of(values):
    numbers = {}
    return tuple(numbers.setdefault(value, len(numbers)) for value in values)


def fit_to_the_restaurant_law(draw):
    """The p-value of a chi-squared test over all 15 partitions of four items."""
    seen = Counter(map(partition_of, repeat(draw)))
    expected = [N_DRAWS * np.exp(log_crp(labels, ALPHA)) for labels in partitions(N_ITEMS)]
    return stats.chisquare([seen[labels] for labels in partitions(N_ITEMS)], expected).pvalue


def finite_mixture(m):
    return lambda rng: rng.choice(m, N_ITEMS, p=rng.dirichlet(np.full(m, ALPHA / m)))


def one_after_another(rng):
    first = PROCESS.polya_urn(2, rng)
    return np.r_[first, PROCESS.update(first).polya_urn(N_ITEMS - 2, rng)]


CONSTRUCTIONS = {
    "sticks": lambda rng: PROCESS.stick_breaking(rng).rvs(N_ITEMS, rng),
    "urn": lambda rng: PROCESS.polya_urn(N_ITEMS, rng),
    "restaurant": lambda rng: PROCESS.restaurant(N_ITEMS, rng),
    "finite mixture": finite_mixture(1000),
    "prior, then posterior": one_after_another,
}


@pytest.mark.parametrize("name", CONSTRUCTIONS)
def test_every_construction_gives_the_same_law_of_partitions(name):
    assert fit_to_the_restaurant_law(CONSTRUCTIONS[name]) > 0.001


def test_a_small_finite_mixture_does_not():
    assert fit_to_the_restaurant_law(finite_mixture(10)) < 1e-6


@quick
@given(concentrations, st.integers(1, 6))
def test_partition_probabilities_sum_to_one_and_give_the_law_of_clusters(concentration, n):
    process, labels = DirichletProcess(concentration, Uniform()), np.array(partitions(n))
    probabilities = np.exp([process.log_partition_probability(row) for row in labels])
    assert probabilities.sum() == pytest.approx(1)
    law = process.n_clusters(n).pmf(np.arange(1, n + 1))
    assert_allclose(law, np.bincount(labels.max(axis=1), probabilities))
    together = probabilities @ (labels[:, 0] == labels[:, -1])
    assert together == pytest.approx(1 / (1 + concentration) if n > 1 else 1)
    assert process.expected_n_clusters(n) == pytest.approx(law @ np.arange(1, n + 1))


@quick
@given(st.permutations("aaabbcdddd"))
def test_a_partitions_probability_ignores_order_and_names(labels):
    expected = log_crp([0, 0, 0, 1, 1, 2, 3, 3, 3, 3], ALPHA)
    assert PROCESS.log_partition_probability(labels) == pytest.approx(expected)


def test_the_law_of_clusters_equals_the_stirling_formula_beyond_the_range_of_floats():
    @cache
    def stirling(n, k):
        return stirling(n - 1, k - 1) + (n - 1) * stirling(n - 1, k) if n and k else int(n == k)

    n, alpha = 200, Fraction(17, 10)
    rising = prod(alpha + i for i in range(n))
    exact = [float(stirling(n, k) * alpha**k / rising) for k in range(n + 1)]
    assert_allclose(PROCESS.n_clusters(n).pmf(np.arange(n + 1)), exact, atol=1e-300)


def test_the_law_of_clusters_survives_underflow_in_both_tails():
    process = DirichletProcess(2000, Uniform())
    law = process.n_clusters(5000)
    assert law.support()[0] > 1
    assert law.mean() == pytest.approx(process.expected_n_clusters(5000))


def test_a_large_restaurant_has_the_expected_clusters_and_pairs():
    labels = repeat(lambda rng: PROCESS.restaurant(200, rng), 3000)
    assert_mean(labels.max(axis=1) + 1, PROCESS.expected_n_clusters(200))
    assert_mean(labels[:, [0, 50, 198]] == labels[:, [199]], 1 / (1 + ALPHA))


@pytest.mark.parametrize("seen", [[], [0.1, 0.1, 0.25, 0.8]])
def test_the_mass_of_a_set_has_its_beta_law_before_and_after_data(seen):
    process = PROCESS.update(seen)
    masses = repeat(lambda rng: process.stick_breaking(rng).expect(lambda x: x < 0.3), 1500)
    total = ALPHA + len(seen)
    share = (ALPHA * 0.3 + np.less(seen, 0.3).sum()) / total
    assert_mean(masses, share)
    assert_mean((masses - share) ** 2, share * (1 - share) / (total + 1))
    assert stats.kstest(masses, stats.beta(total * share, total * (1 - share)).cdf).pvalue > 0.001


def test_single_updates_equal_the_batch_however_many():
    values, posterior = np.linspace(0, 1, 1100), PROCESS
    for value in values:
        posterior = posterior.update(value)
    assert posterior.concentration == pytest.approx(ALPHA + 1100)
    assert posterior.base.prior_share == pytest.approx(ALPHA / (ALPHA + 1100))
    assert_allclose(posterior.base.seen.weights, 1 / 1100)
    assert_array_equal(posterior.polya_urn(50, 0), PROCESS.update(values).polya_urn(50, 0))


def test_a_posteriors_base_serves_another_concentration():
    base = DirichletProcess(3, PROCESS.update([5.0]).base).update([7.0]).base
    assert_mean(base.rvs(20_000, 0)[:, None] == [5, 7], [3 / 4 / (1 + ALPHA), 1 / 4])


def test_the_truncation_error_is_the_mean_mass_beyond_the_sticks():
    left = repeat(lambda rng: 1 - PROCESS.stick_breaking(rng).sticks(6)[0].cumsum(), 3000)
    assert_mean(left, [PROCESS.truncation_error(n) for n in range(1, 7)])
    assert PROCESS.truncation_error(6) == pytest.approx((ALPHA / (1 + ALPHA)) ** 6)


@quick
@given(concentrations, st.integers(1, 25))
def test_n_sticks_is_the_fewest_that_meet_the_error(concentration, n):
    process = DirichletProcess(concentration, Uniform())
    error = process.truncation_error(n)
    assert process.n_sticks(error) == n
    assert process.n_sticks(error * (1 - 1e-10)) == n + 1


def test_truncation_gives_the_last_stick_all_that_is_left():
    measure = PROCESS.stick_breaking(0)
    (weights, atoms), truncated = measure.sticks(3), measure.truncate(3)
    assert_allclose(truncated.weights, [*weights[:2], 1 - weights[:2].sum()])
    assert_array_equal(truncated.atoms, atoms)


def test_a_measure_is_the_same_whatever_is_asked_of_it_first():
    process = DirichletProcess(300, stats.norm())
    one, other = process.stick_breaking(5), process.stick_breaking(5)
    draws = one.rvs(20_000, 1)
    other.sticks(40)[1].fill(0)
    assert_array_equal(other.sticks(9000), one.sticks(9000))
    assert_mean(draws**2, other.expect(np.square))
    assert other.expect(np.ones_like) == pytest.approx(1)


def nested_processes(rng):
    document = DirichletProcess(0.6, PROCESS.stick_breaking(rng))
    return np.r_[document.polya_urn(3, rng), document.stick_breaking(rng).rvs(2, rng)]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "draw", [lambda rng: PROCESS.franchise([3, 0, 2], 0.6, rng).values, nested_processes]
)
def test_the_franchise_and_nested_processes_have_the_enumerated_law(draw):
    # With a vocabulary of one word, the posterior is the prior.
    assert_posterior(repeat(draw), enumeration.hdp([[0] * 3, [0] * 2], 1, 0.6, ALPHA, 1))


@quick
@given(st.lists(st.integers(0, 20), min_size=1, max_size=5), concentrations)
def test_a_table_has_one_restaurant_and_one_dish(sizes, concentration):
    restaurants, tables, dishes, values = PROCESS.franchise(sizes, concentration, 0)
    assert_array_equal(np.bincount(restaurants, minlength=len(sizes)), sizes)
    assert len(set(zip(tables, restaurants, dishes, strict=True))) == len(set(tables))
    assert partition_of(values) == tuple(dishes)


@pytest.mark.parametrize(
    ("base", "shape"),
    [
        (stats.poisson(3), ()),
        (stats.multivariate_normal([0, 1]), (2,)),
        (stats.dirichlet([1, 2, 3]), (3,)),
        (stats.invwishart(4, np.eye(2)), (2, 2)),
        (NormalInverseWishart([0, 1], 1, 4, 1).distribution(), ()),
        (DiscreteMeasure([0.3, 0.7], ["red", "green"]), ()),
    ],
)
@pytest.mark.parametrize("n", [0, 1, 2, 7])
def test_any_base_gives_one_draw_a_row(base, shape, n):
    prior = DirichletProcess(ALPHA, base)
    values = prior.polya_urn(n, 0)
    assert_array_equal(values, prior.polya_urn(n, 0))
    more = prior.update(values).update(values).stick_breaking(0).rvs(n, 0)
    assert values.shape == more.shape == (n, *shape)
    assert values.dtype == more.dtype
