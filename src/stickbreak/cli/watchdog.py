"""Stopping promptly. Python handles a signal only between kernels, and one can run for minutes.

So a thread hears of the signal too. It gives the command a moment to end its sweep and write a
checkpoint, and then ends the process. That is safe, since no change to a folder needs to be ended.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterable
from typing import Self

from stickbreak import interrupts
from stickbreak.wording import harmless

_GRACE_SECONDS = 1.4
_SIGNALLED = 128  # A shell's exit status is this plus the signal's number.
_SHOW_CURSOR = "\x1b[?25h\n"  # A progress bar hides it.


class Watchdog:
    def __init__(self) -> None:
        self._signal: int | None = None
        self._reported, self._is_known = threading.Lock(), threading.Event()
        self._is_known.set()

    def start(self) -> Self:
        """Have SIGTERM act like Ctrl-C, and listen for both."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        self._is_known.clear()
        self._heard, self._told = socket.socketpair()
        self._told.setblocking(False)
        signal.set_wakeup_fd(self._told.fileno(), warn_on_full_buffer=False)
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    @property
    def was_signalled(self) -> bool:
        return self._signal is not None

    def report_stop(self, advice: Iterable[str]) -> int:
        """Say once that the command was stopped, and return its exit status."""
        if self._reported.acquire(blocking=False):
            print(harmless(" ".join(["Stopped.", *advice])), file=sys.stderr, flush=True)
        self._is_known.wait(_GRACE_SECONDS)  # The command may hear of a signal before the thread.
        return _SIGNALLED + (self._signal or signal.SIGINT)

    def _watch(self) -> None:
        while (number := self._heard.recv(1)[0]) not in interrupts.STOP_SIGNALS:
            pass
        self._signal = number
        self._is_known.set()
        time.sleep(_GRACE_SECONDS)
        try:
            sys.stderr = sys.__stderr__  # A progress bar redirects it.
            if sys.stderr and sys.stderr.isatty():
                sys.stderr.write(_SHOW_CURSOR)
            self.report_stop(interrupts.advice())
        finally:
            os._exit(_SIGNALLED + number)
