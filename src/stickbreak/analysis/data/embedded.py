"""Texts with embeddings, from an encoder or from the user: modelled by words and meaning."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import regex

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.described_vectors import NEEDS_EMBEDDINGS
from stickbreak.analysis.data.encoders import KeptVectors, KnownEncoder
from stickbreak.analysis.data.kind import DataKind, ExplainedRows
from stickbreak.analysis.data.numbers import NumberColumns
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.text import Text
from stickbreak.arrays import Array
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.evaluation import quality
from stickbreak.fitted import novelty
from stickbreak.fitted.documents.embedded_clusters import EmbeddedClusters
from stickbreak.fitted.items import EmbeddedCounts, as_counts, as_embedded
from stickbreak.fitted.protocol import FittedModel, Scoring
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.memory import copied, stretches
from stickbreak.parallel.threads import Threads
from stickbreak.sources import Numbers
from stickbreak.storage import Archive
from stickbreak.table.columns import within_range
from stickbreak.text import Preparation
from stickbreak.wording import counted

_CONTENT = regex.compile(r"[\p{L}\p{N}\p{So}]")  # A letter, a digit or an emoji.


@dataclass(frozen=True)
class EmbeddedText(Text):
    """A batch's `values` are the vectors, and a row is usable if it has one."""

    needs = "a text to embed, or a vector"

    _: KW_ONLY
    columns: tuple[str, ...]  # Of the vectors.
    encoder: KnownEncoder | None = None

    @classmethod
    def of(
        cls, text: Text, words: Batch, given: Numbers | None, reader: Reader
    ) -> tuple[Self, Batch, dict[str, Any]]:
        """Add vectors to the first rows: those `given`, or else those of the reader's encoder."""
        work, encoder = reader.work, None
        if given:
            values, columns = within_range(given.values), tuple(given.names)
        else:
            _require_prose(words)
            encoder = KnownEncoder.open(reader.embed, work)
            work.say(f"Encoder: {encoder.name}.")
            encoder.check_language(text.preparation)
            values = encoder.vectors(_shown(words, text.preparation), work, reader.kept_vectors())
            columns = tuple(f"x{n}" for n in range(values.shape[1]))
        if not (batch := _with_vectors(words, values)).usable.any():
            raise InputError("No row has a number among its embeddings; check --embeddings.")
        if n_invalid := int(np.sum((words.status == "ok") & ~batch.usable)):
            work.say(f"There is no vector for {counted(n_invalid, 'row')}.")
        facts: dict[str, Any] = {"columns": len(columns), "dimensions": len(columns)}
        facts |= {"invalid_rows": n_invalid} | ({"encoder": encoder.identity} if encoder else {})
        return cls(**vars(text), columns=columns, encoder=encoder), batch, facts

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        columns, encoder = tuple(map(str, archive.manifest["columns"])), archive.manifest["encoder"]
        known = encoder and KnownEncoder.from_json(encoder)
        return cls(**vars(Text.from_archive(archive)), columns=columns, encoder=known)

    def to_archive(self) -> Archive:
        manifest = {"columns": self.columns, "encoder": self.encoder and self.encoder.to_json()}
        return super().to_archive().adding(manifest, {})

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        reader.options.refuse("This model was fitted to text", "columns")
        encoder = self.encoder
        if reader.number_options.embeddings is not None:
            documents, given = reader.embedded()
            words, values = self.prepare(documents), within_range(given.values)
        elif encoder:
            _require_prose(words := self.prepare(reader.documents()))
            encoder = encoder.reopened(reader.embed, reader.work)  # It may have moved.
            values = encoder.vectors(_shown(words, self.preparation), reader.work)
        else:  # Even with --embed, since nothing could show that it is the same encoder.
            raise InputError(NEEDS_EMBEDDINGS)
        if values.size:
            NumberColumns.check_width(values.shape[1], len(self.columns))
        else:
            values = np.full((len(words), len(self.columns)), np.nan, np.float16)
        return replace(self, encoder=encoder), _with_vectors(words, values)

    def kept_vectors(self, batch: Batch) -> KeptVectors | None:
        if self.encoder is None:
            return None
        return KeptVectors(self.encoder, _shown(batch, self.preparation), batch.values)

    def without_removed(self, batch: Batch) -> Batch:
        return _with_vectors(super().without_removed(batch), batch.values)

    def extended(self, batch: Batch, rare_words: Counter[str]) -> tuple[Self, Batch]:
        kind, words = super().extended(batch, rare_words)
        return kind, _with_vectors(words, batch.values)

    def after(self, ids: list[str], texts: list[str], values: Array, batch: Batch) -> Batch:
        return _with_vectors(super().after(ids, texts, values, batch), np.r_[values, batch.values])

    def restore(self, rows: pd.DataFrame, archive: Archive) -> Batch:
        values = archive.arrays["values"].reshape(len(rows), len(self.columns))
        if values.dtype not in (np.float16, np.float64) or np.isinf(values).any():
            raise ValueError("the vectors are malformed")
        return _with_vectors(super().restore(rows, archive), copied(values))

    def contents(self, batch: Batch, n_words: int) -> Iterator[bytes]:
        texts = super().contents(batch, n_words)
        if self.encoder:  # Its vectors add nothing, and differ a little from machine to machine.
            return texts
        return map(bytes.__add__, texts, DataKind.contents(self, batch, n_words))

    def encode(self, batch: Batch) -> tuple[EmbeddedCounts, Batch]:
        if not batch.usable.all():
            batch = batch.take(np.flatnonzero(batch.usable))
        return EmbeddedCounts(as_counts(batch.corpus), batch.values, batch.corpus.unknown), batch

    def explain(
        self, batch: Batch, model: FittedModel, threads: Threads
    ) -> Iterator[ExplainedRows]:
        all_usable, batch = batch.usable, replace(batch, texts=())
        for rows in stretches(len(batch), max(model.n_components, len(self.columns) // 4)):
            usable = all_usable[rows]
            shares = np.full((len(usable), model.n_components), np.nan)
            surprises = np.full(len(usable), np.nan)
            if usable.any():
                items = self.encode(batch.take(rows.start + np.flatnonzero(usable)))[0]
                shares[usable], log_fits = model.explain(items, threads)
                surprises[usable] = novelty.surprises(model, items, log_fits)
            yield ExplainedRows(rows, shares, shares, surprises)

    def likelihoods(
        self, batch: Batch, model: FittedModel, threads: Threads, scoring: Scoring
    ) -> Likelihoods:
        return model.likelihoods(self.encode(batch)[0], threads, scoring)

    def fit_scores(self, batch: Batch, likelihoods: Likelihoods) -> dict[str, Any]:
        mean, error = quality.per_token(likelihoods.log_probabilities, likelihoods.n_tokens)
        estimator = EmbeddedClusters.likelihood_name
        return {"log_density": mean, "log_density_error": error, "estimator": estimator}

    def generate(
        self, model: FittedModel, n: int, length: float | None, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        """What `apply` would take: texts if there is an encoder, and otherwise vectors."""
        items, components = model.generate(n, length, rng)
        if self.encoder:
            counts = as_counts(items)
            words, lengths = counts.indices.repeat(counts.data), counts.sum(axis=1)
            return self._spelled(Corpus.of_words(words, lengths, counts.shape[1]), components)
        vectors = as_embedded(items).vectors
        return pd.DataFrame(vectors, columns=self.columns), pd.Series(components, dtype="Int64")


def _with_vectors(words: Batch, values: Array) -> Batch:
    without = np.where(words.status == "ok", "invalid", words.status)
    status = np.where(np.isnan(values).all(axis=1), without, "ok").astype(object)
    return replace(words, values=values, status=status)


def _shown(words: Batch, preparation: Preparation) -> list[str]:
    """What the encoder reads of each text; nothing, if that is only spaces and punctuation."""
    texts, is_blank = map(preparation.prose, words.prose), words.corpus.blank.tolist()
    pairs = zip(texts, is_blank, strict=True)
    return [text if not blank and _CONTENT.search(text) else "" for text, blank in pairs]


def _require_prose(words: Batch) -> None:
    if len(words) and not words.prose:
        raise InputError(
            "A bag of words has no sentences to embed; give the texts, or their --embeddings."
        )
