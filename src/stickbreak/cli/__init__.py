"""The `stickbreak` command. Nothing here imports the numeric stack until a command runs."""

import errno
import gc
import sys
import warnings
from collections.abc import Sequence

import click

from stickbreak.cli.commands import stickbreak
from stickbreak.errors import InputError, StickbreakWarning

_BAD_INPUT, _INTERRUPTED = 2, 130


def launch() -> int:
    """The program. Imports make objects by the million, and hardly any that could be collected."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()  # Spares a last, useless collection on the way out.
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Every refusal is one sentence."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", StickbreakWarning)
            warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}")
            stickbreak.main(arguments, "stickbreak", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _BAD_INPUT
    except click.ClickException as error:
        return _refuse(error.format_message())
    except InputError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("The machine ran out of memory; keep fewer words, or ask for fewer topics.")
    except OSError as error:
        if error.errno == errno.ENOSPC:
            return _refuse("The disk is full, and what was saved before is whole; free some space.")
        return _refuse(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
    except (click.Abort, KeyboardInterrupt) as error:
        _tell(" ".join(["Stopped.", *getattr(error.__cause__ or error, "__notes__", [])]))
        return _INTERRUPTED
    return 0


def _refuse(sentence: str) -> int:
    _tell(f"Error: {sentence}")
    return _BAD_INPUT


def _tell(line: str) -> None:
    print(line, file=sys.stderr)
