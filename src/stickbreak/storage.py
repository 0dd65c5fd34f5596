"""The .sbk file: a zip of .npy arrays and a JSON manifest. Nothing in one is ever executed."""

import errno
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from stickbreak.arrays import Array, CountMatrix
from stickbreak.errors import InputError
from stickbreak.memory import copied, in_memory, require_memory, scratch, stretches
from stickbreak.validation import PRIOR_RANGE

FORMAT_VERSION = 2

# Text packs about four to one. A packed file is refused only when it is past both limits.
MAX_UNPACKED_RATIO = 100
MAX_UNPACKED_BYTES = 256 << 20

_MANIFEST = "manifest.json"
_RESTORE = "restore it from a copy, or fit again"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


class Archive(NamedTuple):
    manifest: dict[str, Any]
    arrays: dict[str, Array]

    def adding(self, manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> "Archive":
        return Archive({**self.manifest, **manifest}, {**self.arrays, **arrays})


def write_archive(path: Path, kind: str, archive: Archive, compress: bool = True) -> None:
    """Write an archive whose bytes depend on its content alone."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    manifest = {"format": FORMAT_VERSION, "kind": kind, **archive.manifest}
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as file:
        with file.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest, allow_nan=False).encode())
        for name, array in archive.arrays.items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


@contextmanager
def reading_archive(path: Path, kind: str, cure: str = _RESTORE) -> Iterator[Archive]:
    """Read an archive. A fault met while its content is checked is reported as damage too."""
    with reporting_damage(path, cure):
        with zipfile.ZipFile(path) as file:
            _check_size(path, file)
            manifest = json.loads(file.read(_MANIFEST))
            if manifest["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {manifest['format']}, from a newer stickbreak; "
                    "upgrade to open it."
                )
            if manifest["kind"] != kind:
                raise InputError(f"{path} is a {manifest['kind']} file, not a {kind} file.")
            arrays = {
                member.filename.removesuffix(".npy"): _read_array(file, member)
                for member in file.infolist()
                if member.filename != _MANIFEST
            }
        yield Archive(manifest, arrays)


def array_checksums(path: Path) -> dict[str, int]:
    with reporting_damage(path), zipfile.ZipFile(path) as file:
        return {m.filename: m.CRC for m in file.infolist() if m.filename != _MANIFEST}


def read_manifest(path: Path) -> dict[str, Any]:
    with reporting_damage(path), zipfile.ZipFile(path) as file:
        return dict(json.loads(file.read(_MANIFEST)))


@contextmanager
def reporting_damage(path: Path | str, cure: str = _RESTORE) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except _DAMAGE as fault:
        if isinstance(fault, OSError) and fault.errno == errno.ENOSPC:  # While it was unpacked.
            raise
        raise InputError(f"{path} is damaged or is not a stickbreak file; {cure}.") from fault


def _check_size(path: Path, file: zipfile.ZipFile) -> None:
    sizes = [member.file_size for member in file.infolist()]
    if sum(sizes) > max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * path.stat().st_size):
        raise InputError(
            f"{path} unpacks to over {MAX_UNPACKED_RATIO} times its size, which is the limit and "
            f"more than any model does; {_RESTORE}."
        )
    require_memory(sum(map(in_memory, sizes)), f"Opening {path}")


def _read_array(file: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with file.open(member) as stream:
        np.lib.format.read_magic(stream)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
        if math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
            raise ValueError("an array's header disagrees with its size")
        cells = scratch((member.file_size - stream.tell(),), np.uint8)
        for part in stretches(len(cells)):
            cells[part] = np.frombuffer(stream.read(part.stop - part.start), np.uint8)
        return cells.view(dtype).reshape(shape, order="F" if by_columns else "C")


def checked(
    array: Array, dtype: DTypeLike, shape: tuple[int | None, ...], below: float = math.inf
) -> Array:
    """Return a copy of a stored array, if it has this type and shape and lies in [0, below)."""
    if array.dtype != dtype or array.ndim != len(shape):
        raise ValueError("an array has the wrong type")
    if any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True)):
        raise ValueError("an array has the wrong shape")
    if array.size and not 0 <= array.min() <= array.max() < below:
        raise ValueError("an array has values out of range")
    return copied(array)


def checked_prior(value: Any) -> float:
    if not PRIOR_RANGE[0] <= float(value) <= PRIOR_RANGE[1]:
        raise ValueError("a prior is out of range")
    return float(value)


def checked_starts(array: Array, end: int) -> Array:
    """Return stored offsets, which must rise from 0 to `end`."""
    starts = checked(array, np.int64, (None,))
    if starts[0] != 0 or starts[-1] != end or (np.diff(starts) < 0).any():
        raise ValueError("offsets are out of order")
    return starts


def counts_to_arrays(counts: CountMatrix) -> dict[str, Array]:
    """Store each component's counts of words."""
    return {
        "component_starts": counts.indptr.astype(np.int64),
        "words": counts.indices.astype(np.int32),
        "counts": counts.data.astype(np.float32),
    }


def counts_from_arrays(arrays: Mapping[str, Array], n_words: int) -> CountMatrix:
    counts = checked(arrays["counts"], np.float32, (None,), below=2**31)
    words = checked(arrays["words"], np.int32, counts.shape, below=n_words)
    starts = checked_starts(arrays["component_starts"], len(counts))
    return sparse.csr_array((counts, words, starts), shape=(len(starts) - 1, n_words))


def nested(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name arrays as members of a folder of the archive."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The reverse of `nested`."""
    folder = f"{prefix}/"
    return {n.removeprefix(folder): array for n, array in arrays.items() if n.startswith(folder)}
