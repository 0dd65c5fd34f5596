"""Topics as a reader meets them: each document's main topic, by its ten listed words.

- coherence: NPMI of the ten words over windows of 300 words, averaged over documents.
- described: the share of documents that hold two of the ten, so rare words cannot buy coherence.
- largest: the share of documents under the commonest main topic.
- AMI: adjusted mutual information of the main topic with the labels, if there are any.
"""

import importlib.util
import re
import time

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_mutual_info_score

import stickbreak as sb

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


def stickbreak(texts, **options):
    analysis = sb.topics(texts, quiet=True, **options)
    return analysis.documents["topic"], analysis.topics.set_index("id")["words"].to_dict()


def bertopic(texts):
    """Its defaults with English stop words. Its outliers are reassigned, which flatters it."""
    from bertopic import BERTopic

    model = BERTopic(vectorizer_model=CountVectorizer(stop_words="english"))
    main, _ = model.fit_transform(texts)
    if -1 in main:
        main = model.reduce_outliers(texts, main, strategy="embeddings")
    lists = model.get_topics()
    return main, {k: " ".join(word for word, _ in lists[k]) for k in lists if k >= 0}


def readability(data, name):
    """coherence, described, largest and AMI of the defaults, and of BERTopic if it is installed"""
    table = data.table(name)
    texts = table["text"].fillna("").tolist()
    for tool in (stickbreak, bertopic)[: 1 + bool(importlib.util.find_spec("bertopic"))]:
        started = time.perf_counter()
        main, words = tool(texts)
        cost = {"seconds": f"{time.perf_counter() - started:.0f}"}
        yield {"tool": tool.__name__} | scores(texts, main, words, table.get("label")) | cost
