"""The shape of the package: imports go down, folders are small, and a name means one thing."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import stickbreak

PACKAGE = Path(stickbreak.__file__).parent
FOLDERS = [
    "cli",
    "example_data",
    "analysis",
    "embedding",
    "report",
    "evaluation",
    "models",
    "fitted",
    "distributed",
    "gpu",
    "inference",
    "kernels",
    "table",
    "sources",
    "text",
    "probability",
    "parallel",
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


def test_no_folder_is_crowded():
    sizes = Counter(path.parent for path in PACKAGE.rglob("*.py"))
    assert {folder: n for folder, n in sizes.items() if n > 15} == {}


def test_one_class_has_each_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if type(node) is ast.ClassDef)
    assert [name for name, n in names.items() if n > 1] == []
