"""How many topics to ask LDA for."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.evaluation.choose_k import curves
from stickbreak.evaluation.choose_k.posterior import corpus_posterior
from stickbreak.evaluation.choose_k.trials import NEGLIGIBLE, Trials
from stickbreak.inference.topics.counts import MAX_TOPICS
from stickbreak.models.base import fitted_model
from stickbreak.models.hdp import HDP
from stickbreak.models.lda import LDA
from stickbreak.models.support.inputs import CountMatrices, require_words
from stickbreak.parallel.threads import Threads

_LADDER = sorted({round(2 ** (rung / 4)) for rung in range(37)})  # 1, 2 … 8, 10, 11, 13 … 512
_NEAR = 1.25  # No step of the ladder past 4 is a larger factor.
_DOCS_A_TOPIC = 8
_MOST_KS = 100
_LEVEL = 0.9
_ANNEALING_WORK = 4e9  # Tokens × topics × sweeps, for all K: about as long as the fits take.
_TOPICS_A_DRAW = 8  # The fixed cost of drawing a token, in topics.
_STEPS, _RUNS = (10, 4000), (2, 32)
_FIT_SHARE, _USUAL_SECONDS = 1 / 20, 120  # How `max_time` is shared out.


@dataclass(frozen=True)
class Choice:
    """`table` has a row for each K tried; docs/how-to/evaluation.md describes its columns."""

    table: pd.DataFrame
    recommended: tuple[int, int]
    basis: str  # "held-out fit" or "posterior"
    hdp_major: int
    hdp_topics: int  # With its tail of tiny ones.
    explanation: str

    def to_svg(self) -> str:
        """Draw the curves, as a whole SVG document."""
        return curves.draw(self.table, self.recommended, self.hdp_major)


def choose_k(
    counts: Any,
    ks: Iterable[int] | None = None,
    *,
    groups: ArrayLike | None = None,
    hdp_word_prior: float = 0.05,
    seed: int = 0,
    n_jobs: int | None = -1,
    sweeps: int | None = None,
    max_time: float | None = None,
    on_progress: Callable[[str], None] | None = None,
) -> Choice:
    """Compare LDA at several numbers of topics, on word counts of shape (n_docs, n_words).

    Without `ks`, K doubles past the HDP's answer until the fit stops improving, and the search
    then closes in on where it did. Documents with one value in `groups`, such as the passages of
    one text, are held out together. `sweeps` is for each fit, and `max_time` is a rough budget
    for all of them. `on_progress` gets a sentence before each step.
    """
    say, given = on_progress or (lambda _: None), None if ks is None else _checked(ks)
    rng, run = validation.generator(seed), _run_parameters(seed, n_jobs, sweeps, max_time)
    template = LDA(**run)
    counts, groups = _with_words(CountMatrices().check(counts), groups)
    trials = Trials.splitting(counts, groups, template, rng)

    say("Fitting the HDP.")
    with warnings.catch_warnings(action="ignore", category=StickbreakWarning):  # One topic will do.
        hdp = HDP(topic_word_prior=hdp_word_prior, **run).fit(counts)
    hdp_major = int(fitted_model(hdp).major.sum())
    for k in given or _search(trials, hdp_major):
        say(f"Fitting LDA with K = {k}.")
        trials.add(k)

    tried, priors = sorted(trials.by_k), trials.by_k[trials.fewest].priors
    n_steps, n_runs = _annealing_effort(int(counts.sum()), tried, max_time)
    with Threads(validation.n_threads(n_jobs)) as threads:
        evidence = corpus_posterior(
            counts,
            tried,
            priors,
            n_steps=n_steps,
            n_runs=n_runs,
            rng=rng,
            threads=threads,
            on_k=lambda k: say(f"Annealing with K = {k}."),
        )
    table = trials.table().join(evidence)
    steady = bool(table["posterior"].notna().all())
    recommended = _credible(table) if steady else _around(trials.fewest, tried)
    sentences = [
        *_explain_range(trials, recommended, steady),
        _explain_evidence(table, n_steps, priors, steady),
        f"The HDP, which is not told a number, finds {hdp_major} major of {hdp.n_components_} "
        "topics in all.",
    ]
    basis = "posterior" if steady else "held-out fit"
    return Choice(table, recommended, basis, hdp_major, hdp.n_components_, " ".join(sentences))


def _checked(ks: Iterable[int]) -> list[int]:
    found: set[int] = set()
    for k in ks if isinstance(ks, Iterable) else ():
        found.add(validation.whole_number("Each number of topics", k, most=MAX_TOPICS))
        if len(found) > _MOST_KS:
            break
    if not 2 <= len(found) <= _MOST_KS:
        raise InputError(f"Give from 2 to {_MOST_KS} different numbers of topics to compare.")
    return sorted(found)


def _run_parameters(
    seed: int, n_jobs: int | None, sweeps: int | None, max_time: float | None
) -> dict[str, Any]:
    parameters: dict[str, Any] = {"random_state": seed, "n_jobs": n_jobs}
    if sweeps is not None:
        parameters |= {"max_iter": validation.whole_number("sweeps", sweeps), "tol": 0}
    if max_time is not None:
        parameters["max_time"] = _FIT_SHARE * validation.number("max_time", max_time, 0)
    return parameters


def _with_words(counts: CountMatrix, groups: ArrayLike | None) -> tuple[CountMatrix, Ints]:
    require_words(counts.nnz)
    n_docs = counts.shape[0]
    names = np.arange(n_docs) if groups is None else np.asarray(groups)
    if names.shape != (n_docs,):
        raise InputError(f"groups must hold one value for each of the {n_docs:,} documents.")
    rows = np.flatnonzero(np.diff(counts.indptr))
    return counts[rows], pd.factorize(names[rows], use_na_sentinel=False)[0]


def _search(trials: Trials, hdp_major: int) -> Iterator[int]:
    """Yield each K to try next; the one before must have joined the trials."""
    ladder = [k for k in _LADDER if k <= max(trials.train.shape[0] // _DOCS_A_TOPIC, 4)]
    for k in (k for k in ladder if k.bit_count() == 1 or k == ladder[-1]):
        yield k
        if k >= max(2 * trials.fewest, hdp_major, 4):
            break
    while True:
        rung = ladder.index(trials.fewest)
        tried = [ladder.index(k) for k in trials.by_k]
        below = max((other for other in tried if other < rung), default=rung)
        if rung - below > 1:
            yield ladder[(below + rung) // 2]
        elif rung + 1 < len(ladder) and rung + 1 not in tried:
            yield ladder[rung + 1]
        else:
            return


def _annealing_effort(n_tokens: int, ks: list[int], max_time: float | None) -> tuple[int, int]:
    """Return the steps and runs that a fixed amount of work buys. Steps come first."""
    work = _ANNEALING_WORK * (1 if max_time is None else min(max_time / _USUAL_SECONDS, 1))
    sweeps = work / (1.5 * n_tokens * sum(k + _TOPICS_A_DRAW for k in ks))
    n_steps = int(np.clip(sweeps / _RUNS[0], *_STEPS)) // 2 * 2
    return n_steps, int(np.clip(sweeps / n_steps, *_RUNS))


def _around(k: int, tried: list[int]) -> tuple[int, int]:
    """One fit may waste a topic or get by without one, so close neighbours belong too."""
    at = tried.index(k)
    near = [
        other
        for other in tried[max(at - 1, 0) : at + 2]
        if abs(other - k) <= 1 or max(other, k) <= _NEAR * min(other, k)
    ]
    return near[0], near[-1]


def _credible(table: pd.DataFrame) -> tuple[int, int]:
    rows = np.searchsorted(table["posterior"].cumsum(), [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2])
    low, high = table["k"].to_numpy()[rows]
    return int(low), int(high)


def _explain_range(trials: Trials, recommended: tuple[int, int], steady: bool) -> Iterator[str]:
    (low, high), fewest, largest = recommended, trials.fewest, max(trials.by_k)
    yield f"Use K = {low}." if low == high else f"Use K from {low} to {high}."
    if steady:
        yield f"That holds {_LEVEL:.0%} of the posterior over the values tried."
    else:
        yield "That rests on held-out fit."
    n_held = len(np.unique(trials.test_groups))
    yield (
        f"On {n_held:,} held-out documents, K = {fewest} is the smallest whose perplexity "
        f"(left-to-right) is within {NEGLIGIBLE:.0%} or two standard errors of the best."
    )
    if not steady and low < high:
        yield "The range adds its close neighbours, since one fit can waste or miss a topic."
    if largest == (high if steady else fewest):
        yield "It reaches the largest K tried, so more topics may do better still."
    elif not steady and (most := max(filter(trials.rivals_best, trials.by_k))) > high:
        yield f"K = {most} predicts about as well, with more topics to read."


def _explain_evidence(
    table: pd.DataFrame, n_steps: int, priors: tuple[float, float], steady: bool
) -> str:
    doubling = f"doubling the annealing steps, from {n_steps // 2:,} to {n_steps:,},"
    fixed = (
        f"The evidence holds the document prior's sum at {priors[0]:.3g} and the word prior at "
        f"{priors[1]:.3g}."
    )
    if steady:
        return f"The posterior is shown because {doubling} left it unchanged. {fixed}"
    return (
        f"No posterior over K is shown, because {doubling} moved the log evidence by up to "
        f"{table['log_evidence_drift'].abs().max():,.1f}: it has not settled, and is biased low, "
        f"more so at large K. {fixed}"
    )
