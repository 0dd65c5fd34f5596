"""Ctrl-C, and any other signal that is set to raise KeyboardInterrupt, as SIGTERM can be."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM

_advice: dict[object, str] = {}  # Not a context variable, since a watching thread reads it.


@contextmanager
def deferred() -> Iterator[threading.Event]:
    """Note the first signal instead of raising in mid-sweep. A second one raises at once."""
    interrupted, is_main = threading.Event(), threading.current_thread() is threading.main_thread()
    ours = [
        n for n in STOP_SIGNALS if is_main and signal.getsignal(n) is signal.default_int_handler
    ]

    def restore() -> None:
        for number in ours:
            signal.signal(number, signal.default_int_handler)

    def note(*_: object) -> None:
        interrupted.set()
        restore()

    for number in ours:
        signal.signal(number, note)
    try:
        yield interrupted
    finally:
        restore()


@contextmanager
def advising() -> Iterator[Callable[[str], None]]:
    """Give a function that sets what to tell a user who stops this stretch of work."""
    key = object()
    try:
        yield lambda sentence: _advice.update({key: sentence})
    except KeyboardInterrupt as stop:
        if key in _advice:
            stop.add_note(_advice[key])
        raise
    finally:
        _advice.pop(key, None)


def advice() -> list[str]:
    return list(_advice.values())
