"""What an analysis knows of the files that it came from and went to."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from stickbreak import ownership
from stickbreak.analysis.options import PathLike, output_path
from stickbreak.analysis.output import folder, locks
from stickbreak.errors import InputError
from stickbreak.storage import array_checksums, read_manifest

_Part = TypeVar("_Part")


class Home:
    def __init__(self, model_file: Path | None = None, inputs: Iterable[Path] = ()) -> None:
        is_in_folder = model_file and model_file.name == folder.MODEL
        self._folder = model_file.parent.resolve() if model_file and is_in_folder else None
        self._models: dict[str, int] = {}  # Its saved versions, each with its changes so far.
        self._n_changes, self.inputs = 0, list(inputs)
        if model_file:
            self._models[ownership.digest(model_file)] = 0
        self._opened = _identity(model_file) if model_file else None

    def read(self, name: str, read: Callable[[Path], _Part]) -> _Part | None:
        """Read a file that was saved beside the model, if there is one."""
        if self._folder is None:
            return None
        with locks.reading(self._folder):
            model_file, path = self._folder / folder.MODEL, self._folder / name
            if model_file.exists() and _identity(model_file) != self._opened:
                raise _moved_on(self._folder, "load it again")
            is_ours = ownership.is_archive(name) or name in ownership.own_files(self._folder)
            return read(path) if is_ours and path.is_file() else None

    def is_saved_in(self, output: Path) -> bool:
        """Whether the model there is this one, or one that it was made from."""
        return _model_digest(output) in self._models

    def lags_in(self, output: Path) -> bool:
        """Whether the model there is this one as it was before an update or an edit."""
        return self._models.get(_model_digest(output), self._n_changes) < self._n_changes

    @contextmanager
    def writing(self, output: PathLike, force: bool) -> Iterator[Path]:
        """Hold a folder to write in. Another model there is replaced only with `force`."""
        folder.check_writable(place := output_path("The output", output))
        with locks.writing(place):
            if not (force or self.is_saved_in(place)):
                if place.resolve() == self._folder and (place / folder.MODEL).exists():
                    raise _moved_on(place, "load it again, or replace it with --force")
                folder.check_output(place, force=False)
            yield place

    def note_change(self, inputs: Iterable[Path] = ()) -> None:
        self._n_changes += 1
        self.inputs += inputs

    def note_saved(self, output: Path) -> None:
        self._models[_model_digest(output)] = self._n_changes


def _identity(model_file: Path) -> object:
    """All that the other files' content depends on. Other names would not matter."""
    edits = read_manifest(model_file).get("edits", ())
    return array_checksums(model_file), [edit for edit in edits if edit["action"] != "rename"]


def _model_digest(output: Path) -> str:
    """Empty if the folder has no model."""
    model_file = output / folder.MODEL
    return ownership.digest(model_file) if model_file.is_file() else ""


def _moved_on(place: Path, cure: str) -> InputError:
    return InputError(
        f"{place} already holds a model that was saved after this one was opened; {cure}."
    )
