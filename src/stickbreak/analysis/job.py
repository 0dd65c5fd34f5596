"""A fit that is ready to run. Its checkpoint holds all of it, so resuming needs no input file."""

import io
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from stickbreak.analysis.folder import CHECKPOINT, write_files
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.spreadsheet import read_csv, write_csv
from stickbreak.corpus import Corpus
from stickbreak.inference.driver import Checkpoint, Hooks
from stickbreak.inference.schedule import Place
from stickbreak.models.base import Model
from stickbreak.models.catalogue import MODELS
from stickbreak.storage import Archive, nested, within, write_archive
from stickbreak.text import Preparation


@dataclass(frozen=True)
class Job:
    kind: str  # What the model finds: "topic".
    model: Model
    preparation: Preparation
    corpus: Corpus
    rows: pd.DataFrame  # The ids and the user's other columns.
    origin: dict[str, Any]  # How the input was read and prepared, as plain data.
    names: list[str] = field(default_factory=list)  # Of the first components.
    checkpoint: Checkpoint | None = None
    finished_at: int | None = None  # The last sweep, once the fit has run its course.

    def run(self, data: Any, output: Path | None, narrator: Narrator) -> Self:
        """Fit the model, with checkpoints in `output`; return the job with its last one."""
        latest = replace(self, finished_at=None)

        def keep(checkpoint: Checkpoint) -> None:
            nonlocal latest
            latest = replace(latest, checkpoint=checkpoint)
            if output:
                write_files(output, {CHECKPOINT: latest.write})

        try:
            with narrator.following(self.kind) as show:
                self.model._fit(data, Hooks(show, keep, self.checkpoint))
        except KeyboardInterrupt as interrupt:
            if output and latest.checkpoint:
                interrupt.add_note(
                    f"The work is saved; continue with `stickbreak resume {output}`."
                )
            raise
        cut_short = self.model.stop_reason_ == "max_time"
        return replace(latest, finished_at=None if cut_short else self.model.n_iter_)

    def write(self, path: Path) -> None:
        assert self.checkpoint is not None
        rows = io.StringIO()
        write_csv(self.rows, rows)
        manifest = {
            "finds": self.kind,
            "model": self.model._recipe(),
            "preparation": self.preparation.to_json(),
            "origin": self.origin,
            "names": self.names,
            "place": asdict(self.checkpoint.place),
            "n_chains": len(self.checkpoint.snapshots),
            "finished_at": self.finished_at,
        }
        arrays = nested("corpus", self.corpus.to_arrays())
        arrays["rows"] = np.frombuffer(rows.getvalue().encode(), np.uint8)
        for chain, snapshot in enumerate(self.checkpoint.snapshots):
            arrays |= nested(f"chain{chain}", snapshot)
        write_archive(path, "checkpoint", Archive(manifest, arrays), compress=False)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        preparation = Preparation.from_json(manifest["preparation"])
        corpus = Corpus.from_arrays(within("corpus", arrays), len(preparation.vocabulary))
        rows = read_csv(io.StringIO(arrays["rows"].tobytes().decode()))
        if len(rows) != corpus.n_rows:
            raise ValueError("the rows and the corpus differ in length")
        recipe, finished_at = manifest["model"], manifest["finished_at"]
        snapshots = [within(f"chain{chain}", arrays) for chain in range(manifest["n_chains"])]
        return cls(
            manifest["finds"],
            MODELS[recipe["class"]](**recipe["parameters"]),
            preparation,
            corpus,
            rows,
            dict(manifest["origin"]),
            [str(name) for name in manifest["names"]],
            Checkpoint(Place.from_json(manifest["place"]), snapshots),
            None if finished_at is None else int(finished_at),
        )
