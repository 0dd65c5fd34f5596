"""Files of words: stop words, words to keep, and the vocabulary of a bag of words."""

import os
import re
from collections.abc import Iterable

from stickbreak.errors import InputError
from stickbreak.sources.decoding import read_text
from stickbreak.sources.loading import AnyPath, as_path

_COMMENT = re.compile(r"(?<!\S)#(?!\S).*")  # but not c# or #hashtag
_GENSIM_ENTRY = re.compile(r"([0-9]{1,15})\t(.+)\t[0-9]+")


def read_word_list(path: AnyPath) -> list[str]:
    """Read words that are set apart by lines, spaces or commas. A lone # starts a comment."""
    return re.findall(r'[^\s,;"]+', _COMMENT.sub("", read_text(as_path(path), None).text))


def read_vocabulary(source: AnyPath | Iterable[str]) -> list[str]:
    """Return words in the order of their numbers, with _ for any space inside one."""
    if isinstance(source, str | os.PathLike):
        where = f"Line {{}} of {source}"
        entries = read_text(as_path(source), None).text.rstrip().split("\n")
        entries = _from_gensim(entries, source) or entries
    else:
        where, entries = "Entry {} of the vocabulary", [str(entry) for entry in source]
    words = ["_".join(entry.split()) for entry in entries]
    if "" in words:
        place = where.replace("{}", str(words.index("") + 1), 1)
        raise InputError(f"{place} is empty; give one word for each number.")
    return words


def _from_gensim(lines: list[str], source: AnyPath) -> list[str]:
    """Read what `Dictionary.save_as_text` wrote, which is not in order; or else return nothing."""
    matches = [_GENSIM_ENTRY.fullmatch(line) for line in lines[lines[0].isdigit() :]]
    if not all(matches):
        return []
    entries = sorted((int(match[1]), match[2]) for match in matches if match)
    if [number for number, _ in entries] != list(range(len(entries))):
        raise InputError(f"The words in {source} are not numbered 0, 1, 2, ...; list one a line.")
    return [word for _, word in entries]
