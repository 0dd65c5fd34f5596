"""Whether the HDP's number of topics can be trusted."""

import warnings

import numpy as np
from scipy import sparse

import stickbreak as sb
from benchmarks.datasets import planted
from benchmarks.rivals import timed
from benchmarks.scoring import npmi, perplexity
from stickbreak.major import is_major


def n_major(model):
    return int(is_major(model.weights_).sum())


def scored(model, train, test):
    seconds = timed(model.fit, train)
    return {
        "sweeps": model.n_iter_,
        "seconds": f"{seconds:.1f}",
        "topics": model.n_components_,
        "major": n_major(model),
        "perplexity": round(perplexity(model.topic_word_, train, test)),
        "NPMI of major": f"{npmi(model.topic_word_[is_major(model.weights_)], train):.3f}",
    }


def best_matches(topics, others):
    """Each topic's highest Bhattacharyya coefficient with any of the others."""
    return (np.sqrt(topics) @ np.sqrt(others).T).max(axis=1)


def two_starts(data, name):
    """the default HDP from 2 and from 200 topics; document-completion perplexity"""
    models = [sb.HDP(n_components_init=start, random_state=start) for start in (2, 200)]
    rows = [scored(model, *data.split(name)) for model in models]
    for model, other, row in zip(models, models[::-1], rows, strict=True):
        matches = best_matches(model.topic_word_[model.weights_ > 0.005], other.topic_word_)
        matched = {"over 0.5% and matched": f"{np.mean(matches > 0.7):.0%}"}
        yield {"corpus": name, "start": model.n_components_init} | row | matched


def planted_topics(_):
    """2,000 documents of 100 tokens from known topics; recovered means a coefficient over 0.9"""
    for n_topics, power in ((5, 0), (10, 0), (20, 0), (40, 0), (80, 0), (20, 1), (40, 1)):
        counts, topics = planted(n_topics, power)
        models = [sb.HDP(n_components_init=n, random_state=0).fit(counts) for n in (2, 200)]
        found = [(best_matches(topics, model.topic_word_) > 0.9).sum() for model in models]
        yield {
            "planted": n_topics,
            "sizes": "Zipf" if power else "equal",
            "recovered from 2; 200": "{}; {}".format(*found),
            "major from 2; 200": "{}; {}".format(*map(n_major, models)),
        }


def shuffled_words(data):
    """ap with its words shuffled across documents"""
    counts = data.counts("ap")
    words = np.random.default_rng(0).permutation(np.repeat(counts.indices, counts.data))
    starts = np.r_[0, counts.sum(axis=1).A1.cumsum()]
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = sb.HDP(random_state=0).fit(sparse.csr_array((np.ones_like(words), words, starts)))
    told = any("no structure" in str(warning.message) for warning in caught)
    yield {"major": n_major(model), "says no structure": told}


def beside_lda(data):
    """1000 sweeps on ap, beside our LDA with 100 topics; document-completion perplexity"""
    train, test = data.split("ap")
    for model in (sb.LDA(100, random_state=0), sb.HDP(random_state=0)):
        model.set_params(max_iter=30, tol=0).fit(train[:200])  # Load the kernels.
        yield {"model": type(model).__name__} | scored(model.set_params(max_iter=1000), train, test)


def command_and_update(data):
    """`topics` on bbc without its sport section, and then updated with it"""
    table = data.table("bbc")
    sport = table["label"] == "sport"
    analysis = sb.topics(table[~sport], quiet=True)
    before, changes = analysis.topics.query("major"), analysis.update(table[sport], quiet=True)
    both = before.merge(analysis.topics, on="id")
    pairs = zip(both["words_x"], both["words_y"], strict=True)
    kept = [len(set(old.split()) & set(new.split())) >= 7 for old, new in pairs]
    yield {
        "new major topics": "; ".join(changes.query("change == 'new' and major")["name"]),
        "old ones that keep 7 of 10 words": f"{sum(kept)} of {len(kept)}",
    }
