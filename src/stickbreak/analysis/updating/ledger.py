"""What updates must remember of single rows, which model.sbk must not hold, as it is shared."""

import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.data.kind import DataKind
from stickbreak.analysis.data.reading import Intake
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.output.spreadsheet import plain_cell, spelled_rows
from stickbreak.analysis.provenance import Provenance
from stickbreak.analysis.updating.seen_rows import SeenRows
from stickbreak.arrays import Array
from stickbreak.storage import Archive, nested, reading_archive, within, write_archive


class OpenRows(NamedTuple):
    """The latest few texts. The next update learns from them afresh, along with its own."""

    ids: list[str]
    texts: list[str]
    values: Array  # (n_texts, width) their vectors, or no columns
    base: ModelFile  # As it was before them.


@dataclass(frozen=True)
class Ledger:
    n_words: int  # Bags of words are known by these first words, as the vocabulary grows.
    seen: SeenRows = field(default_factory=SeenRows.none)
    rare_words: Counter[str] = field(default_factory=Counter)  # And the documents with each.
    open_rows: OpenRows | None = None

    @classmethod
    def of_fit(cls, intake: Intake) -> Self:
        n_words = len(intake.data.vocabulary)
        return cls(n_words, cls(n_words).checksums(intake.data, intake.batch, intake.provenance))

    def checksums(self, data: DataKind, batch: Batch, provenance: Provenance) -> SeenRows:
        context = batch.rows.iloc[:, :1] if provenance.id_column else batch.rows.iloc[:, 1:]
        # Sorted and without blanks, since an export may order its columns anew, or add one.
        cells = (sorted(filter(None, map(plain_cell, row))) for row in spelled_rows(context))
        return SeenRows.of(data.contents(batch, self.n_words), map(b"\0".join, cells))

    def write(self, file: ModelFile, path: Path) -> None:
        facts = {"model": _mark(file), "n_words": self.n_words, "rare_words": self.rare_words}
        archive = self.seen.to_archive().adding(facts, {})
        if self.open_rows:
            ids, texts, values, base = self.open_rows
            manifest, arrays = base.to_archive()
            rows = {"ids": ids, "texts": texts, "base": manifest}
            arrays = nested("base", arrays) | ({"open_vectors": values} if values.size else {})
            archive = archive.adding({"open_rows": rows}, arrays)
        write_archive(path, "ledger", archive)

    @classmethod
    def read(cls, file: ModelFile, path: Path) -> Self | None:
        """None if it is another model's, as when an older one has been copied back."""
        with reading_archive(path, "ledger", "restore it, or delete it") as archive:
            manifest, open_rows = archive.manifest, None
            if manifest["model"] != _mark(file):
                return None
            if rows := manifest.get("open_rows"):
                pairs = [(str(i), str(t)) for i, t in zip(rows["ids"], rows["texts"], strict=True)]
                base = ModelFile.from_archive(Archive(rows["base"], within("base", archive.arrays)))
                values = np.array(archive.arrays.get("open_vectors", ()), float)
                values = values.reshape(len(pairs), len(getattr(base.data, "columns", ())))
                ids, texts = map(list, zip(*pairs, strict=True))
                open_rows = OpenRows(ids, texts, values, base)
            rare_words = Counter({word: int(n) for word, n in manifest["rare_words"].items()})
            seen = SeenRows.from_archive(archive)
            return cls(int(manifest["n_words"]), seen, rare_words, open_rows)


def _mark(file: ModelFile) -> list[int]:
    """What tells one model from another, whatever its names."""
    return [file.provenance.n_rows, zlib.crc32(file.model.weights.astype("<f4").tobytes())]
