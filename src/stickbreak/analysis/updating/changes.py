"""What an update changed, and how a batch of rows differs from those before it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc, chdtrc, xlogy

from stickbreak.analysis.model_file import ModelFile
from stickbreak.arrays import Flags, Floats
from stickbreak.wording import counted

COLUMNS = "change", "id", "name", "major", "share_before", "share", "words", "batch_share"

_GROWTH, _LEAST_GAIN = 1.2, 0.002  # A share must rise by this factor, and by this much.
_TERMS_KEPT = 0.7
_SHIFT = 1.5  # A batch's share must differ from the earlier one by this factor,
_LEAST_SHIFT = 0.01  # by this much,
_CHANCE = 0.01  # and by more than would befall any component this often.
_NOVEL = 0.95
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
    earlier = old.survey.n_rows if old.survey else old.model.weights * old.provenance.n_rows
    counts = np.array(
        [np.pad(earlier, (0, n - len(earlier))), np.bincount(ids[ids >= 0], minlength=n)]
    )
    before, now = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    table = {"name": new.names, "earlier_share": before, "batch_share": now}
    return pd.DataFrame(table | {"differs": _differs(counts, before, now)}).rename_axis("id")


def account_of_batch(old: ModelFile, new: ModelFile, answers: pd.DataFrame) -> Iterator[str]:
    """Say which components are clearly commoner or rarer than before, and if many rows are new."""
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
    novelty = answers["novelty"].dropna()
    n, n_novel = len(novelty), int((novelty > _NOVEL).sum())
    if n_novel > 2 * (1 - _NOVEL) * n and bdtrc(n_novel - 1, n, 1 - _NOVEL) < _CHANCE:
        yield (
            f"The model explains {n_novel:,} of the {counted(n, 'row')} poorly, with novelty over "
            f"{_NOVEL}, where about {round((1 - _NOVEL) * n):,} would be usual."
        )


def _differs(counts: Floats, before: Floats, now: Floats) -> Flags:
    """A likelihood-ratio test of each component against the rest, with Bonferroni's correction."""
    cells = np.stack([counts, np.maximum(counts.sum(axis=1, keepdims=True) - counts, 0)])
    expected = cells.sum(axis=0) * cells.sum(axis=1, keepdims=True) / max(counts.sum(), 1)
    deviance = 2 * (xlogy(cells, cells) - xlogy(cells, expected)).sum(axis=(0, 1))
    low, high = np.minimum(before, now), np.maximum(before, now)
    is_large = high >= np.maximum(_SHIFT * low, low + _LEAST_SHIFT)
    return np.asarray(is_large & (chdtrc(1, deviance) < _CHANCE / len(now)))
