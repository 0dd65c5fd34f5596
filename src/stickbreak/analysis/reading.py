"""From a source to a job: read it, prepare it, and say what was chosen."""

from dataclasses import asdict
from typing import Any, NamedTuple

import pandas as pd

from stickbreak.analysis.narrator import Narrator, counted
from stickbreak.analysis.rows import source_rows
from stickbreak.corpus import Corpus
from stickbreak.sources import Documents
from stickbreak.text import Preparation, learn_preparation


class Prepared(NamedTuple):
    preparation: Preparation
    corpus: Corpus
    rows: pd.DataFrame
    origin: dict[str, Any]


def announce(documents: Documents, narrator: Narrator) -> None:
    sentence = f"Read {counted(len(documents.ids), 'row')}."
    if documents.text_column is not None:
        ids = "row numbers" if documents.id_column is None else f"column {documents.id_column!r}"
        sentence += f" Text: column {documents.text_column!r}. Ids: {ids}."
    narrator.say(sentence)


def prepare_text(documents: Documents, narrator: Narrator, **options: Any) -> Prepared:
    announce(documents, narrator)
    preparation, corpus, removed = learn_preparation(documents.texts, **options)
    n_passages, n_empty = len(corpus.passage_lengths), int((corpus.row_lengths == 0).sum())
    narrator.say(
        f"Kept {counted(len(corpus.words), 'token')} of {counted(corpus.n_words, 'distinct word')}."
        + (
            f" Long texts were cut, into {n_passages:,} passages in all."
            * (n_passages > corpus.n_rows)
        )
        + (f" No word is left in {counted(n_empty, 'row')}." * (n_empty > 0))
    )
    origin: dict[str, Any] = {
        "text_column": documents.text_column,
        "id_column": documents.id_column,
        "encoding": documents.encoding,
        "language": preparation.language,
        "rows": corpus.n_rows,
        "rows_without_words": n_empty,
        "passages": n_passages,
        "tokens": len(corpus.words),
        "removed": asdict(removed),
        "updates": [],
    }
    return Prepared(preparation, corpus, source_rows(documents), origin)
