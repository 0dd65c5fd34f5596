"""Run stickbreak beside its rivals, and score everyone the same way."""

import argparse
import os
import platform
import re
from pathlib import Path

from benchmarks import (
    choices,
    clusters,
    commands,
    cores,
    effects,
    finishing,
    footprint,
    gpu,
    hdp,
    meaning,
    readability,
    reading,
    report,
    scale,
    steadiness,
    tables,
    topics,
    updates,
)
from benchmarks.datasets import Datasets, MissingError

TIMED = {
    "commands": (commands.from_file_to_report,),
    **{f"rivals-{name}": (readability.beside_rivals, name) for name in ("bbc", "lounge")},
    **{f"sweeps-{n}": (topics.sweep_speed, n) for n in (20, 100, 1000)},
    "sweeps-threads": (topics.sweep_speed, 100, 2),
    **{f"quality-{name}": (topics.time_to_quality, name) for name in ("ap", "kos", "nips")},
    "transform": (topics.transform_speed,),
    "variational": (topics.variational,),
    "hdp-lda": (hdp.beside_lda,),
    "first-release": (cores.beside_first_release,),
    "cores-topics": (cores.command,),
    "cores-lda": (cores.lda,),
    "short-texts": (clusters.short_texts,),
    "meaning": (meaning.beside_bertopic,),
    "many-points": (clusters.many_points,),
    "tables-large": (tables.large,),
    "classify-text": (choices.newsgroups,),
    "reading": (reading.reading_speed,),
    "reading-growth": (reading.reading_growth,),
    "report-sotu": (report.speeches,),
    "report-large": (report.large_page,),
    "report-responses": (report.responses,),
    "edits": (finishing.edits,),
    "effects-speed": (effects.speed,),
    "many-tokens": (scale.many_tokens,),
    "many-texts": (scale.many_texts,),
    "stopping": (scale.stopping,),
    "workers": (scale.two_workers,),
    "gpu-sweeps": (gpu.sweeps,),
    "gpu-fits": (gpu.whole_fits,),
    "gpu-large": (gpu.large,),
    "startup": (footprint.startup,),
    "apply": (footprint.apply_one,),
}
SEEDED = {  # Every run of these gives the same figures.
    "equal-sweeps": (cores.equal_sweeps,),
    "sample-first": (cores.sample_search,),
    **{f"hdp-{name}": (hdp.two_starts, name) for name in ("ap", "kos", "20ng")},
    "hdp-planted": (hdp.planted_topics,),
    "hdp-shuffled": (hdp.shuffled_words,),
    "hdp-update": (hdp.command_and_update,),
    "small-counts": (steadiness.small_counts,),
    "noise": (steadiness.noise,),
    "interval": (steadiness.interval,),
    "seed-words": (steadiness.seed_words,),
    "cluster": (clusters.commands,),
    "update-few": (updates.few_at_a_time,),
    "update-new-subject": (updates.new_subject,),
    "update-drift": (updates.drift,),
    "novelty": (clusters.novelty,),
    "meaning-repeats": (meaning.near_repeats,),
    "meaning-novelty": (meaning.novelty,),
    "meaning-classes": (meaning.classes,),
    "gaussians": (clusters.gaussians,),
    "tables-labelled": (tables.labelled,),
    "tables-overlapping": (tables.overlapping,),
    "choose-k": (choices.planted_k,),
    "classify-numbers": (choices.numbers,),
    "german": (reading.german,),
    "false-claims": (report.false_claims,),
    "uneven-spreads": (report.uneven_spreads,),
    "planted-difference": (report.planted_difference,),
    "split": (finishing.splits,),
    "areas": (finishing.areas,),
    "like": (finishing.likeness,),
    "effects": (effects.calibration,),
    "effects-small-clusters": (effects.small_clusters,),
    "memory": (footprint.sampler_memory,),
}
BENCHMARKS = TIMED | SEEDED
_FIGURE = re.compile(r"-?\d+\.?\d*")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--runs", type=int, default=3, choices=(1, 3, 5), help="of a timed one")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in options.names or BENCHMARKS:
        run, *arguments = BENCHMARKS[name]
        print(f"\n## {name}: {run.__doc__}", flush=True)
        try:
            n_runs = options.runs if name in TIMED else 1
            runs = [list(run(Datasets(options.data), *arguments)) for _ in range(n_runs)]
        except MissingError as missing:
            print(f"Skipped: {missing}")
        else:
            print_table(
                {column: median_and_range([row[column] for row in rows]) for column in rows[0]}
                for rows in zip(*runs, strict=True)
            )


def median_and_range(cells):
    """One cell for what an odd number of runs gave, such as "2.0× (1.9–2.3)"."""
    figures = [_FIGURE.match(str(cell)) for cell in cells]
    if len(set(map(str, cells))) == 1 or not all(figures):
        return "; ".join(dict.fromkeys(map(str, cells)))
    figures.sort(key=lambda figure: float(figure[0]))
    return f"{figures[len(figures) // 2].string} ({figures[0][0]}–{figures[-1][0]})"


def print_table(rows):
    """Print dictionaries as Markdown; new keys start a new table."""
    columns = None
    for row in rows:
        if list(row) != columns:
            columns = list(row)
            print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    main()
