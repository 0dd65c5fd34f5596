"""How well and how fast the mixtures recover published labels."""

import warnings

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, roc_auc_score
from sklearn.mixture import BayesianGaussianMixture

import stickbreak as sb
from benchmarks import rivals
from benchmarks.rivals import timed


def nmi(labels, found):
    return f"{normalized_mutual_info_score(labels, found):.3f}"


def short_texts(data):
    """NMI of the default mixture, beside 30 sweeps of topica's GSDMM with a cap of 300"""
    has_rival = rivals.installed(rivals.topica)
    for name in ("tweet", "googlenews_t", "googlenews_ts"):
        table = data.table(name).query("text != ''")
        counts = CountVectorizer(analyzer=str.split).fit_transform(table["text"])
        from_two = sb.DPMultinomialMixture(n_components_init=2, random_state=0).fit(counts)
        model = sb.DPMultinomialMixture(n_jobs=1, random_state=0)
        seconds, chain = timed(model.fit, counts), model.chain(counts)
        row = {
            "corpus": name,
            "NMI": nmi(table["label"], model.labels_),
            "from 2": nmi(table["label"], from_two.labels_),
            "seconds": f"{seconds:.1f}",
        }
        if has_rival:
            from topica import GSDMM

            rival, sweeps = GSDMM(300), sum(timed(next, chain) for _ in range(30))
            theirs = timed(rival.fit, [t.split() for t in table["text"]], iters=30, progress=False)
            row["GSDMM's NMI"] = nmi(table["label"], np.argmax(rival.doc_topic, axis=1))
            row["a sweep is faster by"] = f"{theirs / sweeps:.1f}×"
            row["the fit is faster by"] = f"{theirs / seconds:.1f}×"
        yield row


def commands(data):
    """`cluster` on raw text"""
    runs = ("stackoverflow", {}), ("bbc", {}), ("bbc", {"k": 5}), ("bbc", {"k": 5, "order": 2})
    for name, options in runs:
        table = data.table(name)
        analysis = sb.cluster(table, quiet=True, **options)
        yield {
            "corpus": name,
            "options": options,
            "NMI": nmi(table["label"], analysis.documents["cluster"].fillna(-1)),
            "major": analysis.clusters["major"].sum(),
        }


def novelty(data):
    """stackoverflow without two tags, for 10 pairs: held-out titles, and then an update"""
    table, rows = data.table("stackoverflow"), []
    held = np.arange(len(table)) % 5 == 0
    for pair in np.random.default_rng(0).permutation(table["label"].unique()).reshape(-1, 2):
        unseen = table["label"].isin(pair)
        train, test, truth = table[~held & ~unseen], table[held], unseen[held]
        analysis = sb.cluster(train, quiet=True)
        ours = analysis.apply(test, quiet=True)["novelty"].fillna(0.5)

        words = CountVectorizer(stop_words="english").fit(table["text"])
        frequencies = words.transform(train["text"]).sum(0).A1
        counts = words.transform(test["text"])
        unigram = -(counts @ np.log(frequencies + 0.5)) / np.maximum(counts.sum(1).A1, 1)

        changes = analysis.update(table[~held & unseen], quiet=True)
        new = analysis.apply(test[truth], quiet=True)["cluster"].isin(
            changes.query("change == 'new'")["id"]
        )
        rows.append([roc_auc_score(truth, ours), roc_auc_score(truth, unigram), new.mean()])
    names = "mean AUC", "a unigram's", "unseen titles that then fall in new clusters"
    yield dict(zip(names, np.mean(rows, axis=0).round(3), strict=True))


def gaussians(data):
    """adjusted Rand index and major clusters; rescaled multiplies x by 1000 and shifts it"""
    for name in ("s1", "a3", "d31", "r15", "unbalance"):
        table = data.table(name)
        row = {"points": name, "labels": table["label"].nunique()}
        for how, points in {
            "plain": table,
            "rescaled": table.assign(x=1e3 * table["x"] + 1e7),
        }.items():
            analysis = sb.cluster(points, columns="x,y", quiet=True)
            score = adjusted_rand_score(table["label"], analysis.documents["cluster"])
            row[how] = f"{score:.3f}, {analysis.clusters['major'].sum()}"
        yield row


def many_points(_):
    """100,000 generated points in 32 dimensions and 50 clusters; the rival's cap is 60"""
    points, labels = make_blobs(100_000, 32, centers=50, cluster_std=3, random_state=0)
    ours = sb.DPGaussianMixture(random_state=0)
    clone(ours).set_params(moves=["slice", "split_merge"], max_iter=20).fit(points[:300])

    def row(model, seconds, finished):
        return {
            "model": type(model).__name__,
            "seconds": round(seconds),
            "finished": finished,
            "adjusted Rand index": f"{adjusted_rand_score(labels, model.predict(points)):.3f}",
        }

    own = timed(ours.fit, points)
    yield row(ours, own, True)
    rival = BayesianGaussianMixture(n_components=60, max_iter=10, warm_start=True, random_state=0)
    seconds = 0
    for _ in range(10):  # Its usual 100 iterations, unless it falls far behind.
        with warnings.catch_warnings(action="ignore"):
            seconds += timed(rival.fit, points)
        if rival.converged_ or seconds > 5 * own:
            break
    yield row(rival, seconds, rival.converged_)
