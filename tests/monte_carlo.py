"""Comparing a chain with an exact answer, within the chain's own Monte Carlo error."""

from itertools import islice

import numpy as np

N_BATCHES, ERRORS, NEVER_BEYOND = 40, 4.5, 0.02


def draws(chain, n, burn_in=100):
    return np.array(list(islice(chain, burn_in, burn_in + n)))


def mean_and_error(values):
    """The mean of correlated draws, and its standard error by batch means."""
    batches = np.array([batch.mean(axis=0) for batch in np.array_split(values, N_BATCHES)])
    return batches.mean(axis=0), batches.std(axis=0, ddof=1) / np.sqrt(N_BATCHES)


def assert_mean(values, expected, never_beyond=np.inf):
    mean, error = mean_and_error(values)
    gap = np.abs(mean - expected)
    # An event too rare to have occurred shows no error, hence the few draws' worth on top.
    allowed = np.minimum(ERRORS * error + 10 / len(values), never_beyond)
    assert (gap <= allowed).all(), (
        f"off by {gap.max():.4f}; allowed {allowed.flat[gap.argmax()]:.4f}"
    )


def assert_posterior(labels, exact):
    """Compare draws of shape (n_draws, n_items) on co-assignment and the number of components."""
    assert_mean(labels[:, :, None] == labels[:, None, :], exact["co_assignment"], NEVER_BEYOND)
    occupied = 1 + (np.diff(np.sort(labels), axis=1) > 0).sum(axis=1)
    assert_mean(occupied[:, None] == 1 + np.arange(len(exact["p_k"])), exact["p_k"], NEVER_BEYOND)
