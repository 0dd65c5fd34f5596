"""The record of how texts became a corpus, which a model keeps in order to read new ones."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, partial
from itertools import chain, compress
from numbers import Integral
from typing import Any

import numpy as np

from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import Corpus
from stickbreak.parallel.processes import spread
from stickbreak.text.forms import by_stem, cut_elisions, cut_endings, is_stemmer, merge_stems
from stickbreak.text.phrases import join_phrases
from stickbreak.text.prose.boilerplate import Boilerplate
from stickbreak.text.prose.markup import as_shown
from stickbreak.text.prose.passages import UNITS, Passages
from stickbreak.text.prose.residue import repaired
from stickbreak.text.sharing import shared_out
from stickbreak.text.tokens import RawTokens, located, tokenise
from stickbreak.text.words import WordRules
from stickbreak.text_store import Texts

_LOCATING_EFFORT = 6
_FORMAT_1: dict[str, Any] = {"passage_unit": "long", "boilerplate": [], "non_answers": []}
_FORMAT_1 |= {
    "word_rules": asdict(WordRules(repairs=False)),
    "uncut_words": [],
    "removed_words": [],
}


@dataclass(frozen=True)
class Preparation:
    """Everything needed to treat new texts like the training texts. It holds no documents."""

    vocabulary: tuple[str, ...]  # alphabetical at the first fit; later words are appended
    language: str  # a name, several with commas, or "none"
    function_words: tuple[str, ...]  # the list itself, which a later release may change
    too_common: tuple[str, ...]
    min_count: int
    passage_words: int | None
    stop_words: tuple[str, ...] = ()
    keep_words: tuple[str, ...] = ()
    stemmer: str | None = None  # each stem is spelled as the word above that has it
    phrases: tuple[str, ...] = ()  # the pairs that are joined, such as "new york"
    passage_unit: str = "long"
    boilerplate: tuple[str, ...] = ()  # whole sentences
    non_answers: tuple[str, ...] = ()  # whole texts; this list too may change
    word_rules: WordRules = field(default_factory=WordRules)
    uncut_words: tuple[str, ...] = ()  # Korean nouns that only seem to end in a particle
    removed_words: tuple[str, ...] = ()  # after the fit, so they keep their places above

    @property
    def passages(self) -> Passages:
        return Passages(self.passage_unit, self.passage_words)

    def repair(self, texts: Texts | BagsOfWords) -> Texts | BagsOfWords:
        """Mend new texts as the first were. The other methods take them so."""
        return repaired(texts) if self.word_rules.repairs else texts

    def prose(self, text: str) -> str:
        """A mended text as a person would read it: without markup or boilerplate."""
        if self.word_rules.tokenised:
            return text.strip()
        return re.sub("  +", " ", as_shown(self._boilerplate.blank(text))).strip()

    def encode(self, texts: Texts | BagsOfWords) -> Corpus:
        """Return the corpus of some texts. No row's result depends on the others."""
        return self.restrict(self.tokenise(texts))

    def extend(
        self, texts: Texts | BagsOfWords, rare_words: Counter[str] | None = None
    ) -> tuple["Preparation", Corpus]:
        """Append the new words that `min_count` documents hold, and encode these ones.

        `rare_words` counts the earlier documents with each word that has been too rare so far. It
        is brought up to date in place.
        """
        tokens, rare_words = self.tokenise(texts), Counter() if rare_words is None else rare_words
        unsettled = ~tokens.among({*self.vocabulary, *self.too_common, *self.unwanted})
        frequencies, kept, new = tokens.document_frequencies(), set(self.keep_words), []
        for word, n in compress(
            zip(tokens.spellings, frequencies.tolist(), strict=True), unsettled
        ):
            if n and (rare_words[word] + n >= self.min_count or word in kept):
                new.append(word)
                del rare_words[word]
            elif n:
                rare_words[word] += n
        extended = replace(self, vocabulary=(*self.vocabulary, *sorted(new)))
        return extended, extended.restrict(tokens)

    def locate(self, text: str) -> list[tuple[int, int, int]]:
        """Return the start, end and vocabulary index of each token that `encode` finds."""
        tokens = self.merge_forms(located(text, self.word_rules, self.passages, self._boilerplate))
        tokens = join_phrases(tokens, self.phrases) if self.phrases else tokens
        assert tokens.spans is not None
        places = zip(tokens.spans.tolist(), tokens.corpus.words.tolist(), strict=True)
        ids = [self._ids.get(word) for word in tokens.spellings]
        return [(a, b, index) for (a, b), word in places if (index := ids[word]) is not None]

    def locate_all(self, texts: list[str]) -> list[list[tuple[int, int, int]]]:
        if parts := shared_out(texts, _LOCATING_EFFORT):
            return list(chain.from_iterable(spread(partial(_located, self), parts)))
        return _located(self, texts)

    def tokenise(self, texts: Texts | BagsOfWords) -> RawTokens:
        """Return every word and phrase of some texts, before any is removed."""
        tokens = tokenise(
            texts, self.word_rules, self.passages, self._boilerplate, breaks=bool(self.phrases)
        )
        tokens = self.merge_forms(tokens)
        return join_phrases(tokens, self.phrases) if self.phrases else tokens

    def merge_forms(self, tokens: RawTokens) -> RawTokens:
        if not self.word_rules.tokenised:
            function_words, kept = set(self.function_words), set(self.keep_words)
            tokens = cut_elisions(tokens, function_words, kept)
            tokens = cut_endings(tokens, function_words, kept.union(self.uncut_words))
        if self.stemmer is None:
            return tokens
        spared = {*self.function_words, *self.keep_words}
        return merge_stems(tokens, self.stemmer, self._stem_spellings, spared)

    def restrict(self, tokens: RawTokens) -> Corpus:
        corpus = tokens.restrict(self.vocabulary, ignored={*self.unwanted, *self.too_common})
        return self.without_removed(corpus)

    def without_removed(self, corpus: Corpus) -> Corpus:
        if not (removed := [self._ids[word] for word in self.removed_words]):
            return corpus
        return corpus.keeping(lambda part: ~np.isin(part.words, removed))

    @property
    def unwanted(self) -> set[str]:
        """The words that are removed by name."""
        return {*self.function_words, *self.stop_words}.difference(self.keep_words)

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["word_rules"] = asdict(self.word_rules)
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
        }

    @classmethod
    def from_json(cls, data: Any) -> "Preparation":
        """Rebuild what `to_json` returned, or raise ValueError."""
        names = [field.name for field in fields(cls)]
        if not isinstance(data, dict) or set(data := _FORMAT_1 | data) != set(names):
            raise ValueError(f"the text preparation must hold exactly {', '.join(names)}")
        valid = {
            "vocabulary": _is_word_list(data["vocabulary"]) and len(data["vocabulary"]) > 0,
            "language": isinstance(data["language"], str),
            "function_words": _is_word_list(data["function_words"]),
            "too_common": _is_word_list(data["too_common"]),
            "min_count": is_count(data["min_count"]),
            "passage_words": data["passage_words"] is None or is_count(data["passage_words"]),
            "stop_words": _is_word_list(data["stop_words"]),
            "keep_words": _is_word_list(data["keep_words"]),
            "stemmer": data["stemmer"] is None or is_stemmer(data["stemmer"]),
            "phrases": _is_word_list(data["phrases"])
            and all(len(pair.split()) == 2 for pair in data["phrases"]),
            "passage_unit": data["passage_unit"] in UNITS,
            "boilerplate": _is_word_list(data["boilerplate"])
            and all(map(str.strip, data["boilerplate"])),
            "non_answers": _is_word_list(data["non_answers"]),
            "word_rules": _are_word_rules(data["word_rules"]),
            "uncut_words": _is_word_list(data["uncut_words"]),
            "removed_words": _is_word_list(data["removed_words"])
            and all(word in data["vocabulary"] for word in data["removed_words"]),
        }
        for name in names:
            if not valid[name]:
                raise ValueError(f"the text preparation's {name} is malformed")
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in data.items()
        }
        values["word_rules"] = WordRules(**data["word_rules"])
        return cls(**values)

    @cached_property
    def _boilerplate(self) -> Boilerplate:
        return Boilerplate(self.boilerplate, self.non_answers)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.vocabulary)}

    @cached_property
    def _stem_spellings(self) -> dict[str, str]:
        """A stop word stands for its whole stem, or its other forms would take its place."""
        assert self.stemmer is not None
        in_phrases = [word for pair in self.phrases for word in pair.split()]
        words = [*self.stop_words, *self.vocabulary, *self.too_common, *in_phrases]
        kept = set(self.keep_words)
        return by_stem((word for word in words if word not in kept), self.stemmer)


def _located(preparation: Preparation, texts: list[str]) -> list[list[tuple[int, int, int]]]:
    return list(map(preparation.locate, texts))


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _are_word_rules(value: object) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == asdict(WordRules()).keys()
        and all(isinstance(rule, bool) for rule in value.values())
    )


def _is_word_list(value: object) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(word, str) for word in value)
        and len(set(value)) == len(value)
    )
