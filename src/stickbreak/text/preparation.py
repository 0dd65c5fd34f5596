"""The record of how texts became a corpus, which a model keeps in order to read new ones."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.text.languages import find_language, load_function_words
from stickbreak.text.pruning import Removed, prune
from stickbreak.text.tokens import Tokens, tokenise


@dataclass(frozen=True)
class Preparation:
    """Everything needed to treat new texts like the training texts. It holds no documents."""

    vocabulary: tuple[str, ...]  # alphabetical at the first fit; later words are appended
    language: str
    function_words: tuple[str, ...]  # the list itself, which a later release may change
    too_common: tuple[str, ...]
    min_count: int
    passage_words: int | None

    def encode(self, texts: Sequence[str]) -> Corpus:
        """Return the corpus of some texts. No row's result depends on the others."""
        return self._restrict(tokenise(texts, self.passage_words))

    def extend(self, texts: Sequence[str]) -> tuple["Preparation", Corpus]:
        """Append the new words that `min_count` of these documents hold, and encode them."""
        tokens = tokenise(texts, self.passage_words)
        settled = tokens.among({*self.vocabulary, *self.function_words, *self.too_common})
        new = ~settled & (tokens.document_frequencies() >= self.min_count)
        extended = replace(self, vocabulary=self.vocabulary + tokens.spelled(new))
        return extended, extended._restrict(tokens)

    def to_json(self) -> dict[str, Any]:
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in vars(self).items()
        }

    @classmethod
    def from_json(cls, data: Any) -> "Preparation":
        """Rebuild what `to_json` returned, or raise ValueError."""
        names = [field.name for field in fields(cls)]
        if not isinstance(data, dict) or set(data) != set(names):
            raise ValueError(f"the text preparation must hold exactly {', '.join(names)}")
        valid = {
            "vocabulary": _is_word_list(data["vocabulary"]) and len(data["vocabulary"]) > 0,
            "language": isinstance(data["language"], str),
            "function_words": _is_word_list(data["function_words"]),
            "too_common": _is_word_list(data["too_common"]),
            "min_count": _is_count(data["min_count"]),
            "passage_words": data["passage_words"] is None or _is_count(data["passage_words"]),
        }
        for name in names:
            if not valid[name]:
                raise ValueError(f"the text preparation's {name} is malformed")
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in data.items()
        }
        return cls(**values)

    def _restrict(self, tokens: Tokens) -> Corpus:
        return tokens.restrict(self.vocabulary, ignored={*self.function_words, *self.too_common})


def learn_preparation(
    texts: Sequence[str],
    *,
    language: str = "english",
    min_count: int | None = None,
    max_share: float | None = None,
    keep_function_words: bool = False,
    passage_words: int | None = None,
) -> tuple[Preparation, Corpus, Removed]:
    """Choose a vocabulary for some texts, and encode them with it.

    A word is kept if it is in at least `min_count` documents and at most `max_share` of them;
    both follow from the texts by default. With `passage_words`, very long texts are cut into
    passages of about that length, and each passage counts as a document.
    """
    if min_count is not None and not _is_count(min_count):
        raise InputError(f"--min-count is {min_count!r}; give a whole number from 1 up.")
    if max_share is not None and not _is_share(max_share):
        raise InputError(f"--max-share is {max_share!r}; give a share above 0 and at most 1.")
    if passage_words is not None and not _is_count(passage_words):
        raise InputError(f"passage_words is {passage_words!r}; give a whole number from 1 up.")
    language = find_language(language)
    function_words = frozenset() if keep_function_words else load_function_words(language)

    tokens = tokenise(texts, passage_words)
    vocabulary, removed = prune(tokens, function_words, min_count, max_share)
    preparation = Preparation(
        vocabulary=vocabulary,
        language=language,
        function_words=tuple(sorted(function_words)),
        too_common=tuple(removed.too_common),
        min_count=removed.min_count,
        passage_words=None if passage_words is None else int(passage_words),
    )
    return preparation, preparation._restrict(tokens), removed


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _is_share(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) <= 1


def _is_word_list(value: object) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(word, str) for word in value)
        and len(set(value)) == len(value)
    )
