"""The one runner of every task: read, fit, answer and save. It also reopens an output folder."""

import warnings
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.data.reading import Intake
from stickbreak.analysis.job import Job
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import Limits, MachineOptions, Options, PathLike
from stickbreak.analysis.output import folder
from stickbreak.analysis.output.report_tables import ReportState
from stickbreak.analysis.tasks.task import Task, TaskOptions
from stickbreak.analysis.workspace import Workspace, working
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.storage import reading_archive

_LEAST_SHARE, _ENOUGH_ROWS = 0.05, 30  # Of rows with something to model. Either will do.


@dataclass(frozen=True, kw_only=True)
class ResumeOptions(Options):
    machine: MachineOptions
    limits: Limits
    scheduler: Any = None
    force: bool = False


def run(
    task: Task[TaskOptions], source: Any, options: TaskOptions, dry_run: bool
) -> Analysis | dict[str, Any]:
    if output := None if dry_run else options.output:
        folder.check_output(output, options.force)
    with working(options.machine, output) as work:
        intake = task.read(source, options, work)
        if dry_run:
            return task.account(intake)
        _require_content(intake)
        estimator = task.estimator(intake, options)
        estimator.set_params(n_jobs=options.machine.jobs, random_state=options.seed)
        return _finish(task.limited(Job(task, estimator, intake), options.limits), output, work)


def load(path: PathLike) -> Analysis:
    """Open the analysis in an output folder, or in a model file on its own."""
    path = folder.find_model(Path(path).expanduser())
    with reading_archive(path, "model") as archive:
        return Analysis(ModelFile.from_archive(archive), path=path)


@ResumeOptions.shown_on
def resume(path: PathLike, **options: Any) -> Analysis:
    """Continue the fit in an output folder, and save it there.

    The result is that of a fit that was never stopped. `sweeps` is a new total, which can also
    lengthen a finished fit. An earlier `max_time` no longer applies.
    """
    output, asked = Path(path).expanduser(), ResumeOptions.parse(options)
    if not (output / folder.CHECKPOINT).is_file():
        raise InputError(
            f"{output} holds no {folder.CHECKPOINT}, so there is no fit to resume; "
            "an updated model has none."
        )
    with working(asked.machine, output) as work:
        with reading_archive(output / folder.CHECKPOINT, "checkpoint") as archive:
            job = Job.from_archive(archive)
        done, saved = job.finished_at, output / folder.MODEL
        if done and asked.limits.sweeps in (None, done) and saved.exists():
            work.say(f"This fit finished after {done:,} sweeps; a larger --sweeps lengthens it.")
            return load(output)
        if asked.scheduler is not None:
            if "scheduler" not in job.estimator.get_params():
                raise InputError("Only LDA and the HDP run on a cluster; drop --scheduler.")
            job.estimator.set_params(scheduler=asked.scheduler)
        job.estimator.set_params(n_jobs=asked.machine.jobs)
        job = job.task.limited(job, asked.limits)
        if not asked.force and _has_given_names(saved):
            raise InputError(
                f"More sweeps can renumber the {job.task.kind}s, so the names that you gave would "
                "be lost; add --force to go on without them."
            )
        done = job.checkpoint.position.iteration if job.checkpoint else 0
        work.say(f"Resuming from {job.task.step} {done:,}.")
        return _finish(job, output, work)


def _require_content(intake: Intake) -> None:
    n_usable, origin = int(intake.batch.usable.sum()), intake.provenance
    if n_usable < min(_LEAST_SHARE * origin.rows, _ENOUGH_ROWS) and "text" not in origin.options:
        raise InputError(
            f"Only {n_usable:,} of the {origin.rows:,} rows have {intake.data.needs}, so a fit "
            "would say nothing of the rest; --dry-run shows what was read, and --text or "
            "--columns chooses other columns."
        )


def _finish(job: Job, output: Path | None, work: Workspace) -> Analysis:
    file, job = job.run(output, work)
    answers = ReportState.open(file, None).answering(file, job.intake.batch, work.threads)
    for message in chain(job.task.doubts(file), job.task.doubts_of_answers(file, answers[0])):
        warnings.warn(message, StickbreakWarning, stacklevel=4)
    analysis = Analysis(file.having_answered(answers[0]), job=job, answers=answers)
    if output:
        analysis.save(output, force=True)
    return analysis


def _has_given_names(model_file: Path) -> bool:
    try:
        return "renamed" in load(model_file).summary["input"]
    except InputError:  # Resuming is the cure for a missing or damaged model.
        return False
