"""Helpers for work that holds the interpreter lock: processes here, or a cluster's workers.

A helper only saves time. What it fails at, or would warn of, is done again by the caller, so
errors and warnings come as they would without it.
"""

import gc
import math
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_PROCESSES = 16  # Each costs memory, and the caller could not keep more of them busy.
_WORTH_A_START = 6_000_000  # Characters. Helpers take as long to start as these take to read.
_SHARES_A_START = 8  # They start together, so each may get far less.
_SERVE = "from stickbreak.parallel.processes import serve; serve()"
_ALONE = threading.Lock()  # A worker has threads, and neither warnings nor PDFium can be shared.


class Pending(Protocol):
    def result(self) -> list[Any]: ...


class Helpers(Protocol):
    size: int

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Pending:
        """Start an `attempt`."""


_helpers: ContextVar[Helpers | None] = ContextVar("helpers", default=None)


@contextmanager
def helped_by(helpers: Helpers | None) -> Iterator[None]:
    token = _helpers.set(helpers)
    try:
        yield
    finally:
        _helpers.reset(token)


def useful_helpers(n_characters: int) -> int:
    """How many to use for as much work as finding the words of so much text. It may be none."""
    if (helpers := _helpers.get()) is None or n_characters < _WORTH_A_START:
        return 0
    return min(helpers.size, _SHARES_A_START * n_characters // _WORTH_A_START)


def start_helpers(n_characters: int, function: Callable[..., Any], *arguments: Any) -> None:
    """Give each of the `useful_helpers` a small task, for the sake of its imports."""
    if isinstance(helpers := _helpers.get(), Processes):
        for _ in range(useful_helpers(n_characters)):
            helpers.submit(function, *arguments)


def spread(
    function: Callable[[_Item], _Result], items: Iterable[_Item], most_at_once: float = math.inf
) -> Iterator[_Result]:
    """Map in order, with few items under way at once. All of them must survive pickling."""
    if (helpers := _helpers.get()) is None or most_at_once < 2:
        yield from map(function, items)
        return
    under_way: deque[tuple[_Item, Pending]] = deque()

    def oldest() -> _Result:
        item, pending = under_way.popleft()
        done: list[_Result] = pending.result()
        return done[0] if done else function(item)

    for item in items:
        under_way.append((item, helpers.submit(function, item)))
        if len(under_way) >= min(helpers.size + 2, most_at_once):
            yield oldest()
    while under_way:
        yield oldest()


def attempt(function: Callable[..., _Result], *arguments: Any) -> list[_Result]:
    """What a helper runs: the result in a list, or else an empty list."""
    with (
        _ALONE,
        warnings.catch_warnings(record=True, action="always") as caught,
        suppress(Exception),
    ):
        result = function(*arguments)
        return [] if caught else [result]
    return []


class Processes:
    """Interpreters that start when they are first needed, and end when their input does.

    Those of `multiprocessing` would import the user's script again, and both they and joblib's
    can outlive a command that is killed.
    """

    def __init__(self, n_processes: int) -> None:
        self.size = min(max(n_processes, 1), _MOST_PROCESSES)
        self._callers = ThreadPoolExecutor(self.size, "stickbreak")
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        for process in self._started:
            process.kill()
        self._callers.shutdown(cancel_futures=True)
        self.dismiss()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[list[Any]]:
        return self._callers.submit(self._call, (function, *arguments))

    def dismiss(self) -> None:
        """Free the memory of those that are idle."""
        while process := self._take():
            self._end(process)

    def _call(self, task: tuple[Any, ...]) -> list[Any]:
        process = None
        try:
            process = self._take() or self._start()
            assert process.stdin
            assert process.stdout
            process.stdin.write(pickle.dumps(task))
            process.stdin.flush()
            result: list[Any] = pickle.load(process.stdout)
        except Exception:  # It could not start or has died, and pickling can raise anything.
            if process:
                self._end(process)
            return []
        self._idle.append(process)
        return result

    def _take(self) -> subprocess.Popen[bytes] | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _start(self) -> subprocess.Popen[bytes]:
        # An empty entry would put the user's present folder ahead of the standard library.
        folders = *filter(None, sys.path), str(Path(__file__).parents[2])
        settings = {"PYTHONPATH": os.pathsep.join(folders), "OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
        )
        self._started.append(process)
        if self._is_closed:
            process.kill()
        return process

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        with suppress(OSError), process:
            process.kill()


def serve() -> None:
    """A helper process's life. Whatever a task prints must not get among the results."""
    gc.set_threshold(200_000)  # Tasks make objects by the million, and keep them.
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as results, suppress(EOFError):
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        while True:
            results.write(pickle.dumps(attempt(*pickle.load(sys.stdin.buffer))))
            results.flush()


def _end_with(parent: int) -> None:
    """In mid-task a helper would not notice that its input has ended."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
