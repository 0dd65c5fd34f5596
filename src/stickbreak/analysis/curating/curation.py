"""Carrying an edit through to every table, by answering all of the rows again."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, TypeAlias

from stickbreak.analysis.contents import Contents
from stickbreak.analysis.curating import editor
from stickbreak.analysis.curating.all_rows import RowOptions, all_rows
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import Options, Seed
from stickbreak.analysis.output import folder
from stickbreak.analysis.output.report_tables import ReportState
from stickbreak.analysis.workspace import Workspace, working
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.inference.threads import Threads
from stickbreak.storage import reporting_damage
from stickbreak.validation import whole_number
from stickbreak.wording import counted

Revision: TypeAlias = Callable[[ModelFile, Batch, Threads], ModelFile]

_SNAPSHOTS = 10  # Each is as large as the model.


@dataclass(frozen=True, kw_only=True)
class SplitOptions(Options):
    k: Annotated[int | None, partial(whole_number, least=2, most=100)] = None
    seed: Seed = 0
    rows: RowOptions


def revised(
    contents: Contents, file: ModelFile, options: RowOptions, revise: Revision | None = None
) -> Contents:
    """`file` is the edited one, or `revise` makes it that with the help of the rows."""
    old = contents.file
    with working(options.machine) as work:
        rows = all_rows(contents, options, work)
        batch = file.data.without_removed(rows)
        file = revise(file, batch, work.threads) if revise else file
        earlier = contents.report_state
        state = ReportState(earlier.options, changes=earlier.changes)
        table, state = state.answering(file, batch, work.threads)
        file = file.recounted(batch, lambda: table).having_answered(table, afresh=True)
        file = file.measuring(batch.distinct(), _reworded(old, file))
        _say_what_is_lost(contents, table["status"].tolist(), work)

    snapshots, ledger = list(contents.snapshots), contents.ledger
    if file.estimator is not old.estimator:
        is_undone = len(file.edits) < len(old.edits)
        snapshots = snapshots[:-1] if is_undone else [*snapshots, old.to_archive()][-_SNAPSHOTS:]
        ledger = replace(ledger, open_rows=None)  # They would be learned into the earlier model.
    if (documents := contents.documents) is not None and documents["id"].equals(
        table["id"].set_axis(documents.index)
    ):
        table = table.set_axis(documents.index)
    kept = rows.without_columns() if file.provenance.keeps_text else None
    parts = {"report_state": state, "ledger": ledger, "rows": kept, "snapshots": snapshots}
    return contents.changed(file, documents=table, **parts)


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
    return revised(contents, file, options)


def with_areas(contents: Contents, wanted: int, options: RowOptions) -> Contents:
    """Cut the tree anew. A model that was saved without one grows it now."""
    file = contents.file
    file.task.check_areas(file.data)
    if file.areas is None:
        with working(options.machine) as work:
            batch = file.data.without_removed(all_rows(contents, options, work)).distinct()
            file = file.growing_areas(
                batch, lambda: contents.file.passage_shares(batch, work.threads)
            )
    assert file.areas is not None
    file = replace(file, areas=replace(file.areas, wanted=wanted))
    for message in file.area_doubts():
        warnings.warn(message, StickbreakWarning, stacklevel=3)
    return relabelled(contents, file)


def _reworded(old: ModelFile, new: ModelFile) -> list[int]:
    """The components whose listed words are new, and whose coherence is yet to be measured."""
    if len(new.coherence) == len(new.names) and new.coherence is not old.coherence:
        return []  # It is a snapshot, which has its own.
    before = old.description.terms()
    after = enumerate(new.description.terms())
    return [id for id, terms in after if id >= len(before) or (terms and terms != before[id])]


def _say_what_is_lost(contents: Contents, statuses: list[str], work: Workspace) -> None:
    earlier = [] if contents.documents is None else contents.documents["status"].tolist()
    fates = {"dropped": "held little else", "no_known_words": "had no other word"}
    for status, fate in fates.items():
        if (n := statuses.count(status) - earlier.count(status)) > 0 and earlier:
            work.say(f"{counted(n, 'row')} {fate}, and so got the status {status!r}.")
