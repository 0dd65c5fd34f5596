"""Documents that arrive as word counts, and so need no tokenising."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scipy import sparse

from stickbreak.arrays import CountMatrix


@dataclass(frozen=True)
class BagsOfWords:
    counts: CountMatrix  # (n_docs, n_words); a row's entries keep the order of the file
    words: Sequence[str]  # Taken exactly as they are spelled here.

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Join the documents of files that share a vocabulary."""
        return cls(sparse.vstack([part.counts for part in parts], "csr"), parts[0].words)

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def entries(self, row: int) -> slice:
        """Where a document lies in the `indices` and `data` of the counts."""
        return slice(*self.counts.indptr[row : row + 2])
