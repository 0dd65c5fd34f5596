"""The `stickbreak` command. Nothing here imports the numeric stack until a command runs."""

import errno
import gc
import sys
import warnings
from collections.abc import Sequence
from functools import cache

import click

from stickbreak.cli.commands import stickbreak
from stickbreak.cli.watchdog import Watchdog
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.wording import harmless

_BAD_INPUT = 2


def launch() -> int:
    """The program. Imports make objects by the million, and hardly any that could be collected."""
    gc.set_threshold(200_000)
    status = _run(None, Watchdog().start())
    gc.freeze()  # Spares a last, useless collection on the way out.
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Every refusal is one sentence."""
    return _run(arguments, Watchdog())


def _run(arguments: Sequence[str] | None, watchdog: Watchdog) -> int:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", StickbreakWarning)
            tell_once = cache(_tell)  # A column of dates is read more than once.
            warnings.showwarning = lambda message, *_, **__: tell_once(f"Warning: {message}")
            stickbreak.main(arguments, "stickbreak", standalone_mode=False)
    except (Exception, KeyboardInterrupt) as raised:
        error = raised.__cause__ or raised if isinstance(raised, click.Abort) else raised
        # Some libraries turn a signal into an error of their own.
        if isinstance(error, KeyboardInterrupt) or watchdog.stop_signal():
            return watchdog.report_stop(getattr(error, "__notes__", []))
        if isinstance(error, click.exceptions.NoArgsIsHelpError):
            error.show()
        else:
            _tell(f"Error: {_refusal(error)}")
        return _BAD_INPUT
    return 0


def _refusal(error: BaseException) -> str:
    """The sentence for an error that the user can cure. Any other is raised again."""
    match error:
        case click.ClickException():
            return error.format_message()
        case InputError():
            return str(error)
        case MemoryError():
            return "The machine ran out of memory; use fewer words or columns, or a smaller -k."
        case OSError(errno=errno.ENOSPC):
            return "The disk is full, and what was saved before is whole; free some space."
        case OSError():
            return f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
    raise error


def _tell(line: str) -> None:
    print(harmless(line), file=sys.stderr)
