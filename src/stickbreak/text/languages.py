"""The function words of each language. A new language is one file, and its names here."""

from importlib import resources

from stickbreak.errors import InputError

NO_LANGUAGE = "none"

_LANGUAGES = {"english": "english", "en": "english", NO_LANGUAGE: NO_LANGUAGE}


def find_language(name: str) -> str:
    """Return the full name of a language, given its name or code in any letter case."""
    language = _LANGUAGES.get(str(name).strip().lower())
    if language is None:
        raise InputError(
            f"There is no list of function words for {name!r}; "
            "use --language english, or --language none to keep every word."
        )
    return language


def load_function_words(language: str) -> frozenset[str]:
    if language == NO_LANGUAGE:
        return frozenset()
    listing = resources.files("stickbreak.text") / "function_words" / f"{language}.txt"
    lines = listing.read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
