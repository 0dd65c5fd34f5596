"""The mixture's sweeps for very many documents, here forced on a few."""

import enumeration
import numpy as np
import pytest
from enumeration import VOCABULARY_SIZE, WORD_PRIOR, as_counts
from internals import first_chain
from monte_carlo import assert_mean, assert_posterior, draws
from sklearn.metrics import adjusted_rand_score

import stickbreak as sb
from stickbreak.inference.dp_mixture import many_documents, sampler
from stickbreak.kernels.mixtures.independent_documents import NEW, draw_labels

ALPHA = 0.8
DOCS = [[0, 0, 1], [0, 1, 0, 0], [2, 3], [3, 3, 2], [1, 2], [0], [2, 2, 2, 3]]
FIXED = {"concentration": ALPHA, "word_prior": WORD_PRIOR, "learn_priors": False, "random_state": 0}


@pytest.fixture(autouse=True)
def any_are_many(monkeypatch):
    monkeypatch.setattr(many_documents, "_MANY", 1)
    monkeypatch.setattr(many_documents, "_TOKENS_A_WORD", 0)


def test_drawn_clusters_match_enumeration():
    model = sb.DPMultinomialMixture(moves=["gibbs"], n_jobs=1, **FIXED)
    labels = draws(model.chain(as_counts(DOCS)), 40_000)
    assert_posterior(
        labels, enumeration.dp_multinomial(DOCS, [0], VOCABULARY_SIZE, ALPHA, WORD_PRIOR)
    )
    wrong = enumeration.dp_multinomial(DOCS, [0], VOCABULARY_SIZE, 1.25 * ALPHA, WORD_PRIOR)
    with pytest.raises(AssertionError):
        assert_posterior(labels, wrong)


def test_a_stale_draw_is_from_the_collapsed_conditional():
    chain, counts = first_chain(sb.DPMultinomialMixture(**FIXED), as_counts(DOCS)), as_counts(DOCS)
    labels = np.array([0, 0, 1, 1, 2, 0, 1], np.int32)  # The fifth is alone.
    family = chain.components.family(labels, 4)
    family, sizes = family._replace(totals=family.totals.astype(float)), np.array([3.0, 3, 1, 0])
    drawn = np.empty((20_000, 7), np.int32)
    for seed, row in enumerate(drawn):
        draw_labels(family, labels, sizes, ALPHA, 0, 7, row, 7919 * seed)

    prior = np.full(VOCABULARY_SIZE, WORD_PRIOR)
    for item, doc in enumerate(counts):
        others = [(labels == k) & (np.arange(7) != item) for k in range(4)]
        weights = np.array([members.sum() for members in others], float)
        weights[weights.argmin()] = ALPHA
        held = np.array([counts[members].sum(axis=0) for members in others])
        weights *= np.exp(
            enumeration.log_polya(held + doc, prior) - enumeration.log_polya(held, prior)
        )
        assert_mean(drawn[:, [item]] == [0, 1, 2, NEW], weights / weights.sum())


@pytest.mark.parametrize("start", [1, 300])
def test_planted_clusters_are_found_alike_on_any_threads(start, monkeypatch):
    monkeypatch.setattr(sampler, "_SMALL", 20)
    rng = np.random.default_rng(0)
    truth = rng.integers(12, size=3000)
    counts = rng.multinomial(12, rng.dirichlet(np.full(400, 0.03), 12)[truth])
    alone, shared = (
        sb.DPMultinomialMixture(n_components_init=start, n_jobs=n, random_state=0).fit(counts)
        for n in (1, 3)
    )
    assert adjusted_rand_score(truth, alone.labels_) > 0.99
    assert np.array_equal(alone.components_, shared.components_)


def test_a_long_document_that_is_alone_can_join_its_like():
    counts = np.random.default_rng(0).poisson(0.5, (21, 6000))
    chain = first_chain(sb.DPMultinomialMixture(**FIXED | {"word_prior": 0.01}), counts)
    labels, drawn = np.int32([0] * 20 + [1]), np.empty(21, np.int32)
    family = chain.components.family(labels, 3)
    family = family._replace(totals=family.totals.astype(float))
    draw_labels(family, labels, np.array([20.0, 1, 0]), ALPHA, 0, 21, drawn, 0)
    assert not drawn.any()
