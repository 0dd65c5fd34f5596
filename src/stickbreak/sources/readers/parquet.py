"""Parquet, through DuckDB, which unlike pyarrow leaves the behaviour of pandas alone."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from stickbreak.errors import InputError
from stickbreak.memory import require_memory
from stickbreak.sources.archives import File, check_unpacked_size
from stickbreak.sources.cells.columns import mended
from stickbreak.sources.table import Settings, Table

_BYTES_A_CELL = 60
_SIZES = "SELECT sum(total_uncompressed_size), sum(num_values) FROM parquet_metadata(?)"
_PANDAS_TYPES = "SELECT value FROM parquet_kv_metadata(?) WHERE key = 'pandas'"


def read_parquet(file: File, settings: Settings) -> Table:
    import duckdb

    # A copy, since the file may come from a pipe or a zip, and DuckDB reads names as patterns.
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        path.write_bytes(file.data)
        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                [(n_bytes, n_cells)] = database.execute(_SIZES, [str(path)]).fetchall()
                check_unpacked_size(file, n_bytes or 0)
                require_memory(_BYTES_A_CELL * (n_cells or 0), f"Reading {file}")
                stored = database.read_parquet(str(path), hive_partitioning=False)
                names, are_bytes = stored.columns, [str(kind) == "BLOB" for kind in stored.types]
                cells = (
                    f"coalesce(#{place}{'' if is_bytes else '::VARCHAR'}, '')"
                    for place, is_bytes in enumerate(are_bytes, 1)
                )
                rows = stored.project(", ".join(cells)).fetchall()
                pandas_types = database.execute(_PANDAS_TYPES, [str(path)]).fetchone()
        except (duckdb.Error, UnicodeError):
            raise InputError(f"{file} is damaged or is not Parquet; copy it again.") from None
    table = Table.of_strings(names, rows, encoding=None)
    for name in table.frame.columns[are_bytes]:  # Hive and Impala write text so.
        table.frame[name] = table.frame[name].map(mended).astype(object)
    if pandas_types:
        _spell_periods(table.frame, pandas_types[0])
    return table


def _spell_periods(frame: pd.DataFrame, pandas_types: bytes) -> None:
    """pandas stores a period as its number since 1970, and the unit in a note of its own."""
    with suppress(ValueError, LookupError, TypeError, OverflowError):  # Any program may write it.
        for column in json.loads(pandas_types)["columns"]:
            if str(column["numpy_type"]).startswith("period["):
                name, unit = column["field_name"], column["numpy_type"][len("period[") : -1]
                filled = frame[name] != ""
                periods = pd.PeriodIndex.from_ordinals(
                    list(map(int, frame[name][filled])), freq=unit
                )
                frame.loc[filled, name] = periods.start_time.astype(str)
