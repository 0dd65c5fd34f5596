"""A column of labels, as people type them."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import regex

from stickbreak.arrays import Ints

_NO_VALUE = frozenset(["NA", "<NA>", "#N/A", "NaN", "nan", "NULL"])  # As programs write it.
_WORLD_REGIONS = frozenset(["emea", "apac", "latam"])
_REGION_CODE = regex.compile(r"(?!YES|NO|TRUE|FALSE|MALE|LOW|HIGH)[A-Z]{2,5}")


def are_region_codes(labels: Collection[str]) -> bool:
    """Among those, such as EU and APAC, NA is a place."""
    has_regions = not _WORLD_REGIONS.isdisjoint(map(str.lower, labels))
    return has_regions or all(map(_REGION_CODE.fullmatch, labels))


def without_no_values(labels: pd.Series) -> pd.Series:
    """Blank the cells in which R, pandas, a spreadsheet or a database wrote that there is none."""
    spelled = labels.astype("string").str.strip()
    others = set(spelled.dropna().unique()) - _NO_VALUE - {""}
    absent = _NO_VALUE - {"NA"} if are_region_codes(others) else _NO_VALUE
    return labels.mask(spelled.isin(absent)) if labels.dtype.kind == "O" else labels


def number_labels(labels: pd.Series) -> tuple[Ints, list[str]]:
    """Number the labels, with -1 for a blank, and name each by its commonest spelling.

    Labels that differ only in case, spacing or Unicode form are the same.
    """
    spelled = labels.astype("string").str.normalize("NFC").str.split().str.join(" ")
    spelled = spelled.astype("string").mask(spelled == "").reset_index(drop=True)
    codes, _ = pd.factorize(spelled.str.casefold())
    uses = pd.DataFrame({"code": codes, "name": spelled}).value_counts(sort=False)
    commonest = uses.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    return codes.astype(np.int64), list(
        commonest.drop_duplicates("code").sort_values("code")["name"]
    )
