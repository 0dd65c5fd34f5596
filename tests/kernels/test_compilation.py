"""Kernels in fresh processes: the cache on disk."""

import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from types import FunctionType

import pytest

import stickbreak
from stickbreak.kernels.compiler import kernel, on_compilation

PROBE = """
from stickbreak.kernels.compiler import on_compilation
from stickbreak.kernels.randomness import uniform
with on_compilation(lambda: print("compiled")):
    uniform(1, 2)
"""


def python(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def package(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(stickbreak.__file__).parent, tmp_path / "stickbreak", ignore=ignore)


def test_kernels_compile_once_and_again_after_any_kernel_file_changes(package, tmp_path):
    variables = {"PYTHONPATH": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    assert python("-c", PROBE, **variables) == "compiled\n"
    assert python("-c", PROBE, **variables) == ""
    (package / "kernels/nested").mkdir()
    (package / "kernels/nested/helper.py").write_text("# changed\n")
    assert python("-c", PROBE, **variables) == "compiled\n"


def test_a_spoilt_cache_is_compiled_again_and_mended(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))

    def is_compiled():
        compilations = []
        with on_compilation(lambda: compilations.append(1)):
            assert kernel(fresh_copy(doubled))(21) == 42
        return bool(compilations)

    assert [is_compiled(), is_compiled()] == [True, False]
    for pattern, spoilt in product(["*.nbi", "*.nbc"], [b"", b"\x80\x05nonsense"]):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(spoilt)
        assert [is_compiled(), is_compiled()] == [True, False]


def doubled(n):
    return 2 * n


def fresh_copy(function):
    return FunctionType(function.__code__, function.__globals__)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache folder as Linux does")
def test_kernels_work_with_nowhere_to_cache(package, tmp_path):
    blocker = package / "kernels/__pycache__"
    blocker.touch()
    variables = {"PYTHONPATH": tmp_path, "NUMBA_CACHE_DIR": blocker, "XDG_CACHE_HOME": blocker}
    assert [python("-c", PROBE, **variables) for _ in range(2)] == ["compiled\n"] * 2
