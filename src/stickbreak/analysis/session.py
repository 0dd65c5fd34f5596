"""What holds for the length of one command: its memory budget, and where its notes go."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stickbreak.analysis.folder import nearest_existing
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.options import Machine, memory_budget
from stickbreak.kernels.compiler import on_compilation
from stickbreak.memory import within_budget

_NOTICE = "Compiling for this processor. This happens once for each kind of model."


@contextmanager
def working(options: Machine, output: Path | None = None) -> Iterator[Narrator]:
    """Scratch files go beside the output, since the system's own folder may lie in memory."""
    narrator, disk = Narrator(bool(options.get("quiet"))), output and nearest_existing(output)
    with within_budget(memory_budget(options), disk), on_compilation(lambda: narrator.say(_NOTICE)):
        yield narrator
