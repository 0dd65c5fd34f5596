"""Parquet, through DuckDB, which unlike pyarrow leaves the behaviour of pandas alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

from stickbreak.errors import InputError
from stickbreak.memory import require_memory
from stickbreak.sources.archives import File, check_unpacked_size
from stickbreak.sources.table import Settings, Table

_BYTES_A_CELL = 60
_SIZES = "SELECT sum(total_uncompressed_size), sum(num_values) FROM parquet_metadata(?)"
_CELLS = "SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM read_parquet(?, hive_partitioning = false)"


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
                names = database.read_parquet(str(path), hive_partitioning=False).columns
                rows = database.execute(_CELLS, [str(path)]).fetchall()
        except (duckdb.Error, UnicodeError):
            raise InputError(f"{file} is damaged or is not Parquet; copy it again.") from None
    return Table.of_strings(names, rows, encoding=None)
