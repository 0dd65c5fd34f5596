"""Helper processes change how long reading takes, and nothing else."""

import operator
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
import pytest
from generated import prose, texts

import stickbreak as sb
from stickbreak import text_store
from stickbreak.kernels import compiler
from stickbreak.memory import within_budget
from stickbreak.parallel.processes import Processes, attempt, helped_by, spread
from stickbreak.sources import archives, read_documents
from stickbreak.text import learn_preparation
from stickbreak.text.prose.residue import repaired


class Counted(Processes):
    def __init__(self):
        super().__init__(2)
        self.tasks, self.functions = [], []

    def submit(self, *task):
        self.functions.append(getattr(task[0], "func", task[0]))
        self.tasks.append(super().submit(*task))
        return self.tasks[-1]

    def did_all(self, at_least):
        return len(self.tasks) >= at_least and all(task.result() for task in self.tasks)


@pytest.fixture
def helpers(monkeypatch):
    monkeypatch.setattr("stickbreak.parallel.processes._WORTH_A_START", 100)
    with Counted() as processes, helped_by(processes):
        yield processes


def test_results_come_in_order_from_other_processes(helpers):
    assert list(spread(str, range(20))) == list(map(str, range(20)))
    assert os.getpid() not in spread(operator.call, [os.getpid] * 5)


def test_errors_warnings_and_deaths_are_met_by_the_caller(helpers):
    with pytest.raises(ValueError, match="seven"):
        list(spread(int, ["1", "seven"]))
    with pytest.warns(UserWarning, match="careful"):
        list(spread(warnings.warn, ["careful"]))
    fatal = f"7 if (os := __import__('os')).getpid() == {os.getpid()} else os._exit(1)"
    assert list(spread(eval, ["6", fatal, "8"])) == [6, 7, 8]
    assert list(spread(print, ["not a result"])) == [None]


def test_attempts_on_threads_each_meet_their_own_warnings():
    def task(warns):
        time.sleep(0.01)
        if warns:
            warnings.warn("careful", stacklevel=1)

    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(partial(attempt, task), [True, False] * 4))
    assert found == [[], [None]] * 4


def test_a_helper_imports_nothing_from_the_present_folder(helpers, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    monkeypatch.chdir(tmp_path)
    assert helpers.submit(abs, -1).result() == [1]


@pytest.mark.parametrize("seconds_busy", [0, 30])
def test_no_helper_outlives_a_killed_command(seconds_busy):
    script = (
        "import os, time; from stickbreak.parallel.processes import Processes;"
        "helpers = Processes(1); pid, = helpers.submit(os.getpid).result();"
        f"helpers.submit(time.sleep, {seconds_busy}); time.sleep(0.2);"
        "print(pid, flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as command:
        helper = psutil.Process(int(command.stdout.readline()))
        command.kill()
    _, alive = psutil.wait_procs([helper], timeout=5)
    assert not alive or helper.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("pack", [list, text_store.PackedTexts.of])
@pytest.mark.parametrize("rules", [{"phrases": True}, {"passage_unit": "sentence", "stem": True}])
def test_helpers_give_the_same_corpus(helpers, pack, rules):
    rows = [*prose(True)["text"], "", "CafÃ© <b>crÃ¨me</b> and a tele-\nscope", "n/a", "北京大学"]

    def prepared():
        mended = repaired(pack(rows))
        preparation, corpus, removed = learn_preparation(mended, min_count=1, **rules)
        return list(mended), preparation, removed, [a.tolist() for a in corpus.to_arrays().values()]

    shared = prepared()
    assert helpers.did_all(at_least=4)
    assert {"café", "telescope"} <= set(shared[1].vocabulary)
    with helped_by(None):
        assert prepared() == shared


def test_helpers_read_the_same_rows_and_name_the_same_fault(helpers, tmp_path):
    table = texts(n_each=1200)
    for number, rows in enumerate(np.array_split(np.arange(len(table)), 3)):
        table.iloc[rows].to_csv(tmp_path / f"{number}.csv", index=False)
    (tmp_path / "part-00003.csv").touch()
    size = (tmp_path / "0.csv").stat().st_size
    with within_budget(8 * size, tmp_path):
        read_documents(tmp_path)
    assert archives._on_stored not in helpers.functions  # Two at once would pass the budget.
    with within_budget(12 * size, tmp_path):
        documents = read_documents(tmp_path)
    assert helpers.functions.count(archives._on_stored) == 4
    assert helpers.did_all(at_least=4)
    assert isinstance(documents.texts, text_store.PackedTexts)
    assert (list(documents.texts), documents.ids) == (list(table["text"]), list(table["id"]))

    (tmp_path / "1.csv").write_bytes(b"\x1f\x8b" + bytes(200))
    with pytest.raises(sb.InputError, match=r"1\.csv is a damaged"):
        read_documents(tmp_path)


def test_a_helper_that_sees_another_file_does_not_read_it(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\nfirst\n")
    stored = archives.StoredFile.at(path)
    path.write_text("text\nanother\n")
    with pytest.raises(sb.InputError, match="changed"):
        stored.read_unchanged()


def test_the_kernels_that_are_ordered_ahead_are_those_that_are_used(monkeypatch):
    """With the wrong types they would be compiled for nothing, and nothing else would show it."""
    ordered = []

    def note(*calls):
        ordered.extend((kernel, tuple(map(compiler.typeof, rest))) for kernel, *rest in calls)

    for home in ("topics", "dp_mixture"):
        monkeypatch.setattr(f"stickbreak.inference.{home}.compiling.compile_ahead", note)
    monkeypatch.setattr("stickbreak.inference.tokens._LARGE", 1)
    monkeypatch.setattr("stickbreak.inference.topics.sweeper._LEAST_TO_DRAW", 1)
    sb.topics(texts(), sweeps=40, quiet=True)
    sb.cluster(texts(), sweeps=20, quiet=True)
    assert len(set(ordered)) > 15
    assert [kernel for kernel, types in ordered if types not in kernel.overloads] == []


def test_a_kernel_that_is_ordered_ahead_is_compiled_elsewhere(tmp_path):
    script = """
import time
from stickbreak.kernels import compiler
from stickbreak.kernels.randomness import uniform
with compiler.Processes(1) as processes, compiler.compiling_on(processes):
    compiler.compile_ahead((uniform, 0, 0))
    time.sleep(0.2)
    with compiler.on_compilation(lambda: print("compiled here")):
        print(uniform(1, 2) < 1)
"""
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables).split() == [
        b"True"
    ]
