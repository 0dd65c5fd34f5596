"""How well the cores are used, and what the approximations that allow it cost."""

import io
import os
import subprocess
import sys
import tarfile
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

import stickbreak as sb
from benchmarks.datasets import write_texts
from benchmarks.rivals import clocked, command_seconds, timed
from benchmarks.schedule import Schedule
from benchmarks.scoring import perplexity
from stickbreak.inference.topics import sample_first
from stickbreak.parallel.threads import Threads

FIRST_RELEASE = "d35f544"
ROOT = Path(__file__).parents[1]


def _first_release(folder):
    """Return an environment in which `stickbreak` is that commit's."""
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "src"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return os.environ | {"PYTHONPATH": f"{folder}/src"}


def _topics(source, output, *options, **keywords):
    arguments = "topics", source, "-o", output, "--force", *options
    return command_seconds("-m", "stickbreak", *arguments, **keywords)


def beside_first_release(data):
    """`topics` on 20ng from the file to the report, with warm caches; target: 4 times as fast"""
    source = data.path("20ng.jsonl.gz")
    with TemporaryDirectory() as folder:
        seconds = []
        for environment in (_first_release(folder), None):
            _topics(source, f"{folder}/warm", "--sweeps", 30, env=environment)
            seconds.append(_topics(source, f"{folder}/{len(seconds)}", env=environment))
    first, now = seconds
    yield {"first release": round(first), "now": f"{now:.1f}", "faster by": f"{first / now:.2f}×"}


def command(data):
    """`topics` on 20ng by its jobs; targets: 1.8 times on two, and an estimate of 8 on 16"""
    source = data.path("20ng.jsonl.gz")
    with TemporaryDirectory() as folder:
        _topics(source, f"{folder}/warm", "--sweeps", 30)
        one, two = (_topics(source, f"{folder}/{n}", "--jobs", n) for n in (1, 2))
        tables = [Path(folder, str(n), "documents.csv").read_bytes() for n in (1, 2)]
        row = {"one": f"{one:.1f} s", "two": f"{one / two:.2f}×", "same": tables[0] == tables[1]}
        for n in (2, 16):
            line = "-m", "benchmarks.schedule", str(n), "topics", source, "-o", f"{folder}/e{n}"
            printed, seconds = clocked(subprocess.check_output, [sys.executable, *line, "--quiet"])
            row[f"estimate for {n}"] = f"{seconds / (seconds - float(printed.split()[-1])):.2f}×"
    yield row | {"two separate fits": _two_fits_at_once(data)}


def lda(data):
    """200 sweeps of LDA on 20ng, 100 topics; target: an estimate of 12 times on 16 workers"""
    train = data.split("20ng")[0]
    model = sb.LDA(100, max_iter=20, tol=0, random_state=0).fit(train).set_params(max_iter=200)
    one, two = (timed(model.set_params(n_jobs=n).fit, train) for n in (1, 2))
    row = {"one": f"{one:.1f} s", "two": f"{one / two:.2f}×"}
    for n in (2, 16):
        with (schedule := Schedule(n)).recording():
            seconds = timed(model.set_params(n_jobs=n).fit, train)
        row[f"estimate for {n}"] = f"{seconds / (seconds - schedule.saved):.2f}×"
    yield row | {"two separate fits": _two_fits_at_once(data)}


def _two_fits_at_once(data):
    """What a second core gives fits that share nothing. Virtual cores often give far under 2."""
    train, model = data.split("20ng")[0], sb.LDA(100, max_iter=25, tol=0, n_jobs=1)
    model.fit(train)
    with Threads(2) as threads:
        one, two = (
            timed(pool.map, lambda _: clone(model).fit(train), range(4))
            for pool in (Threads(), threads)
        )
    return f"{one / two:.2f}×"


def equal_sweeps(data):
    """document-completion perplexity after 200 sweeps, over that of blocks; target: within 1%"""
    for name in ("ap", "kos", "20ng"):
        train, test = data.split(name)
        for model in (sb.LDA(100), sb.HDP()):
            model.set_params(max_iter=200, tol=0, random_state=0)
            now, blocks = (
                perplexity(model.set_params(n_blocks=n).fit(train).topic_word_, train, test)
                for n in (None, 4)
            )
            row = {"corpus": name, "model": type(model).__name__, "default": round(now)}
            yield row | {"blocks": round(blocks), "change": f"{now / blocks - 1:+.1%}"}


def sample_search(_):
    """40 sweeps of 12 million tokens from 100 known topics; document-completion perplexity"""
    with TemporaryDirectory() as folder:
        write_texts(source := Path(folder, "texts.txt"), 121_000, 100, 100, 3)
        counts = sparse.csr_matrix(CountVectorizer().fit_transform(source.read_text().splitlines()))
    train, test = counts[1000:].sorted_indices(), counts[:1000].sorted_indices()
    for model in (sb.LDA(100), sb.HDP()):
        model.set_params(max_iter=40, tol=0, random_state=0)
        for is_sampled in (True, False):
            with nullcontext() if is_sampled else patch.object(sample_first, "_TOKENS", 10**9):
                model.fit(train)
            yield {
                "model": type(model).__name__,
                "sample first": is_sampled,
                "perplexity": round(perplexity(model.topic_word_, train, test)),
            }
