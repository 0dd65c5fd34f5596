"""Carrying an edit through to every table, by answering all of the rows again."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, TypeAlias

import pandas as pd

from stickbreak.analysis.contents import Contents
from stickbreak.analysis.curating import editor
from stickbreak.analysis.finding.all_rows import AllRows, RowOptions
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import Options, Seed
from stickbreak.analysis.output import folder
from stickbreak.analysis.workspace import working
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.parallel.threads import Threads
from stickbreak.storage import reporting_damage
from stickbreak.validation import whole_number
from stickbreak.wording import counted

Revision: TypeAlias = Callable[[ModelFile, AllRows, Threads], ModelFile]

_SNAPSHOTS = 10  # Each is as large as the model.
_FATES = {"dropped": "held little else", "no_known_words": "had no other word"}


@dataclass(frozen=True, kw_only=True)
class SplitOptions(Options):
    k: Annotated[int | None, partial(whole_number, least=2, most=100)] = None
    seed: Seed = 0
    rows: RowOptions


def revised(
    contents: Contents,
    file: ModelFile,
    options: RowOptions,
    revise: Revision | None = None,
    undoing: bool = False,
) -> Contents:
    """`file` is the edited one, or `revise` makes it that with the help of the rows."""
    old = contents.file
    with working(options.machine) as work:
        rows = AllRows.of(contents, options, work)
        if file.data is not old.data:
            rows = rows._replace(batch=file.data.without_removed(rows.as_read))
        file = revise(file, rows, work.threads) if revise else file
        file = file.recounted(rows.batch, work.threads)
        edit, batch = (old if undoing else file).edits[-1], rows.batch
        touched = sorted({*edit.ids, *_reworded(old, file)})  # Their quotations and coherence go.
        table, state = contents.report_state.forgetting(touched).answering(
            file, batch, work.threads
        )
        file = file.having_answered(table, afresh=True)
        file = file.measuring(batch.distinct(), [id for id in touched if id < len(file.names)])
        for line in _side_effects(file, rows.documents, table):
            work.say(line)

    snapshots = list(contents.snapshots)
    if edit.changes_the_model:
        snapshots = snapshots[:-1] if undoing else [*snapshots, old.to_archive()][-_SNAPSHOTS:]
    if (documents := contents.documents) is not None:
        table = table.set_axis(documents.index)
    kept = rows.as_read.without_columns() if file.provenance.keeps_text else None
    ledger = replace(contents.ledger, open_rows=None)  # They would go back to the unedited model.
    return contents.changed(
        file, documents=table, report_state=state, ledger=ledger, rows=kept, snapshots=snapshots
    )


def relabelled(contents: Contents, file: ModelFile) -> Contents:
    """For other names or areas, which change no answer and so need no rows."""
    documents = contents.documents
    if documents is not None:
        table = file.columns.relabelled(documents.reset_index(drop=True), contents.file.columns)
        documents = table.set_axis(documents.index)
    return contents.changed(file, documents=documents)


def undone(contents: Contents, options: RowOptions) -> Contents:
    if not (edits := contents.file.edits):
        raise InputError("There is no edit to undo.")
    before = None
    if edits[-1].changes_the_model and contents.snapshots:
        with reporting_damage(folder.UNDO, "restore it, or delete it"):
            before = ModelFile.from_archive(contents.snapshots[-1])
    file = editor.undone(contents.file, before)
    if edits[-1].action == "rename":
        return relabelled(contents, file)
    return revised(contents, file, options, undoing=True)


def with_areas(contents: Contents, wanted: int, options: RowOptions) -> Contents:
    """Cut the tree anew. A model that was saved without one grows it now."""
    file = contents.file
    file.task.check_areas(file.data)
    if file.areas is None:
        with working(options.machine) as work:
            batch = AllRows.of(contents, options, work).batch.distinct()
            file = file.growing_areas(
                batch, lambda: contents.file.passage_shares(batch, work.threads)
            )
    assert file.areas is not None
    file = replace(file, areas=replace(file.areas, wanted=wanted))
    for message in file.area_doubts():
        warnings.warn(message, StickbreakWarning, stacklevel=3)
    return relabelled(contents, file)


def _reworded(old: ModelFile, new: ModelFile) -> list[int]:
    if (earlier := old.words()) is None or (later := new.words()) is None:
        return []
    before, after = (dict(t.groupby("id")["word"].agg(tuple)) for t in (earlier, later))
    return [id for id in before | after if before.get(id) != after.get(id)]


def _side_effects(file: ModelFile, earlier: pd.DataFrame, later: pd.DataFrame) -> Iterator[str]:
    for status, fate in _FATES.items():
        if n := int(((later["status"] == status) & (earlier["status"] == "ok")).sum()):
            yield f"{counted(n, 'row')} {fate}, and so got the status {status!r}."
    if file.provenance.updates:
        yield "Rows from before an update are now answered by the model as it is after it."
