from contextlib import nullcontext
from importlib.util import find_spec

import pytest
from gpu_simulator import steadied
from numba import config

collect_ignore_glob = [] if find_spec("numba_cuda") else ["*"]  # It has no build for macOS.


@pytest.fixture(autouse=True)
def steady_simulator():
    with steadied() if config.ENABLE_CUDASIM else nullcontext():
        yield


@pytest.fixture
def everything_is_large(monkeypatch):
    monkeypatch.setattr("stickbreak.inference.tokens._LARGE", 1)
