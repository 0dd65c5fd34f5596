import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import stickbreak as sb
from stickbreak.evaluation import quality
from stickbreak.inference.held_out.likelihood import Likelihoods

COUNTS = sparse.csr_array(
    [[2, 1, 0, 1, 0], [1, 3, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 1, 2, 0]]
)


def topics_of(*pairs):
    return np.eye(5)[list(pairs)].mean(axis=1)


def test_coherence_of_words_that_always_never_and_sometimes_meet():
    found = quality.coherence(topics_of((0, 1), (0, 2), (2, 3)), COUNTS, top=2)
    assert found == pytest.approx([1, -1, np.log(4 / 3) / np.log(2)])


def test_an_absent_top_word_scores_zero_with_a_warning():
    with pytest.warns(sb.StickbreakWarning, match="lacks 1 of"):
        assert quality.coherence(topics_of((0, 4)), COUNTS, top=2).tolist() == [0]


@pytest.mark.filterwarnings("ignore:The corpus lacks")
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 4), st.integers(1, 12), st.integers(1, 5), st.integers(0, 99))
def test_measures_stay_in_range(n_topics, n_words, n_docs, seed):
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(n_words, 0.01), n_topics)
    counts = sparse.csr_array(rng.poisson(1, (n_docs, n_words)))
    assert (np.abs(quality.coherence(topics, counts)) <= 1 + 1e-12).all()
    ranked, all_ = np.argsort(-topics)[:, :10], np.ones(n_topics, bool)
    for scores in (quality.exclusivity(ranked, topics, all_), quality.diversity(ranked, all_)):
        assert ((scores > 0) & (scores <= 1)).all()


def test_exclusivity_and_diversity():
    topics = np.array([[0.6, 0.4, 0, 0, 0], [0.2, 0, 0.8, 0, 0], [0, 0, 0, 0.5, 0.5]])
    ranked, all_ = np.argsort(-topics)[:, :2], np.ones(3, bool)
    assert quality.exclusivity(ranked, topics, all_) == pytest.approx([0.875, 0.625, 1])
    assert quality.diversity(ranked, all_) == pytest.approx([0.75, 0.75, 1])


def test_agreement_ignores_names_and_rows_without_a_label():
    assert quality.agreement(["a", "a", "b", None, "b"], [7, 7, 2, 2, np.nan]) == (1, 1, 3)
    assert quality.agreement(list("aabb"), [0, 1, 0, 1]) == pytest.approx((0, -0.5, 4))


def test_perplexity_names_its_estimator_and_counts_documents_as_units():
    logs, errors = np.array([-2.0, 0, -6.0]), np.array([0.3, 0, 0.4])
    found = quality.perplexity(Likelihoods(logs, errors, np.array([2, 0, 2]), "annealed"))
    assert found[:3] == pytest.approx(np.exp(2) * np.array([1, 1, 0.125]))
    assert found[3:] == ("annealed", 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: quality.coherence(np.eye(3), COUNTS), "vocabulary"),
        (lambda: quality.agreement([1], [1, 2]), "1 labels for 2 rows"),
        (lambda: quality.agreement([None], [1]), "nothing to compare"),
        (lambda: quality.perplexity(Likelihoods(*np.zeros((3, 1)), "annealed")), "none can be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sb.InputError, match=message):
        call()
