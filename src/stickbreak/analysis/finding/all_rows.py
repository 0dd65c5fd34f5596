"""All of a model's rows, for an edit or a search: from the folder, or else from the source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import PurePath
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.contents import Contents
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.embedded import EmbeddedText
from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.documents import AnswerColumns, in_order
from stickbreak.analysis.options import (
    ApplyOptions,
    EncoderOptions,
    MachineOptions,
    Options,
    ReadOptions,
)
from stickbreak.analysis.output import folder
from stickbreak.analysis.provenance import Provenance
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Ints
from stickbreak.errors import InputError
from stickbreak.sources.loading import as_paths
from stickbreak.wording import counted

_TRACE = 0.002  # Of a row. With less of a topic, not even a long one has a passage on it.


@dataclass(frozen=True, kw_only=True)
class RowOptions(Options):
    source: Any = None
    embeddings: Any = None
    encoder: EncoderOptions
    machine: MachineOptions

    def __post_init__(self) -> None:
        if self.source is None:
            self.refuse("There is no --source to give vectors for", "embeddings")


class AllRows(NamedTuple):
    """In the order in which they were learned."""

    batch: Batch  # Without the words that have been removed.
    documents: pd.DataFrame
    as_read: Batch  # With them.

    @classmethod
    def of(cls, contents: Contents, options: RowOptions, work: Workspace) -> Self:
        """The user's columns are those of the documents table, to which they may have added."""
        file = contents.file
        if not (isinstance(file.data, EmbeddedText) and file.data.encoder):
            options.refuse("This model has no encoder", "embed")
        if contents.rows and options.source is not None:
            work.say("The model has kept its rows, so --source is not read.")
        as_read = contents.rows or _read_again(contents, options, work)
        if (documents := contents.numbered) is not None:
            if (documents := in_order(documents, as_read.rows["id"].tolist())) is None:
                raise _disordered()
            as_read = replace(as_read, rows=file.columns.source_columns(documents))
        batch = file.data.without_removed(as_read)
        if documents is not None and not documents["id"].is_unique:
            # Only their lengths show that rows of one id have changed places. An update may have
            # given the model more words since the rows were read.
            n = 0 if file.provenance.updates and not contents.rows else file.provenance.rows
            if not np.array_equal(documents["tokens"][:n], batch.tokens[:n]):
                raise _disordered()
        return cls(
            batch, file.answers(batch, work.threads) if documents is None else documents, as_read
        )

    def holding(self, columns: AnswerColumns, ids: Sequence[int]) -> Ints:
        """The rows that are in some clusters, or that could have a passage on some topics."""
        shares = columns.row_shares(self.documents, np.array(ids)).to_numpy().sum(axis=1)
        return np.flatnonzero(shares >= _TRACE)

    def fitted(self, rows: Ints) -> Batch:
        """Some of the rows, less any duplicates that were left out of the fit."""
        repeats = self.batch.repeats
        return self.batch.take(rows if repeats is None else rows[~repeats[rows]])


def _disordered() -> InputError:
    return InputError(
        f"The rows of {folder.DOCUMENTS} can no longer be matched with the model's; restore it."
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
    parts = []
    for source, then in _as_first_read(options, origin):
        asked = ApplyOptions.among({**then, "embed": None, **options.given})
        parts.append(data.read(open_source(source, asked, work, origin)[0])[1])
    batch = reduce(Batch.followed_by, parts)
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


def _as_first_read(options: RowOptions, origin: Provenance) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The source in parts, since an update may have had its own options for reading."""
    paths, fitted = as_paths(options.source), {PurePath(name).name for name in origin.sources}
    if not paths or options.embeddings is not None:  # Those are for the source as a whole.
        yield options.source, origin.options
        return
    later = []
    for update in origin.updates:
        names = {PurePath(name).name for name in update.get("sources", ())} - fitted
        own = [path for path in paths if path.name in names]
        if own and ReadOptions.among(update["options"]).given:
            later.append((own, update["options"]))
            paths = [path for path in paths if path not in own]
    if paths:
        yield paths, origin.options
    yield from later
