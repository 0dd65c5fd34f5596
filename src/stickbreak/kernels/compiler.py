"""The decorators that compile kernels and their parts, and the cache."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import njit, typeof
from numba.core import event
from numba.core.caching import FunctionCache

from stickbreak.parallel.processes import Processes

_Function = TypeVar("_Function", bound=Callable[..., Any])
Signature: TypeAlias = tuple[Any, ...]  # Numba's types of the arguments.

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
DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]


_compilers: ContextVar[Processes | None] = ContextVar("compilers", default=None)


class Forgiving:
    """For a cache. A file that a crash or a full disk has spoilt costs only a compilation."""

    def load_overload(self: Any, signature: Signature, context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, context)  # type: ignore[misc]
        except Exception:  # Unpickling can raise anything.
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at once can give different signatures the same file.
        return loaded if loaded and loaded.signature.args == tuple(signature) else None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # It reads the index too, which may be past mending.
            super().save_overload(*arguments)  # type: ignore[misc]


class _KernelCache(Forgiving, FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.ordered: dict[Signature, Future[Any]] = {}  # From other processes.

    def holds(self, signature: Signature, context: Any) -> bool:
        with suppress(Exception):
            return self._index_key(signature, context.codegen()) in self._cache_file._load_index()  # noqa: SLF001
        return False

    def load_overload(self, signature: Signature, context: Any) -> Any:
        if (order := self.ordered.pop(signature, None)) and not order.cancel():
            order.result()
        return super().load_overload(signature, context)


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the interpreter lock, and keep the machine code on disk."""
    # Numba notices edits only to a function's own file, but names cache entries after the
    # function. With every kernel source in the name, a changed helper leaves nothing stale.
    function.__qualname__ += f"_{DIGEST}"
    compiled = njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable.
        compiled._cache = _KernelCache(function)  # noqa: SLF001 - as `cache=True` sets its own
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A small part of kernels, copied into each. It cannot allocate, or be called by Python."""
    return cast(_Function, njit(**INLINED)(function))


def subroutine(function: _Function) -> _Function:
    """Likewise, but too large to be worth copying."""
    return cast(_Function, njit(**INLINED | {"forceinline": False})(function))


def compile_ahead(*calls: tuple[Any, ...]) -> None:
    """Order some kernels from the processes of `compiling_on`, unless they are in the cache.

    Each call is a kernel and arguments of its types. Give them in the order of need: those
    processes start from the last, and a kernel that they have not come to is compiled here.
    """
    if (processes := _compilers.get()) is None:
        return
    for function, *arguments in reversed(calls):
        cache, signature = function._cache, tuple(map(typeof, arguments))  # noqa: SLF001
        if not isinstance(cache, _KernelCache) or signature in function.overloads:
            continue
        if signature not in cache.ordered and not cache.holds(signature, function.targetctx):
            home = function.py_func.__module__, function.py_func.__name__
            cache.ordered[signature] = processes.submit(_compile, *home, signature)


def _compile(module: str, name: str, signature: Signature) -> None:
    getattr(import_module(module), name).compile(signature)


@contextmanager
def compiling_on(processes: Processes | None) -> Iterator[None]:
    token = _compilers.set(processes)
    try:
        yield
    finally:
        _compilers.reset(token)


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
