"""The topic samplers against enumerated posteriors."""

import enumeration
import numpy as np
import pytest
from enumeration import CORPUS, VOCABULARY_SIZE, WORD_PRIOR, as_counts
from monte_carlo import assert_mean, assert_posterior, draws
from scipy.special import gammaln

import stickbreak as sb
from stickbreak.inference import concentrations
from stickbreak.inference.held_out.fold_in import fold_in
from stickbreak.parallel.threads import Threads
from stickbreak.validation import word_counts

N_DRAWS = 30_000
FIXED = {"learn_priors": False, "random_state": 0, "topic_word_prior": WORD_PRIOR}
SKEWED = [1.3, 0.4, 0.15]


BOTH_KERNELS = pytest.mark.parametrize("kernel", ["dense", "sparse"])


def exact_hdp(alpha=0.7, gamma=1.6):
    return enumeration.hdp(CORPUS, VOCABULARY_SIZE, alpha, gamma, WORD_PRIOR)


def hdp_draws(alpha=0.7, gamma=1.6, **parameters):
    model = sb.HDP(doc_concentration=alpha, corpus_concentration=gamma, **FIXED, **parameters)
    return draws(model.chain(as_counts(CORPUS)), N_DRAWS)


@pytest.mark.parametrize(
    ("prior", "kernel"), [([0.5] * 3, "dense"), (SKEWED, "dense"), (SKEWED, "sparse")]
)
def test_lda_matches_enumeration(prior, kernel):
    labels = draws(
        sb.LDA(3, doc_topic_prior=prior, kernel=kernel, **FIXED).chain(as_counts(CORPUS)), N_DRAWS
    )
    assert_posterior(labels, enumeration.lda(CORPUS, VOCABULARY_SIZE, prior, WORD_PRIOR))
    with pytest.raises(AssertionError):
        assert_posterior(labels, enumeration.lda(CORPUS, VOCABULARY_SIZE, prior, 1.25 * WORD_PRIOR))


@pytest.mark.parametrize(("start", "kernel"), [(100, "dense"), (1, "sparse")])
def test_hdp_matches_enumeration(start, kernel):
    labels = hdp_draws(n_components_init=start, kernel=kernel)
    assert_posterior(labels, exact_hdp())
    with pytest.raises(AssertionError):
        assert_posterior(labels, exact_hdp(gamma=2.0))


@pytest.mark.thorough
@BOTH_KERNELS
def test_hdp_is_exact_when_sweeps_open_many_topics_and_pause_for_room(kernel):
    assert_posterior(hdp_draws(20, 15, kernel=kernel), exact_hdp(20, 15))


@pytest.mark.parametrize(
    ("n_groups", "sizes"), [(4, [30]), (9, [5, 0, 12, 1, 7]), (11, [3, 0, 2, 4, 1, 4])]
)
def test_concentrations_match_quadrature(n_groups, sizes):
    grid, sizes = np.linspace(1e-4, 80, 40_000), np.array(sizes)
    log_density = (concentrations.SHAPE - 1 + n_groups) * np.log(grid) - concentrations.RATE * grid
    log_density += sum(gammaln(grid) - gammaln(grid + size) for size in sizes)
    density = np.exp(log_density - log_density.max())
    rng, values = np.random.default_rng(0), [1.0]
    for _ in range(N_DRAWS):
        values.append(concentrations.resample_concentration(values[-1], n_groups, sizes, rng))
    moments = np.array([grid, np.log(grid)]) @ density / density.sum()
    assert_mean(np.c_[values, np.log(values)], moments)


PRIOR = np.array([0.6, 0.25, 0.1])
TOPICS = np.array([[11, 6, 1, 1, 1], [1, 2, 9, 7, 1], [4, 1, 1, 5, 9]]) / 20


def folded_in(doc):
    return fold_in(word_counts(as_counts([doc])), TOPICS, PRIOR, Threads()).shares[0]


@pytest.mark.parametrize("word", range(5))
def test_folding_in_one_token_is_exact(word):
    exact = enumeration.lda_document([word], PRIOR, TOPICS)["mean_theta"]
    assert folded_in([word]) == pytest.approx(exact, abs=1e-6)


def test_folding_in_reaches_the_variational_fixed_point_with_the_documented_error():
    doc = [0, 3, 1, 0, 4, 3, 2]
    shares = np.zeros((len(doc), 3))
    for i in [*range(len(doc))] * 200:
        weights = (shares.sum(axis=0) - shares[i] + PRIOR) * TOPICS[:, doc[i]]
        shares[i] = weights / weights.sum()
    twin = (shares.sum(axis=0) + PRIOR) / (len(doc) + PRIOR.sum())
    assert folded_in(doc) == pytest.approx(twin, abs=2e-3)
    exact = enumeration.lda_document(doc, PRIOR, TOPICS)["mean_theta"]
    assert np.abs(twin - exact).max().round(2) == 0.06
