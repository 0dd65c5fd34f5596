"""Rows of text, or bags of words: modelled and described by their words."""

import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch, source_rows
from stickbreak.analysis.data.kind import DataKind, ExplainedRows
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.describe.by_words import ByWords
from stickbreak.analysis.describe.description import WordRanking
from stickbreak.analysis.edits import Pools
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import Corpus
from stickbreak.evaluation import quality
from stickbreak.fitted import novelty
from stickbreak.fitted.documents.topics import Topics
from stickbreak.fitted.items import Items, as_corpus
from stickbreak.fitted.protocol import FittedModel, Scoring
from stickbreak.inference.held_out.likelihood import Likelihoods
from stickbreak.memory import STRETCH
from stickbreak.models.base import AnyEstimator
from stickbreak.parallel.threads import Threads
from stickbreak.sources import Documents
from stickbreak.storage import Archive, checked, within
from stickbreak.text import Preparation, Removed, describe, learn_preparation
from stickbreak.text.duplicates import repeats
from stickbreak.text.prose.residue import repaired
from stickbreak.text.weights import thinned, weighted_counts
from stickbreak.text_store import PackedTexts, Texts, take_texts
from stickbreak.wording import counted

_UNTHINNED = (
    "Every known word is scored. Each topic gets back the tokens that the weights took, "
    "and is smoothed towards the corpus's word frequencies."
)
_QUOTED_SENTENCES, _QUOTED_CHARACTERS = 3, 100
_LISTED_NEW_WORDS, _OFTEN, _OFTEN_SHARE = 8, 5, 0.02  # Those in so many passages, and this share.


@dataclass(frozen=True)
class Text(DataKind):
    needs = "a word that the model knows or could add"

    preparation: Preparation
    drops_duplicates: bool = False
    word_weights: Floats | None = None  # (n_words,) Only topics have them.

    @classmethod
    def learn(
        cls, documents: Documents, work: Workspace, drop_duplicates: bool = False, **rules: Any
    ) -> tuple[Self, Batch, dict[str, Any]]:
        """Choose a preparation for the first rows; return them too, and facts about them."""
        every_text = documents.texts if documents.tokenised else repaired(documents.texts)
        texts, again = _distinct(every_text, drop_duplicates)
        preparation, corpus, removed = learn_preparation(
            texts, tokenised=documents.tokenised, **rules
        )
        facts: dict[str, Any] = {"language": preparation.language, "removed": asdict(removed)}
        facts |= {"passages": len(corpus.passage_lengths), "tokens": len(corpus.words)}
        facts |= {"tokenised": True} if documents.tokenised else {}
        rows = source_rows(documents.ids, documents.columns)
        batch = _batch(rows, every_text, preparation, corpus, again)
        facts |= _left_out(batch, preparation)
        for line in _account_of(facts, corpus.n_words):
            work.say(line)
        return cls(preparation, drop_duplicates), batch, facts

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        preparation = Preparation.from_json(archive.manifest["preparation"])
        if (weights := archive.arrays.get("word_weights")) is not None:
            weights = checked(weights, np.float64, (len(preparation.vocabulary),))
            if (
                not 1e-3 <= weights.min() <= weights.max() <= 1
                or archive.manifest["finds"] != "topic"
            ):
                raise ValueError("the word weights are out of range, or out of place")
        return cls(preparation, bool(archive.manifest.get("drop_duplicates")), weights)

    def to_archive(self) -> Archive:
        words = {
            "preparation": self.preparation.to_json(),
            "drop_duplicates": self.drops_duplicates,
        }
        arrays = {} if self.word_weights is None else {"word_weights": self.word_weights}
        return Archive({**words, "columns": (), "shared_unit": False}, arrays)

    @property
    def text_preparation(self) -> Preparation:
        return self.preparation

    def preparing(self, preparation: Preparation) -> Self:
        return replace(self, preparation=preparation)

    def without_removed(self, batch: Batch) -> Batch:
        corpus = self.preparation.without_removed(batch.corpus)
        return Batch.of_text(batch.rows, corpus, batch.texts, batch.repeats)

    def read(self, reader: Reader, learning: bool = False) -> tuple[Self, Batch]:
        reader.options.refuse("This model was fitted to text", "columns", "embeddings", "embed")
        return self, self.prepare(reader.documents())

    def prepare(self, documents: Documents) -> Batch:
        rows, texts = (
            source_rows(documents.ids, documents.columns),
            self.preparation.repair(documents.texts),
        )
        return Batch.of_text(rows, self.preparation.encode(texts), texts, None)

    def contents(self, batch: Batch, n_words: int) -> Iterator[bytes]:
        if batch.prose:
            return (text.strip().replace("\r", "").encode(errors="replace") for text in batch.prose)
        corpus = batch.corpus
        if self.preparation.removed_words and len(batch.texts):
            corpus = replace(self.preparation, removed_words=()).encode(batch.texts)
        bags = np.split(corpus.words, corpus.passage_starts[corpus.row_starts[1:-1]])
        return (np.sort(words[words < n_words]).astype("<u4").tobytes() for words in bags)

    def extended(self, batch: Batch, rare_words: Counter[str]) -> tuple[Self, Batch]:
        texts, again = _distinct(batch.texts, self.drops_duplicates)
        preparation, corpus = self.preparation.extend(texts, rare_words)
        if (weights := self.word_weights) is not None:  # A new word was rare, so it counts in full.
            weights = np.pad(weights, (0, corpus.n_words - len(weights)), constant_values=1)
        extended = replace(self, preparation=preparation, word_weights=weights)
        return extended, _batch(batch.rows, batch.texts, preparation, corpus, again)

    def after(self, ids: list[str], texts: list[str], values: Array, batch: Batch) -> Batch:
        """Put some earlier texts, with any vectors of theirs, before a batch to learn from."""
        earlier = batch.rows.iloc[[0] * len(ids)].assign(id=ids)  # Their other cells go unused.
        rows = pd.concat([earlier, batch.rows], ignore_index=True)
        both = PackedTexts.of(chain(texts, batch.prose))
        again = _distinct(both, self.drops_duplicates)[1]
        return Batch.of_text(rows, self.preparation.encode(both), both, again)

    def restore(self, rows: pd.DataFrame, archive: Archive) -> Batch:
        corpus = Corpus.from_arrays(within("corpus", archive.arrays), len(self.vocabulary))
        texts = PackedTexts.from_arrays(kept) if (kept := within("texts", archive.arrays)) else ()
        if corpus.n_rows != len(rows) or len(texts) not in (0, len(rows)):
            raise ValueError("the rows and their texts differ in number")
        if (again := archive.arrays.get("repeats")) is not None:
            again = checked(again, np.bool_, (len(rows),))
        return Batch.of_text(rows, corpus, texts, again)

    def encode(self, batch: Batch) -> tuple[Items, Batch]:
        weights = self.word_weights
        return batch.corpus if weights is None else thinned(batch.corpus, weights), batch

    def full_lengths(self, batch: Batch) -> Ints | None:
        return None if self.word_weights is None else batch.corpus.passage_lengths

    def explain(
        self, batch: Batch, model: FittedModel, threads: Threads
    ) -> Iterator[ExplainedRows]:
        rows = slice(0, 0)
        for part in batch.corpus.parts(max(4 * STRETCH // model.n_components, 1)):
            rows = slice(rows.stop, rows.stop + part.n_rows)
            counts = None if self.word_weights is None else weighted_counts(part, self.word_weights)
            shares, log_fits = model.explain(part if counts is None else counts, threads)
            surprises = novelty.surprises(model, part, log_fits, counts)
            totals = part.sum_by_row(shares * part.passage_lengths[:, None])
            by_row = totals / np.where(part.row_lengths > 0, part.row_lengths, np.nan)[:, None]
            yield ExplainedRows(rows, by_row, shares, surprises)

    def likelihoods(
        self, batch: Batch, model: FittedModel, threads: Threads, scoring: Scoring
    ) -> Likelihoods:
        return self._of_all_words(model).likelihoods(batch.corpus, threads, scoring)

    def _of_all_words(self, model: FittedModel) -> FittedModel:
        weights = self.word_weights
        return model if weights is None else cast(Topics, model).unthinned(weights)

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
            **({} if self.word_weights is None else {"distribution": _UNTHINNED}),
            "tokens": result.n_tokens,
            "log_likelihood": float(logs.sum()),
            "unknown_share": n_unknown / (n_unknown + len(batch.corpus.words)),
        }

    def generate(
        self, model: FittedModel, n: int, length: float | None, rng: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.Series]:
        items, components = self._of_all_words(model).generate(n, length, rng)
        return self._spelled(as_corpus(items), components)

    def _spelled(self, corpus: Corpus, components: Ints) -> tuple[pd.DataFrame, pd.Series]:
        vocabulary = np.array(self.vocabulary, object)
        texts = map(" ".join, np.split(vocabulary[corpus.words], corpus.passage_starts[1:-1]))
        ids = pd.Series(components, dtype="Int64").where(corpus.row_lengths > 0)
        return pd.DataFrame({"text": list(texts)}), ids

    def describe(self, pools: Pools, ranking: WordRanking) -> ByWords:
        return ByWords(pools, pools.word_profile(), self.preparation, ranking)

    def account(self, batch: Batch, facts: dict[str, Any]) -> dict[str, Any]:
        removed = Removed(**facts["removed"])
        others = {name: facts[name] for name in facts if name not in ("removed", "tokens")}
        return others | describe(self.preparation, batch.corpus, removed, batch.texts)

    def additions(self, batch: Batch, earlier: DataKind, work: Workspace) -> dict[str, int]:
        corpus, first = batch.distinct().corpus, len(earlier.vocabulary)
        n_tokens, n_words = len(corpus.words), len(self.vocabulary) - first
        work.say(f"Adding {counted(n_tokens, 'token')} and {counted(n_words, 'new word')}.")
        holders = np.bincount(corpus.counts().indices, minlength=corpus.n_words)[first:]
        least = max(_OFTEN, _OFTEN_SHARE * len(corpus.passage_lengths))
        commonest = np.argsort(-holders, kind="stable")[:_LISTED_NEW_WORDS]
        if often := [self.vocabulary[first + n] for n in commonest if holders[n] >= least]:
            work.say(f"New words that are common in these rows: {', '.join(often)}.")
        return {"tokens": n_tokens, "new_words": n_words}

    def with_room(self, estimator: AnyEstimator) -> AnyEstimator:
        wider = copy.copy(estimator)
        wider.extend_vocabulary(len(self.vocabulary) - estimator.n_features_in_)
        return wider


def _distinct(texts: Texts | BagsOfWords, drop: bool) -> tuple[Texts | BagsOfWords, Flags | None]:
    """Return the texts to learn from, and which rows are left out, if any are."""
    if drop and (again := repeats(texts)[0]).any():
        return take_texts(texts, np.flatnonzero(~again)), again
    return texts, None


def _batch(
    rows: pd.DataFrame,
    texts: Texts | BagsOfWords,
    preparation: Preparation,
    corpus: Corpus,
    again: Flags | None,
) -> Batch:
    """`corpus` is of the rows that are not repeats."""
    corpus = corpus if again is None else preparation.encode(texts)
    return Batch.of_text(rows, corpus, texts, again)


def _left_out(batch: Batch, preparation: Preparation) -> dict[str, Any]:
    blank = np.flatnonzero(batch.corpus.blank).tolist() if batch.prose else []
    n_non_answers = sum(bool(batch.prose[row].strip()) for row in blank)
    return {
        "rows_without_words": int((batch.tokens == 0).sum()) - n_non_answers,
        "non_answers": n_non_answers,
        "duplicates_dropped": 0 if batch.repeats is None else int(batch.repeats.sum()),
        "boilerplate": list(preparation.boilerplate),
    }


def _account_of(facts: dict[str, Any], n_words: int) -> Iterator[str]:
    n_empty, sentences = facts["rows_without_words"], facts["boilerplate"]
    yield (
        f"Language: {facts['language']}. Kept {counted(facts['tokens'], 'token')} of "
        f"{counted(n_words, 'distinct word')}."
        + (f" No word is left in {counted(n_empty, 'row')}." if n_empty else "")
    )
    if n := facts["non_answers"]:
        yield f"Set apart {counted(n, 'non-answer')}, such as 'n/a' or 'no comment', as empty rows."
    if sentences:
        quoted = [repr(sentence[:_QUOTED_CHARACTERS]) for sentence in sentences[:_QUOTED_SENTENCES]]
        rest = f" and {len(sentences) - len(quoted)} more" * (len(sentences) > len(quoted))
        yield f"Left out as boilerplate: {', '.join(quoted)}{rest}; --keep-boilerplate fits it."
    if n := facts["duplicates_dropped"]:
        yield f"Left {counted(n, 'duplicate')} out of the fit; every row still gets an answer."
