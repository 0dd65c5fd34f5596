"""The evidence of a corpus under LDA, by annealed importance sampling (Neal 2001)."""

import numpy as np

from stickbreak.arrays import Floats
from stickbreak.inference.held_out.likelihood import log_mean
from stickbreak.inference.tokens import Tokens
from stickbreak.kernels.topics.tempered_sweep import Tempered, anneal_corpus
from stickbreak.parallel.threads import Threads

_WORK_A_CALL = 20_000_000  # Tokens times topics: a small fraction of a second, for Ctrl-C's sake.


def log_evidence(
    tokens: Tokens,
    n_topics: int,
    doc_concentration: float,
    word_prior: float,
    *,
    n_steps: int,
    n_runs: int,
    rng: np.random.Generator,
    threads: Threads,
) -> tuple[float, float]:
    """Estimate ln p(words | n_topics) under symmetric priors; return it and its standard error.

    The estimate of the evidence is unbiased, but its logarithm is low. On a large corpus it is
    lower by far more than the error shows, and only more steps reveal that.
    """
    n_tokens, n_words = len(tokens.words), len(tokens.frequencies)
    doc_prior, chunk = doc_concentration / n_topics, 1 + _WORK_A_CALL // (n_tokens * n_topics)

    def table(most: int, prior: float) -> Tempered:
        logs = np.log(np.arange(most + 1) + prior)
        return Tempered(logs, np.ones_like(logs), np.exp(logs / n_steps))

    def run(seed: int) -> Floats:
        topics, changes = np.full(n_tokens, -1, np.int32), np.zeros(n_steps)
        counts, totals = np.zeros((n_words, n_topics), np.int32), np.zeros(n_topics, np.int32)
        tables = table(tokens.frequencies.max(), word_prior), table(n_tokens, n_words * word_prior)
        state, own = (topics, counts, totals), np.random.default_rng(seed)
        for first in range(0, n_steps, chunk):
            stream, part = int(own.integers(2**63)), changes[first : first + chunk]
            anneal_corpus(tokens.doc_starts, tokens.words, *state, doc_prior, *tables, stream, part)
        return changes.cumsum()

    # With equal steps in the power, a run's log weight is its mean log likelihood.
    paths = threads.map(run, rng.integers(2**63, size=n_runs).tolist())
    value, error = log_mean(np.mean(paths, axis=1))
    return float(value), float(error)
