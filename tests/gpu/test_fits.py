"""Tiny fits from end to end, which the simulator can manage, and what is refused."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gpu_twin import TwinSweeper
from internals import from_archive
from sklearn.base import clone

import stickbreak as sb
from stickbreak.gpu import driver
from stickbreak.gpu.table import DeviceTable
from stickbreak.inference.driver import Hooks
from stickbreak.inference.topics import sample_first
from stickbreak.inference.topics.hdp import search
from stickbreak.kernels.cuda.compiler import Kernel
from stickbreak.models.base import fitted_model, learn
from stickbreak.storage import reading_archive, write_archive

pytestmark = pytest.mark.filterwarnings("ignore:Found no structure")

X = np.array([[3, 2, 0, 0], [0, 0, 2, 3]])
SHARED = {"topic_word_prior": 0.01, "random_state": 0, "device": "cuda"}


@pytest.fixture
def launched(monkeypatch):
    names, launch = [], Kernel.__call__

    def noting(kernel, *arguments, **more):
        names.append(kernel.function.__name__)
        launch(kernel, *arguments, **more)

    monkeypatch.setattr(Kernel, "__call__", noting)
    return names


def stopped_at(sweep, model):
    def press(progress):
        if progress.iteration == sweep:
            signal.raise_signal(signal.SIGINT)

    checkpoints = []
    with pytest.raises(KeyboardInterrupt):
        learn(clone(model), X, hooks=Hooks(press, checkpoints.append))
    return Hooks(resume_from=checkpoints[-1])


@pytest.mark.usefixtures("everything_is_large")
@pytest.mark.parametrize(
    "model",
    [sb.LDA(2, max_iter=10, **SHARED), sb.HDP(n_components_init=2, max_iter=20, **SHARED)],
    ids=["lda", "hdp"],
)
def test_a_fit_is_saved_and_resumed_like_any_other(model, launched, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_LEAST_TOKENS_TO_SPLIT", 2)
    monkeypatch.setattr(search, "_SPLIT_CHANCE", (1, 1))
    model = clone(model).fit(X)
    assert launched.count("resample") == model.max_iter
    assert ("halve" in launched) == ("token_terms" in launched) == isinstance(model, sb.HDP)
    assert (model.components_ - model.topic_word_prior_).sum(0) == pytest.approx(X.sum(0))
    if isinstance(model, sb.LDA):  # The twin has only the processor's splits.
        monkeypatch.setattr("stickbreak.models.bases.topic_model.ThreadSweeper", TwinSweeper)
        twin = clone(model).set_params(device="cpu").fit(X)
        assert np.array_equal(twin.components_, model.components_)
        assert np.array_equal(twin.doc_topic_, model.doc_topic_)

    shares = model.transform(X)
    assert launched[-1] == "fold_in"
    write_archive(tmp_path / "model", "model", fitted_model(model).to_archive())
    with reading_archive(tmp_path / "model", "model") as archive:
        loaded = from_archive(archive)
    assert loaded.device == "cpu"
    assert loaded.transform(X) == pytest.approx(shares, abs=1e-5)

    hooks, again = stopped_at(model.max_iter - 2, model), clone(model)
    assert "doc_sums" in hooks.resume_from.snapshots[0]
    learn(again, X, hooks=hooks)
    assert np.array_equal(again.components_, model.components_)
    assert np.array_equal(again.doc_topic_, model.doc_topic_)


@pytest.mark.parametrize(("first", "then"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_checkpoint_resumes_on_the_other_device(first, then, launched):
    model = sb.LDA(2, max_iter=10, kernel="sparse", **SHARED)
    hooks = stopped_at(8, model.set_params(device=first))
    launched.clear()
    learn(model.set_params(device=then), X, hooks=hooks)
    assert launched.count("resample") == (2 if then == "cuda" else 0)
    assert (model.components_ - model.topic_word_prior_).sum(0) == pytest.approx(X.sum(0))


@pytest.mark.usefixtures("everything_is_large")
def test_only_a_sample_that_the_processor_began_is_searched_first(monkeypatch, launched):
    for name, value in {"_TOKENS": 5, "_DOCUMENTS": 1, "_LEAST_RATIO": 2}.items():
        monkeypatch.setattr(sample_first, name, value)
    model = sb.LDA(2, max_iter=5, **SHARED)
    hooks = stopped_at(1, clone(model).set_params(device="cpu"))
    assert "sample/topics" in hooks.resume_from.snapshots[0]
    learn(model, X, hooks=hooks)
    assert launched.count("resample") == 2  # After the search.
    model.fit(X)
    assert launched.count("resample") == 2 + 5


def test_the_commands_take_a_device(run, launched):
    Path("a.txt").write_text("plum pear plum pear\nbus tram bus tram\nplum pear\n")
    Path("b.txt").write_text("tram bus bus\n")
    reading = "--format lines --tokenised"
    for line, n_sweeps in {
        f"topics a.txt -k 2 -o out --sweeps 2 {reading} --min-count 1 --max-share 1": 2,
        "resume out --sweeps 4": 3,
        "apply out b.txt": 0,
        "update out b.txt --sweeps 1": 1,
    }.items():
        launched.clear()
        outcome = run(f"{line} --device cuda")
        assert outcome.status == 0, outcome.err
        assert launched.count("resample") == n_sweeps
        assert "fold_in" in launched
        if line.startswith("topics"):
            assert "began on a GPU" in run("resume out --sweeps 3").err

    assert run(f"cluster a.txt -o other --sweeps 2 {reading} --min-count 1").status == 0
    for line in ("resume other --sweeps 3", "apply other b.txt", "update other b.txt"):
        assert "Only LDA and the HDP run on a GPU" in run(f"{line} --device cuda").err


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (sb.LDA(method="variational", device="cuda"), "'variational' has no GPU form"),
        (sb.LDA(method="online", device="cuda"), "'online' has no GPU form"),
        (sb.HDP(method="franchise", device="cuda"), "'franchise' has no GPU form"),
        (sb.GenerativeClassifier(sb.LDA(device="cuda")), "classifier has no GPU form"),
        (sb.GenerativeClassifier(sb.LDA(), candidates={"device": ["cuda"]}), "no GPU form"),
        (sb.LDA(scheduler="unused", device="cuda"), "on a GPU or on a cluster"),
        (sb.LDA(7000, device="cuda"), "at most 6,144 topics"),
        (sb.LDA(device="gpu"), "device must be one of 'cpu', 'cuda', not 'gpu'"),
    ],
)
def test_what_has_no_gpu_path_is_refused(model, message, launched):
    with pytest.raises(sb.InputError, match=message):
        model.fit(X, [0, 1])
    assert launched == []


def test_a_corpus_that_is_too_large_is_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(driver, "_free_bytes", lambda: 2e8)
    monkeypatch.setattr(DeviceTable, "__init__", None)
    with pytest.raises(sb.InputError, match=r"0\.6 GB of the GPU's memory and 0\.2 GB is free"):
        sb.LDA(2, device="cuda").fit(X * 10**7)


def test_a_document_that_is_too_long_to_count_is_refused():
    with pytest.raises(sb.InputError, match="up to 16,777,216 tokens"):
        sb.LDA(2, device="cuda").fit([[2**24, 1]])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("stickbreak.gpu.find_spec", lambda _: None)
    with pytest.raises(sb.InputError, match=r"stickbreak\[cuda\]"):
        sb.LDA(device="cuda").fit(X)


def test_cuda_is_imported_only_on_request_and_a_missing_gpu_is_named():
    script = """
import sys, stickbreak as sb
sb.LDA(2, max_iter=2).fit([[1, 2]]).transform([[1, 1]])
print([name for name in sys.modules if name.startswith(("numba.cuda", "numba_cuda", "cuda"))])
try:
    sb.topics("absent.csv", device="cuda")
except sb.InputError as error:
    print(error)
"""
    hidden = os.environ | {"NUMBA_ENABLE_CUDASIM": "0", "CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.check_output([sys.executable, "-c", script], env=hidden, text=True)
    imported, refusal = printed.splitlines()
    assert imported == "[]"
    assert refusal.startswith(("NVIDIA's driver is not installed", "NVIDIA's driver finds no GPU"))
