"""The mixture sampler, each of its moves, and its scores against enumeration."""

import enumeration
import numpy as np
import pytest
from enumeration import VOCABULARY_SIZE, WORD_PRIOR, as_counts
from hypothesis import given, settings
from hypothesis import strategies as st
from internals import first_chain
from monte_carlo import assert_mean, assert_posterior, draws
from scipy import stats
from scipy.special import softmax

import stickbreak as sb
from stickbreak.inference import concentrations
from stickbreak.inference.dp_mixture.rows.gaussian_components import GaussianComponents
from stickbreak.inference.dp_mixture.rows.gaussian_prior import GaussianPrior
from stickbreak.inference.dp_mixture.rows.row_components import RowComponents
from stickbreak.inference.dp_mixture.rows.slice_step import least_distances
from stickbreak.inference.dp_mixture.sampler import PartitionSampler
from stickbreak.inference.moments import Moments
from stickbreak.inference.schedule import Stage, Step
from stickbreak.kernels.mixtures.multinomial import Multinomial
from stickbreak.kernels.mixtures.scores import score_items
from stickbreak.models.base import fitted_model
from stickbreak.parallel.threads import Threads

ALPHA, N_DRAWS = 0.8, 25_000
DOCS = [[0, 0, 1], [0, 1, 0, 0], [2, 3], [3, 3, 2], [1, 2], [0], [2, 2, 2, 3]]
PLANE = np.array(
    [
        [-1.2, -0.9],
        [-0.8, -1.3],
        [-1.5, -0.6],
        [0.1, 0.2],
        [1.1, 1.4],
        [1.6, 0.9],
        [1.3, -0.4],
        [0.8, 0.7],
    ]
)
LINE = np.array([[-1.9], [-1.4], [-1.1], [0.2], [1.3], [1.7], [2.4], [0.9]])
PRIORS = {1: ([0.3], 0.25, 3.5, [[1.2]]), 2: ([0.2, -0.1], 0.4, 4.5, [[1.5, 0.4], [0.4, 1.1]])}
FIXED = {"concentration": ALPHA, "learn_priors": False, "random_state": 0, "n_jobs": 1}


def words(**parameters):
    return sb.DPMultinomialMixture(word_prior=WORD_PRIOR, **FIXED | parameters)


def gaussians(n_features, **parameters):
    names = "mean_prior", "mean_precision_prior", "degrees_of_freedom_prior", "covariance_prior"
    return sb.DPGaussianMixture(
        **dict(zip(names, PRIORS[n_features], strict=True)) | FIXED | parameters
    )


def exact_words(alpha=ALPHA):
    return enumeration.dp_multinomial(DOCS, [0], VOCABULARY_SIZE, alpha, WORD_PRIOR)


def exact_gaussians(points, alpha=ALPHA):
    return enumeration.dp_gaussian(points[:-1], points[-1], alpha, *PRIORS[points.shape[1]])


@pytest.mark.parametrize("moves", [["gibbs"], ["split_merge"], None])
def test_words_match_enumeration(moves):
    labels = draws(words(moves=moves).chain(as_counts(DOCS)), N_DRAWS)
    assert_posterior(labels, exact_words())
    with pytest.raises(AssertionError):
        assert_posterior(labels, exact_words(1.25 * ALPHA))


@pytest.mark.parametrize(
    ("points", "moves", "n_draws"),
    [
        (LINE, None, N_DRAWS),
        (PLANE, ["gibbs"], N_DRAWS),
        (PLANE, ["split_merge"], N_DRAWS),
        (PLANE[3:], ["slice"], N_DRAWS),
        # The slice sampler's draws are far more correlated.
        pytest.param(PLANE[1:], ["slice"], 3 * N_DRAWS, marks=pytest.mark.thorough),
        pytest.param(PLANE, ["gibbs", "slice"], N_DRAWS, marks=pytest.mark.thorough),
    ],
)
def test_gaussians_match_enumeration(points, moves, n_draws):
    labels = draws(gaussians(points.shape[1], moves=moves).chain(points[:-1]), n_draws)
    assert_posterior(labels, exact_gaussians(points))
    with pytest.raises(AssertionError):
        assert_posterior(labels, exact_gaussians(points, 1.25 * ALPHA))


def test_diagonal_gaussians_are_a_product_of_lines():
    mean, precision, freedom, scatter = PRIORS[2]
    lines = [
        enumeration.gaussian_score(
            PLANE[:, [d]], np.array([mean[d]]), precision, freedom, np.array([[scatter[d][d]]])
        )
        for d in range(2)
    ]
    exact = enumeration.dp_mixture(7, ALPHA, lambda block: sum(line(block) for line in lines))
    chain = gaussians(2, covariance_type="diag", moves=["gibbs", "split_merge"]).chain(PLANE[:-1])
    assert_posterior(draws(chain, N_DRAWS // 2), exact)


@pytest.mark.thorough
def test_the_learned_concentration_matches_quadrature():
    grid = np.exp(np.linspace(-6, 5, 60))
    cases = [
        enumeration.dp_multinomial(DOCS[:5], [0], VOCABULARY_SIZE, a, WORD_PRIOR) for a in grid
    ]
    log_prior = concentrations.SHAPE * np.log(grid) - concentrations.RATE * grid
    weights = softmax(log_prior + [case["log_evidence"] for case in cases])
    exact = {
        name: np.tensordot(weights, [case[name] for case in cases], 1)
        for name in ("p_k", "co_assignment")
    }
    assert_posterior(draws(words(learn_priors=True).chain(as_counts(DOCS[:5])), N_DRAWS), exact)


@pytest.mark.thorough
def test_geweke_with_the_base_measure_learned():
    """Redrawing the points after each sweep must leave the hyperpriors unchanged."""
    rng, rows = np.random.default_rng(0), []
    base = GaussianPrior(np.zeros((1, 2)), np.eye(2)[None], 1.0, 4.0)
    components = GaussianComponents(np.zeros((3, 1, 2)), base, Moments.empty(0, (1, 2)))
    rows_of = RowComponents.of_points(components)
    chain = PartitionSampler(rows_of, np.zeros(3, np.int32), 1.0, ("gibbs",), True, 0)
    for number in range(1, 12_000):
        base = components.base
        for label in np.unique(chain.labels):
            covariance = stats.invwishart.rvs(4, base.scatter[0], random_state=rng)
            root = np.linalg.cholesky(covariance)
            centre = base.mean[0] + root @ rng.standard_normal(2) / np.sqrt(base.mean_precision)
            members = chain.labels == label
            components.points[members, 0] = (
                centre + rng.standard_normal((members.sum(), 2)) @ root.T
            )
        chain.sweep(Step(number, Stage.SAMPLE), Threads())
        base = components.base
        rows.append(
            [*base.mean[0], *base.mean[0] ** 2, base.mean_precision, *np.diag(base.scatter[0]) / 4]
        )
    assert_mean(np.array(rows), [0, 0, 1, 1, 1, 1, 1])


@pytest.mark.parametrize("points", [LINE, PLANE])
def test_the_predictive_and_the_evidence_match_enumeration(points):
    exact, model = exact_gaussians(points), gaussians(points.shape[1], max_iter=6000, tol=0)
    evidence = model.log_evidence(points[:-1], n_particles=500, n_runs=30)
    assert evidence.standard_error < 0.01
    assert abs(evidence.log_evidence - exact["log_evidence"]) < 4 * evidence.standard_error
    fitted = fitted_model(model.fit(points[:-1]))
    new, log_volume = fitted.units.standardised(points[-1:]), fitted.units.log_volume
    densities = [np.exp(s.log_density(new, Threads()) - log_volume) for s in fitted.samples]
    assert_mean(np.array(densities), np.exp(exact["log_predictive"]))
    assert np.exp(model.score_samples(points[-1:])) == pytest.approx(np.mean(densities))


def test_resampled_particles_stay_unbiased():
    far = 4 * PLANE  # Such that weights differ, and particles are resampled.
    evidence = gaussians(2).log_evidence(far[:-1], n_particles=4, n_runs=1500)
    assert (
        abs(evidence.log_evidence - exact_gaussians(far)["log_evidence"])
        < 4 * evidence.standard_error
        < 0.3
    )


def test_the_evidence_of_runs_that_lie_far_apart_has_a_large_error():
    points = 30 * np.random.default_rng(0).normal(size=(200, 2))
    found = [
        gaussians(2, random_state=seed).log_evidence(points, n_particles=1, n_runs=4)
        for seed in range(20)
    ]
    estimates, errors = np.transpose(found)
    assert estimates.std() > 5
    assert 0.5 < np.sqrt(np.square(errors).mean()) / estimates.std() < 2


def test_the_trace_holds_the_textbook_joint():
    for model, data, score in (
        (words(), as_counts(DOCS), enumeration.text_score(DOCS, VOCABULARY_SIZE, WORD_PRIOR)),
        (
            gaussians(2, scale=1),
            PLANE,
            enumeration.gaussian_score(PLANE, *map(np.array, PRIORS[2])),
        ),
    ):
        chain = first_chain(model.set_params(n_components_init=3), data)
        labels = tuple(chain.labels.tolist())
        joint = enumeration.log_crp(labels, ALPHA) + sum(map(score, enumeration.blocks(labels)))
        assert chain.measure(Threads())["log_likelihood"] * len(data) == pytest.approx(joint)


@pytest.mark.portable
@settings(deadline=None, derandomize=True, max_examples=40)
@given(
    st.integers(0, 2**32),
    st.sampled_from([0, 1, 11, 12, 13, 400]),
    st.sampled_from([1e-10, 0.3, 1e8]),
)
def test_scores_of_documents_agree_with_the_gamma_functions(seed, length, prior):
    rng = np.random.default_rng(seed)
    doc, table = np.sort(rng.integers(6, size=length)), rng.poisson(3, (6, 5)).astype(np.int32)
    table[:, -1], sizes, shares, density = 0, np.arange(1.0, 5), np.empty((1, 4)), np.empty(1)
    family = Multinomial.over(
        np.array([0, length]),
        doc.astype(np.uint32),
        np.full(6, prior),
        table,
        table.sum(axis=0, dtype=np.int32),
    )
    score_items(family, sizes, ALPHA, shares, density)
    repeats = np.arange(length) - doc.searchsorted(doc)
    logs = np.log(table[doc] + prior + repeats[:, None]).sum(axis=0)
    logs -= np.log(table.sum(axis=0) + 6 * prior + np.arange(length)[:, None]).sum(axis=0)
    logs += np.log(np.append(sizes, ALPHA) / (10 + ALPHA))
    assert shares[0] == pytest.approx(softmax(logs[:-1]))
    assert density[0] == pytest.approx(np.logaddexp.reduce(logs))


@pytest.mark.parametrize("shape", [(1, 3), (3, 1)])
def test_the_slice_samplers_bounds_are_below_the_distances_and_tight_for_one_point(shape):
    rng = np.random.default_rng(0)
    points, means = rng.normal(size=(50, *shape)), rng.normal(size=(4, *shape))
    whiteners = np.tril(rng.normal(size=(4, *shape, shape[1])))
    whitened = whiteners @ (points[:, None] - means)[..., None]
    distances = np.linalg.norm(whitened.reshape(50, 4, 3), axis=2)
    assert (least_distances(points, means, whiteners) <= distances + 1e-12).all()
    assert least_distances(points[:1], means, whiteners) == pytest.approx(distances[:1])
