"""Categories, rounded numbers and missing cells against enumeration, under each move."""

from functools import cache

import enumeration
import numpy as np
import pandas as pd
import pytest
from monte_carlo import assert_mean, assert_posterior, draws
from scipy import stats
from scipy.special import ndtr, ndtri

import stickbreak as sb
from stickbreak.inference.dp_mixture.rows.category_components import (
    STRENGTHS,
    CategoryComponents,
    CategoryPrior,
)
from stickbreak.inference.dp_mixture.rows.cells import RowCells
from stickbreak.inference.dp_mixture.rows.gaussian_components import GaussianComponents
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.sampler import PartitionSampler
from stickbreak.inference.moments import Moments
from stickbreak.inference.schedule import Stage, Step
from stickbreak.kernels.mixtures import intervals
from stickbreak.parallel.threads import Threads

ALPHA, INF = 0.8, np.inf
MEAN, SCATTER = np.array([0.2, -0.1]), np.array([[1.5, 0.8], [0.8, 1.1]])
MEAN_PRECISION, FREEDOM = 0.4, 4.5
MISSING = -INF, INF
BOUNDS = np.array(  # By row and column: exact, rounded, open at one end, and missing.
    [
        [(-1.2, -1.2), (-1.5, 0.0)],
        [(-INF, -0.5), (-INF, -0.4)],
        [MISSING, (0.9, 0.9)],
        [(0.3, 2.5), MISSING],
        [(1.1, 1.1), (0.5, INF)],
    ]
)
LEVELS = np.int32([[0, 3], [0, -1], [1, 4], [-1, 4], [2, 4]])
CATEGORIES = CategoryPrior(
    np.array([0.5, 0.3, 0.2, 0.35, 0.65]), np.array([0, 0, 0, 1, 1]), np.array([1.5, 0.7])
)


@cache
def likelihoods(bounds):
    """Each row's, under many Gaussians that are drawn from the base measure."""
    rng, n = np.random.default_rng(0), 200_000
    covariances = stats.invwishart.rvs(FREEDOM, SCATTER, n, random_state=rng)
    noise = np.linalg.cholesky(covariances) @ rng.standard_normal((n, 2, 1))
    means, root = MEAN + noise[..., 0] / np.sqrt(MEAN_PRECISION), np.sqrt(covariances[:, 0, 0])
    slope = covariances[:, 0, 1] / root
    rest = np.sqrt(covariances[:, 1, 1] - slope**2)

    def mass(low, high, mean, spread):
        if low == high:
            return stats.norm.pdf(low, mean, spread)
        return ndtr((high - mean) / spread) - ndtr((low - mean) / spread)

    def likelihood(first, second):
        ends = ndtr((np.array(first)[:, None] - means[:, 0]) / root)
        nodes, weights = np.polynomial.legendre.leggauss(12)
        scores = ndtri(ends[0] + (nodes[:, None] + 1) / 2 * (ends[1] - ends[0])).clip(-9, 9)
        given_first = mass(*second, means[:, 1] + slope * scores, rest)
        return mass(*first, means[:, 0], root) * (weights / 2 @ given_first)

    return np.array([likelihood(*row) for row in bounds])


def number_score(bounds=BOUNDS):
    by_row = likelihoods(tuple(tuple(map(tuple, row)) for row in bounds))
    return cache(lambda block: np.log(by_row[list(block)].prod(axis=0).mean()))


def category_score(levels=LEVELS, prior=CATEGORIES):
    @cache
    def score(block):
        cells = levels[list(block)]
        counts = np.bincount(cells[cells >= 0], minlength=len(prior.columns))
        parts = (prior.columns == column for column in range(levels.shape[1]))
        return sum(float(enumeration.log_polya(counts[p], prior.pseudo_counts[p])) for p in parts)

    return score


def exact(*scores):
    """The last row only stands in for a new one."""
    return enumeration.dp_mixture(
        len(BOUNDS),
        ALPHA,
        lambda block: sum(score(tuple(i % 5 for i in block)) for score in scores),
    )


def chain(moves, numbers=True, categories=True):
    size = 2 * numbers
    lower, upper = (BOUNDS[:, None, :size, side].copy() for side in (0, 1))
    cells = RowCells(lower, upper, LEVELS[:, : 2 * categories].copy())
    base = GaussianPrior(
        MEAN[None, :size].copy(), SCATTER[None, :size, :size].copy(), MEAN_PRECISION, FREEDOM
    )
    prior = CATEGORIES if categories else CategoryPrior(*(part[:0] for part in CATEGORIES))
    components = RowComponents(
        cells,
        GaussianComponents(np.clip(0.0, lower, upper), base, Moments.empty(0, (1, size))),
        CategoryComponents(cells.levels, prior, np.zeros((0, len(prior.columns)))),
    )
    sampler, threads = (
        PartitionSampler(components, np.zeros(5, np.int32), ALPHA, moves, False, 0),
        Threads(),
    )
    for number in range(1, 10**9):
        sampler.sweep(Step(number, Stage.SAMPLE), threads)
        yield sampler.labels.copy()


EACH_MOVE = [
    pytest.param(("gibbs",), 25_000, marks=pytest.mark.thorough),
    pytest.param(("split_merge",), 25_000, marks=pytest.mark.thorough),
    pytest.param(("slice",), 75_000, marks=pytest.mark.thorough),
]


@pytest.mark.parametrize(("moves", "n_draws"), EACH_MOVE)
def test_categories_with_missing_cells(moves, n_draws):
    labels = draws(chain(moves, numbers=False), n_draws)
    assert_posterior(labels, exact(category_score()))
    with pytest.raises(AssertionError):  # As if a missing cell held its column's first level.
        assert_posterior(labels, exact(category_score(np.maximum(LEVELS, [0, 3]))))


@pytest.mark.parametrize(("moves", "n_draws"), EACH_MOVE)
def test_rounded_and_missing_numbers(moves, n_draws):
    labels = draws(chain(moves, categories=False), n_draws)
    assert_posterior(labels, exact(number_score()))
    at_zero = np.where(np.isinf(BOUNDS).all(axis=2, keepdims=True), 0, BOUNDS)
    with pytest.raises(AssertionError):  # As if a missing number were 0.
        assert_posterior(labels, exact(number_score(at_zero)))


@pytest.mark.parametrize(("moves", "n_draws"), [(("gibbs", "split_merge"), 12_000), EACH_MOVE[2]])
def test_numbers_and_categories_together(moves, n_draws):
    labels = draws(chain(moves), n_draws)
    assert_posterior(labels, exact(number_score(), category_score()))
    at_an_end = BOUNDS.copy()
    at_an_end[1, :, 0] = at_an_end[1, :, 1]
    for mistaken in ([number_score()], [number_score(at_an_end), category_score()]):
        with pytest.raises(AssertionError):
            assert_posterior(labels, exact(*mistaken))


def test_the_estimator_samples_the_posterior_that_the_manual_gives():
    table = pd.DataFrame({"a": ["x", "x", "y", None, "y"], "b": ["p", None, "q", "q", "q"]})
    levels = np.array([[1, 5], [1, -1], [2, 4], [-1, 4], [2, 4]])
    uses = np.array([0, 2, 2, 0, 3, 1]) + 0.5  # The first level of each is for unseen values.
    prior = CategoryPrior(uses / 5.5, np.arange(2).repeat(3), np.array([2.0, 2.0]))
    model = sb.DPTableMixture(concentration=ALPHA, learn_priors=False, random_state=0, n_jobs=1)
    assert_posterior(draws(model.chain(table), 12_000), exact(category_score(levels, prior)))


def test_a_strength_is_drawn_from_its_posterior():
    counts = np.array([[6.0, 0, 1, 3, 3], [0, 5, 2, 4, 3]])
    components, rng, drawn = (
        CategoryComponents(LEVELS, CATEGORIES, counts[:0]),
        np.random.default_rng(0),
        [],
    )
    for _ in range(2000):
        components.learn(counts, rng)
        drawn.append(components.base.strengths[0] == STRENGTHS)
    logs = [enumeration.log_polya(counts[:, :3], s * CATEGORIES.frequencies[:3]) for s in STRENGTHS]
    weights = np.exp(np.sum(logs, axis=1))
    assert_mean(np.array(drawn), weights / weights.sum())


@pytest.mark.parametrize("ends", [MISSING, (-0.2, 0.1), (-1, 4), (1.5, INF), (-INF, -6), (8, 8.1)])
def test_latent_values_are_drawn_from_the_truncated_normal(ends):
    points, (lower, upper) = np.zeros((4000, 1, 1)), (np.full((4000, 1, 1), x, float) for x in ends)
    standard = np.zeros((1, 1, 1)), np.ones((1, 1, 1, 1))
    intervals.redraw_within_bounds(points, lower, upper, np.zeros(4000, np.int32), *standard, 0)
    assert stats.kstest(points.ravel(), stats.truncnorm(*ends).cdf).pvalue > 0.001


def test_a_rows_probability_is_exact_with_one_rounded_number_and_close_with_two():
    lower, upper = (BOUNDS[:, None, :, side].copy() for side in (0, 1))
    found = intervals.log_probabilities(lower, upper, MEAN[None, None], SCATTER[None, None])[:, 0]
    first, slope = stats.norm(MEAN[0], SCATTER[0, 0] ** 0.5), SCATTER[0, 1] / SCATTER[0, 0]
    second = stats.norm(MEAN[1] + slope * (-1.2 - MEAN[0]), (SCATTER[1, 1] - slope * 0.8) ** 0.5)
    assert found[0] == pytest.approx(first.logpdf(-1.2) + np.log(second.cdf(0) - second.cdf(-1.5)))
    assert found[2] == pytest.approx(stats.norm(MEAN[1], SCATTER[1, 1] ** 0.5).logpdf(0.9))
    assert found[3] == pytest.approx(np.log(first.cdf(2.5) - first.cdf(0.3)))
    both = stats.multivariate_normal(MEAN, SCATTER).logcdf([-0.5, -0.4])
    assert found[1] == pytest.approx(both, abs=0.02)
