"""What the mixtures of rows answer on ordinary tables, and on those without any groups."""

import numpy as np
import pandas as pd
import pytest
from generated import mixed
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import stickbreak as sb

GROUPS = np.arange(360) % 3
TABLE = mixed(n_each=120).drop(columns="subject")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def blobs(n, d, apart):
    return noise(n, d) + apart / np.sqrt(2) * np.linalg.qr(noise(d, 3, seed=1))[0].T[GROUPS[:n]]


def ratings(latents):
    return latents.round().clip(1, 5)


def chance(*shape):
    return np.random.default_rng(2).random(shape)


def fit(X, estimator=sb.DPTableMixture, **parameters):
    return estimator(**{"random_state": 0} | parameters).fit(X)


WITHOUT_GROUPS = {
    "few rows": noise(30, 2),
    "many columns": noise(200, 10),
    "more columns than rows": noise(60, 90),
    "amounts": np.exp(7 + noise(360, 1, seed=1) + noise(360, 4)).round(),
    "counts": np.random.default_rng(0).poisson([0.5, 2, 9], (360, 3)),
    "ratings of one trait": ratings(3 + 0.9 * noise(360, 1, seed=1) + 0.6 * noise(360, 5)),
    "flags": chance(360, 5) < [0.5, 0.3, 0.2, 0.6, 0.1],
    "categories": np.array(list("abcd"))[(4 * chance(360, 4)).astype(int)],
    "missing cells": np.where(chance(360, 4) < 0.3, np.nan, noise(360, 4)),
}
WITH_GROUPS = {
    "many columns": blobs(90, 30, 12),
    "embeddings": blobs(150, 384, 12),
    "amounts": np.exp(7 + 0.6 * blobs(360, 5, 9)).round(),
    "counts": np.random.default_rng(0).poisson((1 + 11 * np.eye(3))[GROUPS]),
    "ratings": ratings((1.7 + 2.7 * np.eye(3).repeat(2, axis=1))[GROUPS] + 0.7 * noise(360, 6)),
    "categories": np.array(list("abcd"))[
        np.where(chance(360, 8) < 0.8, GROUPS[:, None], (1000 * chance(360, 8)).astype(int) % 4)
    ],
    "unrelated flags": np.c_[blobs(360, 3, 9), chance(360, 3) < 0.5],
    "missing cells": np.where(chance(360, 6) < 0.1, np.nan, blobs(360, 6, 9)),
}


@pytest.mark.parametrize("name", WITHOUT_GROUPS)
def test_no_groups_are_one_cluster(name):
    assert fit(WITHOUT_GROUPS[name]).n_components_ == 1


@pytest.mark.parametrize("name", WITH_GROUPS)
def test_groups_are_found(name):
    model = fit(X := WITH_GROUPS[name])
    assert model.n_components_ == 3
    assert adjusted_rand_score(GROUPS[: len(X)], model.labels_) > 0.93


@pytest.mark.parametrize("start", [1, 100])
def test_gaussians_with_few_rows_for_their_columns_forget_their_start(start):
    def labels(X):
        return fit(X, sb.DPGaussianMixture, n_components_init=start, random_state=start).labels_

    for name in ("few rows", "many columns", "more columns than rows"):
        assert not labels(WITHOUT_GROUPS[name]).any()
    for X in (WITH_GROUPS["many columns"], WITH_GROUPS["embeddings"]):
        assert adjusted_rand_score(GROUPS[: len(X)], labels(X)) == 1


@pytest.mark.parametrize("estimator", [sb.DPTableMixture, sb.DPGaussianMixture])
def test_dependent_columns_and_repeated_rows_change_nothing(estimator):
    X, again = blobs(120, 3, 5), np.r_[:120, [7] * 40, :20]
    labels = fit(X, estimator).labels_
    assert adjusted_rand_score(GROUPS[:120], labels) > 0.9
    derived = np.c_[X, 2.54 * X[:, 0], X[:, 1] + X[:, 2]]
    assert np.array_equal(fit(derived, estimator).labels_, labels)
    assert np.array_equal(fit(X[again], estimator).labels_, labels[again])


def test_heavy_tails_go_to_their_own_clusters():
    rng, groups = np.random.default_rng(0), np.arange(1500) % 3
    X = noise(1500, 8, seed=3) / np.sqrt(rng.chisquare(4, (1500, 1)) / 4) + 4.5 * np.eye(8)[groups]
    nearest = X[:, :3].argmax(axis=1)
    assert adjusted_rand_score(nearest, fit(X, sb.DPGaussianMixture).labels_) > 0.85


@pytest.mark.thorough
@pytest.mark.parametrize("estimator", [sb.DPTableMixture, sb.DPGaussianMixture])
@pytest.mark.parametrize(("load", "least"), [(load_wine, 0.9), (load_breast_cancer, 0.65)])
def test_labelled_measurements_with_every_seed(estimator, load, least):
    X, truth = load(return_X_y=True)
    for seed in range(4):
        assert adjusted_rand_score(truth, fit(X, estimator, random_state=seed).labels_) > least


@pytest.fixture(scope="module")
def model():
    return fit(TABLE)


def test_a_row_with_any_value_gets_a_cluster(model):
    assert adjusted_rand_score(GROUPS, model.labels_) == 1
    assert np.array_equal(model.predict(TABLE[TABLE.columns[::-1]]), model.labels_)
    shares = model.predict_proba(TABLE.assign(x=np.nan, y=np.nan))
    assert np.mean(shares.argmax(axis=1) == model.labels_) > 0.85
    assert shares.max(axis=1).mean() == pytest.approx(
        np.mean(shares.argmax(axis=1) == model.labels_), abs=0.04
    )
    assert model.predict_proba(TABLE[:1].map(lambda _: None))[0] == pytest.approx(model.weights_)
    assert np.isnan(model.novelty(TABLE[:1].map(lambda _: None))).all()
    with pytest.raises(sb.InputError, match="no column called 'plan'"):
        model.predict(TABLE.drop(columns="plan"))


def test_the_probabilities_of_all_possible_rows_sum_to_one():
    model = fit(TABLE[["rating", "plan"]])
    every = pd.MultiIndex.from_product(
        [range(1, 6), ["Basic", "Plus", "Gold", "unseen"]], names=["rating", "plan"]
    ).to_frame(index=False)
    assert np.exp(model.score_samples(every)).sum() == pytest.approx(1)


def test_generated_rows_are_like_the_tables(model):
    rows, labels = model.sample(2000, random_state=0)
    assert list(rows.columns) == list(TABLE.columns)
    assert np.mean(model.predict(rows) == labels) > 0.99
    assert (set(rows["plan"]), set(rows["rating"])) == (set(TABLE["plan"]), {1, 2, 3, 4, 5})
    assert (rows["visits"].dtype.kind, rows["visits"].min()) == ("i", 0)
    own = TABLE.groupby(model.labels_)["visits"].mean().to_numpy()
    assert rows.groupby(labels)["visits"].mean().to_numpy() == pytest.approx(own, abs=0.5)


def test_strange_rows_are_novel_and_missing_cells_are_not(model):
    like = mixed(seed=1).drop(columns="subject")
    strange = mixed(["far"], seed=1).drop(columns="subject")
    novelty = model.novelty(pd.concat([like, strange]))
    assert roc_auc_score(np.arange(len(novelty)) >= len(like), novelty) > 0.99
    for rows in (like, like.assign(visits=np.nan, plan=None)):
        assert model.novelty(rows).mean() == pytest.approx(0.5, abs=0.12)


def test_an_update_adds_a_cluster_and_a_level():
    model = fit(TABLE)
    before = model.labels_
    model.partial_fit(mixed(["far"], seed=1).drop(columns="subject"))
    assert set(model.labels_) == {3}
    assert np.array_equal(model.predict(TABLE), before)
    rows, labels = model.sample(2000, random_state=0)
    assert rows["plan"][labels == 3].mode()[0] == "Trial"
    assert rows["y"][labels == 3].median() == pytest.approx(6000, rel=0.05)


@pytest.mark.parametrize("k", [1, 2, 3, 7, 25])
def test_a_given_number_of_clusters_respects_the_groups(k):
    crossed = pd.crosstab(GROUPS, fit(TABLE, n_components=k).labels_).to_numpy() > 0
    assert (crossed.shape[1], crossed.sum()) == (k, max(k, 3))


def test_detail_decides_whether_near_groups_are_parted():
    centres = np.array([[0, 0], [5, 0], [30, 0]])
    X = centres[GROUPS] + noise(360, 2)
    assert [fit(X, detail=detail).n_components_ for detail in (1, 3)] == [3, 2]
