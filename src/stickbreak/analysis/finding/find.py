"""`find`: the rows that match, best first, each with its best passage."""

import warnings
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import pandas as pd

from stickbreak.analysis.contents import Contents
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.embedded import EmbeddedText
from stickbreak.analysis.data.numbers import NumberColumns
from stickbreak.analysis.describe.quotations import shown_passage
from stickbreak.analysis.finding import rankings
from stickbreak.analysis.finding.all_rows import AllRows, RowOptions
from stickbreak.analysis.finding.conditions import Condition, parsed_conditions, satisfying
from stickbreak.analysis.finding.ids import ids_in_areas, named_ids
from stickbreak.analysis.finding.rankings import Ranking
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import Options, as_typed, several
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Ints
from stickbreak.embedding import EncoderMissingError
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.report import excerpt
from stickbreak.validation import whole_number
from stickbreak.wording import counted


def _limit(name: str, value: Any) -> int | None:
    typed = as_typed(value)
    return None if typed == "all" else whole_number(f"{name}, unless it is 'all',", typed)


@dataclass(frozen=True, kw_only=True)
class FindOptions(Options):
    topic: Any = None
    cluster: Any = None  # The same, by its other name.
    area: Any = None
    where: Annotated[list[Condition], parsed_conditions] = field(default_factory=list)
    like: Any = None
    query: str | None = None
    n: Annotated[int | None, _limit] = 10
    rows: RowOptions

    def __post_init__(self) -> None:
        if self.like is not None:
            self.refuse("--like already ranks the rows", "query")
        if self.area is not None:
            self.refuse("--area already chooses the rows", "topic", "cluster")


def find(contents: Contents, options: FindOptions, work: Workspace) -> pd.DataFrame:
    file, ids = contents.file, _chosen_ids(contents.file, options)
    batch, documents, _ = everything = AllRows.of(contents, options.rows, work)
    matches = satisfying(documents, options.where, contents.report_state.options.day_first)

    ranking = None
    if ids is not None:
        ranking = rankings.by_component(file, everything, ids, work.threads)
        matches &= ~np.isnan(ranking.scores)
    if options.like is not None:
        ranking = rankings.by_likeness(file, batch, documents, _row_of(batch, options.like))
    elif options.query is not None:
        ranking = _by_query(file, batch, str(options.query), options.rows.encoder.embed, work)

    rows = np.flatnonzero(matches)
    if ranking:
        rows = rows[~np.isnan(ranking.scores[rows])]
        best = np.maximum.reduceat(ranking.by_passage, batch.corpus.row_starts[:-1])
        rows = rows[np.lexsort([-best[rows], -ranking.scores[rows]])]
    more = f"; showing {options.n:,}" if len(rows) > (options.n or len(rows)) else ""
    work.say(f"Found {counted(len(rows), 'row')}{more}.")
    return _table(file, batch, documents, rows[: options.n], ranking)


def _by_query(file: ModelFile, batch: Batch, query: str, embed: Any, work: Workspace) -> Ranking:
    if (preparation := file.data.text_preparation) is None:
        raise InputError("These rows are numbers, so they hold no words; use --where.")
    ranking = rankings.by_query(preparation, batch, query)
    if not (encoder := file.data.encoder if isinstance(file.data, EmbeddedText) else None):
        return ranking
    try:
        vectors = encoder.reopened(embed, work).vectors([query.strip()], work)
    except EncoderMissingError as error:
        if embed is not False:
            raise
        warnings.warn(f"Only words were searched. {error}", StickbreakWarning, stacklevel=4)
        return ranking
    NumberColumns.check_width(vectors.shape[1], batch.values.shape[1])
    return rankings.with_meaning(ranking, batch, vectors[0])


def _chosen_ids(file: ModelFile, options: FindOptions) -> Ints | None:
    if given := several(options.topic) + several(options.cluster):
        return np.array(named_ids(file, given))
    return np.array(ids_in_areas(file, areas)) if (areas := several(options.area)) else None


def _row_of(batch: Batch, id: Any) -> int:
    rows = np.flatnonzero(batch.rows["id"].str.strip() == str(id).strip())
    if not len(rows):
        example = batch.rows["id"].iloc[0]
        raise InputError(
            f"No row has the id {id!r}; give one from documents.csv, like {example!r}."
        )
    if len(rows) > 1:
        raise InputError(
            f"{len(rows):,} rows have the id {id!r}; fit with an --id that tells them apart."
        )
    if not batch.usable[rows[0]]:
        raise InputError(f"The row {id!r} has nothing to compare by; choose another.")
    return int(rows[0])


def _table(
    file: ModelFile, batch: Batch, documents: pd.DataFrame, rows: Ints, ranking: Ranking | None
) -> pd.DataFrame:
    columns, documents = file.columns, documents.iloc[rows].reset_index(drop=True)
    theirs = columns.source_columns(documents)
    ours = documents.drop(columns=theirs.columns).filter(
        [columns.answer, columns.name, columns.area]
    )
    ours["score"] = ranking.scores[rows].round(6) if ranking else np.nan
    if batch.prose:
        texts = [batch.prose[row] for row in rows.tolist()]
        ours["passage"] = pd.Series(_passages(file, batch, rows, ranking), dtype=str)
        ours["text"] = pd.Series(texts, dtype=str)
    return columns.joined(theirs, ours)


def _passages(file: ModelFile, batch: Batch, rows: Ints, ranking: Ranking | None) -> list[str]:
    """Without a ranking, a row's passage is its opening."""
    preparation, corpus, passages = file.data.text_preparation, batch.corpus, []
    assert preparation is not None
    pattern = rankings.pattern_of(ranking.words if ranking else [])
    for row in rows.tolist():
        start, end = 0, len(text := batch.prose[row])
        if ranking:
            first, last = corpus.row_starts[row : row + 2]
            start, end = corpus.passage_spans[first + ranking.by_passage[first:last].argmax()]
        text = " ".join(shown_passage(text, start, end, preparation).split())
        passages.append(excerpt(text, [found.span() for found in pattern.finditer(text)])[0])
    return passages
