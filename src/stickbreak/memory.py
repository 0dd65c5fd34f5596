"""Keeping within memory: large arrays go to scratch files, and a hopeless job is refused."""

import math
import mmap
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

import numpy as np
import psutil
from numpy.typing import DTypeLike

from stickbreak.arrays import Array
from stickbreak.errors import InputError

CACHE_LINE = 64
STRETCH = 1 << 20  # Items that are worked on at once. Results must not depend on the budget.
_ARRAYS_IN_BUDGET = 32  # So many of the largest arrays that stay in memory would fill the budget.
_LIMIT_FILES = {  # By controller, which version 2 leaves unnamed.
    "": ("sys/fs/cgroup", "memory.max"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}

_largest: ContextVar[float] = ContextVar("largest", default=math.inf)
_folder: ContextVar[Path | None] = ContextVar("folder", default=None)


def require_memory(n_bytes: float, job: str, cure: str = "use a machine with more") -> None:
    installed = min(psutil.virtual_memory().total, container_limit())
    if n_bytes > installed:
        raise InputError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory and this machine allows "
            f"{installed / 1e9:,.1f} GB; {cure}."
        )


def container_limit(root: Path = Path("/")) -> float:
    """The least limit on memory of this process's Linux control groups and those above them."""
    limits = [math.inf]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in _LIMIT_FILES:
                mount, file = _LIMIT_FILES[controllers]
                for group in (Path(name), *Path(name).parents):
                    with suppress(OSError, ValueError):  # It is not mounted, or says "max".
                        limits.append(int((root / mount / str(group)[1:] / file).read_text()))
    return min(limits)


@contextmanager
def within_budget(n_bytes: float, folder: Path | None) -> Iterator[None]:
    """Put large arrays in nameless files in `folder`, which the system pages in and out."""
    tokens = _largest.set(n_bytes / _ARRAYS_IN_BUDGET), _folder.set(folder)
    try:
        yield
    finally:
        _largest.reset(tokens[0])
        _folder.reset(tokens[1])


def is_large(n_bytes: float) -> bool:
    return n_bytes > _largest.get()


def number_in_budget(n_bytes: int) -> float:
    """How many things of this size it holds; without a budget, endlessly many."""
    return float(np.floor(_largest.get() * _ARRAYS_IN_BUDGET / max(n_bytes, 1)))


def in_memory(n_bytes: float) -> float:
    """How much memory an array of this size takes, if `scratch` makes it."""
    return 0 if is_large(n_bytes) else n_bytes


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % CACHE_LINE
    return buffer[start : start + size].view(dtype).reshape(shape)


def scratch(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros, for an array that grows with the tokens or the documents."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if not is_large(size):
        return np.zeros(shape, dtype)
    spool = Spool()
    for part in stretches(size):  # Written out, because a full disk under a map kills the process.
        spool.write(bytes(part.stop - part.start))
    return spool.to_array(dtype).reshape(shape)


def copied(array: Array) -> Array:
    copy = scratch(array.shape, array.dtype)
    copy[...] = array
    return copy


def stretches(n: int, width: int = 1) -> Iterator[slice]:
    """Cut n items of `width` numbers each into runs whose temporary arrays stay small."""
    step = max(STRETCH // max(width, 1), 1)
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


class Spool:
    """Bytes that are appended to, and that move from memory to a file once they are large."""

    def __init__(self) -> None:
        self._held, self.size = bytearray(), 0
        self._file: IO[bytes] | None = None

    def write(self, data: bytes | Array) -> None:
        self.size += data.nbytes if isinstance(data, np.ndarray) else len(data)
        self._held += data.tobytes() if isinstance(data, np.ndarray) else data
        if is_large(self.size) and (self._file is None or len(self._held) >= STRETCH):
            self._flush()

    def to_buffer(self) -> bytes | mmap.mmap:
        """Finish, and return all that was written."""
        if self._file is None:
            return bytes(self._held)
        with self._flush() as file:
            return mmap.mmap(file.fileno(), 0)

    def to_array(self, dtype: DTypeLike) -> Array:
        return np.frombuffer(self.to_buffer() if self._file else self._held, dtype)

    def _flush(self) -> IO[bytes]:
        self._file = self._file or tempfile.TemporaryFile(dir=_folder.get())  # noqa: SIM115
        self._file.write(self._held)
        self._file.flush()
        self._held.clear()
        return self._file

    def __del__(self) -> None:
        if self._file:
            self._file.close()
