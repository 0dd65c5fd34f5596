"""What only a real GPU is fast enough for, and what only its races could spoil."""

import os
import subprocess
import sys

import enumeration
import numpy as np
import pytest
from enumeration import CORPUS, VOCABULARY_SIZE, WORD_PRIOR, as_counts
from generated import planted, recovered
from gpu_twin import table_of
from internals import first_chain
from monte_carlo import assert_posterior, draws
from numba import config
from sklearn.base import clone

import stickbreak as sb
from stickbreak.gpu import driver
from stickbreak.gpu.sweeper import CudaSweeper
from stickbreak.inference.schedule import Stage, Step
from stickbreak.models.base import fitted_model
from stickbreak.parallel.threads import ONE_THREAD

pytestmark = pytest.mark.skipif(config.ENABLE_CUDASIM, reason="`make test-gpu` runs these")

GPU = {"device": "cuda", "random_state": 0}
FIXED = {"learn_priors": False, "topic_word_prior": WORD_PRIOR, **GPU}
SKEWED, X = [1.3, 0.4, 0.15], as_counts(CORPUS)
COUNTS, TOPICS = planted(20, n_docs=3000, n_words=1000, length=100)


@pytest.mark.parametrize("seeds", [(), (1, 3)])
def test_lda_matches_enumeration(seeds):
    model = sb.LDA(3, doc_topic_prior=SKEWED, seed_words=[[s] for s in seeds] or None, **FIXED)
    labels = draws(model.chain(X), 30_000)
    assert_posterior(labels, enumeration.lda(CORPUS, VOCABULARY_SIZE, SKEWED, WORD_PRIOR, seeds))
    wrong = enumeration.lda(CORPUS, VOCABULARY_SIZE, SKEWED, 1.5 * WORD_PRIOR, seeds)
    with pytest.raises(AssertionError):
        assert_posterior(labels, wrong)


def test_the_hdp_matches_enumeration():
    model = sb.HDP(doc_concentration=0.7, corpus_concentration=1.6, **FIXED)
    labels = draws(model.chain(X), 60_000)
    assert_posterior(labels, enumeration.hdp(CORPUS, VOCABULARY_SIZE, 0.7, 1.6, WORD_PRIOR))
    with pytest.raises(AssertionError):
        assert_posterior(labels, enumeration.hdp(CORPUS, VOCABULARY_SIZE, 0.7, 2.0, WORD_PRIOR))


@pytest.mark.parametrize("start", [2, 200])
def test_planted_topics_are_found_and_one_seed_gives_one_result(start):
    model = sb.HDP(n_components_init=start, **GPU)
    first, second = (clone(model).fit(COUNTS) for _ in range(2))
    assert recovered(TOPICS, first.topic_word_[fitted_model(first).major]) == 20
    assert fitted_model(first).major.sum() == 20
    assert first.trace_.equals(second.trace_)
    assert np.array_equal(first.components_, second.components_)
    assert np.array_equal(first.doc_topic_, second.doc_topic_)
    assert np.array_equal(first.transform(COUNTS), second.transform(COUNTS))


def test_noise_has_no_structure():
    noise = np.random.default_rng(0).multinomial(100, TOPICS.mean(axis=0), 1000)
    with pytest.warns(sb.StickbreakWarning, match="no structure"):
        assert sb.HDP(**GPU).fit(noise).n_components_ == 1


@pytest.mark.parametrize("prior", [1e-10, 1e8])
@pytest.mark.parametrize("n_topics", [33, 1000])
def test_counts_equal_a_recount(n_topics, prior):
    priors = {"topic_word_prior": prior, "doc_concentration": prior}
    chain = first_chain(
        sb.HDP(n_components_init=n_topics, **priors, **GPU), COUNTS, None, CudaSweeper
    )
    for number in range(1, 22):
        chain.sweep(Step(number, Stage.SEARCH if number < 13 else Stage.SAMPLE), ONE_THREAD)
    counts = chain.counts
    counted = table_of(counts.tokens, chain.assignments(), counts.width)
    assert np.array_equal(counts.table.to_sparse().toarray(), counted)
    assert np.array_equal(counts.topic_totals, counted.sum(axis=0))
    assert (counts.doc_prior[counts.topic_totals > 0] > 0).all()


def test_the_most_topics_fit():
    model = sb.LDA(driver.MOST_TOPICS, max_iter=4, **GPU).fit(COUNTS)
    assert fitted_model(model).word_counts.sum(axis=0) == pytest.approx(COUNTS.sum(axis=0), 1e-4)


def test_memory_that_runs_out_later_is_explained():
    with pytest.raises(sb.InputError, match=r"4,000\.0 GB of the GPU's memory"):
        driver.zeros((10**12,), np.int32)


def test_kernels_are_kept_on_disk_and_a_spoilt_file_is_forgiven(tmp_path):
    script = """
from stickbreak.gpu.driver import downloaded, uploaded
from stickbreak.kernels.cuda.tables import relabel
relabel(1, topics := uploaded([0, 1]), uploaded([7, 5]))
print(*downloaded(topics), len(relabel._compiled.stats.cache_hits))
"""
    line, environment = [sys.executable, "-c", script], os.environ | {"NUMBA_CACHE_DIR": tmp_path}
    printed = [subprocess.check_output(line, env=environment, text=True) for _ in range(2)]
    for file in tmp_path.rglob("*.nb[ci]"):
        file.write_bytes(file.read_bytes()[:20])
    printed.append(subprocess.check_output(line, env=environment, text=True))
    assert printed == ["7 5 0\n", "7 5 1\n", "7 5 0\n"]
