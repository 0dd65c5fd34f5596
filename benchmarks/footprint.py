"""Memory, and the time before any work starts."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from pathlib import Path

import stickbreak as sb
from benchmarks.rivals import timed


def sampler_memory(data):
    """the rise in peak memory when every count of ungd is doubled, which leaves the tables alone"""
    counts = data.counts("ungd")
    for model in (sb.LDA(20, random_state=0), sb.HDP(max_components=100, random_state=0)):
        peaks = []
        for corpus in (counts[:100], counts, 2 * counts):  # The first loads the kernels.
            tracemalloc.start()
            with warnings.catch_warnings(action="ignore"):
                model.set_params(max_iter=20, n_blocks=4).fit(corpus)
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
            command = [sys.executable, "-m", "stickbreak", *arguments]
            return timed(subprocess.run, command, env=environment, check=True, capture_output=True)

        yield {
            "--help": f"{min(seconds('--help') for _ in range(3)):.2f}",
            "first run": f"{seconds('topics', tiny):.1f}",
            "second run": f"{seconds('topics', tiny):.1f}",
        }
