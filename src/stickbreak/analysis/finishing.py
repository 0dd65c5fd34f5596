"""From a job to a saved analysis."""

from pathlib import Path

from stickbreak.analysis.analysis import Analysis
from stickbreak.analysis.batch import Batch
from stickbreak.analysis.findings import Findings
from stickbreak.analysis.job import Job
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.record import Record


def carry_out(job: Job, output: Path | None, narrator: Narrator) -> Analysis:
    findings, job = job.run(output, narrator)
    return finish(findings, job.batch, output, job)


def finish(
    findings: Findings, batch: Batch, output: Path | None, job: Job | None = None
) -> Analysis:
    analysis = Analysis(findings, Record.first(findings, batch), job)
    if output:
        analysis.save(output, force=True)
    return analysis
