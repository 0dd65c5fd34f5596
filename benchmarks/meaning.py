"""Clusters and classes by words and meaning, with `all-MiniLM-L6-v2`."""

from functools import cache

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

import stickbreak as sb
from benchmarks.rivals import clocked, in_new_process, installed
from stickbreak.embedding import DEFAULT_ENCODER, open_encoder
from stickbreak.parallel.threads import Threads

CORPORA = "tweet", "googlenews_t", "searchsnippets", "stackoverflow", "bbc"
_OPENINGS = "", "", "RT ", "Please help: ", "lol ", "@user ", "wow ", "Question: "
_CLOSINGS = "", " !!", " thanks", " #help", " anyone?", " http://t.co/x", "...", " pls"


class Remembering:
    """The default encoder, which embeds each passage once for all of the fits."""

    def __init__(self):
        self._encoder, self._known = open_encoder(DEFAULT_ENCODER, print), {}

    def encode(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        with Threads(2) as threads:
            vectors = self._encoder.embed(new, threads, lambda _: None)
        self._known.update(zip(new, vectors, strict=True))
        return [self._known[text] for text in texts]


encoder = cache(Remembering)


def ami(table, clusters):
    return f"{adjusted_mutual_info_score(table['label'], clusters):.3f}"


def clustered(table, **options):
    return sb.cluster(table[["text"]], embed=encoder(), quiet=True, **options)


def beside_bertopic(data):
    """AMI, and the seconds of a new process's fit, after its imports; given the same vectors"""
    for name in CORPORA:
        table = data.table(name).query("text != ''")
        texts = table["text"].tolist()
        with Threads(1) as threads:
            vectors = open_encoder(encoder(), print).embed(texts, threads, lambda _: None)
        for tool in (stickbreak, *installed(bertopic)):
            found, seconds = in_new_process(tool, texts, vectors)
            yield {
                "corpus": name,
                "tool": tool.__name__,
                "AMI": ami(table, found),
                "clusters": len(set(found)),
                "seconds": f"{seconds:.1f}",
            }


def stickbreak(texts, vectors):
    analysis, seconds = clocked(sb.cluster, texts, embeddings=vectors, quiet=True)
    return analysis.documents["cluster"].fillna(-1), seconds


def bertopic(texts, vectors):
    """Its outliers are reassigned, off the clock."""
    from bertopic import BERTopic

    model = BERTopic(vectorizer_model=CountVectorizer(stop_words="english"))
    (found, _), seconds = clocked(model.fit_transform, texts, vectors)
    if -1 in found:
        found = model.reduce_outliers(texts, found, strategy="embeddings", embeddings=vectors)
    return found, seconds


def near_repeats(data):
    """1,000 posts: titles of stackoverflow, each several times with other openings and closings"""
    titles, rng = data.table("stackoverflow"), np.random.default_rng(0)
    for n_copies in (2, 5, 10):
        table = titles.sample(1000 // n_copies, random_state=0)
        table = table.loc[table.index.repeat(n_copies)].sample(frac=1, random_state=0)
        posts = [rng.choice(_OPENINGS) + text + rng.choice(_CLOSINGS) for text in table["text"]]
        analysis = clustered(table.assign(text=posts))
        yield {
            "copies": n_copies,
            "clusters": len(analysis.clusters),
            "AMI": ami(table, analysis.documents["cluster"]),
            "clusters by words alone": len(sb.cluster(posts, quiet=True).clusters),
        }


def novelty(data):
    """stackoverflow without two tags, for 10 pairs: held-out titles, and then an update"""
    table, rows = data.table("stackoverflow"), []
    held = np.arange(len(table)) % 5 == 0
    for pair in np.random.default_rng(0).permutation(table["label"].unique()).reshape(-1, 2):
        unseen = table["label"].isin(pair)
        analysis, test, truth = clustered(table[~held & ~unseen]), table[held], unseen[held]
        novel = analysis.apply(test, quiet=True)["novelty"].fillna(0.5)
        changes = analysis.update(table[~held & unseen][["text"]], quiet=True)
        new_ids = changes.query("change == 'new'")["id"]
        are_new = analysis.apply(test[truth], quiet=True)["cluster"].isin(new_ids)
        rows.append([roc_auc_score(truth, novel), novel[~truth].mean(), are_new.mean()])
    names = "mean AUC", "mean novelty of the rest", "unseen titles that then fall in new clusters"
    yield dict(zip(names, np.mean(rows, axis=0).round(3), strict=True)) | {
        "least AUC": round(min(row[0] for row in rows), 3)
    }


def classes(data):
    """accuracy on 2,000 texts after learning from 2,000, beside a linear model of the vectors"""
    for name in ("stackoverflow", "searchsnippets"):
        table = data.table(name).sample(4000, random_state=0)[["text", "label"]].astype(str)
        train, test, row = table[:2000], table[2000:], {"corpus": name}
        for how, embed in {"words": None, "with --embed": encoder()}.items():
            analysis = sb.classify(train, label="label", embed=embed, quiet=True)
            row[how] = round(np.mean(analysis.apply(test, quiet=True)["label"] == test["label"]), 3)
        known, new = (np.array(encoder().encode(list(t["text"])), float) for t in (train, test))
        rival = LogisticRegression(C=10, max_iter=1000).fit(known, train["label"])
        yield row | {"logistic regression": round(rival.score(new, test["label"]), 3)}
