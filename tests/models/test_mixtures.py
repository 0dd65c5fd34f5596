"""What the Dirichlet-process and Gaussian mixtures promise as estimators."""

import enumeration
import numpy as np
import pytest
from monte_carlo import assert_mean
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import stickbreak as sb
from stickbreak.inference.dp_mixture.consensus import memberships
from stickbreak.inference.dp_mixture.rows.gaussian_grouping import Landscape, group_gaussians
from stickbreak.models.base import fitted_model

TRUTH = np.arange(600) % 6
POINTS = 12 * np.c_[TRUTH % 3, TRUTH // 3] + np.random.default_rng(0).normal(size=(600, 2))
TOPICS = np.random.default_rng(0).dirichlet(np.full(300, 0.03), 6)
COUNTS = np.random.default_rng(1).multinomial(12, TOPICS[TRUTH])
CASES = {
    "words": (sb.DPMultinomialMixture(), COUNTS),
    "gibbs": (sb.DPGaussianMixture(), POINTS),
    "slice": (sb.DPGaussianMixture(moves=["slice", "split_merge"], covariance_type="diag"), POINTS),
    "em": (sb.GaussianMixture(6), POINTS),
}


@pytest.fixture(params=CASES)
def case(request):
    model, data = CASES[request.param]
    return clone(model).set_params(random_state=0), data


@pytest.mark.portable
def test_planted_clusters_are_found(case):
    model, data = case
    labels = model.fit_predict(data)
    assert adjusted_rand_score(TRUTH, labels) > 0.99
    assert (model.weights_ > 0.01).sum() == 6
    assert np.array_equal(model.predict(data), labels)
    assert model.predict_proba(data).sum(axis=1) == pytest.approx(1)
    assert model.weights_ == pytest.approx(np.sort(model.weights_)[::-1])


@pytest.mark.parametrize("name", ["words", "gibbs", "slice"])
def test_a_start_from_one_cluster_is_forgotten(name):
    model, data = CASES[name]
    model = clone(model).set_params(n_components_init=1, random_state=0).fit(data)
    assert adjusted_rand_score(TRUTH, model.labels_) > 0.99
    assert model.n_major_interval_[0] == 6
    assert model.n_clusters_distribution_.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["words", "gibbs", "slice"])
def test_an_unseen_cluster_is_novel_and_an_update_adds_it(name):
    model, data = CASES[name]
    model, old = clone(model).set_params(random_state=0), TRUTH < 5
    before = model.fit(data[:300][old[:300]]).labels_
    novelty = model.novelty(data[300:])
    assert roc_auc_score(~old[300:], novelty) > 0.99
    assert novelty[old[300:]].mean() == pytest.approx(0.5, abs=0.1)
    n_old = model.n_components_
    model.partial_fit(data[300:])
    assert np.array_equal(model.predict(data[:300][old[:300]]), before)
    assert (model.labels_[~old[300:]] == n_old).all()
    assert model.weights_[n_old] == pytest.approx(50 / 550, abs=0.005)


def test_a_fitted_model_generates_its_own_clusters(case):
    model, data = case
    items, labels = model.fit(data).sample(500)
    assert np.mean(model.predict(items) == labels) > 0.98


@pytest.mark.parametrize(
    "model", [sb.DPMultinomialMixture(concentration=1.7), sb.DPGaussianMixture(concentration=1.7)]
)
def test_broken_sticks_give_the_restaurants_partitions(model):
    rng, partitions = np.random.default_rng(0), enumeration.partitions(3)
    drawn = [model.sample(3, n_features=2, random_state=rng)[1].tolist() for _ in range(3000)]
    drawn = [
        tuple(sorted(set(labels), key=labels.index).index(k) for k in labels) for labels in drawn
    ]
    expected = [np.exp(enumeration.log_crp(partition, 1.7)) for partition in partitions]
    assert_mean(
        np.array([[draw == partition for partition in partitions] for draw in drawn]), expected
    )


def test_gaussians_from_given_priors_have_the_prior_predictive():
    prior = {
        "mean_prior": [5],
        "mean_precision_prior": 0.5,
        "degrees_of_freedom_prior": 4,
        "covariance_prior": 3,
    }
    points, labels = sb.DPGaussianMixture(concentration=1e4, **prior).sample(
        3000, n_features=1, random_state=0
    )
    firsts = points[np.unique(labels, return_index=True)[1], 0]
    assert stats.kstest(firsts, stats.t(4, 5, np.sqrt(3 * 1.5 / (0.5 * 4))).cdf).pvalue > 0.01


@pytest.mark.parametrize("moves", [["gibbs", "slice"], ["gibbs", "slice", "split_merge"]])
def test_moves_can_be_combined(moves):
    model = sb.DPGaussianMixture(moves=moves, max_iter=60, random_state=0)
    assert adjusted_rand_score(TRUTH, model.fit_predict(POINTS)) > 0.99


def test_long_empty_identical_and_single_documents():
    model = sb.DPMultinomialMixture(random_state=0).fit(np.r_[[[0] * 300], COUNTS])
    long = np.random.default_rng(0).multinomial(5000, TOPICS.mean(axis=0), 2)
    assert model.predict_proba(long).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.score_samples(long)).all()
    assert model.predict_proba([[0] * 300])[0] == pytest.approx(model.weights_)
    assert model.score_samples([[0] * 300]) == pytest.approx(0)
    assert np.isnan(model.novelty([[0] * 300])).all()
    for counts in (COUNTS[[0] * 40], COUNTS[:1]):
        assert model.fit(counts).n_components_ == 1


def test_new_words_join_a_mixture():
    model = sb.DPMultinomialMixture(random_state=0).fit(COUNTS).extend_vocabulary(3)
    new = sparse.csr_array(np.pad(np.full((30, 3), 4), [(0, 0), (300, 0)]))
    assert set(model.partial_fit(new).labels_) == {model.n_components_ - 1}
    assert model.topic_word_[-1, 300:].sum() > 0.9
    assert (model.word_prior_[300:] == model.word_prior_[:300].min()).all()


def test_the_units_of_a_column_do_not_matter():
    plain = sb.DPGaussianMixture(random_state=0).fit(POINTS)
    scaled = sb.DPGaussianMixture(random_state=0).fit(POINTS * [1000, 1] + [1e6, 0])
    assert np.array_equal(plain.labels_, scaled.labels_)
    assert scaled.means_ == pytest.approx(plain.means_ * [1000, 1] + [1e6, 0])
    assert scaled.covariances_[:6, 0, 0] == pytest.approx(1e6, rel=0.4)


def test_the_predictive_density_integrates_to_one():
    model = sb.DPGaussianMixture(random_state=0).fit(POINTS[:60, :1])
    grid = np.linspace(-150, 150, 6001)
    assert np.trapezoid(np.exp(model.score_samples(grid[:, None])), grid) == pytest.approx(
        1, abs=1e-3
    )


def test_a_curved_group_is_one_cluster_of_several_gaussians():
    points, truth = make_moons(3000, noise=0.1, random_state=0)
    model = sb.DPGaussianMixture(random_state=0).fit(points)
    assert model.n_gaussians_distribution_.index.min() > 4
    assert fitted_model(model).major.sum() == 2
    assert adjusted_rand_score(truth, model.labels_) > 0.98  # The moons touch.


def test_a_small_gaussian_in_a_valley_is_no_bridge():
    def log_density(x):
        return np.log(stats.norm.pdf(x, [-3, 0, 3]) @ [1, 0.05, 1])

    means, sizes = np.array([-3.0, 0, 3]).reshape(3, 1, 1), np.array([1000.0, 50, 1000])
    shapes = np.ones((3, 1, 1, 1)), np.zeros((3, 0))
    clusters = group_gaussians(Landscape(sizes, means, *shapes, log_density, lambda *_: 0))
    assert (clusters[0], clusters[2], clusters.max()) == (0, 1, 1)


AWKWARD = {
    "duplicates": (POINTS[:3].repeat(40, axis=0), np.arange(3).repeat(40)),
    "a constant column": (np.c_[POINTS, np.full(600, 7)], TRUTH),
    "rounded": (POINTS.round(), TRUTH),
    "a lone point": (np.r_[POINTS, [[80, 80]]], np.append(TRUTH, 6)),
    "one point": (POINTS[:1], [0]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_points(name):
    points, truth = AWKWARD[name]
    for model in (sb.DPGaussianMixture(), sb.GaussianMixture(len(set(truth)))):
        model.set_params(random_state=0).fit(points)
        assert adjusted_rand_score(truth, model.labels_) > 0.99
        assert np.isfinite(model.score_samples(points)).all()


def test_more_columns_than_rows():
    points, _ = make_blobs(12, 40, centers=2, random_state=0)
    for model in (sb.DPGaussianMixture(random_state=0), sb.GaussianMixture(2, random_state=0)):
        assert model.fit(points).predict_proba(points).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("covariance_type", ["full", "diag"])
def test_em_never_falls_and_one_component_is_the_sample_moments(covariance_type):
    model = sb.GaussianMixture(
        9, covariance_type=covariance_type, reg_covar=0.1, n_init=1, random_state=0
    )
    assert (np.diff(model.fit(POINTS).trace_["log_likelihood"]) >= -1e-12).all()
    model.set_params(n_components=1, reg_covar=1e-12).fit(POINTS)
    covariance = np.cov(POINTS.T, bias=True) * (1 if covariance_type == "full" else np.eye(2))
    assert model.means_[0] == pytest.approx(POINTS.mean(axis=0))
    assert model.score_samples(POINTS) == pytest.approx(
        stats.multivariate_normal(model.means_[0], covariance).logpdf(POINTS)
    )


def test_em_in_two_parts_and_from_given_parameters():
    given = {
        "weights": [0.3, 0.7],
        "means": [[0, 0], [9, 0]],
        "covariances": [np.eye(2), [[2, 1], [1, 2]]],
    }
    points, _ = sb.GaussianMixture().sample(8000, random_state=0, **given)
    model = (
        sb.GaussianMixture(2, random_state=0).partial_fit(points[:200]).partial_fit(points[200:])
    )
    for name, value in given.items():
        assert getattr(model, f"{name}_") == pytest.approx(np.array(value)[::-1], abs=0.12)
    with pytest.raises(sb.InputError, match="cannot form"):
        sb.GaussianMixture(5).fit(points[:4])


def test_memberships_follow_the_samples_whatever_their_labels():
    samples = [
        np.int32(labels)
        for labels in ([0, 0, 1, 1, 1], [5, 5, 5, 2, 2], [1, 1, 0, 0, 0], [0, 0, 1, 1, 3])
    ]
    shares = memberships(np.int32([0, 0, 1, 1, 1]), samples, 0).toarray()
    assert shares[:, 0].tolist() == [0, 0, 0.75, 1, 1]
