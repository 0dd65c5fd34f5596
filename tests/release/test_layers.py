"""A folder imports only from those below it."""

import ast
from pathlib import Path

import pytest

import stickbreak

PACKAGE = Path(stickbreak.__file__).parent
FOLDERS = [
    "cli",
    "analysis",
    "report",
    "evaluation",
    "models",
    "fitted",
    "distributed",
    "inference",
    "kernels",
    "sources",
    "text",
    "probability",
]


def rank(name):
    """The modules beside the folders are below them all."""
    return FOLDERS.index(name) if name in FOLDERS else len(FOLDERS)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_every_folder_has_its_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(FOLDERS)


@pytest.mark.parametrize("folder", [*FOLDERS, "."])
def test_imports_go_down(folder):
    paths = set(PACKAGE.glob("[!_]*.py") if folder == "." else (PACKAGE / folder).rglob("*.py"))
    upward = [
        (path.name, name)
        for path in paths
        for name in imported(path)
        if name.startswith("stickbreak.") and rank(name.split(".")[1]) < rank(folder)
    ]
    assert paths
    assert upward == []
