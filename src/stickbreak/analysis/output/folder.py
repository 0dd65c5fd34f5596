"""The output folder. A change touches only files of ours, and lands whole or not at all."""

import os
import shutil
import sys
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from stickbreak import ownership
from stickbreak.analysis.output import locks
from stickbreak.analysis.output.commits import Writer, write_text
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.loading import STANDARD_INPUT

MODEL, CHECKPOINT, LEDGER = "model.sbk", "checkpoint.sbk", "ledger.sbk"
ROWS, UNDO = "rows.sbk", "undo.sbk"
DOCUMENTS, SUMMARY = "documents.csv", "summary.json"
REPORT, REPORT_DATA = "report.html", "report.json"


def nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())


def check_writable(folder: Path) -> None:
    nearest = nearest_existing(folder)
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file; give a folder for the output.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to; choose another folder for the output.")


def check_output(folder: Path, force: bool) -> None:
    """Refuse a folder that cannot be written or, without `force`, that holds earlier work."""
    check_writable(folder)
    with locks.reading(folder):
        if not force and (folder / MODEL).exists():
            raise InputError(
                f"{folder} already holds a model; choose another folder, or replace it with "
                "--force."
            )
        if not force and (folder / CHECKPOINT).exists():
            raise _unfinished(folder, ", or start again with --force")


def check_names(folder: Path, names: Iterable[str], inputs: Collection[Path]) -> None:
    """Refuse to write over an input, or over any file that is not ours."""
    with locks.reading(folder):
        own = ownership.own_files(folder)
        for path in (folder / name for name in names if os.path.lexists(folder / name)):
            if _is_among(path, inputs):
                raise InputError(
                    f"{path} is an input, and the results would replace it; choose another "
                    "folder for the output, or read a copy."
                )
            if path.name not in own and not (ownership.is_archive(path.name) and path.is_file()):
                raise InputError(
                    f"{path} was not written by stickbreak, and the results would replace it; "
                    "move or rename it, or choose another folder for the output."
                )


def check_table(path: Path, force: bool, inputs: Collection[Path]) -> None:
    """Refuse a place for a table on its own, as `apply` writes."""
    real = path.resolve()
    if (real.exists() and not real.is_file()) or not real.parent.is_dir():
        raise InputError(f"{path} cannot be written; give a file in a folder that exists.")
    if ownership.is_archive(real.name):
        raise InputError(f"{path} is named like a model; give the table a name of its own.")
    if not real.exists():
        return
    if any(_is_among(place, inputs) for place in (real, *real.parents)) and force:
        raise InputError(f"{path} is an input, or lies among them; give the table another name.")
    if any(real.samefile(real.parent / name) for name in ownership.own_files(real.parent)):
        raise InputError(f"{path} belongs to a saved analysis; give the table another name.")
    if not force:
        raise InputError(f"{path} already exists; choose another name, or add --force.")


def write_files(
    folder: Path, writers: Mapping[str, Writer | None], inputs: Collection[Path] = ()
) -> None:
    """Write files by name, and remove those of ours whose writer is None, as one change.

    A file of ours that the user has edited is theirs too: it is not removed, and a copy is kept
    when it is replaced.
    """
    written = {name: write for name, write in writers.items() if write}
    with locks.writing(folder) as commit:
        check_names(folder, written, inputs)
        own = ownership.own_files(folder)
        edited = [n for n in writers if n in own and ownership.is_edited(folder / n, own)]
        copies = {name: _name_for_copy(folder / name) for name in edited if name in written}
        removed = [
            name
            for name in writers.keys() - written.keys() - set(edited)
            if (name in own or ownership.is_archive(name)) and not _is_among(folder / name, inputs)
        ]

        def write_record(path: Path) -> None:
            files = {name: own[name] for name in own.keys() - {*written, *removed}}
            for name in (name for name in written if not ownership.is_archive(name)):
                files[name] = ownership.digest(path.with_name(name))
            write_text(ownership.record_of(files), path)

        copiers = {copy: partial(shutil.copy, folder / name) for name, copy in copies.items()}
        try:
            commit.stage({**written, **copiers, ownership.RECORD: write_record})
            with locks.swapping(folder):
                commit.swap(sorted(removed))
        finally:
            commit.discard()
    for name, copy in copies.items():
        message = f"{folder / name} had been edited, so that version is kept as {copy}."
        warnings.warn(message, StickbreakWarning, stacklevel=3)


def find_model(path: Path) -> Path:
    """Return the model file, given it or its folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist; give the output folder of a fit.")
    if not path.is_dir():
        return path
    if (path / MODEL).exists():
        return path / MODEL
    if (path / CHECKPOINT).exists():
        raise _unfinished(path)
    raise InputError(f"{path} holds no {MODEL}; give the output folder of a fit.")


def _unfinished(folder: Path, other_cure: str = "") -> InputError:
    if who := locks.holder(folder):
        return InputError(f"The fit in {folder} is still running, as {who}; wait for it to end.")
    return InputError(
        f"The fit in {folder} is unfinished; continue it with `stickbreak resume {folder}`"
        f"{other_cure}."
    )


def _is_among(path: Path, inputs: Iterable[Path]) -> bool:
    """By any name, link or redirection."""
    for given in inputs:
        with suppress(OSError, ValueError):  # It is gone, or no real file is piped in.
            is_piped = given == Path(STANDARD_INPUT)
            status = os.fstat(sys.stdin.fileno()) if is_piped else given.stat()
            if os.path.samestat(path.stat(), status):
                return True
    return False


def _name_for_copy(path: Path) -> str:
    marks = ("edited" if n == 1 else f"edited-{n}" for n in count(1))
    names = (f"{path.stem}.{mark}{path.suffix}" for mark in marks)
    return next(name for name in names if not os.path.lexists(path.with_name(name)))
