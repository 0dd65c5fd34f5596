"""Conjugate pairs, the Dirichlet process and Monte Carlo error: what `scipy.stats` lacks.

The estimators import this package too. Its modules therefore say `import scipy`, which loads
`scipy.stats` only when it is first used.
"""

from stickbreak.probability.count_pairs import DirichletMultinomial, GammaPoisson
from stickbreak.probability.dirichlet_process import DirichletProcess, Franchise
from stickbreak.probability.gaussian_pairs import GaussianMean, NormalInverseWishart
from stickbreak.probability.measures import DiscreteMeasure, RandomMeasure
from stickbreak.probability.monte_carlo import Estimate, gibbs_gaussian, monte_carlo_mean

__all__ = [
    "DirichletMultinomial",
    "DirichletProcess",
    "DiscreteMeasure",
    "Estimate",
    "Franchise",
    "GammaPoisson",
    "GaussianMean",
    "NormalInverseWishart",
    "RandomMeasure",
    "gibbs_gaussian",
    "monte_carlo_mean",
]
