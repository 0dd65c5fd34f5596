"""Names for components, from their best words and the phrases that those stand in."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.special import pdtrc

from stickbreak.analysis.data.batch import Batch
from stickbreak.arrays import CountMatrix, Ints
from stickbreak.corpus import runs
from stickbreak.text import Preparation
from stickbreak.text.forms import stem_function

_PARTS, _ENOUGH_WORDS = 3, 4
_NAMING_WORDS = 10  # A part starts from one of these; a phrase may take in any ranked word.
_READ_PASSAGES, _SPELT_PASSAGES, _SEARCHED_CHARACTERS = 200, 15, 5000
_LEAST_SHARE = 0.2  # Of a word's uses that its phrase must account for,
_CHANCE = 1e-4  # and the most chance that its words would meet so often anyway.
_LEAST_PASSAGES = 3
_LONGEST_PHRASE, _LONGEST_SPELLING = 3, 4  # Kept words, and all words.
_SHARED_START = 4  # Letters. It catches what stemmers miss, such as Mexico and Mexican.

# Between the words of a phrase may stand up to two that were removed: "Secretary of the Navy".
_GAP = r"(?:\s(?:[^\W\d]{1,4}\s){0,2}|[-_]|)"
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\W_]*\Z")


class Namer:
    """Names components one after another, each differently from all before it."""

    def __init__(
        self, batch: Batch, shares: CountMatrix, preparation: Preparation, taken: Sequence[str]
    ) -> None:
        self._corpus, self._texts, self._rows = batch.corpus, batch.prose, batch.corpus.passage_rows
        self._shares, self._vocabulary = sparse.csc_array(shares), preparation.vocabulary
        self._stem, self._taken = stem_function(preparation.language), set(map(_unordered, taken))

    def name(self, id: int, ranked: Ints) -> str:
        """`ranked` are the component's words, best first."""
        name, parts = "", list[str]()
        for part in self._parts(self._passages(id), ranked):
            parts.append(part)
            name = ", ".join(parts)
            if len(parts) >= _PARTS or len(name.split()) >= _ENOUGH_WORDS:
                if _unordered(name) not in self._taken:
                    break
                parts.pop()
        self._taken.add(_unordered(name))
        return name

    def _passages(self, id: int) -> Ints:
        """An even sample of those that are most the component's own."""
        own = slice(*self._shares.indptr[id : id + 2])
        shares = self._shares.data[own]
        passages = self._shares.indices[own][shares >= shares.max(initial=0) / 2]
        return np.asarray(passages[:: len(passages) // _READ_PASSAGES + 1], np.int64)

    def _parts(self, passages: Ints, ranked: Ints) -> Iterator[str]:
        """Yield words and phrases, best first, of which no two share a stem."""
        starts = self._corpus.passage_starts
        tokens = self._corpus.words[runs(starts, passages)].astype(np.int64)
        owners, used = passages.repeat(starts[passages + 1] - starts[passages]), list[str]()
        for word in ranked[:_NAMING_WORDS].tolist():
            if self._repeats_a_stem(used, [word]):
                continue
            for words, holders in self._phrases(word, tokens, owners, ranked):
                if not self._repeats_a_stem(used, words) and (part := self._spelt(words, holders)):
                    used += self._pieces(words)
                    yield part
                    break

    def _phrases(
        self, word: int, tokens: Ints, owners: Ints, ranked: Ints
    ) -> list[tuple[list[int], Ints]]:
        """Grow a word by its usual neighbours. Return each stage's passages, longest first."""
        words, places = [word], np.flatnonzero(tokens == word)
        stages = [(words, np.unique(owners[places]))]
        while self._texts and len(words) < _LONGEST_PHRASE:
            candidates = []
            for step in (-1, len(words)):
                inside = places[(places + step >= 0) & (places + step < len(tokens))]
                inside = inside[owners[inside + step] == owners[inside]]
                inside = inside[np.isin(tokens[inside + step], ranked)]
                if len(inside := inside[~np.isin(tokens[inside + step], words)]):
                    other = int(np.bincount(tokens[inside + step]).argmax())
                    candidates.append((inside[tokens[inside + step] == other], other, step))
            if not candidates:
                break
            met, other, step = max(candidates, key=lambda candidate: len(candidate[0]))
            least = len(places) * (_LEAST_SHARE if len(words) == 1 else 0.5)
            by_chance, holders = len(places) * np.mean(tokens == other), np.unique(owners[met])
            is_chance = pdtrc(len(met) - 1, by_chance) > _CHANCE or len(holders) < _LEAST_PASSAGES
            if is_chance or len(met) < least:
                break
            words, places = ([other, *words], met - 1) if step < 0 else ([*words, other], met)
            stages.append((words, holders))
        return stages[::-1]

    def _spelt(self, words: list[int], passages: Ints) -> str | None:
        """The usual spelling in some passages. None for a phrase that mostly is not one there."""
        plain = [self._vocabulary[word] for word in words]
        if not self._texts:
            return plain[0]
        pieces = [re.escape(piece).replace("'", "['’]") for w in plain for piece in w.split("_")]
        pattern = re.compile(rf"{_GAP.join(pieces)}(?![a-z])", re.IGNORECASE)
        passages, spellings = passages[:: len(passages) // _SPELT_PASSAGES + 1], Counter[str]()
        n_found = 0
        for passage in passages:
            start, end = self._corpus.passage_spans[passage]
            text = self._texts[int(self._rows[passage])][
                start : min(end, start + _SEARCHED_CHARACTERS)
            ]
            found = list(_uses(pattern, text))
            n_found += bool(found)
            for spelling, weight in found[:3]:
                spellings[spelling] += weight
        if len(words) > 1 and 2 * n_found < len(passages):
            return None
        usual = spellings.most_common(1)[0][0] if spellings else plain[0].replace("_", " ")
        spelt = usual.lower().split()
        is_phrase = len(spelt) <= _LONGEST_SPELLING and len(set(spelt)) == len(spelt)
        return usual if len(words) == 1 or is_phrase else None

    def _pieces(self, words: list[int]) -> list[str]:
        return [piece for word in words for piece in self._vocabulary[word].split("_")]

    def _repeats_a_stem(self, used: list[str], words: list[int]) -> bool:
        return any(
            are_alike(pair, self._stem) for pair in combinations(used + self._pieces(words), 2)
        )


def are_alike(words: tuple[str, str], stem: Callable[[str], str]) -> bool:
    first, second = sorted((stem(word.replace("-", "")) for word in words), key=len)
    start = first[: max(len(first) - 2, _SHARED_START)]
    return first == second or (len(start) >= _SHARED_START and second.startswith(start))


def _uses(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, int]]:
    """Yield each spelling with its vote. A capital that opens a sentence is weak evidence."""
    for found in pattern.finditer(text):
        before = text[max(found.start() - 5, 0) : found.start()]
        if not (before[-1:].isascii() and before[-1:].isalpha()):
            yield " ".join(found[0].split()), 1 if _OPENS_SENTENCE.search(before) else 5


def _unordered(name: str) -> frozenset[str]:
    return frozenset(name.casefold().replace(",", " ").split())
