"""From a source to a batch, saying what was chosen: the first for a fit, and later ones alike."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from stickbreak.analysis import options as given
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.encoder import Encoder
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.rows import source_rows
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError
from stickbreak.sources import Documents, Numbers, read_documents, read_numbers
from stickbreak.sources.archives import format_suffix
from stickbreak.sources.cells.columns import NoText, listed
from stickbreak.sources.loading import STANDARD_INPUT, as_paths
from stickbreak.wording import counted

_ROLES = "label", "time", "by", "unit"  # Columns that are never taken for the data.


class Contents(NamedTuple):
    """What a source held. Text with embeddings has both."""

    documents: Documents | None
    numbers: Numbers | None

    @property
    def table(self) -> Documents | Numbers:
        table = self.documents or self.numbers
        assert table is not None
        return table

    def batch(self) -> Batch:
        """Still without its corpus."""
        texts = self.documents.texts if self.documents else None
        if isinstance(texts, BagsOfWords):
            texts = None
        rows = source_rows(self.table.ids, self.table.columns)
        return Batch(rows, None, self.numbers.values if self.numbers else None, texts)


def read_first(source: Any, options: Any, narrator: Narrator, numbers_will_do: bool) -> Contents:
    wants_numbers = numbers_will_do and ("columns" in options or _is_array(source))
    try:
        return _read(source, options, narrator, wants_numbers, {})
    except NoText:
        if not numbers_will_do or "embeddings" in options or _is_piped(source):
            raise
        return _read(source, options, narrator, True, {})


def read_later(
    source: Any,
    options: Any,
    narrator: Narrator,
    encoder: Encoder,
    origin: dict[str, Any],
    learning: bool = False,
) -> tuple[Batch, Encoder]:
    """Read as the fitted source was read. When `learning`, the encoder gains the new words."""
    if not encoder.columns:
        given.refuse(options, ["columns", "embeddings"], "This model was fitted to text")
    elif encoder.preparation and "embeddings" not in options:
        raise InputError(
            "This model was fitted to embeddings; give the new ones with --embeddings."
        )
    elif not (encoder.preparation or encoder.shared_unit or _is_array(source)):
        options = {"columns": encoder.columns, **options}

    contents = _read(source, options, narrator, encoder.preparation is None, origin)
    batch = contents.batch()
    if contents.numbers and len(contents.numbers.names) != len(encoder.columns):
        raise InputError(
            f"The model takes {counted(len(encoder.columns), 'number')} a row and these rows "
            f"have {len(contents.numbers.names):,}; give the same columns as it was fitted to."
        )
    if contents.documents and (preparation := encoder.preparation):
        if learning:
            preparation, corpus = preparation.extend(contents.documents.texts)
        else:
            corpus = preparation.encode(contents.documents.texts)
        return replace(batch, corpus=corpus), replace(encoder, preparation=preparation)
    return batch, encoder


def _read(
    source: Any, options: Any, narrator: Narrator, as_numbers: bool, origin: dict[str, Any]
) -> Contents:
    shared = given.among(options, given.Reading, given.Machine)
    shared |= {
        "usual_id": origin.get("id_column"),
        "apart": [options[r] for r in _ROLES if r in options],
    }
    if as_numbers:
        given.refuse(options, ["text", "vocabulary", "embeddings"], "These rows are numbers")
        decimal, columns = options.get("decimal"), options.get("columns")
        contents = Contents(None, read_numbers(source, columns=columns, decimal=decimal, **shared))
    else:
        documents = read_documents(source, usual_text=origin.get("text_column"), **shared)
        contents = Contents(documents, _embeddings(options, len(documents.ids)))
    narrator.say(_account(contents))
    return contents


def _embeddings(options: Any, n_rows: int) -> Numbers | None:
    if "embeddings" not in options:
        return None
    given_rows = options["embeddings"]
    is_path = isinstance(given_rows, str | os.PathLike)
    numbers = read_numbers(given_rows if is_path else np.asarray(given_rows))
    if len(numbers.ids) != n_rows:
        raise InputError(
            f"There are {len(numbers.ids):,} embeddings for {counted(n_rows, 'row')}; "
            "give one for each row, in the same order."
        )
    return replace(numbers, is_array=True)


def _account(contents: Contents) -> str:
    (documents, numbers), table = contents, contents.table
    sentences = [f"Read {counted(len(table.ids), 'row')}."]
    if documents and documents.text_column is not None:
        sentences.append(f"Text: column {documents.text_column!r}.")
    if numbers:
        names = counted(len(numbers.names), "column") if numbers.is_array else listed(numbers.names)
        sentences.append(f"Numbers: {names}.")
    if len(sentences) > 1:
        ids = "row numbers" if table.id_column is None else f"column {table.id_column!r}"
        sentences.append(f"Ids: {ids}.")
    if table.encoding not in (None, "ascii", "utf-8", "utf-8-sig"):
        sentences.append(f"Encoding: {table.encoding}.")
    return " ".join(sentences)


def _is_array(source: Any) -> bool:
    if isinstance(source, np.ndarray):
        return source.dtype.kind in "biuf"
    return [format_suffix(path.name) for path in as_paths(source) or []] == [".npy"]


def _is_piped(source: Any) -> bool:
    return STANDARD_INPUT in map(str, as_paths(source) or [])
