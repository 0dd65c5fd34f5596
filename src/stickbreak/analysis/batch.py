"""Some rows of input, read and prepared."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from stickbreak.analysis.spreadsheet import read_csv, write_csv
from stickbreak.arrays import Array, Flags, Floats, Ints
from stickbreak.corpus import Corpus
from stickbreak.fitted.units import LARGEST_VALUE
from stickbreak.memory import STRETCH, stretches
from stickbreak.storage import nested, within
from stickbreak.text_store import PackedTexts, Texts


@dataclass(frozen=True)
class Batch:
    """It has a corpus, values or both. With both, values are modelled and words describe."""

    rows: pd.DataFrame  # The ids and the user's other columns.
    corpus: Corpus | None = None
    values: Floats | None = None  # (n_rows, n_columns), NaN where a cell holds no number
    texts: Texts | None = None  # To quote from. A bag of words has none.

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def tokens(self) -> Ints:
        """Each row's known words, or its usable numbers."""
        if self.values is not None:
            return np.asarray((np.abs(self.values) <= LARGEST_VALUE).sum(axis=1))
        assert self.corpus is not None
        return self.corpus.row_lengths

    @property
    def usable(self) -> Flags:
        return np.asarray(self.tokens >= (1 if self.values is None else self.values.shape[1]))

    @property
    def status(self) -> Array:
        if self.corpus is None or self.values is not None:
            return np.array(["invalid", "ok"], object).take(self.usable.astype(int))
        codes = np.select([self.corpus.blank, ~self.usable], [0, 1], 2)
        return np.array(["empty", "no_known_words", "ok"], object).take(codes)

    def take(self, rows: Ints) -> Self:
        values = None if self.values is None else self.values[rows]
        return type(self)(self.rows.iloc[rows], self.corpus and self.corpus.take(rows), values)

    def parts(self, width: int) -> Iterator[tuple[slice, Self]]:
        """Yield runs of rows that can each be given `width` numbers a row at little cost."""
        if self.corpus is None:
            assert self.values is not None
            for part in stretches(len(self), width):
                yield part, type(self)(self.rows.iloc[part], None, self.values[part])
            return
        part = slice(0, 0)
        for corpus in self.corpus.parts(max(4 * STRETCH // width, 1)):
            part = slice(part.stop, part.stop + corpus.n_rows)
            values = None if self.values is None else self.values[part]
            yield part, type(self)(self.rows.iloc[part], corpus, values)

    def to_arrays(self) -> dict[str, Array]:
        rows = io.StringIO()
        write_csv(self.rows, rows)
        arrays: dict[str, Array] = {"rows": np.frombuffer(rows.getvalue().encode(), np.uint8)}
        if self.corpus is not None:
            arrays |= nested("corpus", self.corpus.to_arrays())
        if self.values is not None:
            arrays["values"] = self.values
        if (texts := self.texts) is not None:
            packed = texts if isinstance(texts, PackedTexts) else PackedTexts.of(texts)
            arrays |= nested("texts", vars(packed))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_words: int, n_columns: int) -> Self:
        """Rebuild what `to_arrays` returned, or raise ValueError."""
        rows = read_csv(io.StringIO(arrays["rows"].tobytes().decode()))
        corpus = Corpus.from_arrays(within("corpus", arrays), n_words) if n_words else None
        values = arrays["values"].astype(float).reshape(len(rows), n_columns) if n_columns else None
        texts = PackedTexts.from_arrays(packed) if (packed := within("texts", arrays)) else None
        if (corpus and corpus.n_rows != len(rows)) or (texts and len(texts) != len(rows)):
            raise ValueError("the rows and their texts differ in number")
        return cls(rows, corpus, values, texts)
