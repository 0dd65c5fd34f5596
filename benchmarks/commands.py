"""The commands as a user runs them: from a file to a saved folder, with no tuning."""

import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

import psutil

import stickbreak as sb
from benchmarks.readability import scores
from stickbreak.wording import plural

RUNS = (
    *(("topics", name) for name in ("lounge", "bbc", "sotu", "gnad_de", "20ng")),
    ("topics", "20ng", "--jobs", "1"),
    *(("cluster", name) for name in ("tweet", "stackoverflow", "bbc", "gnad_de")),
    ("cluster", "tweet", "--embed"),
)


def watched(*arguments):
    """Run the command; return its seconds and its peak of resident memory that is not a file's."""
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "stickbreak", *map(str, arguments), "--quiet"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                memory = process.memory_info()
                peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, peak


def from_file_to_report(data):
    """each command with its report, once its kernels are compiled"""
    for command, name, *options in RUNS:
        table, source = data.table(name), data.path(f"{name}.jsonl.gz", f"{name}.csv.gz")
        with TemporaryDirectory() as folder:
            seconds, peak = watched(command, source, "-o", folder, *options)
            analysis = sb.load(folder)
            found, main = (
                getattr(analysis, plural(analysis.kind)),
                analysis.documents[analysis.kind],
            )
        words = found.set_index("id")["words"].to_dict()
        yield {
            "command": " ".join([command, name, *options]),
            "rows": len(table),
            "seconds": f"{seconds:.1f}",
            "GB": f"{peak / 1e9:.1f}",
            "major": found["major"].sum(),
        } | scores(table["text"].fillna("").tolist(), main, words, table.get("label"))
