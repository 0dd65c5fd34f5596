"""The tables that describe components by their words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stickbreak.arrays import Flags, Floats, Ints

NAME_WORDS, LISTED_WORDS, SAVED_WORDS = 3, 10, 30


def top_words(scores: Floats, n: int) -> list[Ints]:
    """Return each row's columns of highest positive score, best first; ties go to the earlier."""
    n = min(n, scores.shape[1])
    ranked = []
    for row in scores:
        held = np.flatnonzero((row >= np.partition(row, -n)[-n]) & (row > 0))
        ranked.append(held[np.argsort(-row[held], kind="stable")][:n])
    return ranked


def spelled(ranked: Sequence[Ints], vocabulary: Sequence[str], n: int) -> list[str]:
    return [" ".join(vocabulary[word] for word in words[:n]) for words in ranked]


def components_table(
    names: list[str], shares: Floats, major: Flags, **more: object
) -> pd.DataFrame:
    """One row a component, largest first. Its id is its index in the model."""
    columns = {"id": range(len(names)), "name": names, "share": shares, "major": major, **more}
    table = pd.DataFrame(columns)
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def words_table(
    ranked: Sequence[Ints], probabilities: Floats, vocabulary: Sequence[str]
) -> pd.DataFrame:
    rows = [
        (component, rank, vocabulary[word], probabilities[component, word])
        for component, words in enumerate(ranked)
        for rank, word in enumerate(words, 1)
    ]
    return pd.DataFrame(rows, columns=["id", "rank", "word", "probability"])
