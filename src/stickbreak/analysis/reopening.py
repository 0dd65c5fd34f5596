"""Taking up an output folder again: its model, or its unfinished fit."""

from pathlib import Path
from typing import Any

from stickbreak.analysis import folder, options
from stickbreak.analysis.base import Analysis
from stickbreak.analysis.job import Job
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.topic_analysis import TopicAnalysis
from stickbreak.errors import InputError
from stickbreak.storage import reading_archive

_KINDS: dict[str, type[Analysis[Any]]] = {kind.kind: kind for kind in (TopicAnalysis,)}


def load(path: folder.PathLike) -> Any:
    """Open the analysis in an output folder, or in a model file on its own."""
    model_file = folder.find_model(Path(path))
    with reading_archive(model_file, "model") as archive:
        return _KINDS[archive.manifest["finds"]]._from_archive(archive, model_file)


def resume(
    path: folder.PathLike,
    *,
    sweeps: int | None = None,
    max_time: float | None = None,
    jobs: int | None = None,
    quiet: bool = False,
) -> Any:
    """Continue the fit in an output folder, and save it there.

    The result is that of a fit that was never stopped. `sweeps` is a new total, which can also
    lengthen a finished fit. An earlier `max_time` no longer applies.
    """
    output, narrator = Path(path), Narrator(quiet)
    if not (output / folder.CHECKPOINT).is_file():
        raise InputError(f"{output} holds no {folder.CHECKPOINT}, so there is no fit to resume.")
    parameters = options.run_parameters(sweeps, max_time, jobs)
    with reading_archive(output / folder.CHECKPOINT, "checkpoint") as archive:
        job = Job.from_archive(archive)
        kind = _KINDS[job.kind]
        assert job.checkpoint is not None
        done = job.finished_at or job.checkpoint.place.iteration
        if sweeps is not None and sweeps < done:
            raise InputError(f"This fit has run {done:,} sweeps; give --sweeps a larger total.")
    if job.finished_at and sweeps in (None, done) and (output / folder.MODEL).exists():
        narrator.say(f"This fit finished after {done:,} sweeps; a larger --sweeps lengthens it.")
        return load(output)
    job.model.set_params(**parameters)
    narrator.say(f"Resuming from sweep {job.checkpoint.place.iteration:,}.")
    return kind._from_job(job, output, narrator)
