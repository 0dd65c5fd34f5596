"""A fit that is ready to run. Its checkpoint holds all of it, so resuming needs no input file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from stickbreak.analysis.data.batch import stored_rows
from stickbreak.analysis.data.reading import Intake, stored_kind
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.output.folder import CHECKPOINT, write_files
from stickbreak.analysis.provenance import Provenance
from stickbreak.analysis.tasks.task import Task, task_that_finds
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import Array
from stickbreak.errors import InputError
from stickbreak.fitted.history import recipe_of
from stickbreak.fitted.novelty import NoveltyScale
from stickbreak.inference.driver import Checkpoint, Hooks
from stickbreak.inference.schedule import FitPosition
from stickbreak.models import catalogue
from stickbreak.models.base import AnyEstimator, Screening, learn
from stickbreak.storage import (
    Archive,
    checked,
    nested,
    read_manifest,
    reading_archive,
    within,
    write_archive,
)


@dataclass(frozen=True)
class Job:
    task: Task[Any]
    estimator: AnyEstimator
    intake: Intake
    checkpoint: Checkpoint | None = None
    finished_at: int | None = None  # The last sweep, once the fit has run its course.

    def run(
        self, output: Path | None, work: Workspace, on_saved: Callable[[], None]
    ) -> tuple[ModelFile, Self]:
        """Fit, with checkpoints in `output`; return the result, and the job with its last one."""
        data, _, provenance, names, _ = self.intake
        batch, labels = self.task.training_rows(self.intake)
        items, batch = data.encode(batch.distinct())
        screening = Screening(self.intake.structure, data.full_lengths(batch))
        latest, batch_arrays = replace(self, finished_at=None), cache(self.intake.batch.to_arrays)

        def keep(checkpoint: Checkpoint) -> None:
            nonlocal latest
            latest = replace(latest, checkpoint=checkpoint)
            if output:
                write_files(output, {CHECKPOINT: lambda path: latest.write(path, batch_arrays())})
                on_saved()

        with work.progress(self.task.kind) as show:
            hooks = Hooks(show, keep, self.checkpoint)
            outcome = learn(self.estimator, items, labels, hooks=hooks, screening=screening)
        if outcome.model.history.stop_reason != "max_time":
            latest = replace(latest, finished_at=outcome.model.history.n_iter)
        bare = ModelFile(self.task, self.estimator, data, provenance, names, NoveltyScale.empty())
        return bare.having_fitted(items, batch, outcome, work.threads, labels), latest

    def write(self, path: Path, batch_arrays: dict[str, Array] | None = None) -> None:
        assert self.checkpoint is not None
        kind, batch, provenance, names, labels = self.intake
        data = kind.to_archive()
        manifest = {
            "finds": self.task.kind,
            "model": recipe_of(self.estimator),
            **data.manifest,
            "names": names,
            "origin": provenance.to_json(),
            "place": asdict(self.checkpoint.position),
            "n_chains": len(self.checkpoint.snapshots),
            "finished_at": self.finished_at,
        }
        arrays = data.arrays | (batch_arrays or batch.to_arrays())
        if labels is not None:
            arrays["labels"] = labels
        for chain, snapshot in enumerate(self.checkpoint.snapshots):
            arrays |= nested(f"chain{chain}", snapshot)
        write_archive(path, "checkpoint", Archive(manifest, arrays), compress=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        with reading_archive(path, "checkpoint") as archive:
            return cls.from_archive(archive)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        manifest, arrays = archive
        data, names = stored_kind(archive), tuple(map(str, manifest["names"]))
        batch = data.restore(stored_rows(arrays), archive)
        if (labels := arrays.get("labels")) is not None:
            labels = checked(labels + 1, np.int64, (len(batch),), below=len(names) + 1) - 1
        snapshots = [within(f"chain{chain}", arrays) for chain in range(manifest["n_chains"])]
        checkpoint = Checkpoint(FitPosition.from_json(manifest["place"]), snapshots)
        # Those chains had other rows and priors, so such a fit starts again.
        is_outdated = (manifest["format"], manifest["model"]["class"]) == (1, "DPGaussianMixture")
        return cls(
            task_that_finds(manifest["finds"]),
            catalogue.unfitted(manifest["model"]),
            Intake(data, batch, Provenance.from_json(manifest["origin"]), names, labels),
            None if is_outdated else checkpoint,
            None if manifest["finished_at"] is None else int(manifest["finished_at"]),
        )


def readable_job(checkpoint: Path) -> Job | None:
    try:
        return Job.read(checkpoint)
    except InputError:
        return None


def is_unfinished(checkpoint: Path) -> bool:
    """Whether it holds a fit that was stopped. A finished one is saved along with its model."""
    try:
        return read_manifest(checkpoint).get("finished_at") is None
    except InputError:  # It is missing or damaged.
        return False
