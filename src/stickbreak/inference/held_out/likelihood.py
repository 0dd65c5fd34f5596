"""The probability of documents under frozen topics, with the Monte Carlo error of each."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from stickbreak.arrays import CountMatrix, Floats, Ints
from stickbreak.inference.variational.e_step import CompactCounts
from stickbreak.kernels.topics import likelihood as kernels
from stickbreak.kernels.vectors import LANES, padded
from stickbreak.parallel.threads import Threads

ESTIMATORS = "left-to-right", "completion", "annealed"
_FILTERS = 4
_PARTICLES_A_TOPIC, _MOST_PARTICLES = 8, 256
_STEPS = 500
_FLOOR = 1e-18  # Smaller probabilities would have squares that are not normal in float32.


class Likelihoods(NamedTuple):
    """Estimates for each document. Errors are from Monte Carlo noise, not from the sample."""

    log_probabilities: Floats  # (n_docs,) of the scored tokens, as a sequence
    errors: Floats  # (n_docs,)
    n_tokens: Ints  # (n_docs,) how many were scored
    estimator: str


def estimate(
    counts: CountMatrix,
    topic_word: Floats,
    doc_prior: Floats,
    estimator: str,
    effort: int | None,
    seed: int,
    threads: Threads,
) -> Likelihoods:
    """`effort` is the number of particles in each filter, or of annealing steps."""
    batch, n_topics, annealed = CompactCounts.of(counts), len(doc_prior), estimator == "annealed"
    if annealed:
        n_runs, effort = LANES, effort or _STEPS
    else:
        n_runs = _FILTERS
        effort = padded(effort or min(_PARTICLES_A_TOPIC * n_topics, _MOST_PARTICLES))
    lengths = np.asarray(counts.sum(axis=1, dtype=np.int64))
    n_given = lengths // 2 if estimator == "completion" else np.zeros_like(lengths)
    word_topic = np.ascontiguousarray(topic_word[:, batch.words].T.clip(_FLOOR), np.float32)
    prior, row_starts = doc_prior.astype(np.float32), counts.indptr.astype(np.int64)
    runs = np.zeros((len(lengths), n_runs))

    def run(docs: tuple[int, int]) -> None:
        starts, part = row_starts[docs[0] : docs[1] + 1], slice(*docs)
        kernels.estimate(
            starts,
            batch.counts.indices,
            counts.indices,
            counts.data,
            n_given[part],
            word_topic,
            prior,
            annealed,
            effort,
            seed,
            runs[part],
        )

    if n_topics == 1 and estimator != "completion":  # There is nothing to estimate.
        runs += (batch.counts @ np.log(word_topic[:, 0], dtype=np.float64))[:, None]
    else:
        threads.map(run, batch.tasks(n_topics * effort * n_runs // LANES**2 + 1))
    return Likelihoods(*log_mean(runs), lengths - n_given, estimator)


def log_mean(runs: Floats) -> tuple[Floats, Floats]:
    """Average estimates on the probability scale, given their logs on the last axis.

    The error is the jackknife's. The delta method's cannot exceed 1, however far apart they are.
    """
    n = runs.shape[-1]
    others = np.stack([logsumexp(np.delete(runs, run, -1), -1) for run in range(n)], -1)
    return logsumexp(runs, -1) - np.log(n), others.std(axis=-1) * np.sqrt(n - 1)
