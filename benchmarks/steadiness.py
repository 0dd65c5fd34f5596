"""Whether the commands' answers hold across seeds, on small collections and on noise."""

import re
import warnings

import numpy as np

import stickbreak as sb

SEED_WORDS = {
    "Wifi": "wifi internet wi-fi password connection computers",
    "Showers": "shower showers towels",
    "Crowding": "crowded packed busy seats overcrowded",
    "Cleanliness": "dirty filthy plates cleaned glasses",
    "Staff attitude": "rude unfriendly attitude receptionist",
    "Access": "access card gold entry status",
}


def fitted(command, texts, **options):
    """Return the analysis, and its warnings as one string."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        analysis = command(texts, quiet=True, **options)
    return analysis, " ".join(str(warning.message) for warning in caught)


def n_major(command, texts, **options):
    return fitted(command, texts, **options)[0].summary["n_major"]


def small_collections(data):
    lounge, bbc, titles = map(data.table, ("lounge", "bbc", "stackoverflow"))
    tables = {
        "lounge, 200": lounge.sample(200, random_state=0),
        "lounge, the 691 rated 1 or 2": lounge[lounge["rating"] <= 2],
        "bbc, 200": bbc.sample(200, random_state=0),
        "bbc, 700": bbc.sample(700, random_state=0),
        "stackoverflow, 2,000": titles.sample(2000, random_state=0),
    }
    return {name: table["text"].tolist() for name, table in tables.items()}


def shuffled(texts, seed):
    rows = [text.split() for text in texts]
    words = np.random.default_rng(seed).permutation(np.array([w for r in rows for w in r], object))
    return [" ".join(row) for row in np.split(words, np.cumsum(list(map(len, rows)))[:-1])]


def small_counts(data):
    """the major topics and clusters of small collections, with 10 seeds"""
    for name, texts in small_collections(data).items():
        row = {"rows": name}
        for command in (sb.topics, sb.cluster):
            counts = [n_major(command, texts, seed=seed) for seed in range(10)]
            row[command.__name__] = f"{min(counts)} to {max(counts)}"
        yield row


def noise(data):
    """how many of 10 shuffles of their words give one topic or cluster, with the warning"""
    for name, texts in small_collections(data).items():
        row = {"rows": name}
        for command in (sb.topics, sb.cluster):
            fits = (fitted(command, shuffled(texts, seed), seed=seed) for seed in range(10))
            row[command.__name__] = sum(
                analysis.model.n_components_ == 1 and "no structure" in said
                for analysis, said in fits
            )
        yield row


def interval(data):
    """the interval of `topics --chains 4`, and the major topics of 20 further seeds"""
    for name in ("lounge", "stackoverflow", "bbc"):
        texts = data.table(name)["text"].tolist()
        low, high = fitted(sb.topics, texts, chains=4)[0].summary["n_major_interval"]
        counts = [n_major(sb.topics, texts, seed=seed) for seed in range(1, 21)]
        yield {
            "corpus": name,
            "interval": f"{low} to {high}",
            "further seeds": f"{min(counts)} to {max(counts)}",
            "held": sum(low <= count <= high for count in counts),
        }


def seed_words(data):
    """the share of a seeded topic's rows of lounge that hold one of its seeds, with 3 seeds"""
    texts = data.table("lounge")["text"].tolist()
    held = [set(re.findall(r"[\w-]+", text.lower())) for text in texts]
    for seed in range(3):
        analysis, said = fitted(sb.topics, texts, seed_words=SEED_WORDS, seed=seed)
        row = {}
        for name, words in SEED_WORDS.items():
            rows = np.flatnonzero(analysis.documents["name"].fillna("") == name)
            share = np.mean([not held[number].isdisjoint(words.split()) for number in rows])
            row[name] = f"{share:.0%} of {len(rows)}" + ", warned" * (repr(name) in said)
        yield row
