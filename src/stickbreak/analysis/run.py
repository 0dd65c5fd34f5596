"""The one runner of every task: read, fit, answer and save. It also reopens an output folder."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from stickbreak import distributed, interrupts
from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.contents import Contents
from stickbreak.analysis.data.encoders import KeptVectors
from stickbreak.analysis.data.reading import Intake
from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.describe.areas import Areas
from stickbreak.analysis.documents import indexed
from stickbreak.analysis.job import Job, is_unfinished, readable_job
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import (
    Device,
    Limits,
    MachineOptions,
    Options,
    PathLike,
    ReportOptions,
    input_paths,
    output_path,
)
from stickbreak.analysis.output import folder, locks
from stickbreak.analysis.output.comparisons import ComparedColumns, without_yearless_time
from stickbreak.analysis.output.home import Home
from stickbreak.analysis.output.report_tables import (
    COMPARISONS,
    ReportState,
    options_of,
    read_report,
)
from stickbreak.analysis.tasks.task import Task, TaskOptions
from stickbreak.analysis.workspace import Workspace, working
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.memory import is_large
from stickbreak.sources.archives import as_path
from stickbreak.storage import reading_archive
from stickbreak.wording import plural

_LEAST_SHARE, _ENOUGH_ROWS = 0.05, 30  # Of rows with something to model. Either will do.


@dataclass(frozen=True, kw_only=True)
class ResumeOptions(Options):
    machine: MachineOptions
    limits: Limits
    scheduler: Any = None
    device: Device = "cpu"
    force: bool = False


def run(
    task: Task[TaskOptions], source: Any, options: TaskOptions, dry_run: bool
) -> Analysis | dict[str, Any]:
    if output := None if dry_run else options.output:
        folder.check_output(output, options.force)
    with working(options.machine, output) as work:
        with distributed.reading_on(None if dry_run else options.given.get("scheduler")):
            reader, options = open_source(source, options, work)
            kept = partial(_kept_vectors, output)
            reader = replace(reader, is_dry_run=dry_run, kept_vectors=kept)
            intake, index = task.read(reader, options), reader.table.index
        del reader  # Its table may be large.
        if is_large(intake.batch.corpus.words.nbytes):  # Otherwise they wait, for the quotations.
            work.processes.dismiss()
        if dry_run:
            return task.account(intake)
        _require_content(intake)
        estimator = task.estimator(intake, options)
        estimator.set_params(n_jobs=options.machine.jobs, random_state=options.seed)
        work.use(options.given.get("device", "cpu"), estimator)
        job = task.limited(Job(task, estimator, intake), options.limits)
        inputs = input_paths(source, options.given)
        if output is None:
            return _finish(job, options.report, None, work, inputs, index)
        folder.check_names(output, _file_names(job, options.report), inputs)
        with locks.writing(output):
            folder.check_output(output, options.force)  # Another fit may have come first.
            return _finish(job, options.report, output, work, inputs, index)


def load(path: PathLike) -> Analysis:
    """Open the analysis in an output folder, or in a model file on its own."""
    return Analysis(_opened(as_path(path)))


def _opened(path: Path) -> Contents:
    with locks.reading(path if path.is_dir() else path.parent):
        path = folder.find_model(path)
        with reading_archive(path, "model") as archive:
            return Contents(ModelFile.from_archive(archive), Home(path))


@contextmanager
def changing(path: PathLike) -> Iterator[Analysis]:
    """Open the analysis in an output folder, and keep other writers waiting meanwhile."""
    if (output := output_path("The folder", path)).is_file():
        raise InputError(f"{output} is a file; give the folder that holds the model.")
    with _holding(output):
        yield load(output)


@ResumeOptions.shown_on
def resume(path: PathLike, **options: Any) -> Analysis:
    """Continue the fit in an output folder, and save it there.

    The result is that of a fit that was never stopped. `sweeps` is a new total, which can also
    lengthen a finished fit. An earlier `max_time` no longer applies.
    """
    output, asked = output_path("The folder", path), ResumeOptions.parse(options)
    with _holding(output), working(asked.machine, output) as work:
        job, saved = _saved_job(output), _saved_result(output)
        if (done := job.finished_at) and asked.limits.sweeps in (None, done) and saved:
            work.say(f"This fit finished after {done:,} sweeps; a larger --sweeps lengthens it.")
            return Analysis(saved)
        if asked.scheduler is not None:
            if "scheduler" not in job.estimator.get_params():
                raise InputError("Only LDA and the HDP run on a cluster; drop --scheduler.")
            job.estimator.set_params(scheduler=asked.scheduler)
        work.use(asked.device, job.estimator)
        if asked.device != "cpu":
            job.estimator.set_params(device=asked.device)
        job.estimator.set_params(n_jobs=asked.machine.jobs)
        job = job.task.limited(job, asked.limits)
        if saved and not asked.force:
            _check_nothing_is_lost(saved.file)
        is_same = saved and saved.file.provenance.is_same_fit(job.intake.provenance)
        report = _report_options(job, bool(is_same), output)
        folder.check_names(output, _file_names(job, report), ())
        done = job.checkpoint.position.iteration if job.checkpoint else 0
        work.say(f"Resuming from {job.task.step} {done:,}.")
        if job.intake.provenance.options.get("device") == "cuda" and "device" not in asked.given:
            work.say("It began on a GPU, and goes on without one unless you add --device cuda.")
        return _finish(
            job, report, output, work, [], areas=saved.file.areas if saved and is_same else None
        )


def _holding(output: Path) -> AbstractContextManager[object]:
    """Lock a folder of ours. Any other is left as it is, for the caller to refuse."""
    with locks.reading(output):
        is_ours = any((output / name).exists() for name in (folder.MODEL, folder.CHECKPOINT))
    if not (is_ours or locks.holder(output)):
        return nullcontext()
    folder.check_writable(output)
    return locks.writing(output)


def _require_content(intake: Intake) -> None:
    n_usable, origin = int(intake.batch.usable.sum()), intake.provenance
    if n_usable < min(_LEAST_SHARE * origin.rows, _ENOUGH_ROWS) and "text" not in origin.options:
        raise InputError(
            f"Only {n_usable:,} of the {origin.rows:,} rows have {intake.data.needs}, so a fit "
            "would say nothing of the rest; --dry-run shows what was read, and --text or "
            "--columns chooses other columns."
        )


def _finish(
    job: Job,
    report: ReportOptions,
    output: Path | None,
    work: Workspace,
    inputs: list[Path],
    index: "pd.Index[Any] | None" = None,
    areas: Areas | None = None,
) -> Analysis:
    """`areas` are those of an earlier result of this job, which say where to cut the tree."""
    with interrupts.advising() as advise:
        device = " --device cuda" if work.threads.device == "cuda" else ""
        advice = f"The work is saved; continue with `stickbreak resume {output}{device}`."
        if not job.intake.provenance.keeps_text:
            advice += f" Until then, {folder.CHECKPOINT} holds the texts."
        if job.checkpoint and not job.finished_at:
            advise(advice)
        file, job = job.run(output, work, on_saved=lambda: advise(advice))
        if file.areas and areas:
            file = replace(file, areas=replace(file.areas, wanted=areas.wanted))
        table, state = ReportState(report).answering(file, job.intake.batch, work.threads)
        for message in chain(
            job.task.doubts(file), job.task.doubts_of_answers(file, table), file.area_doubts()
        ):
            warnings.warn(message, StickbreakWarning, stacklevel=4)
        file = file.having_answered(table, afresh=True)
        documents, home = indexed(table, index), Home(inputs=inputs)
        analysis = Analysis(Contents(file, home, job, documents=documents, report_state=state))
        if output:
            analysis.save(output, force=True)
        return analysis


def _file_names(job: Job, report: ReportOptions) -> list[str]:
    """What a fit will write, so that a clash is refused before it and not after."""
    kind, intake = job.task.kind, job.intake
    is_written = {
        plural(kind): True,
        "words": intake.data.vocabulary,
        "column_roles": intake.provenance.facts.get("column_roles"),
        "column_profiles": not intake.data.vocabulary,
        "areas": (has_areas := job.task.has_areas and intake.data.vocabulary),
    }
    for stem, option in COMPARISONS.items():
        is_written[stem] = getattr(report, option)
        is_written[f"area_{stem}"] = has_areas and is_written[stem]
    stems = [*filter(is_written.get, is_written), *job.task.table_names(intake)]
    always = folder.DOCUMENTS, folder.SUMMARY, folder.REPORT, folder.REPORT_DATA
    return [*always, *(f"{stem}.csv" for stem in stems)]


def _saved_job(output: Path) -> Job:
    if not (output / folder.CHECKPOINT).is_file():
        raise InputError(
            f"{output} holds no {folder.CHECKPOINT}, so there is no fit to resume; "
            "fit again, since an update and --no-text leave none."
        )
    return Job.read(output / folder.CHECKPOINT)


def _saved_result(output: Path) -> Contents | None:
    try:
        return _opened(output)
    except InputError:  # Resuming is the cure for a missing or damaged model.
        return None


def _kept_vectors(output: Path | None) -> Iterator[KeptVectors]:
    """Those of the folder's model, and of a fit that was stopped there."""
    if output is None or not output.is_dir():
        return
    with suppress(InputError):  # A damaged file is about to be replaced.
        if (saved := _saved_result(output)) and saved.rows:
            yield from filter(None, [saved.file.data.kept_vectors(saved.rows)])
    if is_unfinished(path := output / folder.CHECKPOINT) and (job := readable_job(path)):
        yield from filter(None, [job.intake.data.kept_vectors(job.intake.batch)])


def _check_nothing_is_lost(saved: ModelFile) -> None:
    kind = saved.task.kind
    if saved.provenance.updates:
        raise InputError(
            "This fit would replace the saved model, so the rows that `update` added would be "
            "lost; add --force to go on without them."
        )
    if saved.provenance.renamed or any(edit.action == "rename" for edit in saved.edits):
        raise InputError(
            f"More sweeps can renumber the {kind}s, so the names that you gave would "
            "be lost; add --force to go on without them."
        )
    if saved.edits:
        raise InputError(
            f"More sweeps can renumber the {kind}s, so your edits would be lost; add --force to "
            "go on without them."
        )


def _report_options(job: Job, is_saved: bool, output: Path) -> ReportOptions:
    """Those that `report` last gave to this fit, if its rows allow them; or else its first."""
    fit = job.intake.provenance
    if is_saved:
        with suppress(InputError, FileNotFoundError):
            options = options_of(read_report(output / folder.REPORT_DATA), fit)
            ComparedColumns.of(options, job.intake.batch.rows, fit.id_column)
            return options
    return without_yearless_time(ReportOptions.among(fit.options), job.intake.batch.rows)
