"""Ways to rank rows, each of which also knows a row's best passage."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.embedded import EmbeddedText
from stickbreak.analysis.data.numbers import NumberColumns
from stickbreak.analysis.describe.quotations import typicality, word_roots
from stickbreak.analysis.finding.all_rows import AllRows
from stickbreak.analysis.model_file import ModelFile
from stickbreak.arrays import Array, CountMatrix, Flags, Floats, Ints, unit_length
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import runs
from stickbreak.errors import InputError
from stickbreak.inference.dp_mixture.embedded.frame import VectorFrame
from stickbreak.memory import stretches
from stickbreak.parallel.threads import Threads
from stickbreak.text import Preparation

_LEADS = 0.3  # Of a passage: the least share with which its largest topic is what it is about.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b.
_MARKED_WORDS = 30
_SCANNED_WORDS = 20  # Of a query. Any more are looked for among the tokens alone.
_NEAR, _WORDS_BESIDE_MEANING = 0.25, 0.25  # Cosines: the least, and what the best words add.
_OTHER_SUBJECT = 0.5  # The overlap of two clusters, or of rows that have no topics.


class Ranking(NamedTuple):
    scores: Floats  # (n_rows,) NaN for a row that does not match
    by_passage: Floats  # (n_passages,) It chooses a row's passage, and settles ties between rows.
    words: list[str]  # A long passage is cut down to the stretch with most of these.


def by_component(file: ModelFile, everything: AllRows, ids: Ints, threads: Threads) -> Ranking:
    """By their share of some components: the rows that those lead, or lead a passage of."""
    (batch, documents, _), corpus, columns = everything, everything.batch.corpus, file.columns
    matches = np.isin(columns.ids(documents), ids)
    scores = documents["probability"].to_numpy(float)
    if columns.mixed_membership:
        scores = columns.row_shares(documents, ids).to_numpy().sum(axis=1)
    by_passage, words = np.zeros(len(corpus.unknown)), file.words()
    if words is not None and (counts := file.description.word_counts()) is not None:
        rows = everything.holding(columns, ids.tolist())
        passages = runs(corpus.row_starts, rows)
        shares: Floats = np.ones(len(passages))
        if columns.mixed_membership and len(rows):
            every = file.passage_shares(batch.take(rows), threads)
            shares = np.asarray(every[:, ids].sum(axis=1), float)
            leads = shares >= np.maximum(every.max(axis=1).toarray(), _LEADS)
            matches[
                corpus.passage_rows[passages[leads & (corpus.passage_lengths[passages] > 0)]]
            ] = True
        own = word_roots(sparse.csr_array(counts[ids].sum(axis=0)[None]))
        by_passage[passages] = shares * typicality(corpus.take(rows), own)[:, 0]
    marked = [] if words is None else words["word"][words["id"].isin(ids)].tolist()
    return Ranking(np.where(matches, scores, np.nan), by_passage, marked)


def by_query(preparation: Preparation, batch: Batch, query: str) -> Ranking:
    """By BM25, over the uses of each word among the model's tokens or in the text itself.

    The text also has what the model left out, or took as part of a phrase or a compound.
    """
    singly = replace(preparation, phrases=(), boilerplate=(), non_answers=())
    tokens = replace(singly, stemmer=None).tokenise([query])
    words = [tokens.spellings[word] for word in dict.fromkeys(tokens.corpus.words.tolist())]
    words = [word for word in words if word.strip() and word not in preparation.function_words]
    words += [word for word in query.split() if not (words and regex.search(r"\p{L}", word))]
    words = words if batch.prose else query.casefold().split()
    if not (words := list(dict.fromkeys(words))):
        raise InputError("The query is empty; give --query some words.")
    corpus, known = batch.corpus, singly.encode(words if batch.prose else _as_bags(words, singly))
    scanned = np.argsort(known.row_lengths > 0, kind="stable")[:_SCANNED_WORDS]  # Unknown first.
    hits = corpus.counts() @ known.sparse_sum_by_row(known.counts()).T
    hits = sparse.csr_array(hits.maximum(_uses(batch, words, scanned.tolist())), dtype=float)

    by_row, lengths = corpus.sparse_sum_by_row(hits), corpus.row_lengths
    holders = np.bincount(by_row.indices, minlength=len(words))
    rarity = np.log1p((len(lengths) - holders + 0.5) / (holders + 0.5))
    damping = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / max(lengths.mean(), 1e-9)
    by_row.data /= by_row.data + _SATURATION * damping.repeat(np.diff(by_row.indptr))
    hits.data /= hits.data + _SATURATION
    scores = (_SATURATION + 1) * (by_row @ rarity)
    return Ranking(np.where(scores > 0, scores, np.nan), hits @ rarity, words)


def with_meaning(by_words: Ranking, batch: Batch, query: Array) -> Ranking:
    """Add the rows whose vectors are near a query's, and rank all by both."""
    cosines, is_worded = _cosines(batch, query), ~np.isnan(by_words.scores)
    words = np.nan_to_num(by_words.scores)
    scores = cosines + _WORDS_BESIDE_MEANING * words / (words.max() or 1)
    return by_words._replace(scores=np.where(is_worded | (cosines > _NEAR), scores, np.nan))


def by_likeness(file: ModelFile, batch: Batch, documents: pd.DataFrame, row: int) -> Ranking:
    """Texts are alike by the cosine of their TF-IDF, times the overlap of their subjects.

    Embedded texts take the mean of that cosine and their vectors'.
    """
    corpus, marked = batch.corpus, []
    by_passage = np.zeros(len(corpus.unknown))
    if file.data.vocabulary:
        from sklearn.feature_extraction.text import TfidfTransformer  # No other command needs it.

        counts, weighing = corpus.counts(), TfidfTransformer(sublinear_tf=True)
        vectors = sparse.csr_array(weighing.fit_transform(corpus.sparse_sum_by_row(counts)))
        own = vectors[[row]].toarray()[0]
        scores = vectors @ own
        by_passage = counts.sign() @ own / np.sqrt(corpus.passage_lengths + 1)
        telling = np.argsort(-own)[: min(_MARKED_WORDS, np.count_nonzero(own))]
        marked = [file.data.vocabulary[word] for word in telling]
    if isinstance(file.data, EmbeddedText):
        scores = (scores + _cosines(batch, batch.values[row]).clip(0)) / 2
    elif isinstance(file.data, NumberColumns):
        scores = 1 / (1 + file.data.distances(batch, row))
    elif file.columns.mixed_membership:
        shares = file.columns.row_shares(documents, np.flatnonzero(file.pools.live)).to_numpy()
        scores *= np.nan_to_num(np.sqrt(shares) @ np.sqrt(shares[row]), nan=_OTHER_SUBJECT)
    else:
        ids = file.columns.ids(documents)
        scores *= np.where(ids == ids[row], 1, _OTHER_SUBJECT)
    matches: Flags = (scores > 0) & batch.usable & (np.arange(len(batch)) != row)
    return Ranking(np.where(matches, scores, np.nan), by_passage, marked)


def _cosines(batch: Batch, vector: Array) -> Floats:
    """Of each row's vector with one, from their centre. So any encoder's strangers are near 0."""
    frame, cosines = VectorFrame.of(batch.values), np.empty(len(batch))
    own = unit_length(frame(vector[None])[0].astype(float))
    for rows in stretches(*batch.values.shape):
        cosines[rows] = unit_length(frame(batch.values[rows]).astype(float)) @ own
    return cosines


def pattern_of(words: list[str]) -> regex.Pattern[str]:
    """Any of some words, whole, in scripts that set words apart."""
    choices = (regex.escape(word).replace("_", "[ _-]").replace("'", "['’]") for word in words)
    letter = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"
    return regex.compile(rf"(?i)(?<!{letter})(?:{'|'.join(choices) or '(?!)'})(?!{letter})")


def _as_bags(words: list[str], preparation: Preparation) -> BagsOfWords:
    """A bag's words are taken as they are spelled, so each gets the model's own case."""
    spellings = {word.casefold(): word for word in preparation.vocabulary}
    spelled = [spellings.get(word.casefold(), word) for word in words]
    return BagsOfWords(sparse.csr_array(sparse.eye_array(len(words), dtype=np.int32)), spelled)


def _uses(batch: Batch, words: list[str], wanted: list[int]) -> CountMatrix:
    """How often each passage's text holds some of the words, of shape (n_passages, n_words)."""
    corpus, passages, columns = batch.corpus, list[int](), list[int]()
    # Looking for a plain piece of a word is far faster than matching its pattern.
    clues = [max(regex.findall("[a-z0-9]+", words[n].lower()), key=len, default="") for n in wanted]
    patterns = [pattern_of([words[n]]) for n in wanted]
    for row, text in enumerate(batch.prose):
        lowered, (first, end) = text.lower(), corpus.row_starts[row : row + 2]
        for column, clue, pattern in zip(wanted, clues, patterns, strict=True):
            if clue in lowered and (starts := [found.start() for found in pattern.finditer(text)]):
                within = corpus.passage_spans[first + 1 : end, 0].searchsorted(starts, "right")
                passages += (first + within).tolist()
                columns += [column] * len(starts)
    shape = len(corpus.passage_lengths), len(words)
    return sparse.csr_array((np.ones(len(columns)), (passages, columns)), shape)
