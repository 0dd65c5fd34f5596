"""Posteriors over the number of topics: one for a whole corpus, and one for each document."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from stickbreak.arrays import CountMatrix, Floats
from stickbreak.errors import InputError
from stickbreak.inference.held_out.lda_evidence import log_evidence
from stickbreak.inference.tokens import Tokens
from stickbreak.models.lda import LDA
from stickbreak.parallel.threads import Threads

_MOST_CHANGE = 0.05  # Of the posterior, in total variation.
_MOST_DRIFT = 1.0  # Of any log evidence.


class Average(NamedTuple):
    log_probabilities: Floats  # (n_docs,) under the mixture of the models
    posterior: Floats  # (n_docs, n_models)


def average_over_k(
    models: Sequence[LDA], X: Any, prior: ArrayLike | None = None, *, effort: int | None = None
) -> Average:
    """Let each document choose among fitted models that share a vocabulary.

    This is a model of its own, in which each document first draws its number of topics from
    `prior`: one weight a model, equal by default. Likelihoods are left-to-right estimates,
    with `effort` particles. The result has each document's `log_probabilities` and `posterior`.
    """
    if not models:
        raise InputError("There are no models to average; give one or more fitted ones.")
    weights = np.ones(len(models)) if prior is None else np.asarray(prior, float)
    if weights.shape != (len(models),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(f"prior must hold a positive weight for each of the {len(models)} models.")
    joint = np.column_stack(
        [model.log_likelihood(X, effort=effort).log_probabilities for model in models]
    )
    joint += np.log(weights / weights.sum())
    return Average(logsumexp(joint, axis=1), softmax(joint, axis=1))


def corpus_posterior(
    counts: CountMatrix,
    ks: Sequence[int],
    priors: tuple[float, float],
    *,
    n_steps: int,
    n_runs: int,
    rng: np.random.Generator,
    threads: Threads,
    on_k: Callable[[int], None] = lambda _: None,
) -> pd.DataFrame:
    """Tabulate the log evidence, its error, its drift and the posterior, under a uniform prior.

    `priors` are the sum of the document prior and the word prior, which stay fixed as K varies.
    The drift is the change from half of `n_steps` to all of them. Unless that leaves the posterior
    unchanged, it is NaN. Two posteriors can agree on one K merely because both estimates are
    biased the same way, so the evidences must agree too.
    """
    tokens, rows = Tokens.from_counts(counts, 1), []
    for k in ks:
        on_k(k)
        (rough, _), (value, error) = (
            log_evidence(tokens, k, *priors, n_steps=n, n_runs=n_runs, rng=rng, threads=threads)
            for n in (n_steps // 2, n_steps)
        )
        rows.append((value, error, value - rough))
    values, errors, drifts = np.transpose(rows)
    posterior = softmax(values)
    change = np.abs(posterior - softmax(values - drifts)).sum() / 2
    steady = change <= _MOST_CHANGE and np.abs(drifts).max() <= _MOST_DRIFT
    return pd.DataFrame(
        {
            "log_evidence": values,
            "log_evidence_error": errors,
            "log_evidence_drift": drifts,
            "posterior": posterior if steady else np.nan,
        }
    )
