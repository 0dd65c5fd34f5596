"""Components that have been given the same name are reported as one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from stickbreak.arrays import Array
from stickbreak.report.words import distributions, likeliest


class Pooled(NamedTuple):
    components: pd.DataFrame
    topic_word: Array | None
    shares: pd.DataFrame | None


def pool(
    components: pd.DataFrame,
    topic_word: Array | None = None,
    vocabulary: Sequence[str] = (),
    shares: pd.DataFrame | None = None,
) -> Pooled:
    """Pool the components of each name under the lowest of their ids; `members` lists them all.

    Shares add up, in `components` and in the columns of `shares`, which are named by id. Words
    mix by share, into the row of `topic_word` of that lowest id. A pool is major if any member
    is. It has no stability or coherence, which were measured for its members and not for it.
    """
    table = components.set_index("id", drop=False).rename_axis(None).sort_index()
    leaders = table.groupby("name")["id"].transform("min")
    pools = table.groupby(leaders.to_numpy())
    pooled = table[table["id"] == leaders].assign(
        share=pools["share"].sum(), major=pools["major"].any(), members=pools["id"].agg(list)
    )
    several = pooled["members"][pooled["members"].map(len) > 1]
    if len(several):
        pooled.loc[several.index, pooled.columns.intersection(["stability", "coherence"])] = np.nan
    if len(several) and topic_word is not None:
        topic_word = topic_word.astype(float)
        for ids in several:
            members = table.loc[ids]
            mixed = np.average(distributions(members, topic_word), 0, members["share"] + 1e-12)
            topic_word[ids[0]] = mixed
            if "words" in table:
                n_words = max(len(words.split()) for words in members["words"])
                words = " ".join(vocabulary[word] for word in likeliest(mixed, n_words))
                pooled.loc[ids[0], "words"] = words
    if len(several) and shares is not None:
        shares = shares.T.groupby(leaders.to_dict()).sum(min_count=1).T
    ranked = pooled.sort_values("share", ascending=False, kind="stable", ignore_index=True)
    return Pooled(ranked, topic_word, shares)
