"""Every word of some texts, before any is removed."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from stickbreak.arrays import Flags, Ints, WordIds
from stickbreak.corpus import Corpus
from stickbreak.text.passages import cut_passages
from stickbreak.text.words import split_words


@dataclass(frozen=True)
class Tokens:
    """A corpus whose vocabulary is every word that was met, in order of first appearance."""

    corpus: Corpus
    spellings: list[str]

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


def tokenise(texts: Sequence[str], passage_words: int | None) -> Tokens:
    """Split texts into passages and words.

    Finding words is slow and splitting at white space is fast, so the texts are first split into
    chunks such as "(COVID-19),", and only the distinct chunks are searched for words.
    """
    spans = [cut_passages(text, passage_words) for text in texts]
    passages = (text[a:b] for text, row in zip(texts, spans, strict=True) for a, b in row)
    chunks = _number(map(str.split, passages))
    chunk_words = _number(map(split_words, chunks.distinct))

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
