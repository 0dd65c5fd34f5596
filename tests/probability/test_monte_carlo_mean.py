import numpy as np
import pytest
from monte_carlo import assert_mean
from numpy.testing import assert_allclose
from scipy import signal, stats

from stickbreak.probability import gibbs_gaussian, monte_carlo_mean


def test_independent_draws_get_the_standard_error_which_falls_as_a_square_root():
    draws = np.random.default_rng(0).normal(2, 3, (10_000, 2))
    for n in 100, 10_000:
        mean, error = monte_carlo_mean(draws[:n], correlated=False)
        assert_allclose([mean, error], [draws[:n].mean(axis=0), stats.sem(draws[:n])])
        assert_allclose(error, 3 / n**0.5, rtol=4 / (2 * n) ** 0.5)


def test_only_batch_means_give_a_chain_its_true_error():
    memory, n = 0.6, 10_007
    chains = signal.lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(n, 200)), 0)
    true_error = 1 / (1 - memory) / n**0.5
    batched, naive = (monte_carlo_mean(chains, correlated=c).error.mean() for c in (True, False))
    assert batched == pytest.approx(true_error, rel=0.03)  # A bias of 1%, and 0.5% of noise.
    assert naive == pytest.approx(true_error / 2, rel=0.01)


def test_the_mean_uses_every_draw_after_the_burn_in():
    estimate = monte_carlo_mean([99, 9, 1, 3, 5, 7], correlated=True, burn_in=1, n_batches=2)
    assert estimate == pytest.approx((5, (8 * 2 / 5) ** 0.5))


@pytest.mark.parametrize(
    "covariance", [[[2, -1.1], [-1.1, 0.9]], [[2, 0.5, -0.7], [0.5, 1, 0.3], [-0.7, 0.3, 3]]]
)
def test_gibbs_recovers_the_mean_and_covariance_from_a_distant_start(covariance):
    mean = np.arange(1, len(covariance) + 1)
    offsets = gibbs_gaussian(mean, covariance, 20_000, 100 * mean, random_state=0) - mean
    assert np.abs(offsets[0]).max() > 20
    kept = offsets[100:]
    assert_mean(kept, 0)
    assert_mean(kept[:, :, None] * kept[:, None, :], covariance)
