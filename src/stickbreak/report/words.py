"""The words behind the slider and the search box.

Here and in `similarity`, `components` has `id`, `share` and `major`, and row `id` of `topic_word`,
of shape (n_components, n_words), holds that component's word probabilities or counts. Counts
without the prior are best: a tiny component then lists only the words that it really holds.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stickbreak.arrays import Array, Floats, Ints

SHOWN_WORDS = 15
SLIDER_STEPS = 10
_CANDIDATES = 200  # Beyond its likeliest words, a component's distinctive ones are accidents.
_SEARCHED_WORDS, _ANSWERS, _LEAST_ANSWER = 20_000, 4, 0.1


def word_table(
    components: pd.DataFrame, topic_word: Array, vocabulary: Sequence[str]
) -> pd.DataFrame:
    """Return `id, word, probability, lift` for each word that some step of the slider shows.

    Lift is the word's probability in the component over that in the collection. The slider ranks
    by log lift and log probability, mixed in any proportion (Sievert and Shirley's relevance).
    """
    rows = distributions(components, topic_word)
    overall = np.average(rows, axis=0, weights=_weights(components))
    steps, table = np.linspace(0, 1, SLIDER_STEPS + 1)[:, None], []
    for id, row in zip(components["id"], rows, strict=True):
        words = likeliest(row, _CANDIDATES)
        lifts = row[words] / overall[words]
        relevance = (1 - steps) * np.log(row[words]) + steps * np.log(lifts)
        shown = np.unique(np.argsort(-relevance, kind="stable")[:, :SHOWN_WORDS])
        table += [(id, vocabulary[words[i]], row[words[i]], lifts[i]) for i in shown]
    return pd.DataFrame(table, columns=["id", "word", "probability", "lift"])


def search_table(
    components: pd.DataFrame, topic_word: Array, vocabulary: Sequence[str]
) -> pd.DataFrame:
    """Return `word, id, share`: where most uses of each of the commonest words go."""
    uses = distributions(components, topic_word) * _weights(components)[:, None]
    totals = uses.sum(axis=0)
    words = np.argsort(-totals, kind="stable")[: min(_SEARCHED_WORDS, np.count_nonzero(totals))]
    parts = (uses[:, words] / totals[words]).T
    homes = np.argsort(-parts, kind="stable")[:, :_ANSWERS]
    parts = np.take_along_axis(parts, homes, axis=1)
    listed, rank = np.nonzero(parts >= np.minimum(parts[:, :1], _LEAST_ANSWER))
    return pd.DataFrame(
        {
            "word": [vocabulary[word] for word in words[listed]],
            "id": components["id"].to_numpy()[homes[listed, rank]],
            "share": parts[listed, rank].round(3),
        }
    )


def distributions(components: pd.DataFrame, topic_word: Array) -> Floats:
    """Return each listed component's word probabilities; all zero for one that holds no word."""
    rows = np.maximum(topic_word[components["id"].to_numpy()], 0, dtype=float)
    rows /= np.maximum(rows.sum(axis=1, keepdims=True), 1e-300)
    return np.asarray(rows)


def likeliest(row: Floats, n: int) -> Ints:
    """The likeliest words, best first. Those tied at the bottom have only the prior, and go."""
    bottom = row == row.min()
    held = np.flatnonzero(~bottom if 1 < bottom.sum() < len(row) else row > 0)
    return np.asarray(held[np.argsort(-row[held], kind="stable")[:n]])


def _weights(components: pd.DataFrame) -> Floats:
    return np.asarray(components["share"].clip(lower=1e-12), float)
