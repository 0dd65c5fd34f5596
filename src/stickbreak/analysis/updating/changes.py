"""What an update changed, and how a batch of rows differs from those before it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from stickbreak.analysis.model_file import ModelFile
from stickbreak.arrays import Flags, Floats

COLUMNS = "change", "id", "name", "major", "share_before", "share", "words", "batch_share"

_GROWTH, _LEAST_GAIN = 1.2, 0.002  # A share must rise by this factor, and by this much.
_TERMS_KEPT = 0.7
# A batch's share must differ from the earlier one by a factor, or else by many points. Topics need
# the larger factor: small ones suit the fitted rows best, so unseen rows lean to the broad ones.
_SHIFT, _SHIFT_OF_TOPICS, _AMPLE_SHIFT = 1.5, 2.0, 0.2
_LEAST_SHIFT = 0.03
_CHANCE = 0.01  # That any component differs by accident.
_ROWS_TO_TELL = 30
_LISTED = 5


def compare(old: ModelFile, new: ModelFile, answers: pd.DataFrame) -> pd.DataFrame:
    """List the components that are new, grew or changed. One that did both is listed twice."""
    table = new.components()
    before = table["id"].map(old.components().set_index("id")["share"])
    terms = zip(old.description.terms(), new.description.terms(), strict=False)
    kept = pd.Series([len(then & now) / len(then) if then else 1 for then, now in terms])
    shares = batch_shares(old, new, answers).loc[table["id"]].reset_index()
    rose = shares["differs"] & (shares["batch_share"] > shares["earlier_share"])
    grew = table["share"] >= np.maximum(before * _GROWTH, before + _LEAST_GAIN)
    kinds = {
        "new": before.isna(),
        "grew": before.notna() & (grew | rose),
        "changed": table["id"].map(kept) < _TERMS_KEPT,
    }
    table = table.assign(share_before=before.fillna(0.0), batch_share=shares["batch_share"])
    listed = pd.concat([table[rows].assign(change=kind) for kind, rows in kinds.items()])
    return pd.DataFrame(listed[list(COLUMNS)]).reset_index(drop=True)


def batch_shares(old: ModelFile, new: ModelFile, answers: pd.DataFrame) -> pd.DataFrame:
    """By id, the share of the earlier rows and of a batch's whose main component it is."""
    ids, n = new.columns.ids(answers), len(new.names)
    counted = old.pooled_row_counts
    earlier = old.pools.weights * old.provenance.n_rows if counted is None else counted
    counts = np.array(
        [np.pad(earlier, (0, n - len(earlier))), np.bincount(ids[ids >= 0], minlength=n)]
    )
    before, now = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    table = {"name": new.names, "earlier_share": before, "batch_share": now}
    factor = _SHIFT_OF_TOPICS if new.columns.mixed_membership else _SHIFT
    low, gap = np.minimum(before, now), np.abs(now - before)
    is_large = gap >= np.clip((factor - 1) * low, _LEAST_SHIFT, _AMPLE_SHIFT)
    table |= {"differs": is_large & _is_significant(counts)}
    return pd.DataFrame(table).rename_axis("id")[new.pools.live]


def account_of_batch(old: ModelFile, new: ModelFile, answers: pd.DataFrame) -> Iterator[str]:
    """Say which components are clearly commoner or rarer than before."""
    shares = batch_shares(old, new, answers)
    gains = (shares["batch_share"] - shares["earlier_share"])[shares["differs"]]
    for heading, sizes in (("Commoner", gains[gains > 0]), ("Rarer", -gains[gains < 0])):
        if len(sizes):
            yield f"{heading} in these rows than in the earlier ones:"
        for id in sizes.nlargest(_LISTED).index:
            name, before, now, _ = shares.loc[id]
            yield f"{now:7.1%}, from {before:5.1%}  {name} ({new.task.kind} {id})"
        if len(sizes) > _LISTED:
            yield f"  and {len(sizes) - _LISTED:,} more"
    if gains.empty and (answers["status"] == "ok").sum() >= _ROWS_TO_TELL:
        yield f"No {new.task.kind} is clearly commoner or rarer than in the earlier rows."


def _is_significant(counts: Floats) -> Flags:
    """A likelihood-ratio test of each component against the rest, with Bonferroni's correction."""
    cells = np.stack([counts, np.maximum(counts.sum(axis=1, keepdims=True) - counts, 0)])
    expected = cells.sum(axis=0) * cells.sum(axis=1, keepdims=True) / max(counts.sum(), 1)
    deviance = 2 * (xlogy(cells, cells) - xlogy(cells, expected)).sum(axis=(0, 1))
    return np.asarray(chdtrc(1, deviance) < _CHANCE / counts.shape[1])
