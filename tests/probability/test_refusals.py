from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse, stats

from stickbreak import InputError
from stickbreak.probability import (
    DirichletMultinomial,
    DirichletProcess,
    DiscreteMeasure,
    GammaPoisson,
    GaussianMean,
    NormalInverseWishart,
    gibbs_gaussian,
    monte_carlo_mean,
)

PROCESS, SHARES = DirichletProcess(2, stats.norm()), DirichletMultinomial([1, 1, 1])
WISHART, COLOURS = NormalInverseWishart([0, 0], 1, 3, 1), DiscreteMeasure([1], ["red"])
ONE_DRAW = SimpleNamespace(rvs=lambda size, random_state: 1.0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: DirichletMultinomial([1, 0]), "above 0"),
        (lambda: DirichletMultinomial([]), "vector"),
        (lambda: DirichletMultinomial(["1", "2"]), "only numbers"),
        (lambda: SHARES.update([1, 2]), r"shape \(3,\)"),
        (lambda: SHARES.update([[1, 2, 3], [1]]), "differ in shape"),
        (lambda: SHARES.update([1, 0.5, 0]), "whole numbers"),
        (lambda: SHARES.update(sparse.eye_array(3)), "toarray"),
        (lambda: SHARES.mode(), "one mode"),
        (lambda: DirichletMultinomial([0.5, 3]).plug_in(), "one mode"),
        (lambda: SHARES.predictive(0), "length"),
        (lambda: GammaPoisson(1, 0), "rate"),
        (lambda: GammaPoisson(np.inf, 1), "shape"),
        (lambda: GammaPoisson(1, 1).log_evidence([-1]), "0 or more"),
        (lambda: GaussianMean(0, -1, 1), "positive definite"),
        (lambda: GaussianMean([0, 0], [[1, 1], [1, 1]], 1), "positive definite"),
        (lambda: GaussianMean([0, 0], 1, [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: GaussianMean([0, 0], np.eye(3), 1), r"shape \(2, 2\)"),
        (lambda: GaussianMean(0, 1, 1).update([1, np.nan]), "missing"),
        (lambda: NormalInverseWishart([0, 0, 0], 1, 2, 1), "above 2"),
        (lambda: WISHART.update([1, 2, 3, 4]), r"\(n, 2\)"),
        (lambda: WISHART.update([[1e8, 0], [-1e8, 0]]).predictive(), "similar units"),
        (lambda: WISHART.update([1e9, 1e9]), "rounding"),
        (lambda: WISHART.distribution().logpdf([0], 1), "length 2"),
        (lambda: DirichletProcess(0, stats.norm()), "concentration"),
        (lambda: DirichletProcess(1, [1, 2]), "rvs"),
        (lambda: DirichletProcess(1, ONE_DRAW).polya_urn(3), "one draw a row"),
        (lambda: DirichletProcess(1, COLOURS).update([3]), "type"),
        (lambda: PROCESS.update(["3"]), "only numbers"),
        (lambda: PROCESS.update([[1, 2]]), "shape"),
        (lambda: PROCESS.restaurant(2.5), "n_items"),
        (lambda: PROCESS.restaurant(3, random_state=-1), "random_state"),
        (lambda: PROCESS.polya_urn(10**14), "memory"),
        (lambda: PROCESS.franchise([3, -1], 1), "sizes"),
        (lambda: PROCESS.franchise([3], np.nan), "doc_concentration"),
        (lambda: PROCESS.franchise([10**14], 1), "memory"),
        (lambda: PROCESS.n_clusters(10**7), "at most"),
        (lambda: PROCESS.n_sticks(0), "error"),
        (lambda: PROCESS.log_partition_probability(None), "flat list"),
        (lambda: PROCESS.log_partition_probability([[0, 1]]), "flat list"),
        (lambda: PROCESS.stick_breaking(0).truncate(10**14), "memory"),
        (lambda: PROCESS.stick_breaking(0).expect(np.sum), "for each"),
        (lambda: DiscreteMeasure([0.5, 0.6], [1, 2]), "sum to 1"),
        (lambda: DiscreteMeasure([1], [1, 2]), "length 2"),
        (lambda: monte_carlo_mean([1, 2, 3], correlated=True, burn_in=2), "2 or more"),
        (lambda: monte_carlo_mean([1, 2, 3], correlated=True, n_batches=4), "at most 3"),
        (lambda: monte_carlo_mean([1, 2, 3], correlated=False, n_batches=2), "correlated"),
        (lambda: gibbs_gaussian([0, 0], 1, 5, start=[1]), "start"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
