import sys
from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("numba_cuda") else ["*"]  # It has no build for macOS.


@pytest.fixture(autouse=True)
def quick_switching():
    """The simulator's manager spins while it waits for its threads, and would starve them."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr("stickbreak.inference.tokens._LARGE", 1)
