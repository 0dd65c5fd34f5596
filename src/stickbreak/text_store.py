"""Texts laid end to end as bytes, which can lie in a file where strings cannot."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from stickbreak.arrays import Array, Ints
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.memory import STRETCH, Spool
from stickbreak.storage import checked, checked_starts

TEXT_OVERHEAD = 50  # What handling a text costs, in characters.


class Texts(Protocol):
    """What is asked of a list of strings, so that they need not all be in memory."""

    def __len__(self) -> int: ...
    def __getitem__(self, row: int, /) -> str: ...
    def __iter__(self) -> Iterator[str]: ...


@dataclass(frozen=True)
class PackedTexts:
    characters: Array  # UTF-8
    starts: Ints  # (n_texts + 1,)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        if isinstance(texts, cls):
            return texts
        spool, lengths = Spool(), [0]
        for run in runs_of(texts, STRETCH):
            packed = [text.encode(errors="surrogatepass") for text in run]
            spool.write(b"".join(packed))
            lengths += map(len, packed)
        return cls(spool.to_array(np.uint8), np.cumsum(lengths, dtype=np.int64))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        characters = checked(arrays["characters"], np.uint8, (None,))
        return cls(characters, checked_starts(arrays["starts"], len(characters)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> str:
        packed = self.characters[self.starts[row] : self.starts[row + 1]]
        return packed.tobytes().decode(errors="surrogatepass")

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True)
class ChosenTexts:
    """Some of the texts, without a copy."""

    texts: Texts
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> str:
        return self.texts[int(self.rows[row])]

    def __iter__(self) -> Iterator[str]:
        return map(self.texts.__getitem__, self.rows.tolist())


def runs_of(texts: Iterable[str], size: float) -> Iterator[list[str]]:
    run, filled = [], 0
    for text in texts:
        run.append(text)
        if (filled := filled + TEXT_OVERHEAD + len(text)) >= size:
            yield run
            run, filled = [], 0
    yield from [run] if run else []


def take_texts(texts: Texts | BagsOfWords, rows: Ints) -> Texts | BagsOfWords:
    if isinstance(texts, BagsOfWords):
        return BagsOfWords(texts.counts[rows], texts.words)
    return ChosenTexts(texts, rows) if len(texts) else ()
