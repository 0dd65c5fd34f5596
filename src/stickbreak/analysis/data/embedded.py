"""Texts with embeddings, from an encoder or from the user: modelled by words and meaning."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.encoders import KeptVectors, KnownEncoder
from stickbreak.analysis.data.kind import DataKind, ExplainedRows
from stickbreak.analysis.data.numbers import NumberColumns, reduced
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Array
from stickbreak.corpus import Corpus
from stickbreak.embedding import EncoderMissingError
from stickbreak.errors import InputError
from stickbreak.evaluation import quality
from stickbreak.fitted import novelty
from stickbreak.fitted.documents.embedded_clusters import EmbeddedClusters
from stickbreak.fitted.items import EmbeddedCounts, as_counts, as_embedded
from stickbreak.fitted.projection import Projection
from stickbreak.fitted.protocol import FittedModel, Scoring
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.threads import Threads
from stickbreak.memory import copied, stretches
from stickbreak.sources import Numbers
from stickbreak.storage import Archive, nested, within
from stickbreak.table.columns import within_range
from stickbreak.text import Preparation
from stickbreak.wording import counted


@dataclass(frozen=True)
class EmbeddedText(Text):
    """A batch's `values` are the vectors, and a row is usable if it has one."""

    needs = "a text to embed, or a vector"

    _: KW_ONLY
    columns: tuple[str, ...]  # Of the vectors.
    encoder: KnownEncoder | None = None
    reduction: Projection | None = None  # Only if it was asked for.

    @classmethod
    def of(
        cls, text: Text, words: Batch, given: Numbers | None, dimensions: int | None, reader: Reader
    ) -> tuple[Self, Batch, dict[str, Any]]:
        """Add vectors to the first rows: those `given`, or else those of the reader's encoder."""
        work, encoder, reduction = reader.work, None, None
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
        if dimensions and dimensions < len(columns):
            reduction = reduced(values[batch.usable].astype(float), dimensions, True, work)
        width = len(reduction.axes) if reduction else len(columns)
        facts: dict[str, Any] = {"columns": len(columns), "dimensions": width}
        facts |= {"invalid_rows": n_invalid} | ({"encoder": encoder.identity} if encoder else {})
        kind = cls(**vars(text), columns=columns, encoder=encoder, reduction=reduction)
        return kind, batch, facts

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, parts = archive.manifest, within("reduction", archive.arrays)
        columns = tuple(map(str, manifest["columns"]))
        return cls(
            **vars(Text.from_archive(archive)),
            columns=columns,
            encoder=manifest["encoder"] and KnownEncoder.from_json(manifest["encoder"]),
            reduction=Projection.from_arrays(parts, len(columns)) if parts else None,
        )

    def to_archive(self) -> Archive:
        manifest = {"columns": self.columns, "encoder": self.encoder and self.encoder.to_json()}
        arrays = nested("reduction", self.reduction._asdict() if self.reduction else {})
        return super().to_archive().adding(manifest, arrays)

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        reader.options.refuse("This model was fitted to text", "columns")
        kind, encoder = self, self.encoder
        if reader.number_options.embeddings is not None:
            documents, given = reader.embedded()
            words, values = self.prepare(documents), within_range(given.values)
        else:
            _require_prose(words := self.prepare(reader.documents()))
            encoder = self.encoder_in_use(reader.embed, reader.work)
            values = encoder.vectors(_shown(words, self.preparation), reader.work)
            kind = replace(self, encoder=self.encoder and encoder)  # It may have moved.
        if values.size:
            NumberColumns.check_width(values.shape[1], len(self.columns))
        else:
            values = np.full((len(words), len(self.columns)), np.nan, np.float16)
        return kind, _with_vectors(words, values)

    def encoder_in_use(self, given: Any, work: Workspace) -> KnownEncoder:
        if self.encoder:
            return self.encoder.reopened(given, work)
        if isinstance(given, bool):  # Nothing says that the default made the first ones.
            raise EncoderMissingError(
                "This model was fitted to embeddings; give the new ones with --embeddings, or "
                "name the encoder that made them with --embed."
            )
        return KnownEncoder.open(given, work)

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
        vectors = self.reduction(batch.values) if self.reduction else batch.values
        return EmbeddedCounts(as_counts(batch.corpus), vectors, batch.corpus.unknown), batch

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
        vectors = self.reduction.restore(vectors) if self.reduction else vectors
        return pd.DataFrame(vectors, columns=self.columns), pd.Series(components, dtype="Int64")


def _with_vectors(words: Batch, values: Array) -> Batch:
    without = np.where(words.status == "ok", "invalid", words.status)
    status = np.where(np.isnan(values).all(axis=1), without, "ok").astype(object)
    return replace(words, values=values, status=status)


def _shown(words: Batch, preparation: Preparation) -> list[str]:
    is_blank = words.corpus.blank.tolist()
    return [
        "" if is_blank[row] else preparation.prose(text) for row, text in enumerate(words.prose)
    ]


def _require_prose(words: Batch) -> None:
    if len(words) and not words.prose:
        raise InputError(
            "A bag of words has no sentences to embed; give the texts, or their --embeddings."
        )
