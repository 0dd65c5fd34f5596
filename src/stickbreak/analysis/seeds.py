"""Seed words as people give them: by name, in a file or a dictionary."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from stickbreak.analysis.options import PathLike
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.decoding import read_text
from stickbreak.text import Preparation

Seeds: TypeAlias = PathLike | Mapping[str, str | Iterable[str]]


def read_seeds(seeds: Seeds) -> dict[str, list[str]]:
    """Return each topic's words. A file has a line `Name: word word ...` for each topic."""
    if isinstance(seeds, str | os.PathLike):
        pairs = _read_lines(Path(seeds))
    elif isinstance(seeds, Mapping):
        pairs = [(name, w if isinstance(w, str) else " ".join(w)) for name, w in seeds.items()]
    else:
        raise InputError("seed_words must be a file, or a dictionary from names to words.")
    topics: dict[str, list[str]] = {}
    for name, words in pairs:
        topics.setdefault(str(name).strip(), []).extend(
            words.replace(",", " ").replace(";", " ").split()
        )
    if not topics:
        raise InputError("There are no seed words; give each topic as `Name: word word`.")
    return topics


def seed_columns(topics: dict[str, list[str]], preparation: Preparation) -> list[list[int]]:
    """Prepare the seeds as the texts were, and name those that are not in the vocabulary."""
    columns, missing = [], []
    for name, words in topics.items():
        corpus = preparation.encode(words)
        if not len(corpus.words):
            raise InputError(
                f"No seed of {name!r} is in the vocabulary ({', '.join(words) or 'it has none'}); "
                "choose words that the texts use, or lower --min-count."
            )
        columns.append(sorted(set(corpus.words.tolist())))
        missing += [word for word, n in zip(words, corpus.row_lengths, strict=True) if n == 0]
    if missing:
        message = f"These seeds are not in the vocabulary, and were left out: {', '.join(missing)}."
        warnings.warn(message, StickbreakWarning, stacklevel=3)
    return columns


def _read_lines(path: Path) -> list[tuple[str, str]]:
    pairs = []
    for number, line in enumerate(read_text(path, None).text.split("\n"), 1):
        name, _, words = line.strip().rpartition(":")
        if name.strip() and not name.startswith("#"):
            pairs.append((name, words))
        elif line.strip() and not line.strip().startswith("#"):
            raise InputError(f"Line {number} of {path} has no name; write it as `Name: word word`.")
    return pairs
