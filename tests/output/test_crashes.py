"""Commands that are stopped at each file operation in turn, and commands that run at once."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from generated import texts

import stickbreak as sb
from stickbreak.analysis.output import folder, locks
from stickbreak.analysis.output.commits import write_text

COMMANDS = [
    "topics more.csv --sweeps 4 --jobs 1 -o out --force",
    "resume out --sweeps 24 --jobs 1",
    "update out more.csv --sweeps 4 --jobs 1",
    "rename out 0 Mine",
    "report out --by subject",
    "choose-k in.csv -k 1-2 --sweeps 2 --max-time 0 --jobs 1 -o out --force",
    "apply out more.csv -o out/table.csv --force",
    "sample out -o out/table.csv --force",
]
each_command = pytest.mark.parametrize("line", COMMANDS, ids=lambda line: line.split()[0])
posix = pytest.mark.skipif(os.name == "nt", reason="forks, or sends a POSIX signal")

OPERATIONS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.chown"}
listeners = []


def hear(event, arguments):
    if listeners and event in OPERATIONS:
        # A tree is removed by names within an open folder, which do not show where they lie.
        is_within = event in ("os.remove", "os.rmdir") and arguments[1] not in (-1, None)
        if is_within or "out" in Path(str(arguments[0])).parts:
            listener = listeners.pop()
            try:
                listener()
            finally:
                listeners.append(listener)


sys.addaudithook(hear)


@contextmanager
def before_each_operation(listener):
    listeners.append(listener)
    try:
        yield
    finally:
        listeners.clear()


def tree():
    """All that is in the folder, hidden or not. A folder's content is None."""
    paths = sorted(Path("out").rglob("*"))
    return tuple((path, path.read_bytes() if path.is_file() else None) for path in paths)


def restore(state):
    shutil.rmtree("out")
    Path("out").mkdir()
    for path, content in state:
        path.mkdir() if content is None else path.write_bytes(content)


def results():
    """What the next reader finds. A fit's checkpoint lands before the rest, by design."""
    with locks.reading(Path("out")):
        files = [path for path in Path("out").glob("[!.]*") if path.name != "checkpoint.sbk"]
        return {path.name: path.read_bytes() for path in files}


def states_during(action):
    """What a kill would leave before each file operation, and then the final state."""
    states = []
    with before_each_operation(lambda: states.append(tree())):
        action()
    return [*dict.fromkeys(states), tree()]


def stopped_at(number, stop, action):
    """Return whether the action got as far as that operation."""
    numbers = count()
    with before_each_operation(lambda: next(numbers) == number and stop()):
        action()
    return next(numbers) > number


def fail():
    raise OSError(errno.EIO, "Input/output error")


@each_command
def test_a_kill_at_any_operation_leaves_the_old_or_the_new_and_a_retry_mends_it(run, line):
    old, retried = results(), set()
    *states, whole = states_during(partial(run, line))
    new = results()
    assert old != new
    for state in states:
        restore(state)
        assert results() in (old, new)
        if (shape := tuple((p.suffix, content) for p, content in tree())) not in retried:
            retried.add(shape)
            assert run(line).status == 0
            assert tree() == whole


@pytest.mark.thorough
@posix
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("by", ["error", "kill"])
@each_command
def test_real_errors_and_kills_at_every_operation(run, line, by):
    def killed(number):
        if not (child := os.fork()):
            try:
                stopped_at(number, partial(signal.raise_signal, signal.SIGKILL), partial(run, line))
            finally:
                os._exit(0)
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])

    start, old = tree(), results()
    run(line)
    whole, new = tree(), results()
    for number in count():
        restore(start)
        if not (killed(number) if by == "kill" else stopped_at(number, fail, partial(run, line))):
            break
        stopped = tree()
        assert results() in (old, new)
        restore(stopped)  # The retry must also do without a reader before it.
        assert run(line).status == 0
        assert tree() == whole
    assert number > 5


def change():
    """Replace one file, add one and remove one."""
    writers = {name: partial(write_text, "new") for name in ("summary.json", "groups.csv")}
    folder.write_files(Path("out"), writers | {"words.csv": None})


@pytest.mark.parametrize("error", [OSError(errno.EIO, "Failed"), KeyboardInterrupt()], ids=repr)
def test_an_error_at_any_operation_leaves_the_old_or_the_new_at_once(run, error):
    def stop():
        raise error

    def attempt():
        try:
            change()
        except type(error):
            failures.append(number)

    start, old, failures = tree(), results(), []
    change()
    whole, new = tree(), results()
    for number in count():
        restore(start)
        if not stopped_at(number, stop, attempt):
            break
        assert {name: Path("out", name).read_bytes() for name in results()} in (old, new)
        change()
        assert tree() == whole
    assert len(failures) > 20


def test_old_and_new_never_lie_together_and_a_recovery_can_itself_be_killed(run):
    old, states = results(), states_during(change)
    new = results()
    for state in states:
        visible = {path.name: content for path, content in state if len(path.parts) == 2}
        shown = {name: visible[name] for name in visible.keys() & {*old, *new}}
        assert shown.items() <= old.items() or shown.items() <= new.items()
        restore(state)
        for half_mended in states_during(results):
            restore(half_mended)
            assert results() in (old, new)


def test_a_file_that_another_program_holds_is_named_and_nothing_changes(run, monkeypatch):
    def rename(path, target, real=Path.rename):
        if path == Path("out/topics.csv"):
            raise PermissionError(errno.EACCES, "It is being used by another process")
        return real(path, target)

    before = tree()
    monkeypatch.setattr(Path, "rename", rename)
    outcome = run("update out more.csv")
    assert (outcome.status, "topics.csv cannot be replaced" in outcome.err) == (2, True)
    assert tree() == before


def test_twenty_rounds_of_concurrent_writers_lose_nothing(run):
    script = (
        "import sys; from stickbreak.cli import main\n"
        "for line in sys.stdin: print('status', main(line.split()), flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    start = partial(subprocess.Popen, [sys.executable, "-c", script], text=True, **pipes)
    ids, names = set(pd.read_csv("in.csv", dtype=str)["id"]), {}
    with start() as first, start() as second:
        for round in range(20):
            for n, writer in enumerate((first, second)):
                if round >> n & 1:
                    names[n], line = f"name{round}-{n}", f"rename out {n} name{round}-{n}"
                else:
                    ids.add(id := f"row{round}-{n}")
                    texts(["fruit"], 1, seed=round).assign(id=id).to_csv(f"{n}.csv", index=False)
                    line = f"update out {n}.csv --sweeps 2 --id id"
                print(line, file=writer.stdin, flush=True)
            for writer in (first, second):
                assert next(x for x in writer.stdout if x.startswith("status")) == "status 0\n"
            assert set(pd.read_csv("out/documents.csv", dtype=str)["id"]) == ids
            saved = sb.load("out").topics.set_index("id")["name"]
            assert {n: saved[n] for n in names} == names


def test_a_second_writer_says_who_it_waits_for_and_a_reader_does_not_wait(run, monkeypatch):
    said = threading.Event()
    monkeypatch.setattr(locks, "_SILENT_SECONDS", 0)
    lines = []
    monkeypatch.setattr(locks, "print", lambda x, **_: (lines.append(x), said.set()), raising=False)
    with locks.writing(Path("out")):
        (second := threading.Thread(target=change)).start()
        assert said.wait(60)
        assert run("show out").status == 0
        assert not Path("out/groups.csv").exists()
    second.join()
    assert f"in use by process {os.getpid()} on" in lines[0]
    assert Path("out/groups.csv").exists()


@posix
@pytest.mark.parametrize("is_stuck", [False, True], ids=["between sweeps", "in an endless sweep"])
def test_sigterm_stops_a_fit_that_can_then_be_resumed(run, is_stuck):
    script = f"""
import os, signal, sys, threading
from stickbreak import cli
from stickbreak.cli import watchdog
from stickbreak.inference import driver
from stickbreak.inference.topics.hdp.sampler import HDPSampler

def sweep(self, step, threads, real=HDPSampler.sweep):
    if step.number == 3 and {is_stuck}:  # As in a kernel, no handler of Python's can run.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        threading.Event().wait()
    elif step.number == 3:
        os.kill(os.getpid(), signal.SIGTERM)
    real(self, step, threads)

HDPSampler.sweep = sweep
if {is_stuck}:
    driver._CHECKPOINT_SECONDS, driver._CHECKPOINT_SHARE = 0, 1e9
else:
    watchdog._GRACE_SECONDS = 100
watchdog._LAST_RESORT_SECONDS = 100
sys.exit(cli.launch())
"""
    fit = "topics in.csv --sweeps 20 -o parts".split()  # noqa: SIM905
    done = subprocess.run(
        [sys.executable, "-c", script, *fit], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 143
    assert done.stderr.count("Stopped. The work is saved; continue with `stickbreak resume") == 1
    assert f"Resuming from sweep {2 if is_stuck else 3}." in run("resume parts").err
    assert Path("parts/documents.csv").read_bytes() == Path("out/documents.csv").read_bytes()


@posix
def test_sigterm_stops_even_a_call_that_lets_no_thread_run():
    script = """
import ctypes, os, signal, stickbreak
from stickbreak import cli
from stickbreak.cli import watchdog

def load(_):
    signal.signal(signal.SIGTERM, lambda *_: None)  # Its handler would run before the call.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    os.kill(os.getpid(), signal.SIGTERM)
    ctypes.PyDLL(None).pause()  # It keeps the interpreter lock.

stickbreak.load, watchdog._LAST_RESORT_SECONDS = load, 0.1
cli.launch()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "show", "out"], capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, "Stopped.\n")
