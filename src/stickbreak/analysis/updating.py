"""Learning from a further batch, on a copy, so that a failure changes nothing."""

import copy
from dataclasses import replace
from typing import Any

import pandas as pd

from stickbreak.analysis.batch import Batch
from stickbreak.analysis.changes import compare
from stickbreak.analysis.encoder import Encoder
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.narrator import Narrator
from stickbreak.errors import InputError
from stickbreak.inference.driver import Hooks
from stickbreak.models.base import RunSettings, fitted_model, learn
from stickbreak.wording import counted


def learn_more(
    old: Findings, batch: Batch, encoder: Encoder, parameters: dict[str, Any], narrator: Narrator
) -> tuple[Findings, pd.DataFrame]:
    """Return the new findings, and what is new, what grew and what changed."""
    if not batch.usable.any():
        lack = (
            "a number in every column"
            if encoder.columns
            else "a word that the model knows or could add"
        )
        raise InputError(f"None of the new rows has {lack}, so there is nothing to learn.")

    record = {"rows": len(batch)}
    model, usual = copy.copy(old.model), type(old.model)()
    if not encoder.columns:
        n_tokens, n_words = int(batch.tokens.sum()), len(encoder.vocabulary) - model.n_features_in_
        narrator.say(f"Adding {counted(n_tokens, 'token')} and {counted(n_words, 'new word')}.")
        record |= {"tokens": n_tokens, "new_words": n_words}
        model.extend_vocabulary(n_words)

    data = encoder.model_input(batch, model)
    settings = replace(RunSettings.of(usual), **parameters)
    with narrator.following(old.kind) as show:
        outcome = learn(
            model, data, None, fitted_model(model), hooks=Hooks(show), settings=settings
        )
    new = replace(old, model=model, encoder=encoder).after_fitting(
        batch, data, outcome.left_out_fits
    )

    changes = compare(old.components(), new.components())
    listed = {kind: ids.tolist() for kind, ids in changes.groupby("change")["id"]}
    updates = [*old.origin["updates"], {**record, "sweeps": model.n_iter_, **listed}]
    return replace(new, origin=old.origin | {"updates": updates}), changes


def numbered_on(batch: Batch, n_before: int) -> Batch:
    """Ids that are only row numbers count on from the earlier rows."""
    numbers = range(1, len(batch) + 1)
    if batch.rows["id"].tolist() != list(map(str, numbers)):
        return batch
    return replace(batch, rows=batch.rows.assign(id=[str(n_before + n) for n in numbers]))
