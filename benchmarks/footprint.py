"""Memory, and the time before any work starts."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import stickbreak as sb
from benchmarks.rivals import timed


def sampler_memory(data):
    """peak allocation of a fit to ungd, beyond the input"""
    counts = data.counts("ungd")
    for model in (sb.LDA(10, max_iter=40), sb.HDP(n_components_init=10, max_iter=40)):
        model.fit(counts[:20])
        tracemalloc.start()
        model.fit(counts)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        tables = model.components_.nbytes + model.topic_word_.nbytes + model.doc_topic_.nbytes
        yield {
            "model": type(model).__name__,
            "topics": model.n_components_,
            "bytes a token, tables included": f"{peak / counts.sum():.1f}",
            "without the fitted tables": f"{(peak - tables) / counts.sum():.1f}",
        }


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
