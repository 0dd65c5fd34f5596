"""The output folder. Its files are all written before any of them replaces an older one."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

from stickbreak.errors import InputError
from stickbreak.storage import replacing

MODEL, CHECKPOINT, DOCUMENTS = "model.sbk", "checkpoint.sbk", "documents.csv"
SUMMARY, REPORT, REPORT_DATA = "summary.json", "report.html", "report.json"

Writer: TypeAlias = Callable[[Path], object]


def nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())


def check_output(folder: Path, force: bool) -> None:
    """Refuse a folder that cannot be written or, without `force`, that holds earlier work."""
    nearest = nearest_existing(folder)
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file; give a folder for the output.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to; choose another folder for the output.")
    if force:
        return
    if (folder / MODEL).exists():
        raise InputError(
            f"{folder} already holds a model; choose another folder, or replace it with --force."
        )
    if (folder / CHECKPOINT).exists():
        raise InputError(
            f"{folder} holds an unfinished fit; continue it with `stickbreak resume {folder}`, "
            "or start again with --force."
        )


def write_files(folder: Path, writers: Mapping[str, Writer | None]) -> None:
    """Write files by name, and remove those whose writer is None. The first lands last."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, write in writers.items():
            if write:
                write(drafts.enter_context(replacing(folder / name)))
    for name in (name for name, write in writers.items() if write is None):
        (folder / name).unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    path.write_bytes(text.encode(errors="replace"))  # Half of a surrogate pair can come from JSON.


def stale_tables(folder: Path, stems: Iterable[str]) -> dict[str, Writer | None]:
    """Writers that remove tables which an earlier model in the folder may have left."""
    return {f"{stem}.csv": None for stem in stems} if (folder / MODEL).exists() else {}


def find_model(path: Path) -> Path:
    """Return the model file, given it or its folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist; give the output folder of a fit.")
    if not path.is_dir():
        return path
    if (path / MODEL).exists():
        return path / MODEL
    if (path / CHECKPOINT).exists():
        raise InputError(
            f"The fit in {path} is unfinished; continue it with `stickbreak resume {path}`."
        )
    raise InputError(f"{path} holds no {MODEL}; give the output folder of a fit.")


def digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
