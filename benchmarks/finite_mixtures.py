"""How well the finite mixtures recover published labels, with default parameters."""

import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import stickbreak as sb
from benchmarks.rivals import timed
from stickbreak.text import learn_preparation


def finite_mixtures(data):
    """as many clusters as labels; on bbc the targets are NMI 0.83 at order 1 and 0.8 at order 2"""
    tables = {
        "bbc": pd.read_csv(data.path("bbc.csv.gz")),
        "stackoverflow": pd.read_json(data.path("stackoverflow.jsonl.gz"), lines=True),
    }
    for name, table in tables.items():
        n_clusters = table["label"].nunique()
        for order in (1, 2):
            corpus = learn_preparation(table["text"].tolist(), keep_function_words=order > 1)[1]
            for seed in range(3):
                model = sb.NGramMixture(n_clusters, order=order, random_state=seed)
                seconds = timed(model.fit, corpus)
                nmi = normalized_mutual_info_score(table["label"], model.labels_)
                run = {"corpus": name, "order": order, "seed": seed}
                yield run | {"seconds": f"{seconds:.1f}", "NMI": f"{nmi:.3f}"}
