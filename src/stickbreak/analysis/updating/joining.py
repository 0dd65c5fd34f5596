"""Carrying an update through to the documents, the report and the other parts of a folder."""

from dataclasses import replace
from typing import Any

import pandas as pd

from stickbreak.analysis.contents import Contents
from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.documents import continued_index, indexed
from stickbreak.analysis.options import ReportOptions
from stickbreak.analysis.output.comparisons import ComparedColumns
from stickbreak.analysis.updating import changes
from stickbreak.analysis.updating.update import UpdateOptions, learn_more, noting
from stickbreak.analysis.workspace import working


def updated(contents: Contents, source: Any, options: UpdateOptions) -> Contents | None:
    """None if there is nothing new. Its report's state holds what changed."""
    old = contents.file
    with working(options.machine) as work:
        work.use(options.device, old.estimator)
        reader, options = open_source(source, options, work, old.provenance)
        if (update := learn_more(old, contents.ledger, reader, options)) is None:
            return None
        table, state = contents.report_state.answering(update.file, update.batch, work.threads)
        n_reopened = len(update.batch) - len(update.added)
        new, added = update.file.having_answered(table), table.iloc[n_reopened:]
        for line in changes.account_of_batch(old, new, added):
            work.say(line)
        rows = contents.rows and contents.rows.followed_by(update.added.without_columns())
    state = replace(state, changes=(changed := changes.compare(old, new, added)))
    if (earlier := contents.documents) is None:  # These alone would misrepresent the collection.
        table, index = added.reset_index(drop=True), pd.Index([], dtype=int)
        kept = {"title": state.options.title, "documents": state.options.documents}
        state = replace(state, options=ReportOptions.parse(kept))
    else:
        table = new.columns.appended(earlier.reset_index(drop=True), table, n_reopened)
        index = earlier.index
        ComparedColumns.of(
            state.options, new.columns.source_columns(table), new.provenance.id_column
        )
    table = indexed(table, continued_index(index, reader.table.index, update.rows))
    # No checkpoint leads to this model, and the snapshots lack its rows.
    return Contents(
        noting(new, changed),
        contents.home,
        None,
        documents=table,
        report_state=state,
        ledger=update.ledger,
        rows=rows,
        snapshots=(),
    )
