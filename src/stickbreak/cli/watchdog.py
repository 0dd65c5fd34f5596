"""Stopping promptly. Python handles a signal only between kernels, and one can run for minutes.

So a thread hears of the signal too. It gives the command a moment to end its sweep and write a
checkpoint, and then ends the process. That is safe, since no change to a folder needs to be ended.
A parser may keep even that thread from running, so a child process listens as a last resort.
"""

import atexit
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from select import select
from typing import NoReturn, Self

from stickbreak import interrupts
from stickbreak.wording import harmless

_GRACE_SECONDS, _LAST_RESORT_SECONDS, _POLL_SECONDS = 1.4, 1.7, 0.01
_SIGNALLED = 128  # A shell's exit status is this plus the signal's number.
_SHOW_CURSOR = "\x1b[?25h\n"  # A progress bar hides it.


class Watchdog:
    def __init__(self) -> None:
        self._heard: socket.socket | None = None  # It receives the number of each signal.
        self._reported = threading.Lock()

    def start(self) -> Self:
        """Have SIGTERM act like Ctrl-C, and listen for both. No other thread may be running."""
        self._heard, self._told = socket.socketpair()
        if hasattr(os, "fork"):
            with suppress(OSError):  # No more processes are allowed.
                atexit.register(_dismiss, os.fork() or self._watch_parent())
        self._told.setblocking(False)
        signal.set_wakeup_fd(self._told.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def stop_signal(self, wait: bool = False) -> int | None:
        """The first that came. It stays in the socket, for the other listeners."""
        while self._heard and select([self._heard], [], [], None if wait else 0)[0]:
            numbers = self._heard.recv(1 << 16, socket.MSG_PEEK)
            stop = next((n for n in numbers if n in interrupts.STOP_SIGNALS), None)
            if stop or not (wait and numbers):
                return stop
            time.sleep(_POLL_SECONDS)
        return None

    def report_stop(self, advice: Iterable[str]) -> int:
        """Say once that the command was stopped, and return its exit status."""
        if self._reported.acquire(blocking=False):
            print(harmless(" ".join(["Stopped.", *advice])), file=sys.stderr, flush=True)
        return _SIGNALLED + (self.stop_signal() or signal.SIGINT)

    def _watch(self) -> None:
        if number := self.stop_signal(wait=True):
            time.sleep(_GRACE_SECONDS)
            try:
                self._report_abrupt_stop()
            finally:
                os._exit(_SIGNALLED + number)

    def _watch_parent(self) -> NoReturn:
        try:
            parent = os.getppid()
            for number in interrupts.STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            self._told.close()  # So the socket ends when the parent does.
            if self.stop_signal(wait=True):
                deadline = time.monotonic() + _LAST_RESORT_SECONDS
                while os.getppid() == parent and time.monotonic() < deadline:
                    time.sleep(_POLL_SECONDS)
                if os.getppid() == parent:
                    os.kill(parent, signal.SIGKILL)
                    self._report_abrupt_stop()
        finally:
            os._exit(0)

    def _report_abrupt_stop(self) -> None:
        sys.stderr = sys.__stderr__  # A progress bar redirects it.
        if sys.stderr and sys.stderr.isatty():
            sys.stderr.write(_SHOW_CURSOR)
        self.report_stop(interrupts.advice())


def _dismiss(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
