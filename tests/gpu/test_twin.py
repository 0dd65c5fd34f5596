"""The slow twin, which the kernels must equal, has the enumerated posterior."""

import enumeration
import pytest
from enumeration import CORPUS, VOCABULARY_SIZE, WORD_PRIOR, as_counts
from gpu_twin import TwinSweeper
from internals import first_chain
from monte_carlo import assert_posterior, draws

import stickbreak as sb
from stickbreak.models.base import endless_sweeps

FIXED = {"learn_priors": False, "random_state": 0, "topic_word_prior": WORD_PRIOR, "n_jobs": 1}
SKEWED, X = [1.3, 0.4, 0.15], as_counts(CORPUS)


def twin_draws(model, n):
    return draws(endless_sweeps(first_chain(model, X, backend=TwinSweeper), model._request(X)), n)


def test_lda():
    labels = twin_draws(sb.LDA(3, doc_topic_prior=SKEWED, **FIXED), 30_000)
    assert_posterior(labels, enumeration.lda(CORPUS, VOCABULARY_SIZE, SKEWED, WORD_PRIOR))
    with pytest.raises(AssertionError):
        assert_posterior(
            labels, enumeration.lda(CORPUS, VOCABULARY_SIZE, SKEWED, 1.25 * WORD_PRIOR)
        )


def test_the_hdp():
    model = sb.HDP(doc_concentration=0.7, corpus_concentration=1.6, n_components_init=3, **FIXED)
    labels = twin_draws(model, 60_000)
    assert_posterior(labels, enumeration.hdp(CORPUS, VOCABULARY_SIZE, 0.7, 1.6, WORD_PRIOR))
    with pytest.raises(AssertionError):
        assert_posterior(labels, enumeration.hdp(CORPUS, VOCABULARY_SIZE, 0.7, 2.0, WORD_PRIOR))
