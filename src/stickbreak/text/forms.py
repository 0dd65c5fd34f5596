"""Bring the forms of a word together: l'hôtel with hôtel, and, by their stem, taxes with tax."""

from collections.abc import Callable, Collection, Iterable

import Stemmer

from stickbreak.errors import InputError
from stickbreak.text.languages import NO_LANGUAGE
from stickbreak.text.tokens import RawTokens


def cut_elisions(
    tokens: RawTokens, function_words: Collection[str], kept: Collection[str]
) -> RawTokens:
    """Cut a function word that ends in an apostrophe from the start of the next word."""

    def cut(word: str) -> str:
        head, apostrophe, rest = word.partition("'")
        return rest if rest and head + apostrophe in function_words and word not in kept else word

    return tokens.respell([cut(word) if "'" in word else word for word in tokens.spellings])


def find_stemmer(language: str) -> str:
    """Return the Snowball algorithm for a language, or for the first of several."""
    name = language.partition(",")[0]
    if name == NO_LANGUAGE:
        raise InputError("--stem needs to know the language; name it with --language.")
    if not is_stemmer(name):
        raise InputError(f"There is no stemmer for {name.title()}; drop --stem.")
    return name


def stem_function(language: str) -> Callable[[str], str]:
    """That of the first language named. Failing that English's, as titles often show none."""
    name = language.partition(",")[0]
    stem: Callable[[str], str] = Stemmer.Stemmer(name if is_stemmer(name) else "english").stemWord
    return stem


def is_stemmer(name: object) -> bool:
    return name in Stemmer.algorithms()


def by_stem(words: Iterable[str], stemmer: str) -> dict[str, str]:
    """Return the first of the words that has each stem. Phrases have none."""
    stem = Stemmer.Stemmer(stemmer, 0).stemWord
    return {stem(word): word for word in reversed(list(words)) if "_" not in word}


def merge_stems(
    tokens: RawTokens, stemmer: str, settled: dict[str, str], spared: Collection[str]
) -> RawTokens:
    """Spell each word as `settled` spells its stem, or else as the stem's commonest form here."""
    stem = Stemmer.Stemmer(stemmer, 0).stemWord
    uses = tokens.uses()
    stems = {word: stem(word) for word in uses if word not in spared and "_" not in word}
    shown = dict(settled)
    for word in sorted(stems, key=lambda word: (-uses[word], len(word), word)):
        shown.setdefault(stems[word], word)
    return tokens.respell(
        [shown[stems[word]] if word in stems else word for word in tokens.spellings]
    )
