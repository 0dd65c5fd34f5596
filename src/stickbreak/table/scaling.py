"""Choosing a column's scale from its numbers."""

import numpy as np
from scipy.special import logsumexp

from stickbreak.arrays import Array, Floats
from stickbreak.table.scales import Grades, Scale, Stretch, stretch

FEW_GRADES = 11  # As from 0 to 10.

_ROWS_A_GRADE = 10  # With fewer, the gaps between numbers are too telling to give up.
_DECIMALS = 6
_WILD = 0.01  # At each end of a column, the share that has no say in its scale.
_HEAP_SHARE, _HEAP_ROWS, _HEAP_HEIGHT = 0.02, 8, 4  # The last is against the numbers beside it.
_GULF_SHARE = 0.05  # On each side, at least.
_SKEWED, _HEAVY_TAILED = 0.5, 6.0  # A skewness, and a kurtosis.
_SAMPLED = 1000
_KNEES = 1, 0.2, 0.02  # Times the median size.
_MIXED, _EM_STEPS = (1, 2, 3, 5), 25
_CLEARLY_BETTER = 3.0  # In log evidence, than the numbers as they are.


def choose_scale(values: Floats) -> Scale:
    """`values` are a column's, without those that are missing."""
    distinct, counts = np.unique(values, return_counts=True)
    step = rounding_step(distinct)
    is_coarse = 2 <= len(distinct) <= min(FEW_GRADES, len(values) / _ROWS_A_GRADE)
    if is_coarse or _has_heap(distinct, counts, step):
        return Stretch.of(values, 0.0, step) if _has_gulf(values, step) else Grades.of(values)
    return Stretch.of(values, _best_knee(values, step), step)


def rounding_step(values: Floats) -> float:
    """The widest grid of decimals on which all the values lie, or 0."""
    for decimals in range(_DECIMALS + 1):
        scaled = values * 10.0**decimals
        if np.abs(scaled).max() > 1e12:
            break
        if np.allclose(scaled, whole := scaled.round(), rtol=1e-12, atol=0):
            return float(np.gcd.reduce((whole - whole[0]).astype(np.int64)) / 10**decimals)
    return 0.0


def _has_heap(distinct: Floats, counts: Array, step: float) -> bool:
    """Whether a number is far commoner than rounding explains, as zero is among payments."""
    beside = np.where(np.diff(distinct) < 1.5 * step, [counts[1:], counts[:-1]], 0)
    higher = np.maximum(np.r_[beside[0], 0], np.r_[0, beside[1]])
    least = max(_HEAP_SHARE * counts.sum(), _HEAP_ROWS)
    return len(distinct) > 1 and bool(((counts >= least) & (counts > _HEAP_HEIGHT * higher)).any())


def _has_gulf(values: Floats, step: float) -> bool:
    """Whether the column falls into two parts that lie far apart for their widths."""
    values, n_least = np.sort(values), max(int(_GULF_SHARE * len(values)), _HEAP_ROWS)
    gaps = np.diff(values)[n_least - 1 : len(values) - n_least]
    if not len(gaps) or len(np.unique(values)) <= 3:
        return False
    parts = np.split(values, [n_least + gaps.argmax()])
    widths = [np.ptp(np.quantile(part, [0.1, 0.9])) for part in parts]
    return bool(gaps.max() > 2 * max(*widths, 2 * step))


def _best_knee(values: Floats, step: float) -> float:
    """Stretch a skewed column if that makes it more like a few Gaussians of one width.

    Unequal groups also skew a column, so the test is not whether it becomes one Gaussian.
    """
    n_wild = int(_WILD * len(values))
    values = np.sort(values)[n_wild : len(values) - n_wild]
    scores = (values - values.mean()) / (values.std() or 1)
    is_skewed = np.mean(scores**3) * np.sign(np.median(values)) >= _SKEWED
    if not (is_skewed or np.mean(scores**4) >= _HEAVY_TAILED):
        return 0.0
    sample = values[np.linspace(0, len(values) - 1, min(len(values), _SAMPLED), dtype=int)]
    sample = sample + step * np.random.default_rng(0).uniform(-0.5, 0.5, len(sample))
    size = float(np.median(np.abs(values[values != 0])))
    # A lower knee would part zero from the rest, or the losses from the gains.
    least = size if values[0] < 0 < values[-1] else step * (0 in values)
    knees = [0.0, *sorted({max(size * ratio, least) for ratio in _KNEES})]
    evidence = [
        _log_evidence(stretch(sample, knee))
        - (np.log(np.hypot(sample, knee)).sum() + _CLEARLY_BETTER if knee else 0)
        for knee in knees
    ]
    return knees[np.argmax(evidence)]


def _log_evidence(values: Floats) -> float:
    """By BIC, of the best mixture of Gaussians that share a variance."""
    scores, best = (values - values.mean()) / values.std(), -np.inf
    for n in _MIXED:
        shares = np.eye(n)[:, np.argsort(np.argsort(scores)) * n // len(scores)]
        for _ in range(_EM_STEPS if n > 1 else 1):
            sizes = shares.sum(axis=1, keepdims=True) + 1e-9
            squares = np.square(scores - (shares * scores).sum(axis=1, keepdims=True) / sizes)
            variance = max((shares * squares).sum() / len(scores), 1e-12)
            logs = np.log(sizes / len(scores) / np.sqrt(variance)) - squares / (2 * variance)
            shares = np.exp(logs - logs.max(axis=0))
            shares /= shares.sum(axis=0)
        best = max(best, logsumexp(logs, axis=0).sum() - n * np.log(len(scores)))
    return float(best - len(values) * np.log(values.std()))
