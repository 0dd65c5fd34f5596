import os
import signal
from typing import NamedTuple

import pytest

from stickbreak.cli import main

# A shell that starts the tests in the background has them ignore Ctrl-C, which some send.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")  # `make test-gpu` uses a real device.


def pytest_collection_modifyitems(items):
    """Start with the tests that compile into caches of their own.

    While one worker runs those, another fills the shared cache, so no kernel is compiled twice.
    """
    items.sort(key=lambda item: item.path.name != "test_compilation.py")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line: Outcome(main(line.split()), *capsys.readouterr())
