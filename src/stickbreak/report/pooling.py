"""Components that have been given the same name are reported as one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stickbreak.arrays import Array, Floats
from stickbreak.report.words import distributions, likeliest
from stickbreak.wording import APART


def pool(components: pd.DataFrame) -> pd.DataFrame:
    """Pool the components of each name under the lowest of their ids; `members` lists them all.

    Shares add up, and a pool is major if any member is and general if all are. It has no stability
    or coherence, which were measured for its members and not for it.
    """
    table = components.set_index("id", drop=False).rename_axis(None).sort_index()
    leaders = table.groupby("name")["id"].transform("min")
    pools = table.groupby(leaders.to_numpy())
    pooled = table[table["id"] == leaders].assign(
        share=pools["share"].sum(), major=pools["major"].any(), members=pools["id"].agg(list)
    )
    for column in pooled.columns.intersection(["documents", "rows", *APART]):
        pooled[column] = pools[column].agg("all" if column in APART else "sum")
    if (several := pooled["members"].map(len) > 1).any():
        pooled.loc[several, pooled.columns.intersection(["stability", "coherence"])] = np.nan
    return pooled.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def pool_shares(pooled: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """Add up the columns of rows' shares, which are named by id."""
    leaders = {id: members[0] for members in pooled["members"] for id in members}
    return shares if len(leaders) == len(pooled) else shares.T.groupby(leaders).sum(min_count=1).T


def pool_words(
    pooled: pd.DataFrame,
    weights: Floats,
    topic_word: Array,
    vocabulary: Sequence[str],
    n_listed: Sequence[int],
) -> tuple[pd.DataFrame, Array]:
    """Mix each pool's words by their weights, into its own row of `topic_word` and its `words`.

    A pool lists as many words as the member that lists most. Weights and counts are by id.
    """
    several = pooled["members"][pooled["members"].map(len) > 1]
    if len(several):
        pooled, topic_word = pooled.copy(), topic_word.astype(float)
    for row, ids in zip(several.index, several, strict=True):
        members = distributions(pd.DataFrame({"id": ids}), topic_word)
        topic_word[ids[0]] = np.average(members, 0, weights[ids] + 1e-12)
        listed = likeliest(topic_word[ids[0]], max(n_listed[id] for id in ids))
        pooled.loc[row, "words"] = " ".join(vocabulary[word] for word in listed)
    return pooled, topic_word
