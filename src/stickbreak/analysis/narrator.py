"""Notes and progress, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

from stickbreak.inference.driver import Progress
from stickbreak.wording import counted

_SECONDS_BETWEEN_LINES = 5.0


class Narrator:
    def __init__(self, quiet: bool) -> None:
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
        )

    def say(self, sentence: str) -> None:
        self._console.print(sentence)

    @contextmanager
    def following(self, noun: str) -> Iterator[Callable[[Progress], None]]:
        """Give a callback that shows a bar on a terminal, and an occasional line in a log."""
        from rich import progress as bars  # `apply` needs no bar.

        console, due = self._console, 0.0
        live = (console.is_terminal or console.is_jupyter) and not console.quiet
        columns = bars.BarColumn(), bars.TextColumn("{task.description}")
        bar = bars.Progress(*columns, console=console, transient=True, redirect_stdout=False)
        task = bar.add_task("Starting", total=None)

        def show(progress: Progress) -> None:
            nonlocal due
            line = _describe(progress, noun)
            bar.update(task, description=line, completed=progress.iteration, total=progress.end)
            settled = (
                progress.iteration > 10 or progress.step_name != "Sweep"
            )  # So the pace is known.
            if not live and settled and time.monotonic() >= due:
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
        f"{progress.step_name} {progress.iteration} of {bound}{progress.end}: "
        f"{counted(progress.n_components, noun)}, {bound}{minutes}:{seconds:02} left"
    )
