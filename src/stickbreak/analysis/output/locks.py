"""Who may use an output folder when. The system frees the locks of a process that dies.

A writer holds one lock for its whole command, which may take hours. A second lock is held only
while files are swapped or read, so a reader never waits for a fit.
"""

import os
import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from stickbreak.analysis.output.commits import Commit, write_text
from stickbreak.ownership import RECORD
from stickbreak.wording import harmless

_WRITER, _FILES, _WORKSHOP = ".stickbreak.writer", ".stickbreak.lock", ".stickbreak.tmp"
_HOLDER = "holder.txt"
_SILENT_SECONDS = 1.0

_held: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())


@contextmanager
def writing(folder: Path) -> Iterator[Commit]:
    """Make the folder, wait for its other writers, and undo what a dead one left. It nests."""
    commit, workshop = _commit(folder), folder / _WORKSHOP
    if folder.resolve() in _held.get():
        yield commit
        return
    folder.mkdir(parents=True, exist_ok=True)
    with _waited_for(folder), ExitStack() as stack:
        stack.callback(_held.reset, _held.set(_held.get() | {folder.resolve()}))
        with swapping(folder):
            commit.undo()
        stack.callback(_clear_workshop, folder)
        workshop.mkdir(exist_ok=True)
        since = time.strftime("%Y-%m-%d %H:%M")
        holder = f"process {os.getpid()} on {socket.gethostname()}, since {since}"
        write_text(holder, workshop / _HOLDER)
        yield commit


def swapping(folder: Path) -> BaseFileLock:
    return _lock(folder, _FILES)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Hold the files still, as the last whole change left them. Only a folder of ours is locked."""
    with ExitStack() as stack:
        if any((folder / name).exists() for name in (RECORD, _WORKSHOP)):
            with suppress(OSError):  # The folder is read-only.
                stack.enter_context(swapping(folder))
        if (folder / _WORKSHOP).exists():
            _commit(folder).undo()
            with suppress(OSError), _lock(folder, _WRITER).acquire(timeout=0):  # Or it is in use.
                _clear_workshop(folder)
        yield


def holder(folder: Path) -> str | None:
    """The folder's writer, if it has one."""
    with suppress(OSError):
        return (folder / _WORKSHOP / _HOLDER).read_text("utf-8", "replace")
    return None


@contextmanager
def _waited_for(folder: Path) -> Iterator[None]:
    lock = _lock(folder, _WRITER)
    try:
        lock.acquire(timeout=_SILENT_SECONDS)
    except Timeout:
        who = holder(folder) or "another process"
        print(harmless(f"Waiting for {folder}, which is in use by {who}."), file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _lock(folder: Path, name: str) -> BaseFileLock:
    mode = folder.stat().st_mode & 0o666 | 0o600  # Open to all who may write in the folder.
    return FileLock(folder / name, mode=mode)


def _commit(folder: Path) -> Commit:
    return Commit(folder, folder / _WORKSHOP)


def _clear_workshop(folder: Path) -> None:
    if not _commit(folder).is_unfinished:
        shutil.rmtree(folder / _WORKSHOP, ignore_errors=True)
