"""Taking up an output folder again: its model, or its unfinished fit."""

from pathlib import Path
from typing import Any, Unpack

from stickbreak.analysis import folder
from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.finishing import carry_out
from stickbreak.analysis.job import Job
from stickbreak.analysis.options import PathLike, Running, run_parameters, spelled_out
from stickbreak.analysis.session import working
from stickbreak.errors import InputError
from stickbreak.storage import reading_archive


class Resuming(Running, total=False):
    scheduler: Any
    force: bool


def load(path: PathLike) -> Analysis:
    """Open the analysis in an output folder, or in a model file on its own."""
    model_file = folder.find_model(Path(path).expanduser())
    with reading_archive(model_file, "model") as archive:
        return Analysis._opened(Findings.from_archive(archive), model_file)


@spelled_out
def resume(path: PathLike, **options: Unpack[Resuming]) -> Analysis:
    """Continue the fit in an output folder, and save it there.

    The result is that of a fit that was never stopped. `sweeps` is a new total, which can also
    lengthen a finished fit. An earlier `max_time` no longer applies.
    """
    output, sweeps = Path(path).expanduser(), options.get("sweeps")
    if not (output / folder.CHECKPOINT).is_file():
        raise InputError(
            f"{output} holds no {folder.CHECKPOINT}, so there is no fit to resume; "
            "a classifier or an updated model has none."
        )
    parameters = run_parameters(options)
    with working(options, output) as narrator:
        with reading_archive(output / folder.CHECKPOINT, "checkpoint") as archive:
            job = Job.from_archive(archive)
        assert job.checkpoint is not None
        done, saved = job.finished_at or job.checkpoint.position.iteration, output / folder.MODEL
        if sweeps is not None and sweeps < done:
            raise InputError(f"This fit has run {done:,} sweeps; give --sweeps a larger total.")
        if job.finished_at and sweeps in (None, done) and saved.exists():
            narrator.say(
                f"This fit finished after {done:,} sweeps; a larger --sweeps lengthens it."
            )
            return load(output)
        if not options.get("force") and _has_given_names(saved):
            raise InputError(
                f"More sweeps can renumber the {job.plan.kind}s, so the names that you gave would "
                "be lost; add --force to go on without them."
            )
        if "scheduler" in options:
            if not hasattr(job.plan.model, "scheduler"):
                raise InputError("Only LDA and the HDP run on a cluster; drop --scheduler.")
            parameters["scheduler"] = options["scheduler"]

        job.plan.model.set_params(**parameters)
        narrator.say(f"Resuming from sweep {job.checkpoint.position.iteration:,}.")
        return carry_out(job, output, narrator)


def _has_given_names(model_file: Path) -> bool:
    try:
        return "renamed" in load(model_file).summary["input"]
    except InputError:  # Resuming is the cure for a missing or damaged model.
        return False
