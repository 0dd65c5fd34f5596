"""All of a model's rows, for an edit or a search: from the folder, or else from the source."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stickbreak.analysis.contents import Contents
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.options import ApplyOptions, MachineOptions, Options
from stickbreak.analysis.output import folder
from stickbreak.analysis.workspace import Workspace
from stickbreak.errors import InputError
from stickbreak.wording import counted


@dataclass(frozen=True, kw_only=True)
class RowOptions(Options):
    source: Any = None
    embeddings: Any = None
    machine: MachineOptions


def all_rows(contents: Contents, options: RowOptions, work: Workspace) -> Batch:
    """In the order in which they were learned, and still with any words that were removed since.

    They have the user's columns of the documents table, to which the user may have added.
    """
    batch = contents.rows or _read_again(contents, options, work)
    if (documents := contents.numbered) is None:
        return batch
    theirs = contents.file.columns.source_columns(documents)
    ids, numbers = pd.Index(theirs["id"]), map(str, range(1, len(batch) + 1))
    for known in (batch.rows["id"].tolist(), list(numbers)):
        if ids.tolist() == known:
            return replace(batch, rows=theirs)
        if ids.is_unique and sorted(ids) == sorted(known):  # The table has been sorted.
            return replace(batch, rows=theirs.iloc[ids.get_indexer(known)].reset_index(drop=True))
    raise InputError(
        f"The ids in {folder.DOCUMENTS} are no longer those of the model's rows; restore it."
    )


def _read_again(contents: Contents, options: RowOptions, work: Workspace) -> Batch:
    """Read the source as the fit did, and find each of the model's rows in it."""
    data, origin = contents.file.data, contents.file.provenance
    if options.source is None:
        raise InputError(
            "This model was saved without its texts or rows; give its input with --source."
        )
    if preparation := data.text_preparation:
        data = data.preparing(replace(preparation, removed_words=()))
    asked = ApplyOptions.among({**origin.options, **options.given})
    batch = data.read(open_source(options.source, asked, work, origin)[0])[1]
    seen, given = contents.ledger.seen, contents.ledger.checksums(data, batch, origin)
    if len(seen.contents) == origin.n_rows:
        places = seen.places_in(given)
        if n := int(np.sum(places < 0)):
            raise InputError(
                f"The source lacks {n:,} of the model's {counted(origin.n_rows, 'row')}; give "
                "--source once for each file of the fit and of its updates."
            )
        batch = batch.take(places)
    elif len(batch) != origin.n_rows:  # Without the ledger, only their number can be checked.
        raise InputError(
            f"The source has {counted(len(batch), 'row')} and the model {origin.n_rows:,}; give "
            "--source the rows that it learned from."
        )
    return replace(batch, rows=batch.rows.reset_index(drop=True))
