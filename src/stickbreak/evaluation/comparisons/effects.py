"""How an outcome goes with each component: its mean, and its effect with the others held fixed.

A unit's rows together weigh as much as any other unit's. Each variance is the greater of two: the
sandwich with Bell and McCaffrey's correction (CR2), which allows unequal spreads, and that of a
random intercept for each unit, which holds when a component's few rows agree by chance.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg, stats
from scipy.spatial.distance import cdist

from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.evaluation.comparisons.contrasts import LEVEL, checked_rows
from stickbreak.evaluation.comparisons.outcomes import Adjustments, OutcomeColumn

_ROUNDING = 1e-3  # If every row's shares sum to 1 within this, there is no rest.
_SINGULAR = 1e-9  # An eigenvalue below this is 0.
_LEAST_UNITS = 3  # Behind a component that is given an effect.
_LEAST_FREEDOM = 1.5  # A component of two units has 1, and of three 2.
_LEAST_COMPARABLE = 0.8  # Of the shares, that must not be collinear with the adjustments.
_PRIOR_UNITS = 3  # The weight of the outcome's own variance in that of its residuals.
# The modelled variance pools all rows, so a component's own is surer than its few rows make it, as
# in a moderated t test. Twice as many over-claim where small clusters vary much more than the rest.
_POOLED_FREEDOM = 4
_MOST_INFLATION = 10  # Beyond it, one row of leverage near 1 makes the bound on freedom useless.
_BLOCK_ROWS = 4096


class _Sample(NamedTuple):
    """The usable rows, in order of their unit's size and then of unit."""

    design: Floats  # (n_rows, n_columns) the shares, the rest and then the adjustments
    values: Floats  # (n_rows,) the outcome, scaled to run from 0 to 1
    units: Ints  # (n_rows,) numbered from 0 without gaps
    sizes: Ints  # (n_units,)

    @property
    def weights(self) -> Floats:
        return np.asarray(1 / self.sizes[self.units])

    def blocks(self) -> Iterator[tuple[slice, int]]:
        """Runs of whole units of one size, with that size."""
        start = 0
        for size, n_units in zip(*np.unique(self.sizes, return_counts=True), strict=True):
            stop, step = start + size * n_units, size * max(_BLOCK_ROWS // size, 1)
            yield from ((slice(at, min(at + step, stop)), size) for at in range(start, stop, step))
            start = stop


class _RandomIntercept(NamedTuple):
    """The variance of a row about its unit's level, and of that level."""

    within: float
    between: float

    @classmethod
    def of(cls, sample: _Sample, residuals: Floats, n_fitted: int) -> Self:
        """A few residuals can all be 0 by chance, so some of the outcome's variance is added."""
        n_rows, n_units = len(residuals), len(sample.sizes)
        freedom = max(n_rows - n_fitted, 1)
        prior = _PRIOR_UNITS / (_PRIOR_UNITS + np.array([freedom, min(freedom, n_units - 1)]))
        unexplained = cls._moments(sample, residuals) * n_rows / freedom
        return cls(*unexplained + prior * cls._moments(sample, sample.values))

    @staticmethod
    def _moments(sample: _Sample, values: Floats) -> Floats:
        means = np.bincount(sample.units, values) / sample.sizes
        within = ((values - means[sample.units]) ** 2).sum() / max(len(values) - len(means), 1)
        return np.array([within, max(means.var() - within * np.mean(1 / sample.sizes), 0)])

    def variance(self, squares: Array, sums: Array) -> Floats:
        """Of a unit's weighted sum, given the sums of its weights' squares and of its weights."""
        return np.asarray(self.within * squares + self.between * sums**2)


def effects(
    shares: pd.DataFrame,
    outcome: OutcomeColumn,
    units: pd.Series | None = None,
    adjustments: Adjustments | None = None,
) -> pd.DataFrame:
    """Return each component's mean outcome, and its association with the outcome.

    `shares` has a column for each component, named by its id; what a row lacks of 1 is a rest,
    which is fitted and not reported. Rows without shares or an outcome are left out. The columns
    are `id, rows, units, mean, mean_low, mean_high, effect, low, high, p_value, differs`.

    `effect` is what goes with moving a whole row to the component from the others, in their usual
    proportions. It is missing where too few units bear on it, or where it cannot be told from an
    adjustment's. The means' intervals hold together, and so do the effects', by Bonferroni's
    correction, which `p_value` also has.
    """
    n_shown = shares.shape[1]
    sample, least, span = _sample(shares, outcome, units, adjustments)
    shown = sample.design[:, :n_shown].T
    # No unit counts for more than 1, so for clusters this is the number of units with a member.
    support = np.array([np.bincount(sample.units, share).clip(max=1).sum() for share in shown])
    support = support.round().astype(np.int64)
    means = least + span * _means(sample, n_shown)
    effect, error, freedom = _regress(sample, n_shown + 1)[:, :n_shown]

    tested = (support >= _LEAST_UNITS) & (freedom >= _LEAST_FREEDOM) & (error > 0)
    effect, error, freedom = np.where(tested, [span * effect, span * error, freedom], np.nan)
    freedom += _POOLED_FREEDOM
    is_pair = np.count_nonzero(sample.design[:, : n_shown + 1].any(axis=0)) == 2
    n_tests = 1 if is_pair else max(tested.sum(), 1)  # Two components make one comparison.
    margin = error * stats.t.isf((1 - LEVEL) / 2 / n_tests, freedom)
    return pd.DataFrame(
        {
            "id": shares.columns,
            "rows": shown.sum(axis=1).round().astype(np.int64),
            "units": support,
            **dict(zip(("mean", "mean_low", "mean_high"), means, strict=True)),
            "effect": effect,
            "low": effect - margin,
            "high": effect + margin,
            "p_value": np.minimum(2 * n_tests * stats.t.sf(np.abs(effect) / error, freedom), 1),
            "differs": np.abs(effect) > margin,
        }
    )


def _sample(
    shares: pd.DataFrame,
    outcome: OutcomeColumn,
    units: pd.Series | None,
    adjustments: Adjustments | None,
) -> tuple[_Sample, float, float]:
    """With the outcome's least value and its range."""
    rows, n_shown = checked_rows(shares, ~np.isnan(outcome.values), units), shares.shape[1]
    terms = adjustments.terms if adjustments and adjustments.names else np.empty((len(shares), 0))
    if len(terms) != len(shares):
        raise InputError("The columns differ in length; give one value for each row of shares.")
    kept = np.flatnonzero(rows.usable)
    if not len(kept):
        raise InputError(
            "No row has both an answer and an outcome; choose another column with --outcome."
        )
    owners = rows.units[kept]
    kept = kept[np.lexsort((owners, np.bincount(owners)[owners]))]
    owners = np.r_[0, np.cumsum(np.diff(rows.units[kept]) != 0)]

    totals = rows.shares.sum(axis=1)[kept]
    if totals.max() > 1 + _ROUNDING:
        raise InputError("Some rows' shares sum to more than 1; give each row's proportions.")
    rest = 1 - totals.clip(max=1) if totals.min() < 1 - _ROUNDING else np.zeros(len(kept))
    design = np.empty((len(kept), n_shown + 1 + terms.shape[1]), order="F")
    design[:, :n_shown], design[:, n_shown] = rows.shares[kept], rest
    design[:, : n_shown + 1] /= (totals + rest)[:, None]  # Or rounding would hide a collinearity.
    design[:, n_shown + 1 :] = terms[kept]

    values = outcome.values[kept]
    least, span = float(values.min()), float(np.ptp(values))
    return _Sample(design, (values - least) / (span or 1), owners, np.bincount(owners)), least, span


def _means(sample: _Sample, n_shown: int) -> Floats:
    """The means and their bounds, of shape (3, n_shown).

    The interval is Korn and Graubard's, as for shares, with the outcome's range for 0 to 1. So it
    leans as a rare or skewed outcome does.
    """
    shares, weights, values = sample.design[:, :n_shown], sample.weights, sample.values
    masses = weights @ shares
    means = ((weights * values) @ shares / np.where(masses > 0, masses, np.nan)).clip(0, 1)
    model = _RandomIntercept.of(sample, values - shares @ np.nan_to_num(means), n_shown)
    sizes, freedom = np.full((2, n_shown), np.nan)
    for index in np.flatnonzero(masses * values.any()):
        parts, mean = weights * shares[:, index] / masses[index], means[index]
        leverages = np.bincount(sample.units, parts)
        if leverages.max() > 1 - _SINGULAR:
            continue
        scores = np.bincount(sample.units, parts * (values - mean))
        expected = model.variance(np.bincount(sample.units, parts**2), leverages)
        variance = max((scores**2 / (1 - leverages)).sum(), expected.sum())
        # No variance within the range is greater than that of a yes or no for each unit.
        sizes[index] = max(mean * (1 - mean) / variance, 1 / (leverages**2).sum())
        freedom[index] = max(expected.sum() ** 2 / (expected**2 / (1 - leverages)).sum(), 1)

    tail = (1 - LEVEL) / 2 / max(np.isfinite(sizes).sum(), 1)
    sizes *= (stats.norm.isf(tail) / stats.t.isf(tail, freedom + _POOLED_FREEDOM)) ** 2
    hits, misses = np.maximum(sizes * means, 1e-12), np.maximum(sizes * (1 - means), 1e-12)
    low, high = stats.beta.ppf(tail, hits, misses + 1), stats.beta.isf(tail, hits + 1, misses)
    return np.array([means, np.minimum(low, means), np.maximum(high, means)])


def _regress(sample: _Sample, n_components: int) -> Floats:
    """The effects, their standard errors and their degrees of freedom: (3, n_components)."""
    from statsmodels.regression.linear_model import OLS  # Half a second to import.

    roots = np.sqrt(sample.weights)
    design = sample.design * roots[:, None]
    masses = roots @ design[:, :n_components]
    norms = np.sqrt(np.einsum("rc,rc->c", design, design))
    norms[norms == 0] = 1
    design /= norms
    independent, comparable = _identified(design.T @ design, norms, masses)
    found = np.full((3, n_components), np.nan)
    n_free = len(design) - len(independent)
    if comparable.sum() < 2 or n_free < _LEAST_FREEDOM or not sample.values.any():
        return found

    usual = masses[comparable]
    others = usual * (1 - np.eye(len(usual)))
    contrasts = np.zeros((len(norms), len(usual)))
    contrasts[np.flatnonzero(comparable)] = np.eye(len(usual)) - others.T / others.sum(axis=1)
    contrasts = (contrasts / norms[:, None])[independent]
    design = design[:, independent]
    fit = OLS(roots * sample.values, design, hasconst=False).fit()
    variance, freedom = _variances(sample, design, fit.resid, fit.normalized_cov_params, contrasts)
    found[:, comparable] = fit.params @ contrasts, np.sqrt(variance), np.minimum(freedom, n_free)
    return found


def _identified(gram: Floats, norms: Floats, masses: Floats) -> tuple[Ints, Flags]:
    """Columns that span the design, and the components whose differences it determines.

    A small component that is collinear with an adjustment is thus left out of the others'
    comparisons, where it would spoil them all.
    """
    eigenvalues, vectors = np.linalg.eigh(gram)
    spanned = eigenvalues > _SINGULAR
    independent = np.sort(linalg.qr(vectors[:, spanned].T, pivoting=True)[2][: spanned.sum()])
    scales = 1 / norms[: len(masses)]
    loadings = vectors[: len(masses), ~spanned] * scales[:, None]
    alike = cdist(loadings, loadings) <= _SINGULAR**0.5 * np.add.outer(scales, scales)
    comparable = alike[np.argmax(alike @ masses)] & (masses > 0)
    enough = masses[comparable].sum() >= _LEAST_COMPARABLE * masses.sum()
    return independent.astype(np.int64), comparable & enough


def _variances(
    sample: _Sample, design: Floats, residuals: Floats, inverse_gram: Floats, contrasts: Floats
) -> tuple[Floats, Floats]:
    """Each contrast's variance and degrees of freedom. The rows are already weighted.

    statsmodels has neither CR2 nor its degrees of freedom. These are Satterthwaite's under the
    random intercept, with the covariances between units' residuals replaced by a bound that takes
    linear time. For a cluster of n single rows it gives n - 1.
    """
    model = _RandomIntercept.of(sample, residuals / np.sqrt(sample.weights), design.shape[1])
    eigenvalues, vectors = np.linalg.eigh(inverse_gram)
    whitener = vectors * np.sqrt(eigenvalues.clip(0))
    directions = whitener.T @ contrasts
    sandwich, modelled, squares = np.zeros((3, contrasts.shape[1]))
    for rows, size in sample.blocks():
        basis = design[rows] @ whitener
        influence = (basis @ directions).reshape(-1, size, contrasts.shape[1])
        corrected = _corrected(basis.reshape(len(influence), size, -1), influence)
        scores = np.einsum("urk,ur->uk", corrected, residuals[rows].reshape(-1, size))
        plain = (influence**2).sum(axis=1)
        expected = model.variance(plain, influence.sum(axis=1)) / size
        inflation = (corrected**2).sum(axis=1) / np.where(plain > 0, plain, 1)
        sandwich += (scores**2).sum(axis=0)
        modelled += expected.sum(axis=0)
        squares += (expected**2 * inflation.clip(1, _MOST_INFLATION)).sum(axis=0)
    return np.maximum(sandwich, modelled), modelled**2 / np.where(squares > 0, squares, np.inf)


def _corrected(basis: Floats, influence: Floats) -> Floats:
    """Multiply each unit's influence by (I - H)^(-1/2), for H its block of the hat matrix.

    The shapes are (n_units, size, n_columns) and (n_units, size, n_contrasts). What a unit alone
    determines leaves no residual, and is not scaled.
    """
    if basis.shape[1] > basis.shape[2]:
        vectors, singular_values, _ = np.linalg.svd(basis, full_matrices=False)
        leverages = singular_values**2
    else:
        leverages, vectors = np.linalg.eigh(basis @ basis.mT)
    gains = np.where(leverages < 1 - _SINGULAR**0.5, 1 - leverages, 1) ** -0.5 - 1
    return np.asarray(influence + vectors @ (gains[..., None] * (vectors.mT @ influence)))
