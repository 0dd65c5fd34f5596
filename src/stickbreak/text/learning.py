"""Choose a preparation for some texts: their language, their phrases and their vocabulary."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import cast

from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.text.duplicates import warn_of_repeats
from stickbreak.text.forms import find_stemmer, find_uncut_words
from stickbreak.text.languages import detect_language, find_language, load_function_words
from stickbreak.text.phrases import find_phrases, join_phrases
from stickbreak.text.preparation import Preparation, is_count
from stickbreak.text.prose.boilerplate import Boilerplate, find_boilerplate, load_non_answers
from stickbreak.text.prose.passages import Passages
from stickbreak.text.pruning import Removed, prune
from stickbreak.text.tokens import RawTokens, tokenise
from stickbreak.text.words import WordRules, are_spaced
from stickbreak.text_store import Texts

_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 200, 500


def learn_preparation(
    texts: Texts | BagsOfWords,
    *,
    language: str | None = None,
    min_count: int | None = None,
    max_share: float | None = None,
    stop_words: Iterable[str] | None = None,
    keep_words: Iterable[str] | None = None,
    stem: bool = False,
    phrases: bool = False,
    tokenised: bool = False,
    keep_function_words: bool = False,
    remove_boilerplate: bool = False,
    passage_unit: str = "long",
    passage_words: int | None = None,
) -> tuple[Preparation, Corpus, Removed]:
    """Choose a vocabulary for some texts, and encode them with it.

    The function words of the language, which is detected by default, and the `stop_words` are
    removed. Another word is kept if it is in at least `min_count` documents and at most
    `max_share` of them; both follow from the texts by default. `keep_words` are never removed or
    stemmed. Texts are cut by `Passages(passage_unit, passage_words)`, and each passage counts as a
    document. Boilerplate includes non-answers; `tokenised` texts are taken to have neither.
    """
    if min_count is not None and not is_count(min_count):
        raise InputError(f"--min-count is {min_count!r}; give a whole number from 1 up.")
    if max_share is not None and not (isinstance(max_share, Real) and 0 < max_share <= 1):
        raise InputError(f"--max-share is {max_share!r}; give a share above 0 and at most 1.")
    if passage_words is not None and not is_count(passage_words):
        raise InputError(f"passage_words is {passage_words!r}; give a whole number from 1 up.")
    has_bags = isinstance(texts, BagsOfWords)
    if phrases and has_bags:
        raise InputError("A bag of words has no word order to find phrases in; drop --phrases.")
    language = None if language is None else find_language(language)
    stop_words, keep_words = _listed(stop_words, "stop_words"), _listed(keep_words, "keep_words")

    sentences = non_answers = tuple[str, ...]()
    if remove_boilerplate and not (tokenised or isinstance(texts, BagsOfWords)):
        sentences, non_answers = find_boilerplate(texts), load_non_answers()

    passages = Passages(passage_unit, None if passage_words is None else int(passage_words))
    rules, language, tokens = _tokenised_in_language(
        texts, language, tokenised, passages, Boilerplate(sentences, non_answers), phrases
    )
    if non_answers and tokens.corpus.blank.all() and any(map(str.strip, cast(Texts, texts))):
        raise InputError(
            "The texts are all non-answers, such as 'n/a' or 'no comment'; choose another column "
            "with --text, or fit them with --keep-boilerplate."
        )
    function_words = () if keep_function_words else tuple(sorted(load_function_words(language)))
    draft = Preparation(
        vocabulary=(),
        language=language,
        function_words=function_words,
        too_common=(),
        min_count=1,
        passage_words=passages.words,
        stop_words=_spell(stop_words, rules, has_bags),
        keep_words=_spell(keep_words, rules, has_bags),
        stemmer=find_stemmer(language) if stem else None,
        passage_unit=passages.unit,
        boilerplate=sentences,
        non_answers=non_answers,
        word_rules=rules,
        uncut_words=find_uncut_words(tokens, function_words),
    )
    tokens = draft.merge_forms(tokens)
    if phrases:
        draft = replace(draft, phrases=find_phrases(tokens, draft.unwanted, min_count))
        tokens = join_phrases(tokens, draft.phrases)

    vocabulary, removed = prune(tokens, draft.unwanted, set(draft.keep_words), min_count, max_share)
    warn_of_repeats(texts)
    preparation = replace(
        draft,
        vocabulary=vocabulary,
        too_common=tuple(removed.too_common),
        min_count=removed.min_count,
    )
    return preparation, preparation.restrict(tokens), removed


def _tokenised_in_language(
    texts: Texts | BagsOfWords,
    language: str | None,
    tokenised: bool,
    passages: Passages,
    boilerplate: Boilerplate,
    breaks: bool,
) -> tuple[WordRules, str, RawTokens]:
    """The language shows in the words, and only Turkish then changes what the words are."""
    rules = WordRules(tokenised, repairs=not tokenised)
    if not (tokenised or isinstance(texts, BagsOfWords)):
        rows = range(0, len(texts), len(texts) // _SAMPLED_ROWS + 1)
        rules = replace(rules, spaced=are_spaced(texts[row][:_SAMPLED_CHARACTERS] for row in rows))
    words_by = partial(tokenise, texts, cutting=passages, boilerplate=boilerplate, breaks=breaks)
    tokens = None
    if language is None:
        language = detect_language((tokens := words_by(rules)).uses())
    if language.startswith("turkish"):
        rules, tokens = replace(rules, dotless_i=True), None
    return rules, language, tokens or words_by(rules)


def _listed(entries: Iterable[str] | None, option: str) -> list[str]:
    listed = [] if entries is None else list(entries) if isinstance(entries, Iterable) else [None]
    typed = [entry for entry in listed if isinstance(entry, str)]
    if isinstance(entries, str) or len(typed) < len(listed):
        raise InputError(f"{option} must be a list of words, such as ['said', 'mr'].")
    return typed


def _spell(entries: Iterable[str], rules: WordRules, has_bags: bool) -> tuple[str, ...]:
    """Spell a user's words as the words of the texts are spelled."""
    words = {word for entry in entries for word in rules.split(entry)}
    return tuple(sorted(words.union(entries if has_bags else ())))
