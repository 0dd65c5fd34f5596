"""Corpora drawn from known topics."""

import string

import numpy as np
import pandas as pd
from scipy import sparse


def planted(n_topics, seed=0, n_docs=300, n_words=300, length=60, sizes=None):
    """Return counts, and the topics behind them."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(n_words, 0.02), n_topics)
    sizes = np.ones(n_topics) if sizes is None else np.asarray(sizes, float)
    mixtures = rng.dirichlet(2 * sizes / sizes.sum(), n_docs)
    counts = rng.multinomial(rng.poisson(length, n_docs), mixtures @ topics)
    return sparse.csr_array(counts), topics


def recovered(true, found):
    """Count the true topics that some found topic matches, by the Bhattacharyya coefficient."""
    return int(((np.sqrt(true) @ np.sqrt(found).T).max(axis=1) > 0.9).sum())


SUBJECTS = {
    "fruit": "apple pear plum cherry grape melon peach lemon",
    "travel": "train plane ticket station airport luggage hotel journey",
    "music": "guitar piano violin melody chord concert singer drum",
    "space": "rocket orbit planet comet galaxy telescope lunar crater",
}


def texts(subjects=("fruit", "travel", "music"), n_each=30, length=30, seed=0):
    """A table of texts, each on one subject, whose words are in `SUBJECTS`."""
    rng = np.random.default_rng(seed)
    rows = [
        {
            "subject": subject,
            "text": "The " + " ".join(rng.choice(SUBJECTS[subject].split(), length)),
        }
        for _ in range(n_each)
        for subject in subjects
    ]
    return pd.DataFrame(rows).assign(id=[f"{n:04}" for n in range(len(rows))])


def prose(lasting, n_rows=120, n_sentences=5, seed=0):
    """Each sentence is on one subject, which lasts through its text or changes at random."""
    rng, words = np.random.default_rng(seed), [each.split() for each in SUBJECTS.values()]
    rows = []
    for row in range(n_rows):
        subjects = [row % 4] * n_sentences if lasting else rng.integers(4, size=n_sentences)
        chosen = (rng.choice(words[subject], 4, replace=False) for subject in subjects)
        rows.append(
            " ".join("The {} and the {} were near a {} or a {}.".format(*w) for w in chosen)
        )
    return pd.DataFrame({"text": rows})


def as_texts(counts):
    """Spell counts out with made-up words."""
    letters = string.ascii_lowercase
    words = np.array(
        [
            f"zq{letters[w // 26 % 26]}{letters[w % 26]}{'x' * (w // 676)}"
            for w in range(counts.shape[1])
        ]
    )
    return [" ".join(np.repeat(words, row)) for row in counts.toarray()]


CENTRES = {"near": (0, 0), "east": (30, 0), "north": (0, 3000), "far": (60, 6000)}


def points(blobs=("near", "east", "north"), n_each=40, seed=0):
    """A table of points, each around one of `CENTRES`. The columns differ in their units."""
    rng, subject = np.random.default_rng(seed), list(blobs) * n_each
    values = np.array([CENTRES[name] for name in subject]) + rng.normal(
        0, [1, 100], (len(subject), 2)
    )
    return pd.DataFrame(values.round(3), columns=["x", "y"]).assign(subject=subject)


def mixed(blobs=("near", "east", "north"), n_each=40, seed=0):
    """Those points, beside a count, a rating with missing cells and a category."""
    table, rng = points(blobs, n_each, seed), np.random.default_rng([seed, 1])
    group = table["subject"].map(list(CENTRES).index).to_numpy()
    rating = rng.normal(1.5 + group, 0.7).round().clip(1, 5)
    plan = np.where(rng.random(len(table)) < 0.8, group, rng.integers(3, size=len(table)))
    return table.assign(
        visits=rng.poisson(2 + 3 * group),
        rating=np.where(rng.random(len(table)) < 0.1, np.nan, rating),
        plan=np.array(["Basic", "Plus", "Gold", "Trial"])[plan],
    )


def embedded(table, width=64):
    """A wide vector for each row, near that of its subject."""
    centres = dict(zip(SUBJECTS, np.random.default_rng(0).normal(size=(4, width)), strict=True))
    noise = np.random.default_rng(len(table)).normal(0, 0.2, (len(table), width))
    return np.array([centres[subject] for subject in table["subject"]]) + noise
