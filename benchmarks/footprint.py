"""Memory, and the time before any work starts."""

import os
import tempfile
import tracemalloc
import warnings
from pathlib import Path

import stickbreak as sb
from benchmarks.rivals import command_seconds


def sampler_memory(data):
    """the rise in peak memory when every count of ungd is doubled, which leaves the tables alone"""
    counts = data.counts("ungd")
    for model in (sb.LDA(20, random_state=0), sb.HDP(max_components=100, random_state=0)):
        peaks = []
        for corpus in (counts[:100], counts, 2 * counts):  # The first loads the kernels.
            tracemalloc.start()
            with warnings.catch_warnings(action="ignore"):
                model.set_params(max_iter=20).fit(corpus)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        per_token = (peaks[2] - peaks[1]) / counts.sum()
        yield {"model": type(model).__name__, "bytes a token": f"{per_token:.1f}"}


def startup(_):
    """seconds for the command on a tiny file, from an empty kernel cache"""
    with tempfile.TemporaryDirectory() as folder:
        tiny = Path(folder, "tiny.csv")
        tiny.write_text("text\n" + "apples pears plums\ncars trains planes\n" * 20)
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}

        def seconds(*arguments):
            return command_seconds("-m", "stickbreak", *arguments, env=environment)

        alone = environment | {"NUMBA_CACHE_DIR": f"{folder}/alone"}
        one_job = command_seconds("-m", "stickbreak", "topics", tiny, "--jobs", 1, env=alone)
        yield {
            "first run, one job": f"{one_job:.1f}",
            "--help": f"{seconds('--help'):.2f}",
            "first run": f"{seconds('topics', tiny):.1f}",
            "second run": f"{seconds('topics', tiny):.1f}",
        }


def apply_one(data):
    """`apply` on one short document under a model of bbc"""
    with tempfile.TemporaryDirectory() as folder:
        sb.topics(data.table("bbc"), sweeps=50, output=f"{folder}/out", quiet=True)
        Path(folder, "new.csv").write_text("text\nThe bank cut interest rates again.\n")
        runs = (
            ("-m", "stickbreak", "apply", "out", "new.csv"),
            ("-c", "import numba, pandas, sklearn"),
        )
        ours, imports = (command_seconds(*run, cwd=folder) for run in runs)
    yield {"seconds": f"{ours:.2f}", "imports": f"{imports:.2f}", "ratio": f"{ours / imports:.2f}"}
