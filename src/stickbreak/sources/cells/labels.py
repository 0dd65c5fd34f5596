"""A column of labels, as people type them."""

import numpy as np
import pandas as pd

from stickbreak.arrays import Ints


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
