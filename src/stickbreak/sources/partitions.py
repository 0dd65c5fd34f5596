"""One table in many files, as Spark, Hive and Arrow write it: year=2024/part-00000.parquet."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

import pandas as pd

from stickbreak.errors import InputError

_PART = re.compile(r"part-(?:[mr]-)?\d{5}(?:-.*|\.(?!txt|md|htm).*)?")  # Not a chapter.
_BOOKKEEPING = re.compile(
    r"_SUCCESS|_temporary|_(?:common_|spark_)?metadata|_(?:started|committed)_(?:vacuum)?\d+"
)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_part(name: str) -> bool:
    return bool(_PART.fullmatch(PurePosixPath(name).name))


def is_bookkeeping(name: str) -> bool:
    """Of a file's or a folder's own name."""
    return bool(_BOOKKEEPING.fullmatch(name))


def refuse_versioned(names: Iterable[str], where: str) -> None:
    if any("_delta_log" in name.split("/") for name in names):
        raise InputError(
            f"{where} is a Delta table, whose files also hold deleted and outdated rows; "
            "export it as plain Parquet, or pass it as a DataFrame."
        )


def with_keys(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Add a column for each folder such as year=2024, unless the file itself has that column."""
    pairs = (folder.split("=", 1) for folder in PurePosixPath(name).parts[:-1] if "=" in folder[1:])
    keys = {unquote(key): "" if value == _NO_VALUE else unquote(value) for key, value in pairs}
    new = pd.DataFrame(
        {key: keys[key] for key in keys if key not in frame}, frame.index, dtype=object
    )
    return pd.concat([frame, new], axis=1) if len(new.columns) else frame
