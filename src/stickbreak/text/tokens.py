"""Every word of some texts, before any is removed."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from stickbreak.arrays import Flags, Ints, WordIds
from stickbreak.bags import Bag
from stickbreak.corpus import Corpus
from stickbreak.text.markup import blank_markup
from stickbreak.text.passages import cut_passages
from stickbreak.text.words import locate_words, split_words

BREAK = ""  # stands for punctuation or a number, which no phrase may span

_AS_GIVEN = " "  # starts a word from a bag, as it can start no chunk of a text
_CHUNK = re.compile(r"\S+")  # unlike regex, re agrees with str.split on what white space is


@dataclass(frozen=True)
class Tokens:
    """A corpus whose vocabulary is every word that was met."""

    corpus: Corpus
    spellings: list[str]
    spans: Ints | None = None  # (n_tokens, 2) each token's place in its text, if that is wanted

    def uses(self) -> dict[str, int]:
        uses = zip(self.spellings, self.occurrences().tolist(), strict=True)
        return {word: n for word, n in uses if word != BREAK}

    def occurrences(self) -> Ints:
        return np.bincount(self.corpus.words, minlength=len(self.spellings))

    def document_frequencies(self) -> Ints:
        """Return the number of passages that hold each word."""
        return np.bincount(self.corpus.counts().indices, minlength=len(self.spellings))

    def among(self, words: Collection[str]) -> Flags:
        return np.array([word in words for word in self.spellings], dtype=bool)

    def spelled(self, chosen: Flags) -> tuple[str, ...]:
        """Return the chosen words in alphabetical order."""
        return tuple(sorted(self.spellings[word] for word in np.flatnonzero(chosen)))

    def respell(self, spellings: list[str]) -> "Tokens":
        """Give each word a new spelling. Words that get the same one become one word."""
        if spellings == self.spellings:
            return self
        return self._renumber(_number([spellings]))

    def select(self, kept: Flags) -> "Tokens":
        """Keep some of the tokens, and forget the words that are left without any."""
        words = self.corpus.words[kept]
        used = np.bincount(words) > 0
        words = _offsets(used).astype(np.uint32)[words]
        starts = _offsets(kept)[self.corpus.passage_starts]
        corpus = replace(self.corpus, words=words, passage_starts=starts)
        selected = Tokens(corpus, [], None if self.spans is None else self.spans[kept])
        return selected._renumber(
            _number([[self.spellings[word] for word in np.flatnonzero(used)]])
        )

    def _renumber(self, new: "_Numbered") -> "Tokens":
        corpus = replace(self.corpus, words=new.ids[self.corpus.words], n_words=len(new.distinct))
        return Tokens(corpus, new.distinct, self.spans)

    def restrict(self, vocabulary: Sequence[str], ignored: Collection[str]) -> Corpus:
        """Keep the words of a vocabulary, and count the others as unknown unless ignored."""
        ids = {word: index for index, word in enumerate(vocabulary)}
        new_ids = np.array([ids.get(word, 0) for word in self.spellings], dtype=np.uint32)
        known = self.among(ids)
        unknown = ~known & ~self.among(ignored)
        words, starts = self.corpus.words, self.corpus.passage_starts
        kept = known[words]
        return replace(
            self.corpus,
            words=new_ids[words[kept]],
            n_words=len(vocabulary),
            passage_starts=_offsets(kept)[starts],
            unknown=np.diff(_offsets(unknown[words])[starts]),
        )


def tokenise(texts: Sequence[str], passage_words: int | None, breaks: bool = False) -> Tokens:
    """Split texts into passages and words, and with `breaks`, mark what else lies between words.

    Finding words is slow and splitting at white space is fast, so the texts are first split into
    chunks such as "(COVID-19),", and only the distinct chunks are searched for words.
    """
    spans: list[list[tuple[int, int]]] = []

    def chunks_by_passage() -> Iterator[list[str]]:
        for text in texts:
            if isinstance(text, Bag):
                spans.append([(0, len(text))])
                yield [_AS_GIVEN + word for word in text.split()]
            else:
                prose = blank_markup(text)
                spans.append(cut_passages(prose, passage_words))
                yield from (prose[start:end].split() for start, end in spans[-1])

    def words_of(chunk: str) -> list[str]:
        if chunk[0] == _AS_GIVEN:
            return [chunk[1:]]
        return [word for _, _, word in _pieces(chunk)] if breaks else split_words(chunk)

    chunks = _number(chunks_by_passage())
    chunk_words = _number(map(words_of, chunks.distinct))

    # Put the words of each chunk in its place.
    lengths = np.diff(chunk_words.starts)[chunks.ids]
    offsets = _offsets(lengths)
    places = np.repeat(chunk_words.starts[chunks.ids] - offsets[:-1], lengths)
    places += np.arange(len(places))

    corpus = Corpus(
        words=chunk_words.ids[places],
        n_words=len(chunk_words.distinct),
        passage_starts=offsets[chunks.starts],
        passage_spans=np.array([span for row in spans for span in row], np.int64).reshape(-1, 2),
        row_starts=_offsets(np.array([len(row) for row in spans], np.int64)),
        unknown=np.zeros(len(chunks.starts) - 1, np.int64),
        blank=np.array([not text or text.isspace() for text in texts], dtype=bool),
    )
    return Tokens(corpus, chunk_words.distinct)


def find_spans(text: str, passages: Ints) -> Ints:
    """Return the start and end of each token that `tokenise` finds in a text, with `breaks`."""
    if isinstance(text, Bag):
        spans = [word.span() for word in _CHUNK.finditer(text)]
    else:
        prose = blank_markup(text)
        spans = [
            (chunk.start() + start, chunk.start() + end)
            for passage in passages.tolist()
            for chunk in _CHUNK.finditer(prose, *passage)
            for start, end, _ in _pieces(chunk[0])
        ]
    return np.array(spans, np.int64).reshape(-1, 2)


def _pieces(chunk: str) -> Iterator[tuple[int, int, str]]:
    """Yield the words of a chunk with their places, and a break for whatever else it holds."""
    reached = 0
    for start, end, word in locate_words(chunk):
        if start > reached:
            yield reached, start, BREAK
        yield start, end, word
        reached = end
    if reached < len(chunk):
        yield reached, len(chunk), BREAK


@dataclass(frozen=True)
class _Numbered:
    """Lists of strings, laid end to end as indices into the distinct strings."""

    ids: WordIds
    starts: Ints  # (n_lists + 1,)
    distinct: list[str]


def _number(lists: Iterable[list[str]]) -> _Numbered:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    ids, starts = array("I"), array("q", [0])
    for strings in lists:
        ids.extend(map(numbers.__getitem__, strings))
        starts.append(len(ids))
    return _Numbered(np.asarray(ids, np.uint32), np.asarray(starts, np.int64), list(numbers))


def _offsets(lengths: Ints | Flags) -> Ints:
    """Return where each of some consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
