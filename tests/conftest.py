import gc
import os
import signal
from typing import NamedTuple

import pytest

from stickbreak.cli import main

# A shell that starts the tests in the background has them ignore Ctrl-C, which some send.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")  # `make test-gpu` uses a real device.
os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"  # Nobody reads its samples.
gc.set_threshold(200_000)  # As the command does. Compiling makes objects by the million.


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line: Outcome(main(line.split()), *capsys.readouterr())
