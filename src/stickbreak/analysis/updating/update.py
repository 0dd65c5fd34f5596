"""Learning from a further batch, on a copy, so that a failure changes nothing.

Earlier rows are frozen in the model's counts. A few texts at a time would each be frozen before
they could show a new subject, so those stay open: they are learned afresh with each further batch,
until they are many or have formed a component.
"""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import DataKind
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import AnswerOptions, Limits, Seed
from stickbreak.analysis.provenance import Provenance, recorded
from stickbreak.analysis.updating.ledger import Ledger, OpenRows
from stickbreak.analysis.updating.seen_rows import SeenRows
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Ints
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.fitted.documents.word_counts import enlarged
from stickbreak.inference.anchors import taken_over
from stickbreak.inference.driver import Hooks
from stickbreak.major import LEAST_ROWS
from stickbreak.models.base import RunSettings, Screening, fitted_model, learn
from stickbreak.wording import counted, plural

_OPEN_ROWS, _OPEN_TOKENS = 100, 100_000  # Texts stay open while they are fewer than both.
_AMPLE_PASSAGES = 20  # So many found a component, from however few rows.
_OUTGROWN = 2.5  # Times the fitted rows, from which a fresh fit is advised.


@dataclass(frozen=True, kw_only=True)
class UpdateOptions(AnswerOptions):
    limits: Limits
    seed: Seed = 0


class Update(NamedTuple):
    file: ModelFile
    ledger: Ledger
    batch: Batch  # The open rows that were learned afresh, and then the new ones.
    added: Batch  # The new ones alone.
    rows: Ints  # The places of the new ones in their source.


def learn_more(
    old: ModelFile, ledger: Ledger, reader: Reader, options: UpdateOptions
) -> Update | None:
    """Return None if the model has learned from all of these rows before."""
    work, (data, given) = reader.work, old.data.read(reader, learning=True)
    checksums = ledger.checksums(data, given, old.provenance)
    if not len(rows := _unseen_rows(ledger.seen, checksums, old.provenance, work)):
        return None
    n_skipped, rare_words = len(given) - len(rows), ledger.rare_words.copy()
    data, added = data.extended(_taken(given, rows, old.provenance), rare_words)
    if not (added.usable.any() or n_skipped) and rare_words == ledger.rare_words:
        raise InputError(f"None of the new rows has {data.needs}, so there is nothing to learn.")
    record: dict[str, Any] = {"rows": len(added)} | ({"skipped": n_skipped} if n_skipped else {})
    record |= data.additions(added, old.data, work)
    record |= recorded(reader.paths, options)
    record["options"] |= options.limits.parsed()

    base, batch = _reopened(old, ledger.open_rows, data, added)
    new, open_rows = _learned_or_left_open(base, batch, options, work)
    record["sweeps"] = 0 if new is base else new.model.history.n_iter
    new = replace(
        new, provenance=replace(old.provenance, updates=[*old.provenance.updates, record])
    )
    for message in (*new.task.doubts(new), *_reasons_to_refit(base, new)):
        warnings.warn(message, StickbreakWarning, stacklevel=3)
    ledger = Ledger(ledger.n_words, ledger.seen.adding(checksums, rows), rare_words, open_rows)
    return Update(new, ledger, batch, added, rows)


def noting(file: ModelFile, changes: pd.DataFrame) -> ModelFile:
    """Add the ids of what changed to the record of the last update."""
    *earlier, last = file.provenance.updates
    last = last | {str(kind): ids.tolist() for kind, ids in changes.groupby("change")["id"]}
    return replace(file, provenance=replace(file.provenance, updates=[*earlier, last]))


def _unseen_rows(seen: SeenRows, batch: SeenRows, origin: Provenance, work: Workspace) -> Ints:
    again = seen.sent_again(batch, has_ids=bool(origin.id_column))
    if n := origin.n_rows - len(seen.contents):
        work.say(f"The ledger lacks {counted(n, 'earlier row')}, which would count twice if given.")
    if n := int(again.sum()):
        work.say(f"Skipped {counted(n, 'row')} that the model has already learned from.")
    if (n := int(np.sum(seen.in_repeated_stretches(batch) & ~again))) > len(again) / 3:
        message = (
            f"{counted(n, 'row')} repeat earlier ones in their order, but with other ids or "
            "columns, so they count as new; if they are not, restore the folder or fit again."
        )
        warnings.warn(message, StickbreakWarning, stacklevel=4)
    return np.flatnonzero(~again)


def _reopened(
    old: ModelFile, open_rows: OpenRows | None, data: DataKind, added: Batch
) -> tuple[ModelFile, Batch]:
    """The model to go on from, with room for the new words, and all the rows that it lacks."""
    base, batch = old, added
    if open_rows and isinstance(data, Text) and added.prose:
        base = replace(open_rows.base, names=old.names, edits=old.edits, areas=old.areas)
        batch = data.after(open_rows.ids, open_rows.texts, open_rows.values, added)
    return replace(base, estimator=data.with_room(base.estimator), data=data), batch


def _learned_or_left_open(
    base: ModelFile, batch: Batch, options: UpdateOptions, work: Workspace
) -> tuple[ModelFile, OpenRows | None]:
    is_few = 0 < len(batch.prose) < _OPEN_ROWS and batch.tokens.sum() < _OPEN_TOKENS
    if is_few and isinstance(base.data, Text) and base.provenance.keeps_text:
        # Tiny new components are left out, since their ids would have to last.
        least = min(LEAST_ROWS * len(batch.corpus.passage_lengths) // len(batch), _AMPLE_PASSAGES)
        trial = _learned(base, batch, least, options, work)
        if len(trial.names) == len(base.names):
            return trial, OpenRows(batch.rows["id"].tolist(), list(batch.prose), batch.values, base)
    return _learned(base, batch, 0, options, work), None


def _learned(
    base: ModelFile, batch: Batch, least_new: int, options: UpdateOptions, work: Workspace
) -> ModelFile:
    if not batch.usable.any():  # Their words are all too rare so far.
        return base
    estimator, (items, fitted) = copy.copy(base.estimator), base.data.encode(batch.distinct())
    screening = Screening(full_lengths=base.data.full_lengths(fitted), least_new=least_new)
    usual = RunSettings.of(type(estimator)())  # The first fit's limits were for that fit alone.
    settings = replace(
        usual,
        n_jobs=options.machine.jobs,
        random_state=options.seed,
        device=options.device,
        **options.limits.parameters(),
    )
    with work.progress(base.task.kind) as show:
        previous, hooks = fitted_model(estimator), Hooks(show)
        outcome = learn(
            estimator, items, None, previous, hooks=hooks, settings=settings, screening=screening
        )
    return replace(base, estimator=estimator).having_fitted(items, fitted, outcome, work.threads)


def _taken(batch: Batch, rows: Ints, earlier: Provenance) -> Batch:
    """Some of the rows. Ids that are only row numbers count on from the earlier rows."""
    numbers = np.arange(1, len(batch) + 1)
    are_numbered = not earlier.id_column and batch.rows["id"].tolist() == list(map(str, numbers))
    batch = batch if len(rows) == len(batch) else batch.take(rows)
    table = batch.rows.reset_index(drop=True)
    if are_numbered:
        table = table.assign(id=list(map(str, earlier.n_rows + numbers[: len(rows)])))
    return replace(batch, rows=table)


def _reasons_to_refit(base: ModelFile, new: ModelFile) -> Iterator[str]:
    origin, kind = new.provenance, new.task.kind
    if origin.n_rows > _OUTGROWN * origin.rows:
        yield (
            f"The model was fitted to {counted(origin.rows, 'row')} and now holds "
            f"{origin.n_rows:,}. Updates cannot revise what the first rows settled, so refit it "
            "to all of them when you can."
        )
    settings = new.estimator.get_params(deep=False)
    is_fixed = settings.get("n_components") or settings.get("max_components") == len(new.names)
    if isinstance(new.data, Text) and is_fixed:
        before, after = base.model.word_profile.counts, new.model.word_profile.counts
        joined = sparse.csr_array((after - enlarged(before, *after.shape)).maximum(0))
        for id in np.flatnonzero(taken_over(before, joined)):
            yield (
                f"The {kind} {new.names[id]!r} has taken in another subject, since this model "
                f"cannot add {plural(kind)}; refit it with more of them, or without -k."
            )
