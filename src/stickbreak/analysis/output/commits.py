"""Replacing one file, or several as a unit, so that a failure at any point leaves the old ones.

Several files are first written in full under `new/`. A journal then lists them, the old files move
to `old/`, and the new ones move in. Deleting the journal commits the change; while it exists,
`undo` restores the old files. So old and new files never lie side by side.
"""

import glob
import json
import os
import shutil
import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from stickbreak.errors import InputError

Writer: TypeAlias = Callable[[Path], object]


def write_whole(path: Path, write: Writer) -> None:
    """Write one file under another name, which becomes `path` only once it is whole."""
    _remove_drafts(path)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        _write_like(path, draft, write)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    path.write_bytes(text.encode(errors="replace"))  # Half of a surrogate pair can come from JSON.


class Commit:
    """A change to the files of a folder. The caller keeps other processes away."""

    def __init__(self, folder: Path, workshop: Path) -> None:
        self._folder, self._journal = folder, workshop / "journal.json"
        self._new, self._old = workshop / "new", workshop / "old"

    def stage(self, writers: Mapping[str, Writer]) -> None:
        self.discard()
        self._new.mkdir()
        self._old.mkdir()
        for name, write in writers.items():
            _remove_drafts(self._folder / name)
            _write_like(self._folder / name, self._new / name, write)

    def swap(self, removed: Collection[str]) -> None:
        """Put the staged files in place, and remove some others."""
        written = sorted(path.name for path in self._new.iterdir())
        try:
            write_whole(self._journal, lambda path: write_text(json.dumps(written), path))
            _sync_folders(self._new, self._journal.parent)
            for name in (*written, *removed):
                _move_aside(self._folder / name, self._old / name)
            for name in written:
                (self._new / name).rename(self._folder / name)
            _sync_folders(self._folder)
            self._journal.unlink()
        finally:
            self.undo()

    def undo(self) -> None:
        """Take back a swap that was cut short. This may itself be cut short, and run again."""
        if not self.is_unfinished:
            return
        for name in (Path(name).name for name in json.loads(self._journal.read_bytes())):
            if not (self._new / name).exists() and (self._folder / name).is_file():
                (self._folder / name).rename(self._new / name)
        for path in list(self._old.iterdir()):
            path.replace(self._folder / path.name)
        _sync_folders(self._folder)
        self._journal.unlink()

    @property
    def is_unfinished(self) -> bool:
        return self._journal.exists()

    def discard(self) -> None:
        """Free the space of drafts and of replaced files, unless `undo` still needs them."""
        if not self.is_unfinished:
            for place in (self._new, self._old):
                shutil.rmtree(place, ignore_errors=True)


def _move_aside(path: Path, place: Path) -> None:
    try:
        if os.path.lexists(path):
            path.rename(place)
    except PermissionError as error:  # As Windows answers for a file that Excel has open.
        raise InputError(
            f"{path} cannot be replaced ({error.strerror}), so nothing was changed; close it in "
            "any other program, and try again."
        ) from error


def _write_like(original: Path, draft: Path, write: Writer) -> None:
    """Write a draft with the permissions of the file that it will replace, if there is one."""
    earlier = original.stat() if original.is_file() else None
    draft.touch(0o600 if earlier else 0o666)
    write(draft)
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if earlier:
        with suppress(AttributeError, PermissionError):  # Windows; or not the user's group.
            os.chown(draft, -1, earlier.st_gid)
        with suppress(PermissionError):  # Some disks have no permissions.
            shutil.copymode(original, draft)


def _remove_drafts(path: Path) -> None:
    """Those that `write_whole` left when it was killed."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
        draft.unlink(missing_ok=True)


def _sync_folders(*folders: Path) -> None:
    """Order the renames against a power cut, where the system lets a folder be synced."""
    for folder in folders:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
