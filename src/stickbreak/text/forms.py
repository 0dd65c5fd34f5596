"""Bring the forms of a word together: l'hôtel and hôtel, 학교에서 and 학교, taxes and tax."""

from collections.abc import Callable, Collection, Iterable

import Stemmer

from stickbreak.errors import InputError
from stickbreak.text.languages import NO_LANGUAGE, endings_among
from stickbreak.text.tokens import RawTokens

# These Korean particles follow only a syllable that ends in a consonant, or only another.
_AFTER_CONSONANT, _AFTER_VOWEL = "이은을과으", "가는를와"
_FIRST_SYLLABLE, _FINALS = ord("가"), 28  # Unicode has each syllable bare, then with each final.
_NOUN_ENDINGS = tuple("이가의도과로만")  # Particles, but nouns such as 고양이 end so too.


def cut_elisions(
    tokens: RawTokens, function_words: Collection[str], kept: Collection[str]
) -> RawTokens:
    """Cut a function word that ends in an apostrophe from the start of the next word."""

    def cut(word: str) -> str:
        head, apostrophe, rest = word.partition("'")
        return rest if rest and head + apostrophe in function_words and word not in kept else word

    return tokens.respell([cut(word) if "'" in word else word for word in tokens.spellings])


def cut_endings(
    tokens: RawTokens, function_words: Collection[str], kept: Collection[str]
) -> RawTokens:
    """Cut the longest function word that starts with a hyphen from the end of each word."""
    if not (endings := endings_among(function_words)):
        return tokens
    whole = {*function_words, *kept}
    return tokens.respell(
        [w if w in whole else _without_ending(w, endings) for w in tokens.spellings]
    )


def find_uncut_words(tokens: RawTokens, function_words: Collection[str]) -> tuple[str, ...]:
    """Return the words that seem to have an ending, but that take endings themselves."""
    if not (endings := endings_among(function_words)):
        return ()
    stems = {stem for word in tokens.spellings if (stem := _without_ending(word, endings)) != word}
    nouns = (stem for stem in stems if stem.endswith(_NOUN_ENDINGS))
    return tuple(sorted(noun for noun in nouns if _without_ending(noun, endings) != noun))


def _without_ending(word: str, endings: Collection[str]) -> str:
    """Two syllables stay before an ending of one, as most nouns have two. 을 ends few of them."""
    for n in range(1, len(word)):
        stem, ending = word[:n], word[n:]
        if ending in endings and (len(word) > 2 or ending in "을를"):
            is_closed = (ord(stem[-1]) - _FIRST_SYLLABLE) % _FINALS > 0
            misfits = _AFTER_VOWEL if is_closed else _AFTER_CONSONANT
            if ending[0] not in misfits or not "가" <= stem[-1] <= "힣":
                return stem
    return word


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
