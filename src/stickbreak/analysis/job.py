"""A fit that is ready to run. Its checkpoint holds all of it, so resuming needs no input file."""

from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from stickbreak.analysis.batch import Batch
from stickbreak.analysis.encoder import Encoder
from stickbreak.analysis.findings import Findings, checked_origin
from stickbreak.analysis.folder import CHECKPOINT, write_files
from stickbreak.analysis.narrator import Narrator
from stickbreak.arrays import Array
from stickbreak.fitted.history import recipe_of
from stickbreak.inference.driver import Checkpoint, Hooks
from stickbreak.inference.schedule import FitPosition
from stickbreak.models import catalogue
from stickbreak.models.base import learn
from stickbreak.storage import Archive, nested, within, write_archive


@dataclass(frozen=True)
class Job:
    plan: Findings  # Its model is not yet fitted, and only seeded components have names.
    batch: Batch
    checkpoint: Checkpoint | None = None
    finished_at: int | None = None  # The last sweep, once the fit has run its course.

    def run(self, output: Path | None, narrator: Narrator) -> tuple[Findings, Self]:
        """Fit, with checkpoints in `output`; return the findings, and the job with its last one."""
        model, latest = self.plan.model, replace(self, finished_at=None)
        data = self.plan.encoder.model_input(self.batch, model)
        batch_arrays = cache(self.batch.to_arrays)

        def keep(checkpoint: Checkpoint) -> None:
            nonlocal latest
            latest = replace(latest, checkpoint=checkpoint)
            if output:
                write_files(output, {CHECKPOINT: lambda path: latest.write(path, batch_arrays())})

        try:
            with narrator.following(self.plan.kind) as show:
                outcome = learn(model, data, hooks=Hooks(show, keep, self.checkpoint))
        except KeyboardInterrupt as interrupt:
            if output and latest.checkpoint:
                interrupt.add_note(
                    f"The work is saved; continue with `stickbreak resume {output}`."
                )
            raise
        finished_at = None if model.stop_reason_ == "max_time" else model.n_iter_
        return self.plan.after_fitting(self.batch, data, outcome.left_out_fits), replace(
            latest, finished_at=finished_at
        )

    def write(self, path: Path, batch_arrays: dict[str, Array] | None = None) -> None:
        assert self.checkpoint is not None
        plan, encoder = self.plan, self.plan.encoder.to_archive()
        manifest = {
            "finds": plan.kind,
            "model": recipe_of(plan.model),
            **encoder.manifest,
            "names": plan.names,
            "origin": plan.origin,
            "place": asdict(self.checkpoint.position),
            "n_chains": len(self.checkpoint.snapshots),
            "finished_at": self.finished_at,
        }
        arrays = encoder.arrays | (batch_arrays or self.batch.to_arrays())
        for chain, snapshot in enumerate(self.checkpoint.snapshots):
            arrays |= nested(f"chain{chain}", snapshot)
        write_archive(path, "checkpoint", Archive(manifest, arrays), compress=False)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        encoder, finished_at = Encoder.from_archive(archive), manifest["finished_at"]
        model, origin = catalogue.unfitted(manifest["model"]), checked_origin(manifest["origin"])
        snapshots = [within(f"chain{chain}", arrays) for chain in range(manifest["n_chains"])]
        return cls(
            Findings(manifest["finds"], model, encoder, origin, tuple(map(str, manifest["names"]))),
            Batch.from_arrays(arrays, len(encoder.vocabulary), len(encoder.columns)),
            Checkpoint(FitPosition.from_json(manifest["place"]), snapshots),
            None if finished_at is None else int(finished_at),
        )
