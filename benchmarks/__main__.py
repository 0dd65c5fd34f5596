"""Run stickbreak beside its rivals, and score everyone the same way."""

import argparse
import os
import platform
from pathlib import Path

from benchmarks import footprint, hdp, topics
from benchmarks.datasets import Datasets, MissingError

BENCHMARKS = {
    "sweeps": topics.sweep_speed,
    "hdp": hdp.default_fit,
    "hdp-starts": hdp.two_starts,
    "hdp-planted": hdp.planted_topics,
    "hdp-shuffled": hdp.shuffled_words,
    "hdp-interval": hdp.interval,
    "hdp-lda": hdp.beside_lda,
    "hdp-update": hdp.command_and_update,
    "memory": footprint.sampler_memory,
    "startup": footprint.startup,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in options.names or BENCHMARKS:
        print(f"\n## {name}: {BENCHMARKS[name].__doc__}\n")
        try:
            print_table(BENCHMARKS[name](Datasets(options.data)))
        except MissingError as missing:
            print(f"Skipped: {missing}")


def print_table(rows):
    """Print dictionaries as Markdown while they arrive; new keys start a new table."""
    columns = None
    for row in rows:
        if list(row) != columns:
            columns = list(row)
            print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    main()
