"""Texts whose vectors alone are modelled, as points, while the words describe the components.

That is what `--embeddings` does with `--dimensions`, and what it always did in format 1.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.numbers import NumberColumns
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.describe.by_words import ByWords
from stickbreak.analysis.describe.description import WordRanking
from stickbreak.analysis.edits import Pools
from stickbreak.arrays import Array, CountMatrix
from stickbreak.errors import InputError
from stickbreak.fitted.documents.word_counts import enlarged
from stickbreak.fitted.protocol import WordProfile
from stickbreak.inference.moments import one_hot
from stickbreak.storage import Archive, counts_from_arrays, counts_to_arrays, nested, within
from stickbreak.text import Preparation

NEEDS_EMBEDDINGS = "This model was fitted to embeddings; give the new ones with --embeddings."


@dataclass(frozen=True)
class DescribedVectors(NumberColumns):
    text: Text
    word_counts: CountMatrix  # (n_components, n_words) of the rows fitted so far

    @classmethod
    def of(cls, vectors: NumberColumns, text: Text) -> Self:
        return cls(**vars(vectors), text=text, word_counts=sparse.csr_array((0, 1)))

    @staticmethod
    def from_archive(archive: Archive) -> "DescribedVectors":
        kind = DescribedVectors.of(NumberColumns.from_archive(archive), Text.from_archive(archive))
        if counts := within("described", archive.arrays):  # A checkpoint has none yet.
            return replace(kind, word_counts=counts_from_arrays(counts, len(kind.vocabulary)))
        return kind

    def to_archive(self) -> Archive:
        counts = nested(
            "described", counts_to_arrays(self.word_counts) if self.word_counts.shape[0] else {}
        )
        words = self.text.to_archive().manifest
        manifest = {name: words[name] for name in ("preparation", "drop_duplicates")}
        return super().to_archive().adding(manifest, counts)

    @property
    def text_preparation(self) -> Preparation:
        return self.text.preparation

    def preparing(self, preparation: Preparation) -> Self:
        return replace(self, text=self.text.preparing(preparation))

    def without_removed(self, batch: Batch) -> Batch:
        return with_words(batch, self.text.without_removed(batch))

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        if reader.number_options.embeddings is None:
            raise InputError(NEEDS_EMBEDDINGS)
        documents, vectors = reader.embedded()
        words = self.text.prepare(documents)
        return self, with_words(self.batch(words.rows, vectors.values), words)

    def extended(self, batch: Batch, rare_words: Counter[str]) -> tuple[Self, Batch]:
        text, words = self.text.extended(batch, rare_words)
        return replace(self, text=text), with_words(batch, words)

    def restore(self, rows: pd.DataFrame, archive: Archive) -> Batch:
        return with_words(super().restore(rows, archive), self.text.restore(rows, archive))

    def describe(self, pools: Pools, ranking: WordRanking) -> ByWords:
        super().describe(pools, ranking)  # Which checks the model against the vectors.
        return ByWords(
            pools,
            WordProfile(pools.summed_counts(self.word_counts)),
            self.text.preparation,
            ranking,
        )

    def account(self, batch: Batch, facts: dict[str, Any]) -> dict[str, Any]:
        return super().account(batch, facts) | self.text.account(batch, facts)

    def after_fit(
        self, batch: Batch, labels: Array | None, n_components: int, is_first: bool
    ) -> Self:
        assert labels is not None
        members = one_hot(labels, n_components).T
        counts = sparse.csr_array(members @ batch.corpus.counts()).astype(np.float32)
        if not is_first:
            counts = sparse.csr_array(counts + enlarged(self.word_counts, *counts.shape))
        return replace(self, word_counts=counts.sorted_indices())


def with_words(vectors: Batch, words: Batch) -> Batch:
    kept = {name: getattr(words, name) for name in ("rows", "corpus", "texts", "repeats")}
    return replace(vectors, **kept)
