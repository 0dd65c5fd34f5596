"""What one command works with: its threads, its memory budget, and standard error for its notes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from rich.console import Console

from stickbreak.analysis.options import MachineOptions
from stickbreak.analysis.output.folder import nearest_existing
from stickbreak.inference.driver import Progress
from stickbreak.inference.threads import Threads
from stickbreak.kernels.compiler import on_compilation
from stickbreak.memory import within_budget
from stickbreak.validation import n_threads
from stickbreak.wording import counted, harmless

_COMPILING = "Compiling for this processor. This happens once for each kind of model."
_SECONDS_BETWEEN_LINES = 5.0


class Workspace:
    def __init__(self, machine: MachineOptions) -> None:
        self.threads, quiet = Threads(n_threads(machine.jobs)), bool(machine.quiet)
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
        )

    def say(self, sentence: str) -> None:
        self._console.print(harmless(sentence))

    @contextmanager
    def progress(self, noun: str) -> Iterator[Callable[[Progress], None]]:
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
            if not live and progress.pace_is_known and time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                self.say(line)

        with bar if live else nullcontext():
            yield show


@contextmanager
def working(machine: MachineOptions, output: Path | None = None) -> Iterator[Workspace]:
    """Scratch files go beside the output, since the system's own folder may lie in memory."""
    work = Workspace(machine)
    budget = within_budget(machine.memory, output and nearest_existing(output))
    with work.threads, budget, on_compilation(lambda: work.say(_COMPILING)):
        yield work


def _describe(progress: Progress, noun: str) -> str:
    bound = "" if progress.end_is_known else "at most "
    minutes, seconds = divmod(round(progress.seconds_left), 60)
    return (
        f"{progress.step_name} {progress.iteration} of {bound}{progress.end}: "
        f"{counted(progress.n_components, noun)}, {bound}{minutes}:{seconds:02} left"
    )
