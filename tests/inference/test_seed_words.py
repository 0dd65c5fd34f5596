"""Seed words: one model, in which their tokens' topics are observed, for sampling and updating."""

import enumeration
import numpy as np
import pytest
from enumeration import VOCABULARY_SIZE, WORD_PRIOR, as_counts
from generated import planted
from monte_carlo import assert_posterior, draws

import stickbreak as sb

CORPUS, SEEDS, N_DRAWS = [[0, 1], [2, 2, 3], [0, 3]], (1, 3), 20_000
FIXED = {
    "seed_words": [[seed] for seed in SEEDS],
    "learn_priors": False,
    "random_state": 0,
    "topic_word_prior": WORD_PRIOR,
}
thorough = pytest.mark.thorough


def assert_seeded_posterior(model, exact):
    labels = draws(model.set_params(**FIXED).chain(as_counts(CORPUS)), N_DRAWS)
    assert (labels[:, [1, 4, 6]] == [0, 1, 1]).all()
    assert_posterior(labels, exact(WORD_PRIOR))
    with pytest.raises(AssertionError):
        assert_posterior(labels, exact(1.5 * WORD_PRIOR))


@pytest.mark.parametrize("kernel", ["dense", pytest.param("sparse", marks=thorough)])
def test_seeded_lda_matches_enumeration(kernel):
    prior = [1.3, 0.4, 0.15]
    assert_seeded_posterior(
        sb.LDA(3, doc_topic_prior=prior, kernel=kernel),
        lambda eta: enumeration.lda(CORPUS, VOCABULARY_SIZE, prior, eta, SEEDS),
    )


@thorough
@pytest.mark.parametrize(
    "how", [{"kernel": "dense"}, {"kernel": "sparse"}, {"method": "franchise"}], ids=str
)
def test_the_seeded_hdp_matches_enumeration(how):
    assert_seeded_posterior(
        sb.HDP(doc_concentration=0.7, corpus_concentration=1.6, **how),
        lambda eta: enumeration.hdp(CORPUS, VOCABULARY_SIZE, 0.7, 1.6, eta, SEEDS),
    )


@pytest.mark.parametrize(
    "model",
    [sb.LDA(4), sb.LDA(4, method="variational"), sb.HDP(), sb.HDP(method="franchise")],
    ids=str,
)
def test_a_seed_has_its_own_tokens_and_one_more_through_a_fit_and_an_update(model):
    counts, topics = planted(4, n_docs=120)
    seeds = [[topics[0].argmax(), topics[1].argmax()], [topics[2].argmax()]]  # An unlikely pair.
    model.set_params(seed_words=seeds, max_iter=40, random_state=0)
    for end in (80, 120):
        model.partial_fit(counts[:80] if end == 80 else counts[80:])
        found, uses = model.components_ - model.topic_word_prior_, counts[:end].sum(axis=0)
        for topic, words in enumerate(seeds):
            assert found[topic, words] == pytest.approx(uses[words] + 1, abs=0.01)
        assert found.sum() == pytest.approx(uses.sum() + 3, abs=1)


def test_a_seed_of_two_topics_is_held_by_neither():
    counts = np.array([[5, 5, 0]] * 20 + [[5, 0, 5]] * 20)
    model = sb.LDA(2, seed_words=[[0, 1], [0, 2]], max_iter=100, random_state=0).fit(counts)
    assert model.components_[:, 0] == pytest.approx([100, 100], abs=25)
