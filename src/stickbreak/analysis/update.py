"""Learning from a further batch, on a copy, so that a failure changes nothing."""

import copy
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import DataKind
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import ApplyOptions, Limits, Seed
from stickbreak.analysis.provenance import Provenance
from stickbreak.analysis.workspace import Workspace
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.inference.driver import Hooks
from stickbreak.models.base import RunSettings, Screening, fitted_model, learn

_GROWTH, _LEAST_GAIN = 1.2, 0.002  # A share must rise by this factor, and by this much.
_TERMS_KEPT = 0.7


@dataclass(frozen=True, kw_only=True)
class UpdateOptions(ApplyOptions):
    limits: Limits
    seed: Seed = 0


def learn_more(
    old: ModelFile, data: DataKind, batch: Batch, options: UpdateOptions, work: Workspace
) -> tuple[ModelFile, pd.DataFrame]:
    """Return the new model, and what is new, what grew and what changed."""
    if not batch.usable.any():
        raise InputError(f"None of the new rows has {data.needs}, so there is nothing to learn.")
    estimator = copy.copy(old.estimator)
    items, fitted = data.encode(batch.distinct())
    added = data.make_room(fitted, estimator, work)
    screening = Screening(full_lengths=data.full_lengths(fitted))
    usual = RunSettings.of(type(estimator)())  # The first fit's limits were for that fit alone.
    settings = replace(
        usual, n_jobs=options.machine.jobs, random_state=options.seed, **options.limits.parameters()
    )
    with work.progress(old.task.kind) as show:
        previous, hooks = fitted_model(estimator), Hooks(show)
        outcome = learn(
            estimator, items, None, previous, hooks=hooks, settings=settings, screening=screening
        )
    new = replace(old, estimator=estimator, data=data).having_fitted(
        items, fitted, outcome, work.threads
    )

    changes = compare(old, new)
    record: dict[Any, Any] = {"rows": len(batch), **added, "sweeps": outcome.model.history.n_iter}
    record |= {kind: ids.tolist() for kind, ids in changes.groupby("change")["id"]}
    provenance = replace(old.provenance, updates=[*old.provenance.updates, record])
    new = replace(new, provenance=provenance)
    for message in new.task.doubts(new):
        warnings.warn(message, StickbreakWarning, stacklevel=3)
    return new, changes


def compare(old: ModelFile, new: ModelFile) -> pd.DataFrame:
    """List the components that are new, grew or changed. One that did both is listed twice."""
    table = new.components()
    before = table["id"].map(old.components().set_index("id")["share"])
    terms = zip(old.description.terms(), new.description.terms(), strict=False)
    kept = pd.Series([len(then & now) / len(then) if then else 1 for then, now in terms])
    kinds = {
        "new": before.isna(),
        "grew": table["share"] >= np.maximum(before * _GROWTH, before + _LEAST_GAIN),
        "changed": table["id"].map(kept) < _TERMS_KEPT,
    }
    table["share_before"] = before.fillna(0.0)
    listed = pd.concat([table[rows].assign(change=kind) for kind, rows in kinds.items()])
    columns = ["change", "id", "name", "major", "share_before", "share", "words"]
    return pd.DataFrame(listed[columns]).reset_index(drop=True)


def numbered_on(batch: Batch, earlier: Provenance) -> Batch:
    """Ids that are only row numbers count on from the earlier rows."""
    numbers = np.arange(1, len(batch) + 1)
    if earlier.id_column is not None or batch.rows["id"].tolist() != list(map(str, numbers)):
        return batch
    return replace(batch, rows=batch.rows.assign(id=list(map(str, earlier.n_rows + numbers))))
