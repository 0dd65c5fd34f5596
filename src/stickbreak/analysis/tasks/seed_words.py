"""Seed words as people give them: by name, in a file or a dictionary."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, cast

from stickbreak.analysis.data.kind import DataKind
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import PathLike
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.decoding import read_text

Seeds: TypeAlias = PathLike | Mapping[str, str | Iterable[str]]

_LEADING_WORDS = 5


def read_seeds(_: str, seeds: Seeds) -> dict[str, list[str]]:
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


def seed_columns(topics: dict[str, list[str]], data: DataKind) -> list[list[int]]:
    """Prepare the seeds as the texts were."""
    encode = cast(Text, data).preparation.encode
    return [sorted(set(encode(words).words.tolist())) for words in topics.values()]


def favouring_seeds(topics: dict[str, list[str]], data: DataKind) -> DataKind:
    """A seed counts in full, however common it is."""
    if (weights := cast(Text, data).word_weights) is None:
        return data
    weights = weights.copy()
    weights[[column for columns in seed_columns(topics, data) for column in columns]] = 1
    return replace(cast(Text, data), word_weights=weights)


def check_seeds(topics: dict[str, list[str]], data: DataKind) -> None:
    """Name the seeds that are not in the vocabulary."""
    missing = []
    for name, words in topics.items():
        lengths = cast(Text, data).preparation.encode(words).row_lengths
        if not lengths.any():
            raise InputError(
                f"No seed of {name!r} is in the vocabulary ({', '.join(words) or 'it has none'}); "
                "choose words that the texts use, or lower --min-count."
            )
        missing += [word for word, n in zip(words, lengths, strict=True) if n == 0]
    if missing:
        message = f"These seeds are not in the vocabulary, and were left out: {', '.join(missing)}."
        warnings.warn(message, StickbreakWarning, stacklevel=5)


def strayed_seeds(file: ModelFile) -> Iterator[str]:
    """Name the seeded topics whose passages are marked by other words than their seeds."""
    if not (seeds := file.seeds) or (table := file.words()) is None:
        return
    vocabulary = file.data.vocabulary
    for id, columns in enumerate(seeds):
        leading = table["word"][table["id"] == id].tolist()[:_LEADING_WORDS]
        if columns and {vocabulary[column] for column in columns}.isdisjoint(leading):
            yield (
                f"The topic {file.names[id]!r} has left its seeds, and its words are now "
                f"{', '.join(leading)}; rename it, or give seeds that occur together."
            )


def _read_lines(path: Path) -> list[tuple[str, str]]:
    pairs = []
    for number, line in enumerate(read_text(path, None).text.split("\n"), 1):
        name, _, words = line.strip().rpartition(":")
        if name.strip() and not name.startswith("#"):
            pairs.append((name, words))
        elif line.strip() and not line.strip().startswith("#"):
            raise InputError(f"Line {number} of {path} has no name; write it as `Name: word word`.")
    return pairs
