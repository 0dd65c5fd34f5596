"""Topics as a reader meets them: each document's main topic, by its ten listed words.

- coherence: NPMI of the ten words over windows of 300 words, averaged over documents.
- described: the share of documents that hold two of the ten, so rare words cannot buy coherence.
- largest: the share of documents under the commonest main topic.
- AMI: adjusted mutual information of the main topic with the labels, if there are any.
"""

import csv
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_mutual_info_score

import stickbreak as sb
from benchmarks.rivals import clocked, in_new_process, installed, run_mallet

WINDOW, TOP, LEAST_NPMI = 300, 10, -0.2


def split(text):
    return re.findall(r"\w+", text.lower())


def scores(texts, main, words, labels=None):
    """`words` maps each topic to a string of its listed words. A row without a topic scores 0."""
    lists = {topic: list(dict.fromkeys(split(listed)))[:TOP] for topic, listed in words.items()}
    column = {word: j for j, word in enumerate(sorted({w for top in lists.values() for w in top}))}
    presence = CountVectorizer(analyzer=list, vocabulary=column, binary=True).transform
    documents = list(map(split, texts))
    windows = presence([d[i : i + WINDOW] for d in documents for i in range(0, len(d), WINDOW)])
    windows, held = windows.tocsc(), presence(documents).tocsc()
    main = pd.Series(main).fillna(-1).to_numpy(int)
    coherence, described = np.zeros((2, len(main)))
    for topic, top in lists.items():
        rows, columns = main == topic, [column[word] for word in top]
        if rows.any() and len(top) > 1:
            chosen = windows[:, columns]
            joint = (chosen.T @ chosen).toarray() / chosen.shape[0] + 1e-12
            npmi = np.log(joint / np.outer(joint.diagonal(), joint.diagonal())) / -np.log(joint)
            coherence[rows] = np.maximum(npmi, LEAST_NPMI)[np.triu_indices(len(top), 1)].mean()
            described[rows] = held[:, columns].getnnz(1)[rows] >= 2
    return {
        "coherence": f"{coherence.mean():.3f}",
        "described": f"{described.mean():.3f}",
        "largest": f"{np.bincount(main[main >= 0]).max() / len(main):.3f}",
        "AMI": "" if labels is None else f"{adjusted_mutual_info_score(labels, main):.3f}",
    }


def stickbreak(texts, _):
    analysis = sb.topics(texts, quiet=True)
    words = analysis.topics.set_index("id")["words"].to_dict()
    return analysis.documents["topic"], words, int(analysis.topics["major"].sum())


def bertopic(texts, _):
    """Its defaults with English stop words. Its outliers are reassigned, which flatters it."""
    from bertopic import BERTopic

    model = BERTopic(vectorizer_model=CountVectorizer(stop_words="english"))
    main, _ = model.fit_transform(texts)
    if -1 in main:
        main = model.reduce_outliers(texts, main)
    words = {
        k: " ".join(word for word, _ in top) for k, top in model.get_topics().items() if k >= 0
    }
    return main, words, len(words)


def mallet(texts, n_topics):
    """Its own stop words and 1000 sweeps, with learned priors and all cores."""
    with TemporaryDirectory() as folder:
        lines = (f"{d}\tx\t{' '.join(text.split())}\n" for d, text in enumerate(texts))
        Path(folder, "in.txt").write_text("".join(lines), "utf-8")
        for arguments in (
            "import-file --input in.txt --output in.mallet --keep-sequence --remove-stopwords",
            f"train-topics --input in.mallet --num-topics {n_topics} --optimize-interval 10 "
            f"--num-threads {os.cpu_count()} --output-topic-keys keys --output-doc-topics shares",
        ):
            run_mallet(arguments, folder)
        keys, shares = (
            pd.read_csv(Path(folder, name), sep="\t", header=None, quoting=csv.QUOTE_NONE)
            for name in ("keys", "shares")
        )
    return shares.iloc[:, 2:].to_numpy().argmax(axis=1), keys[2].to_dict(), n_topics


def sklearn(texts, n_topics):
    """Its LDA's defaults on all cores, without stop words and the rarest and commonest words."""
    vectorizer = CountVectorizer(stop_words="english", min_df=5, max_df=0.5)
    model = LatentDirichletAllocation(n_topics, n_jobs=-1)
    main = model.fit_transform(vectorizer.fit_transform(texts)).argmax(axis=1)
    tops = vectorizer.get_feature_names_out()[np.argsort(-model.components_)[:, :TOP]]
    return main, dict(enumerate(map(" ".join, tops))), n_topics


def beside_rivals(data, name):
    """from texts to topics in a new process; those that need a number are given our major count"""
    table, n_major = data.table(name), None
    texts = table["text"].fillna("").tolist()
    for tool in (stickbreak, *installed(bertopic, mallet, sklearn)):
        (main, words, n_topics), seconds = clocked(in_new_process, tool, texts, n_major)
        n_major = n_major or n_topics
        row = {"tool": tool.__name__, "seconds": f"{seconds:.1f}", "topics": n_topics}
        yield row | scores(texts, main, words, table.get("label"))
