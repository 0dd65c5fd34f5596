"""Rows of text, or bags of words: modelled and described by their words."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch, source_rows
from stickbreak.analysis.data.kind import DataKind, ExplainedRows
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.describe.by_words import ByWords
from stickbreak.analysis.describe.description import WordRanking
from stickbreak.analysis.workspace import Workspace
from stickbreak.corpus import Corpus
from stickbreak.evaluation import quality
from stickbreak.fitted import novelty
from stickbreak.fitted.items import Items, as_corpus
from stickbreak.fitted.protocol import FittedModel
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.inference.threads import Threads
from stickbreak.memory import STRETCH
from stickbreak.models.base import AnyEstimator
from stickbreak.sources import Documents
from stickbreak.storage import Archive, within
from stickbreak.text import Preparation, Removed, describe, learn_preparation
from stickbreak.text_store import PackedTexts
from stickbreak.wording import counted


@dataclass(frozen=True)
class Text(DataKind):
    needs = "a word that the model knows or could add"

    preparation: Preparation

    @classmethod
    def learn(
        cls, documents: Documents, work: Workspace, **rules: Any
    ) -> tuple[Self, Batch, dict[str, Any]]:
        """Choose a preparation for the first rows; return them too, and facts about them."""
        preparation, corpus, removed = learn_preparation(documents.texts, **rules)
        n_passages, n_empty = len(corpus.passage_lengths), int((corpus.row_lengths == 0).sum())
        work.say(
            f"Language: {preparation.language}. Kept {counted(len(corpus.words), 'token')} of "
            f"{counted(corpus.n_words, 'distinct word')}."
            + (
                f" Long texts were cut, into {n_passages:,} passages."
                if n_passages > corpus.n_rows
                else ""
            )
            + (f" No word is left in {counted(n_empty, 'row')}." if n_empty else "")
        )
        facts = {"language": preparation.language, "rows_without_words": n_empty}
        facts |= {"passages": n_passages, "tokens": len(corpus.words), "removed": asdict(removed)}
        return cls(preparation), _batch(documents, corpus), facts

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        return cls(Preparation.from_json(archive.manifest["preparation"]))

    def to_archive(self) -> Archive:
        no_numbers = {"columns": (), "shared_unit": False}
        return Archive({"preparation": self.preparation.to_json(), **no_numbers}, {})

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.preparation.vocabulary

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        reader.options.refuse("This model was fitted to text", "columns", "embeddings")
        return self.prepare(reader.documents(), learning)

    def prepare(self, documents: Documents, learning: bool) -> tuple[Self, Batch]:
        if learning:
            preparation, corpus = self.preparation.extend(documents.texts)
            return type(self)(preparation), _batch(documents, corpus)
        return self, _batch(documents, self.preparation.encode(documents.texts))

    def restore(self, rows: pd.DataFrame, archive: Archive) -> Batch:
        corpus = Corpus.from_arrays(within("corpus", archive.arrays), len(self.vocabulary))
        texts = PackedTexts.from_arrays(kept) if (kept := within("texts", archive.arrays)) else ()
        if corpus.n_rows != len(rows) or len(texts) not in (0, len(rows)):
            raise ValueError("the rows and their texts differ in number")
        return Batch.of_text(rows, corpus, texts)

    def encode(self, batch: Batch) -> tuple[Items, Batch]:
        return batch.corpus, batch

    def explain(
        self, batch: Batch, model: FittedModel, threads: Threads
    ) -> Iterator[ExplainedRows]:
        rows = slice(0, 0)
        for part in batch.corpus.parts(max(4 * STRETCH // model.n_components, 1)):
            rows = slice(rows.stop, rows.stop + part.n_rows)
            shares, log_fits = model.explain(part, threads)
            totals = part.sum_by_row(shares * part.passage_lengths[:, None])
            by_row = totals / np.where(part.row_lengths > 0, part.row_lengths, np.nan)[:, None]
            yield ExplainedRows(rows, by_row, shares, novelty.surprises(model, part, log_fits))

    def fit_scores(self, batch: Batch, likelihoods: Likelihoods) -> dict[str, Any]:
        logs, errors, n_tokens, estimator = likelihoods
        by_passage = np.where(n_tokens > 0, logs, 0), np.square(errors), n_tokens
        logs, variances, n_tokens = map(batch.corpus.sum_by_row, by_passage)
        result = quality.perplexity(Likelihoods(logs, np.sqrt(variances), n_tokens, estimator))
        n_unknown = int(batch.corpus.unknown.sum())
        return {
            "perplexity": result.value,
            "perplexity_error": result.error,
            "estimator": result.estimator,
            "tokens": result.n_tokens,
            "log_likelihood": float(logs.sum()),
            "unknown_share": n_unknown / (n_unknown + len(batch.corpus.words)),
        }

    def generate(
        self, model: FittedModel, n: int, length: float | None, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        items, components = model.generate(n, length, rng)
        corpus, vocabulary = as_corpus(items), np.array(self.vocabulary, object)
        texts = map(" ".join, np.split(vocabulary[corpus.words], corpus.passage_starts[1:-1]))
        ids = pd.Series(components, dtype="Int64").where(corpus.row_lengths > 0)
        return pd.DataFrame({"text": list(texts)}), ids

    def describe(self, model: FittedModel, ranking: WordRanking) -> ByWords:
        return ByWords(model, model.word_profile, self.preparation, ranking)

    def account(self, batch: Batch, facts: dict[str, Any]) -> dict[str, Any]:
        return describe(self.preparation, batch.corpus, Removed(**facts["removed"]), batch.texts)

    def make_room(self, batch: Batch, estimator: AnyEstimator, work: Workspace) -> dict[str, int]:
        n_tokens, n_words = len(batch.corpus.words), len(self.vocabulary) - estimator.n_features_in_
        work.say(f"Adding {counted(n_tokens, 'token')} and {counted(n_words, 'new word')}.")
        estimator.extend_vocabulary(n_words)
        return {"tokens": n_tokens, "new_words": n_words}


def _batch(documents: Documents, corpus: Corpus) -> Batch:
    return Batch.of_text(source_rows(documents.ids, documents.columns), corpus, documents.texts)
