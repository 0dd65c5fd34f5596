"""Collections beyond memory, and beyond one machine."""

import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import stickbreak as sb
from benchmarks.commands import watched
from benchmarks.datasets import write_texts
from benchmarks.rivals import timed
from benchmarks.scoring import perplexity


def many_tokens(_):
    """`topics -k 100 --sweeps 10` on generated texts of 200 words, from the file to the report"""
    for n_docs in (50_000, 500_000):
        with TemporaryDirectory() as folder:
            write_texts(source := Path(folder, "texts.txt"), n_docs, 200, 100, 3)
            seconds, peak = watched(
                "topics", source, "-k", 100, "--sweeps", 10, "-o", f"{folder}/out"
            )
        yield {
            "million tokens": n_docs // 5000,
            "seconds": round(seconds),
            "µs a token": f"{seconds / n_docs * 5000:.2f}",
            "GB": f"{peak / 1e9:.2f}",
        }


def many_texts(_):
    """`cluster` on a million generated texts of 10 words, on 100 subjects"""
    with TemporaryDirectory() as folder:
        write_texts(source := Path(folder, "texts.txt"), 1_000_000, 10, 100, 1)
        seconds, peak = watched("cluster", source, "-o", f"{folder}/out")
        major = sb.load(f"{folder}/out").clusters["major"].sum()
    yield {"seconds": round(seconds), "GB": f"{peak / 1e9:.2f}", "major": major}


def stopping(_):
    """Seconds from SIGTERM or Ctrl-C to the exit, sent at ten moments spread over a whole run"""
    jobs = {
        "topics -k 100 --sweeps 6": (100_000, 200, 100, 3),
        "cluster --sweeps 6": (1_000_000, 10, 100, 1),
    }
    for line, sizes in jobs.items():
        with TemporaryDirectory() as folder:
            write_texts(source := Path(folder, "texts.txt"), *sizes)
            arguments = [*line.split(), source, "-o", f"{folder}/out", "--force"]
            whole = watched(*arguments)[0]
            delays = [
                stopped(arguments, whole * (n + 0.5) / 11, (signal.SIGTERM, signal.SIGINT)[n % 2])
                for n in range(10)
            ]
        yield {
            "command": line,
            "million tokens": sizes[0] * sizes[1] // 10**6,
            "whole run": round(whole),
            "median": f"{median(delays):.1f}",
            "longest": f"{max(delays):.1f}",
        }


def stopped(arguments, after, number):
    command = [sys.executable, "-m", "stickbreak", *map(str, arguments)]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, preexec_fn=heeding, **quiet) as process:
        time.sleep(after)
        process.send_signal(number)
        seconds = timed(process.wait)
    if process.returncode not in (128 + number, -signal.SIGKILL):
        raise subprocess.CalledProcessError(process.returncode, command)
    return seconds


def two_workers(data):
    """100 sweeps of LDA on ungd, 100 topics, one thread a worker; document-completion perplexity"""
    from distributed import Client, LocalCluster

    train, test = data.split("ungd")
    workers = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        LocalCluster(**workers, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        local = expected = None
        for n_shards in (None, 1, 2, 16):
            model = sb.LDA(100, tol=0, n_jobs=1, random_state=0, n_shards=n_shards)
            model.set_params(scheduler=n_shards and client, max_iter=30).fit(train[:50])
            seconds = timed(model.set_params(max_iter=100).fit, train)
            local, found = local or seconds, model.components_.tobytes()
            expected = expected or found
            yield {
                "shards": n_shards or "local",
                "seconds": round(seconds),
                "same as local": found == expected,
                "speed": f"{local / seconds:.2f}×",
                "perplexity": round(perplexity(model.topic_word_, train, test)),
            }
