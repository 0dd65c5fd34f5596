"""Files of words: stop words, words to keep, and the vocabulary of a bag of words."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from stickbreak.errors import InputError
from stickbreak.sources.archives import AnyPath, as_path, format_suffix, read_file
from stickbreak.sources.cells.columns import as_token
from stickbreak.sources.decoding import decode, read_text

_COMMENT = re.compile(r"(?<!\S)#(?!\S).*")  # but not c# or #hashtag
_GENSIM_ENTRY = re.compile(r"([0-9]{1,15})\t(.+)\t[0-9]+")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_HEADING = re.compile(r"(?i)[x0]|V1|(?:word|term|token|feature)s?|vocab(?:ulary)?")  # R's is "x".


def read_word_list(path: AnyPath) -> list[str]:
    """Read words that are set apart by lines, spaces or commas. A lone # starts a comment."""
    return re.findall(r'[^\s,;"]+', _COMMENT.sub("", read_text(as_path(path), None).text))


def read_vocabulary(source: AnyPath | Iterable[str] | Mapping[Any, Any]) -> list[str]:
    """Return words in the order of their numbers, with _ for any space inside one."""
    if isinstance(source, str | os.PathLike):
        where, entries = f"Line {{}} of {source}", _entries_of_file(source)
    else:
        where = "Entry {} of the vocabulary"
        entries = (
            _in_order(source.items(), "the vocabulary") if isinstance(source, Mapping) else source
        )
    words = [as_token(str(entry)) for entry in entries]
    if "" in words:
        place = where.replace("{}", str(words.index("") + 1), 1)
        raise InputError(f"{place} is empty; give one word for each number.")
    return words


def _entries_of_file(path: AnyPath) -> Iterable[str]:
    file = read_file(as_path(path))
    if _PICKLE.match(file.data[:2]):
        raise InputError(
            f"{file} is a pickle, which is unsafe to open; if it is a gensim dictionary, "
            "write it with `save_as_text`."
        )
    lines = decode(file, None).text.rstrip().split("\n")
    matches = [_GENSIM_ENTRY.fullmatch(line) for line in lines[lines[0].isdigit() :]]
    if matches and all(matches):  # As `Dictionary.save_as_text` writes them, out of order.
        return _in_order(((int(m[1]), m[2]) for m in matches if m), file.name)
    if format_suffix(file.name) == ".csv" or all(line.startswith('"') for line in lines):
        return _column_of_words(lines)
    return lines


def _column_of_words(lines: list[str]) -> list[str]:
    """Of a table as R or pandas writes one: under a heading, and perhaps beside numbers."""
    separator = next((mark for mark in ",;\t " if all(mark in line for line in lines[1:])), ",")
    rows = [next(csv.reader([line], delimiter=separator)) or [""] for line in lines]
    rows = rows[any(map(_HEADING.fullmatch, rows[0])) :]
    if len({len(row) for row in rows}) != 1:  # A comma is then part of a word.
        return lines[len(lines) - len(rows) :]
    columns = zip(*rows, strict=True)
    return list(min(columns, key=lambda cells: sum(map(str.isdigit, cells))))


def _in_order(pairs: Iterable[tuple[Any, Any]], where: str) -> list[str]:
    """Of words and their numbers, whichever comes first."""
    numbered = {a: b for pair in pairs for a, b in (pair, pair[::-1]) if isinstance(a, Integral)}
    if not numbered or set(numbered) != set(range(len(numbered))):
        raise InputError(f"The words in {where} are not numbered 0, 1, 2, ...; list them in order.")
    return [numbered[number] for number in sorted(numbered)]
