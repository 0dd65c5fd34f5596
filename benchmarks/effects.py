"""The error rates, power and speed of the effects of components on an outcome."""

import time

import numpy as np
import pandas as pd
from scipy import stats

from stickbreak.evaluation.comparisons.effects import effects
from stickbreak.evaluation.comparisons.outcomes import OutcomeColumn

# Rows, components, whether they are clusters, and units.
DESIGNS = (
    (100, 10, False, None),
    (2000, 40, False, None),
    (100, 10, True, None),
    (2000, 40, True, None),
    (1000, 20, False, 10),
    (1000, 20, False, 40),
    (1000, 20, True, 10),
    (1000, 20, True, 40),
    (2000, 20, False, 400),
)
OUTCOMES = ("normal", "skewed", "rating", "5% yes", "30% yes")


def draw_shares(rng, n_rows, n_components, are_clusters, n_units):
    """Components shrink as 1 / rank^1.5. Units are very unequal, and have their own subjects."""
    usual = np.arange(1, n_components + 1) ** -1.5
    prior, units = np.tile(usual / usual.sum(), (n_rows, 1)), None
    if n_units:
        sizes = rng.lognormal(0, 1.5, n_units)
        units = np.r_[:n_units, rng.choice(n_units, n_rows - n_units, p=sizes / sizes.sum())]
        prior = (prior + rng.dirichlet(5 * prior[0], n_units)[units]) / 2
    shares = rng.gamma(3 * prior) + 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    return (rng.multinomial(1, shares).astype(float) if are_clusters else shares.round(6)), units


def draw_outcome(rng, kind, signal, units):
    """An outcome whose mean is linear in `signal`, from 0 to 1, and that line's ends.

    Most rows take their unit's luck in place of their own, so two of them correlate by 0.5.
    """
    luck = rng.random(len(signal))
    if units is not None:
        luck = np.where(rng.random(len(luck)) < 0.5**0.5, rng.random(len(luck))[units], luck)
    if kind == "normal":
        return 2 * signal + stats.norm.ppf(luck), 0, 2
    if kind == "skewed":
        return (1 + 2 * signal) * np.exp(stats.norm.ppf(luck) - 0.5), 1, 3
    if kind == "rating":
        return 1 + stats.binom.ppf(luck, 4, 0.85 - 0.5 * signal), 4.4, 2.4
    base = float(kind.split("%")[0]) / 100
    return (luck < base + 0.5 * signal).astype(float), base, base + 0.5


def tabulate(shares, values, units):
    units = None if units is None else pd.Series(units)
    return effects(pd.DataFrame(shares), OutcomeColumn("outcome", values), units)


def error_rates(rng, shares, units, kind, planted=2):
    """Whether a run with no effect claims one, and how a run with a planted effect fares."""
    null = tabulate(shares, draw_outcome(rng, kind, np.zeros(len(shares)), units)[0], units)
    values, start, end = draw_outcome(rng, kind, shares[:, planted], units)
    table = tabulate(shares, values, units)
    weights = np.ones(len(shares)) if units is None else 1 / np.bincount(units)[units]
    masses = weights @ shares
    truth = -(end - start) * masses[planted] / (masses.sum() - masses)
    truth[planted] = end - start
    means = start + (end - start) * (weights * shares[:, planted]) @ shares / masses.clip(1e-300)
    return {
        "false claims": null["differs"].any(),
        "effects covered": not ((table["low"] > truth) | (table["high"] < truth)).any(),
        "means covered": not ((table["mean_low"] > means) | (table["mean_high"] < means)).any(),
        "found": table["differs"][planted],
        "estimated": table["effect"].notna().mean(),
    }


def calibration(_, runs=300):
    """runs that claim an effect where there is none, and that cover or find a planted one"""
    rng = np.random.default_rng(0)
    for design in DESIGNS:
        n_rows, n_components, are_clusters, n_units = design
        for kind in OUTCOMES:
            rates = pd.DataFrame(
                error_rates(rng, *draw_shares(rng, *design), kind) for _ in range(runs)
            )
            yield {
                "rows": n_rows,
                "components": f"{n_components} {'clusters' if are_clusters else 'topics'}",
                "units": n_units or "",
                "outcome": kind,
                **{name: f"{rate:.1%}" for name, rate in rates.mean().items()},
            }


def small_clusters(_, runs=400):
    """runs that claim an effect where there is none, for 30 small clusters beside one of 200"""
    rng = np.random.default_rng(0)
    for size in (3, 5, 10, 25):
        clusters = np.r_[np.arange(30).repeat(size), [30] * 200]
        shape = runs, len(clusters)
        outcomes = {
            "5% yes": rng.random(shape) < 0.05,
            "20% yes": rng.random(shape) < 0.2,
            "skewed": rng.lognormal(size=shape),
            "five vary 3 times as much": rng.normal(0, np.where(clusters < 5, 3, 1), shape),
        }
        row = {"rows in each": size}
        for name, draws in outcomes.items():
            tables = (tabulate(np.eye(31)[clusters], 1.0 * values, None) for values in draws)
            row[name] = f"{np.mean([table['differs'].any() for table in tables]):.1%}"
        yield row


def speed(_, shapes=((20_000, 80), (200_000, 100), (1_000_000, 100))):
    """seconds for the table of effects, with and without units of about 10 rows"""
    rng = np.random.default_rng(0)
    tabulate(np.eye(2).repeat(5, axis=0), np.arange(10.0), None)  # Imports statsmodels.
    for n_rows, n_topics in shapes:
        shares, values = rng.dirichlet(np.full(n_topics, 0.05), n_rows), rng.random(n_rows)
        row = {"rows": f"{n_rows:,}", "topics": n_topics}
        for name, units in ("alone", None), ("in units", rng.integers(n_rows // 10, size=n_rows)):
            started = time.perf_counter()
            tabulate(shares, values, units)
            row[name] = f"{time.perf_counter() - started:.2f}"
        yield row
