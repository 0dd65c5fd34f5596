"""Which files of a folder are ours, and whether the user has edited them since."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

RECORD = ".stickbreak.json"

Digests: TypeAlias = Mapping[str, str | None]  # By file, as it was written. None if unknown.

_COMPONENTS = rb"\W*id\W+name\W+share\W+(major|words)"
# A folder of format 1 has no record, and nor has a copy without hidden files. There a file is ours
# if it opens as ours do.
_OPENINGS = {
    **dict.fromkeys(["topics.csv", "clusters.csv", "classes.csv"], _COMPONENTS),
    "words.csv": rb"\W*id\W+rank\W+word\W+probability",
    "documents.csv": rb"\W*id\W+status\W+tokens",
    "confusion.csv": rb"\xef\xbb\xbfactual,",
    "trends.csv": rb"\W*id\W+name\W+period\W+start\W+end",
    "groups.csv": rb"\W*id\W+name\W+group\W+rows\W+units",
    "effects.csv": rb"\W*id\W+name\W+rows\W+units\W+mean",
    "areas.csv": rb"\W*id\W+name\W+share\W+(topics|clusters)\W+words",
    "column_roles.csv": rb"\W*column\W+role\W+modelled",
    "column_profiles.csv": rb"\W*id\W+name\W+column",
    "choose_k.csv": rb"\W*k\W+perplexity\W+perplexity_error",
    "choose_k.svg": rb'<svg [^>]*class="k-curves"',
    "summary.json": rb'\{\s*"model": "\w+",\s*"settings"',
    "report.json": rb'\{"format":\d+,"kind":',
    "report.html": rb"(?s)<!doctype html>.*default-src 'none'; img-src data:; style-src",
}
_OPENINGS |= {
    f"area_{name}.csv": _OPENINGS[f"{name}.csv"] for name in ("trends", "groups", "effects")
}
_OPENING_BYTES = 400


def is_archive(name: str) -> bool:
    """These are ours by their names, and nobody edits them, so they are not recorded."""
    return name.lower().endswith(".sbk")


def own_files(folder: Path) -> Digests:
    """Our tables and pages in a folder."""
    try:
        recorded = dict(json.loads((folder / RECORD).read_bytes())["files"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        recorded = dict.fromkeys(name for name in _OPENINGS if _opens_as_ours(folder / name))
        # `apply` writes such a table too, for the user to keep.
        if "documents.csv" in recorded and not any(folder.glob("*.sbk")):
            del recorded["documents.csv"]
    return {name: written for name, written in recorded.items() if (folder / name).is_file()}


def is_edited(path: Path, own: Digests) -> bool:
    return own[path.name] is not None and own[path.name] != digest(path)


def record_of(own: Digests) -> str:
    return json.dumps({"files": own}, indent=1, sort_keys=True) + "\n"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _opens_as_ours(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return bool(re.match(_OPENINGS[path.name], file.read(_OPENING_BYTES)))
