"""What an analysis knows of the files that it came from and went to."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from stickbreak import ownership
from stickbreak.analysis.options import PathLike, output_path
from stickbreak.analysis.output import folder, locks
from stickbreak.errors import InputError

_Part = TypeVar("_Part")


class Home:
    def __init__(self, model_file: Path | None = None, inputs: Iterable[Path] = ()) -> None:
        is_in_folder = model_file and model_file.name == folder.MODEL
        self._folder = model_file.parent.resolve() if model_file and is_in_folder else None
        self._models = {ownership.digest(model_file)} if model_file else set()  # Its versions.
        self.inputs = list(inputs)

    def read(self, name: str, read: Callable[[Path], _Part]) -> _Part | None:
        """Read a file that was saved beside the model, if there is one."""
        if self._folder is None:
            return None
        with locks.reading(self._folder):
            self._check_unchanged(self._folder, "load it again")
            is_ours = ownership.is_archive(name) or name in ownership.own_files(self._folder)
            path = self._folder / name
            return read(path) if is_ours and path.is_file() else None

    def is_saved_in(self, output: Path) -> bool:
        """Whether the model there is this one, or one that it was made from."""
        model_file = output / folder.MODEL
        return model_file.is_file() and ownership.digest(model_file) in self._models

    @contextmanager
    def writing(self, output: PathLike, force: bool) -> Iterator[Path]:
        """Hold a folder to write in. Another model there is replaced only with `force`."""
        folder.check_writable(place := output_path("The output", output))
        with locks.writing(place):
            if not force and place.resolve() == self._folder:
                self._check_unchanged(place, "load it again, or replace it with --force")
            folder.check_output(place, force or self.is_saved_in(place))
            yield place

    def note_saved(self, output: Path) -> None:
        self._models.add(ownership.digest(output / folder.MODEL))

    def _check_unchanged(self, place: Path, cure: str) -> None:
        if (place / folder.MODEL).exists() and not self.is_saved_in(place):
            raise InputError(
                f"{place} already holds a model that was saved after this one was opened; {cure}."
            )
