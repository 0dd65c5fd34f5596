"""Evidence and the posteriors over K, against enumeration."""

import numpy as np
import pytest
from enumeration import CORPUS, WORD_PRIOR, as_counts, lda, lda_document, lda_topic_count
from frozen import PRIOR, TOPICS, frozen
from generated import planted
from monte_carlo import ERRORS, assert_mean

import stickbreak as sb
from stickbreak.evaluation.choose_k.posterior import average_over_k, corpus_posterior
from stickbreak.inference.held_out.lda_evidence import log_evidence
from stickbreak.inference.tokens import Tokens
from stickbreak.parallel.threads import Threads
from stickbreak.validation import word_counts

PRIORS, KS = (0.9, WORD_PRIOR), [1, 2, 3, 4]


def posterior(counts, n_steps, n_runs, n_threads=1):
    with Threads(n_threads) as threads:
        effort = {"n_steps": n_steps, "n_runs": n_runs, "rng": np.random.default_rng(0)}
        return corpus_posterior(word_counts(counts), KS, PRIORS, threads=threads, **effort)


@pytest.mark.portable
def test_the_evidence_is_unbiased_even_with_few_steps():
    tokens = Tokens.from_counts(word_counts(as_counts(CORPUS)))
    effort = {"n_steps": 3, "n_runs": 20, "rng": np.random.default_rng(0), "threads": Threads()}
    found = np.array([log_evidence(tokens, 3, *PRIORS, **effort)[0] for _ in range(400)])
    assert_mean(np.exp(found - lda(CORPUS, 5, [0.3] * 3, WORD_PRIOR)["log_evidence"]), 1)


def test_the_posterior_matches_enumeration_on_any_number_of_threads():
    exact = lda_topic_count(CORPUS, 5, [[0.9 / k] * k for k in KS], WORD_PRIOR)
    table = posterior(as_counts(CORPUS), 2000, 32)
    gaps = np.abs(table["log_evidence"] - exact["log_evidences"])
    assert (gaps <= ERRORS * table["log_evidence_error"] + 1e-9).all()
    assert table["posterior"].to_numpy() == pytest.approx(exact["posterior"], abs=0.01)
    assert table.equals(posterior(as_counts(CORPUS), 2000, 32, n_threads=3))


def test_one_token_leaves_the_prior():
    assert posterior([[0, 1, 0]], 10, 2)["posterior"].to_numpy() == pytest.approx(0.25)


def test_no_posterior_is_given_while_more_steps_move_the_evidence():
    table = posterior(planted(3, n_docs=100)[0], 20, 2)
    assert table["posterior"].isna().all()
    assert (table["log_evidence_drift"][1:] > 1).all()


def test_each_document_chooses_its_own_k():
    sizes, prior = (1, 2, 3), np.array([5, 3, 2])
    joint = [
        [lda_document(doc, PRIOR[:k], TOPICS[:k])["log_evidence"] for k in sizes] for doc in CORPUS
    ]
    joint = np.exp(joint) * prior / 10
    models = [frozen(PRIOR[:k], TOPICS[:k]) for k in sizes]
    found = average_over_k(models, as_counts(CORPUS), prior, effort=5000)
    assert found.log_probabilities == pytest.approx(np.log(joint.sum(axis=1)), abs=0.03)
    assert found.posterior == pytest.approx(joint / joint.sum(axis=1, keepdims=True), abs=0.01)
    with pytest.raises(sb.InputError, match="positive weight"):
        average_over_k(models, as_counts(CORPUS), [1, 1])
