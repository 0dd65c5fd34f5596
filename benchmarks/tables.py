"""How well and how fast `cluster` finds the groups of a table, with no options."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.preprocessing import scale

import stickbreak as sb

SEEDS = range(5)


def span(scores):
    return f"{np.median(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})"


def labelled(_):
    """adjusted Rand index over five seeds; the rival picks 1 to 9 Gaussians by BIC"""
    for name, load in (("wine", load_wine), ("breast cancer", load_breast_cancer)):
        table, truth = load(return_X_y=True, as_frame=True)
        found = {
            "cluster": lambda seed, t=table: sb.cluster(t, seed=seed, quiet=True).documents[
                "cluster"
            ],
            "DPGaussianMixture": lambda seed, t=table: sb.DPGaussianMixture(
                random_state=seed
            ).fit_predict(t),
            "scikit-learn": lambda seed, t=table: by_bic(scale(t), seed),
        }
        scores = {
            n: [adjusted_rand_score(truth, fit(s)) for s in SEEDS] for n, fit in found.items()
        }
        yield {"table": name} | {n: span(each) for n, each in scores.items()}


def by_bic(points, seed):
    forms = "full", "tied", "diag", "spherical"
    models = (
        GaussianMixture(k, covariance_type=f, random_state=seed)
        for k in range(1, 10)
        for f in forms
    )
    return min((model.fit(points) for model in models), key=lambda m: m.bic(points)).predict(points)


def overlapping(_):
    """adjusted Rand index for 3,000 points in 15 round clusters, 4.9 standard deviations apart"""
    centres = 4.9 * np.array([(i + j % 2 / 2, j * 0.75**0.5) for i in range(5) for j in range(3)])
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        truth = rng.integers(15, size=3000)
        points = centres[truth] + rng.normal(size=(3000, 2))
        start = {"means_init": centres, "precisions_init": [np.eye(2)] * 15}
        em = GaussianMixture(15, weights_init=np.full(15, 1 / 15), **start).fit_predict(points)
        ours = sb.cluster(points, seed=seed, quiet=True).documents["cluster"]
        found = {"cluster": ours, "EM from the truth": em}
        yield {"seed": seed} | {n: f"{adjusted_rand_score(truth, f):.3f}" for n, f in found.items()}


def mixed_table(n, n_groups=6, seed=0):
    """Four columns each of numbers, amounts, counts, ratings and labels, with 3% of cells empty."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(n_groups, n, p=rng.dirichlet(np.full(n_groups, 5)))

    def latent():
        return rng.normal(0, 1.5, n_groups)[truth] + rng.normal(size=n)

    kinds = {
        "number": lambda: (50 + 5 * latent()).round(1),
        "amount": lambda: np.exp(5 + latent() / 2).round(2),
        "count": lambda: rng.poisson(np.exp(1 + latent() / 3)),
        "rating": lambda: (3 + latent() / 1.5).round().clip(1, 5),
        "label": lambda: rng.permutation(list("abcde"))[np.digitize(latent(), [-2, -0.7, 0.7, 2])],
    }
    table = pd.DataFrame({f"{kind}{i}": make() for kind, make in kinds.items() for i in range(4)})
    return table.mask(rng.random(table.shape) < 0.03), truth


def large(_):
    """100,000 rows of 20 mixed columns in 6 groups, from a CSV file; the rival's cap is 20"""
    table, truth = mixed_table(100_000)
    sb.cluster(table[:300], quiet=True)  # Compiles.
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "table.csv"), index=False)
        start = time.perf_counter()
        ours = sb.cluster(path, output=Path(folder, "out"), quiet=True).documents["cluster"]
        middle = time.perf_counter()
        filled = pd.get_dummies(pd.read_csv(path)).astype(float)
        rival = BayesianGaussianMixture(n_components=20, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            theirs = rival.fit_predict(scale(filled.fillna(filled.median())))
        seconds = middle - start, time.perf_counter() - middle
    for name, labels, own in zip(
        ("cluster", type(rival).__name__), (ours, theirs), seconds, strict=True
    ):
        yield {
            "model": name,
            "seconds": round(own),
            "times ours": f"{own / seconds[0]:.1f}",
            "groups of 0.5%": int((np.bincount(labels) >= 500).sum()),
            "adjusted Rand index": f"{adjusted_rand_score(truth, labels):.3f}",
        }
