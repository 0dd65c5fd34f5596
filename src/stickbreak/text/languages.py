"""The function words of each language. A new language is one file, and its code here."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources

from stickbreak.errors import InputError, StickbreakWarning

NO_LANGUAGE = "none"

# English comes first, and so wins a tie.
LANGUAGES = {
    "en": "english",
    "ar": "arabic",
    "ca": "catalan",
    "zh": "chinese",
    "cs": "czech",
    "da": "danish",
    "nl": "dutch",
    "fi": "finnish",
    "fr": "french",
    "de": "german",
    "el": "greek",
    "he": "hebrew",
    "hi": "hindi",
    "hu": "hungarian",
    "id": "indonesian",
    "it": "italian",
    "ja": "japanese",
    "ko": "korean",
    "no": "norwegian",
    "fa": "persian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "es": "spanish",
    "sv": "swedish",
    "th": "thai",
    "tr": "turkish",
    "uk": "ukrainian",
}

# Function words make up a fifth to a half of running text, and less of titles.
_MIN_SHARE = 0.05
_MIN_DISTINCT = 4
# A second language is judged on the words that the first does not explain.
_MIN_SECOND_SHARE = 0.03
_MIN_SECOND_DISTINCT = 20


def find_language(given: str) -> str:
    """Return the full name, given a name, a code such as "pt-BR", or several with commas."""
    names = []
    for part in str(given).split(","):
        name = part.strip().lower().replace("_", "-").partition("-")[0]
        names.append(LANGUAGES.get(name, name))
        if names[-1] not in (*LANGUAGES.values(), NO_LANGUAGE):
            raise InputError(
                f"There is no list of function words for {part.strip()!r}; choose from "
                f"{', '.join(sorted(LANGUAGES.values()))}, or use --language none, "
                "with a list of your own in --stop-words."
            )
    return ",".join(dict.fromkeys(names))


def detect_language(uses: Mapping[str, int]) -> str:
    """Return the language whose function words cover most tokens, or "none" if they cover few.

    This asks exactly what preparation needs to know, and a whole collection is ample evidence.
    """
    n_tokens = sum(uses.values())
    language, covered = _best_cover(uses, explained=frozenset())
    # A single word such as "die" may be English content; a single "the" is not German.
    needed = 1 if language == "english" else _MIN_DISTINCT
    if len(covered) < needed or _total(uses, covered) < _MIN_SHARE * n_tokens:
        return NO_LANGUAGE

    second, covered = _best_cover(uses, explained=load_function_words(language))
    if (
        len(covered) >= _MIN_SECOND_DISTINCT
        and _total(uses, covered) >= _MIN_SECOND_SHARE * n_tokens
    ):
        warnings.warn(
            f"The texts are mostly {language.title()} but partly {second.title()}; to remove "
            f"the function words of both, use --language {language},{second}.",
            StickbreakWarning,
            stacklevel=3,
        )
    return language


@cache
def load_function_words(language: str) -> frozenset[str]:
    """Return the words of what `find_language` returned.

    Those that join the next word end in an apostrophe, and endings start with a hyphen.
    """
    words: set[str] = set()
    for name in set(language.split(",")) - {NO_LANGUAGE}:
        listing = resources.files("stickbreak.text") / "function_words" / f"{name}.txt"
        lines = listing.read_text(encoding="utf-8").splitlines()
        words.update(word for line in lines if not line.startswith("#") for word in line.split())
    return frozenset(words)


def endings_among(function_words: Iterable[str]) -> frozenset[str]:
    return frozenset(word[1:] for word in function_words if word.startswith("-"))


def _best_cover(uses: Mapping[str, int], explained: frozenset[str]) -> tuple[str, list[str]]:
    covers = {
        language: _covered(uses, load_function_words(language) - explained)
        for language in LANGUAGES.values()
    }
    return max(covers.items(), key=lambda cover: _total(uses, cover[1]))


def _covered(uses: Mapping[str, int], function_words: frozenset[str]) -> list[str]:
    words = {word for word in function_words if word in uses}
    if endings := tuple(endings_among(function_words)):
        words.update(word for word in uses if not word.isascii() and word.endswith(endings))
    return [word for word in words if len(word) > 1 or not word.isascii()]  # Initials say nothing.


def _total(uses: Mapping[str, int], words: Iterable[str]) -> int:
    return sum(uses[word] for word in words)
