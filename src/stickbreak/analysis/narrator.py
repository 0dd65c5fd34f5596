"""Notes and progress, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from stickbreak.inference.driver import Progress
from stickbreak.kernels.compiler import on_compilation

_SECONDS_BETWEEN_LINES = 5.0


class Narrator:
    def __init__(self, quiet: bool) -> None:
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
        )

    def say(self, sentence: str) -> None:
        self._console.print(sentence)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Explain the pause, should kernels have to be compiled."""
        notice = "Compiling for this processor. This happens once, and takes up to half a minute."
        with on_compilation(lambda: self.say(notice)):
            yield

    @contextmanager
    def following(self, noun: str) -> Iterator[Callable[[Progress], None]]:
        """Give a callback that shows a bar on a terminal, and an occasional line in a log."""
        console, due = self._console, 0.0
        live = (console.is_terminal or console.is_jupyter) and not console.quiet
        columns = bars.BarColumn(), bars.TextColumn("{task.description}")
        bar = bars.Progress(*columns, console=console, transient=True, redirect_stdout=False)
        task = bar.add_task("Starting", total=None)

        def show(progress: Progress) -> None:
            nonlocal due
            line = _describe(progress, noun)
            bar.update(task, description=line, completed=progress.iteration, total=progress.end)
            if not live and progress.iteration > 10 and time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                self.say(line)

        if live:
            with bar:
                yield show
        else:
            yield show


def _describe(progress: Progress, noun: str) -> str:
    bound = "" if progress.end_is_known else "at most "
    minutes, seconds = divmod(round(progress.seconds_left), 60)
    return (
        f"Sweep {progress.iteration} of {bound}{progress.end}: "
        f"{counted(progress.n_components, noun)}, {bound}{minutes}:{seconds:02} left"
    )


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "s")
