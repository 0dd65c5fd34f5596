"""Every word of some texts, before any is removed."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, count, islice

import numpy as np

from stickbreak.arrays import Array, Flags, Ints, WordIds
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import Corpus, offsets, runs
from stickbreak.memory import STRETCH, Spool, is_large, scratch, stretches
from stickbreak.parallel.processes import spread
from stickbreak.text.prose.boilerplate import Boilerplate
from stickbreak.text.prose.markup import blank_markup
from stickbreak.text.prose.passages import Passages
from stickbreak.text.sharing import shared_out
from stickbreak.text.words import WordRules
from stickbreak.text_store import Texts

BREAK = ""  # stands for punctuation or a number, which no phrase may span

_ROOM_A_CHUNK = 40  # bytes: a quarter of what one takes, so they may fill four large arrays
_CHUNK = re.compile(r"\S+")  # unlike regex, re agrees with str.split on what white space is


@dataclass(frozen=True)
class RawTokens:
    """A corpus whose vocabulary is every word that was met."""

    corpus: Corpus
    spellings: list[str]
    spans: Ints | None = None  # (n_tokens, 2) each token's place in its text, if that is wanted

    def uses(self) -> dict[str, int]:
        uses = zip(self.spellings, self.occurrences().tolist(), strict=True)
        return {word: n for word, n in uses if word != BREAK}

    def occurrences(self) -> Ints:
        return self._tally(part.words for part in self.corpus.parts())

    def document_frequencies(self) -> Ints:
        """Return the number of passages that hold each word."""
        return self._tally(part.counts().indices for part in self.corpus.parts())

    def _tally(self, parts: Iterable[Array]) -> Ints:
        n_words = len(self.spellings)
        return sum(
            (np.bincount(part, minlength=n_words) for part in parts), np.zeros(n_words, np.int64)
        )

    def among(self, words: Collection[str]) -> Flags:
        return np.array([word in words for word in self.spellings], dtype=bool)

    def spelled(self, chosen: Flags) -> tuple[str, ...]:
        """Return the chosen words in alphabetical order."""
        return tuple(sorted(self.spellings[word] for word in np.flatnonzero(chosen)))

    def respell(self, spellings: list[str]) -> "RawTokens":
        """Give each word a new spelling. Words that get the same one become one word."""
        if spellings == self.spellings:
            return self
        return self._renumber(spellings)

    def select(self, kept: Flags) -> "RawTokens":
        """Keep some of the tokens, and forget the words that are left without any."""
        words = self.corpus.words[kept]
        used = np.bincount(words) > 0
        words = offsets(used).astype(np.uint32)[words]
        starts = offsets(kept)[self.corpus.passage_starts]
        corpus = replace(self.corpus, words=words, passage_starts=starts)
        selected = RawTokens(corpus, [], None if self.spans is None else self.spans[kept])
        return selected._renumber([self.spellings[word] for word in np.flatnonzero(used)])

    def _renumber(self, spellings: list[str]) -> "RawTokens":
        numbers = _numbering()
        ids = np.array([numbers[word] for word in spellings], np.uint32)
        words = scratch(self.corpus.words.shape, np.uint32)
        for part in stretches(len(words)):
            words[part] = ids[self.corpus.words[part]]
        corpus = replace(self.corpus, words=words, n_words=len(numbers))
        return RawTokens(corpus, list(numbers), self.spans)

    def restrict(self, vocabulary: Sequence[str], ignored: Collection[str]) -> Corpus:
        """Keep the words of a vocabulary, and count the others as unknown unless ignored."""
        ids = {word: index for index, word in enumerate(vocabulary)}
        new_ids = np.array([ids.get(word, 0) for word in self.spellings], dtype=np.uint32)
        known = self.among(ids)
        unknown = ~known & ~self.among(ignored)
        words, lengths, n_unknown = Spool(), Spool(), Spool()
        for part in self.corpus.parts():
            kept = known[part.words]
            words.write(new_ids[part.words[kept]])
            lengths.write(np.diff(offsets(kept)[part.passage_starts]))
            n_unknown.write(np.diff(offsets(unknown[part.words])[part.passage_starts]))
        return replace(
            self.corpus,
            words=words.to_array(np.uint32),
            n_words=len(vocabulary),
            passage_starts=offsets(lengths.to_array(np.int64)),
            unknown=n_unknown.to_array(np.int64),
        )


def tokenise(
    texts: Texts | BagsOfWords,
    rules: WordRules,
    cutting: Passages,
    boilerplate: Boilerplate,
    breaks: bool = False,
) -> RawTokens:
    """Split texts into passages and words, and with `breaks`, mark what else lies between words."""
    if isinstance(texts, BagsOfWords):
        return _tokens_of_bags(texts)
    split = partial(_split, rules, cutting, boilerplate, breaks)
    return _joined(spread(split, parts)) if (parts := shared_out(texts)) else split(texts)


def _joined(parts: Iterable[RawTokens]) -> RawTokens:
    """The words stay in order of first use, so it makes no difference where the texts were cut."""
    numbers, words, corpora = _numbering(), Spool(), []
    for part in parts:
        ids = np.fromiter(map(numbers.__getitem__, part.spellings), np.uint32)
        words.write(ids[part.corpus.words])
        corpora.append(replace(part.corpus, words=ids[:0]))
    corpus = Corpus(
        words=words.to_array(np.uint32),
        n_words=len(numbers),
        passage_starts=offsets(np.concatenate([each.passage_lengths for each in corpora])),
        passage_spans=np.concatenate([each.passage_spans for each in corpora]),
        row_starts=offsets(np.concatenate([np.diff(each.row_starts) for each in corpora])),
        unknown=np.concatenate([each.unknown for each in corpora]),
        blank=np.concatenate([each.blank for each in corpora]),
    )
    return RawTokens(corpus, list(numbers))


def _split(
    rules: WordRules, cutting: Passages, boilerplate: Boilerplate, breaks: bool, texts: Texts
) -> RawTokens:
    splitter, spans, row_sizes, blank = _Splitter(rules, breaks), array("q"), array("q"), array("b")
    for text in texts:
        prose = _prose(text, rules, boilerplate)
        passages = cutting.cut(prose)
        for start, end in passages:
            splitter.add(prose[start:end].split())
        spans.extend(chain.from_iterable(passages))
        row_sizes.append(len(passages))
        blank.append(not text or text.isspace() or boilerplate.is_non_answer(text))
    words, lengths, spellings = splitter.finish()
    corpus = Corpus(
        words=words,
        n_words=len(spellings),
        passage_starts=offsets(lengths),
        passage_spans=np.array(spans, np.int64).reshape(-1, 2),
        row_starts=offsets(np.array(row_sizes, np.int64)),
        unknown=np.zeros(len(lengths), np.int64),
        blank=np.array(blank, bool),
    )
    return RawTokens(corpus, spellings)


def _tokens_of_bags(bags: BagsOfWords) -> RawTokens:
    """Number the words in order of first use, as for texts. A word listed twice becomes one."""
    import pandas as pd  # A helper that only splits texts starts twice as fast without it.

    counts, numbers = bags.counts, _numbering()
    ids = np.zeros(len(bags.words), np.uint32)
    for column in pd.unique(counts.indices[counts.data > 0]).tolist():
        ids[column] = numbers[bags.words[column]]
    words = Spool()
    for part in stretches(counts.nnz):
        words.write(ids[counts.indices[part]].repeat(counts.data[part]))
    lengths = np.diff(offsets(counts.data)[counts.indptr])
    corpus = Corpus.of_words(words.to_array(np.uint32), lengths, len(numbers))
    return RawTokens(corpus, list(numbers))


class _Splitter:
    """Turns passages, given as their chunks between white space, into numbered words.

    Finding words is slow and splitting at white space is fast, so only the distinct chunks, such
    as "(COVID-19),", are searched for words. They are forgotten if they outgrow the budget.
    """

    def __init__(self, rules: WordRules, breaks: bool) -> None:
        self._rules, self._breaks, self._word_numbers = rules, breaks, _numbering()
        self._words, self._lengths = Spool(), Spool()
        self._waiting, self._ends = array("I"), array("q", [0])
        self._forget()

    def add(self, chunks: list[str]) -> None:
        self._waiting.extend(map(self._chunk_numbers.__getitem__, chunks))
        self._ends.append(len(self._waiting))
        if len(self._waiting) >= STRETCH:
            self._spell_out()

    def finish(self) -> tuple[WordIds, Ints, list[str]]:
        self._spell_out()
        return (
            self._words.to_array(np.uint32),
            self._lengths.to_array(np.int64),
            list(self._word_numbers),
        )

    def _spell_out(self) -> None:
        """Put the words of each waiting chunk in its place."""
        for chunk in islice(self._chunk_numbers, len(self._chunk_starts) - 1, None):
            self._chunk_words.extend(map(self._word_numbers.__getitem__, self._words_of(chunk)))
            self._chunk_starts.append(len(self._chunk_words))
        chunks, starts = np.array(self._waiting, np.uint32), np.array(self._chunk_starts)
        self._words.write(np.array(self._chunk_words, np.uint32)[runs(starts, chunks)])
        self._lengths.write(np.diff(offsets(np.diff(starts)[chunks])[self._ends]))
        del self._waiting[:], self._ends[1:]
        if is_large(_ROOM_A_CHUNK * len(self._chunk_numbers)):
            self._forget()

    def _words_of(self, chunk: str) -> list[str]:
        if self._breaks:
            return [word for _, _, word in _pieces(chunk, self._rules)]
        return self._rules.split(chunk)

    def _forget(self) -> None:
        self._chunk_numbers = _numbering()
        self._chunk_words, self._chunk_starts = array("I"), array("q", [0])


def located(text: str, rules: WordRules, cutting: Passages, boilerplate: Boilerplate) -> RawTokens:
    """What `tokenise` finds in one text with `breaks`, and where each token is."""
    prose, numbers = _prose(text, rules, boilerplate), _numbering()
    passages, tokens, ends = cutting.cut(prose), list[int](), [0]
    for passage in passages:
        for chunk in _CHUNK.finditer(prose, *passage):
            for start, end, word in _pieces(chunk[0], rules):
                tokens += chunk.start() + start, chunk.start() + end, numbers[word]
        ends.append(len(tokens) // 3)
    table = np.array(tokens, np.int64).reshape(-1, 3)
    corpus = Corpus.of_words(table[:, 2], np.diff(ends), len(numbers))
    return RawTokens(corpus, list(numbers), table[:, :2])


def _prose(text: str, rules: WordRules, boilerplate: Boilerplate) -> str:
    return boilerplate.blank(text if rules.tokenised else blank_markup(text))


@lru_cache(maxsize=1 << 14)
def _pieces(chunk: str, rules: WordRules) -> tuple[tuple[int, int, str], ...]:
    """Return the words of a chunk with their places, and a break for whatever else it holds."""
    pieces, reached = [], 0
    for start, end, word in rules.locate(chunk):
        if start > reached:
            pieces.append((reached, start, BREAK))
        pieces.append((start, end, word))
        reached = end
    if reached < len(chunk):
        pieces.append((reached, len(chunk), BREAK))
    return tuple(pieces)


def _numbering() -> defaultdict[str, int]:
    return defaultdict(count().__next__)
