"""Updates, beside one batch of the same rows and beside a fresh fit."""

import copy
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import stickbreak as sb

TASKS = sb.cluster, sb.topics


def shuffled(table, seed):
    return table[["label", "text"]].drop_duplicates("text").sample(frac=1, random_state=seed)


def updated(analysis, batches):
    """A copy of an analysis after some updates, and whether they advised a refit."""
    analysis = copy.copy(analysis)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for batch in batches:
            analysis.update(batch, quiet=True)
    return analysis, any("refit" in str(warning.message) for warning in caught)


def few_at_a_time(data):
    """40 sport articles join 1,200 others of bbc: unseen sport in new components, by seed"""
    for task in TASKS:
        found = {40: [], 5: [], 1: []}
        for seed in range(3):
            table = shuffled(data.table("bbc"), seed)
            others, sport = table[table["label"] != "sport"], table[table["label"] == "sport"]
            fit = task(others[:1200], text="text", seed=seed, quiet=True)
            n_before = len(fit.model.weights_)
            for size, results in found.items():
                after, _ = updated(fit, (sport[n : n + size] for n in range(0, 40, size)))
                share = (after.apply(sport[40:], quiet=True)[fit.kind] >= n_before).mean()
                n_words = len(after.vocabulary) - len(fit.vocabulary)
                results.append((f"{share:.2f}", len(after.model.weights_) - n_before, n_words))
        for size, results in found.items():
            columns = (", ".join(map(str, column)) for column in zip(*results, strict=True))
            names = "share", "new components", "new words"
            yield {
                "command": task.__name__,
                "batch": size,
                **dict(zip(names, columns, strict=True)),
            }


def new_subject(data):
    """A held-out label is 40 of a batch of 200, after 5,000 rows: its rows in one new component"""
    for name in ("stackoverflow", "googlenews_t", "searchsnippets"):
        for task in TASKS:
            found, by_chance = [], []
            for seed in range(5):
                table = shuffled(data.table(name), seed)
                is_new = (
                    table["label"]
                    == table["label"].value_counts().sort_index().nlargest(5).index[seed]
                )
                others = table[~is_new]
                fit = task(others[:5000], text="text", seed=seed, quiet=True)
                batch = pd.concat([others[5000:5160], table[is_new][:40]])
                found.append(in_one_new_component(fit, batch, 40))
                by_chance.append(in_one_new_component(fit, others[5000:5200], 200))
            yield {
                "data": name,
                "command": task.__name__,
                "of 40": found,
                "of 200 usual": by_chance,
            }


def in_one_new_component(fit, batch, n_last):
    ids = updated(fit, [batch])[0].documents[fit.kind][-n_last:].dropna()
    return int(max(ids[ids >= len(fit.model.weights_)].value_counts(), default=0))


def drift(data):
    """NMI of `cluster` fitted to a part and then updated 15 times, beside a fit to all rows"""
    for name in ("stackoverflow", "googlenews_t", "searchsnippets"):
        table = shuffled(data.table(name), 0)

        def score(analysis, labels=table["label"]):
            found = analysis.documents["cluster"].fillna(-1)
            return f"{normalized_mutual_info_score(labels, found):.3f}"

        fresh = score(sb.cluster(table, text="text", quiet=True))
        for part in (1 / 16, 1 / 4, 0.41, 1 / 2):
            n = int(part * len(table))
            batches = (table.iloc[rows] for rows in np.array_split(np.arange(n, len(table)), 15))
            after, advised = updated(sb.cluster(table[:n], text="text", quiet=True), batches)
            yield {
                "data": name,
                "fitted": f"{part:.0%}",
                "NMI": score(after),
                "fresh": fresh,
                "refit advised": advised,
            }
