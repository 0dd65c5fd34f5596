"""What one command works with: its threads, its memory budget, and standard error for its notes."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from rich.console import Console

from stickbreak.analysis.options import MachineOptions
from stickbreak.analysis.output.folder import nearest_existing
from stickbreak.errors import InputError
from stickbreak.inference.driver import Progress
from stickbreak.kernels.compiler import compiling_on, on_compilation
from stickbreak.memory import within_budget
from stickbreak.models.base import AnyEstimator
from stickbreak.parallel.processes import Processes, helped_by
from stickbreak.parallel.threads import Threads
from stickbreak.validation import n_threads
from stickbreak.wording import counted, harmless

_COMPILING = "Compiling for this processor. This happens once for each kind of model."
_SECONDS_BETWEEN_LINES = 5.0


class Workspace:
    def __init__(self, machine: MachineOptions) -> None:
        n_cores, quiet = n_threads(machine.jobs), bool(machine.quiet)
        self.threads, self.processes = Threads(n_cores), Processes(n_cores)
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
        )

    def use(self, device: str, estimator: AnyEstimator) -> None:
        """Have a model give its answers on a device."""
        if device != "cpu" and "device" not in estimator.get_params(deep=False):
            raise InputError("Only LDA and the HDP run on a GPU; drop --device.")
        self.threads.device = device

    def say(self, sentence: str) -> None:
        self._console.print(harmless(sentence))

    @contextmanager
    def progress(self, noun: str) -> Iterator[Callable[[Progress], None]]:
        """Give a callback for the steps of a fit."""
        with self._bar() as show:
            yield lambda at: show(_describe(at, noun), at.iteration, at.end, at.pace_is_known)

    @contextmanager
    def counting(self, step: str, total: int) -> Iterator[Callable[[int], None]]:
        """Give a callback for how many of some like steps are done."""
        start = time.monotonic()

        def advance(done: int) -> None:
            seconds = time.monotonic() - start
            left = f", {_clock(seconds * (total - done) / done)} left" if done else ""
            show(f"{step} {done:,} of {total:,}{left}", done, total, seconds > 1 and done < total)

        with self._bar() as show:
            yield advance

    @contextmanager
    def _bar(self) -> Iterator[Callable[[str, int, int, bool], None]]:
        """A bar on a terminal, and an occasional line in a log."""
        from rich import progress as bars  # `apply` seldom needs a bar.

        console, due = self._console, 0.0
        live = (console.is_terminal or console.is_jupyter) and not console.quiet
        columns = bars.BarColumn(), bars.TextColumn("{task.description}")
        bar = bars.Progress(*columns, console=console, transient=True, redirect_stdout=False)
        task = bar.add_task("Starting", total=None)

        def show(line: str, done: int, total: int, is_worth_a_line: bool) -> None:
            nonlocal due
            bar.update(task, description=line, completed=done, total=total)
            if not live and is_worth_a_line and time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                self.say(line)

        with bar if live else nullcontext():
            yield show


@contextmanager
def working(machine: MachineOptions, output: Path | None = None) -> Iterator[Workspace]:
    """Scratch files go beside the output, since the system's own folder may lie in memory."""
    work = Workspace(machine)
    budget = within_budget(machine.memory, output and nearest_existing(output))
    compilers = Processes(work.threads.n_threads - 1)  # Reading must not wait behind them.
    with ExitStack() as stack:
        for context in (work.threads, budget, on_compilation(lambda: work.say(_COMPILING))):
            stack.enter_context(context)
        stack.enter_context(work.processes)
        # In a packaged application `sys.executable` is that application, and no interpreter.
        if work.threads.n_threads > 1 and not hasattr(sys, "frozen"):
            stack.enter_context(helped_by(work.processes))
            stack.enter_context(compiling_on(stack.enter_context(compilers)))
        yield work


def _describe(progress: Progress, noun: str) -> str:
    bound = "" if progress.end_is_known else "at most "
    return (
        f"{progress.step_name} {progress.iteration} of {bound}{progress.end}: "
        f"{counted(progress.n_components, noun)}, {bound}{_clock(progress.seconds_left)} left"
    )


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))
