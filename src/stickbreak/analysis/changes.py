"""What an update did to each component."""

import re

import numpy as np
import pandas as pd

_GROWTH, _LEAST_GAIN = 1.2, 0.002  # A share must rise by this factor, and by this much.
_WORDS_KEPT = 0.7


def compare(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """List the components that are new, grew or changed, given the table of them at both times.

    One that both grew and changed its words is listed twice.
    """
    table = after.merge(before[["id", "share", "words"]], "left", on="id", suffixes=("", "_before"))
    kept = list(map(_share_kept, table["words_before"].fillna(""), table["words"]))
    least = np.maximum(table["share_before"] * _GROWTH, table["share_before"] + _LEAST_GAIN)
    kinds = {
        "new": table["share_before"].isna(),
        "grew": table["share"] >= least,
        "changed": np.array(kept) < _WORDS_KEPT,
    }
    listed = pd.concat([table[rows].assign(change=kind) for kind, rows in kinds.items()])
    columns = ["change", "id", "name", "major", "share_before", "share", "words"]
    return pd.DataFrame(listed[columns]).fillna({"share_before": 0.0}).reset_index(drop=True)


def _share_kept(before: str, after: str) -> float:
    """The centres of numbers, which are in brackets, always move a little."""
    then, now = (set(re.sub(r" \(.*?\)", "", words).split()) for words in (before, after))
    return len(then & now) / len(then) if then else 1.0
