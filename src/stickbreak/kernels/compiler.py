"""The decorators that compile kernels and their parts, and the cache."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache

_Function = TypeVar("_Function", bound=Callable[..., Any])

# No fast-math: the draws rely on the order of sums, and log-space code on infinities.
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": True,
}
# Counting references to the arrays in a tuple makes most of the code, and of the time to compile.
INLINED = OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
signed = cast(Callable[[Any], int], np.int64)  # Numba's `int` leaves an integer's type as it is.

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A file that a crash or a full disk has spoilt costs a compilation, and nothing more."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # Unpickling can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # It reads the index too, which may be past mending.
            super().save_overload(*arguments)


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the interpreter lock, and keep the machine code on disk."""
    # Numba notices edits only to a function's own file, but names cache entries after the
    # function. With every kernel source in the name, a changed helper leaves nothing stale.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable.
        compiled._cache = _ForgivingCache(function)  # noqa: SLF001 - as `cache=True` sets its own
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A small part of kernels, copied into each. It cannot allocate, or be called by Python."""
    return cast(_Function, njit(**INLINED)(function))


def subroutine(function: _Function) -> _Function:
    """Likewise, but too large to be worth copying."""
    return cast(_Function, njit(**INLINED | {"forceinline": False})(function))


@contextmanager
def on_compilation(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once, if a kernel has to be compiled instead of loaded from the cache."""
    pending = [notify]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
