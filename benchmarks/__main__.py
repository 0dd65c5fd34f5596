"""Run stickbreak beside its rivals, and score everyone the same way."""

import argparse
import os
import platform
from pathlib import Path

from benchmarks import (
    choices,
    clusters,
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

BENCHMARKS = {
    "sweeps-20": (topics.sweep_speed, 20),
    "sweeps-100": (topics.sweep_speed, 100),
    "sweeps-1000": (topics.sweep_speed, 1000),
    "sweeps-threads": (topics.sweep_speed, 100, 2),
    "first-release": (cores.beside_first_release,),
    "cores-topics": (cores.command,),
    "cores-lda": (cores.lda,),
    "equal-sweeps": (cores.equal_sweeps,),
    "sample-first": (cores.sample_search,),
    **{f"quality-{name}": (topics.time_to_quality, name) for name in ("ap", "kos", "nips")},
    "transform": (topics.transform_speed,),
    "variational": (topics.variational,),
    **{f"hdp-{name}": (hdp.two_starts, name) for name in ("ap", "kos", "20ng")},
    "hdp-planted": (hdp.planted_topics,),
    "hdp-shuffled": (hdp.shuffled_words,),
    "hdp-lda": (hdp.beside_lda,),
    "hdp-update": (hdp.command_and_update,),
    **{
        f"readable-{name}": (readability.readability, name)
        for name in ("bbc", "20ng", "sotu", "lounge")
    },
    "small-counts": (steadiness.small_counts,),
    "noise": (steadiness.noise,),
    "interval": (steadiness.interval,),
    "seed-words": (steadiness.seed_words,),
    "short-texts": (clusters.short_texts,),
    "cluster": (clusters.commands,),
    "update-few": (updates.few_at_a_time,),
    "update-new-subject": (updates.new_subject,),
    "update-drift": (updates.drift,),
    "novelty": (clusters.novelty,),
    "meaning": (meaning.beside_bertopic,),
    "meaning-repeats": (meaning.near_repeats,),
    "meaning-novelty": (meaning.novelty,),
    "meaning-classes": (meaning.classes,),
    "gaussians": (clusters.gaussians,),
    "many-points": (clusters.many_points,),
    "tables-labelled": (tables.labelled,),
    "tables-overlapping": (tables.overlapping,),
    "tables-large": (tables.large,),
    "choose-k": (choices.planted_k,),
    "classify-text": (choices.newsgroups,),
    "classify-numbers": (choices.numbers,),
    "reading": (reading.reading_speed,),
    "reading-growth": (reading.reading_growth,),
    "german": (reading.german,),
    "report-sotu": (report.speeches,),
    "report-large": (report.large_page,),
    "report-responses": (report.responses,),
    "false-claims": (report.false_claims,),
    "uneven-spreads": (report.uneven_spreads,),
    "planted-difference": (report.planted_difference,),
    "edits": (finishing.edits,),
    "split": (finishing.splits,),
    "areas": (finishing.areas,),
    "like": (finishing.likeness,),
    "effects": (effects.calibration,),
    "effects-small-clusters": (effects.small_clusters,),
    "effects-speed": (effects.speed,),
    "many-tokens": (scale.many_tokens,),
    "many-texts": (scale.many_texts,),
    "stopping": (scale.stopping,),
    "workers": (scale.two_workers,),
    "gpu-sweeps": (gpu.sweeps,),
    "gpu-fits": (gpu.whole_fits,),
    "gpu-large": (gpu.large,),
    "memory": (footprint.sampler_memory,),
    "startup": (footprint.startup,),
    "apply": (footprint.apply_one,),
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
        run, *arguments = BENCHMARKS[name]
        print(f"\n## {name}: {run.__doc__}", flush=True)
        try:
            print_table(run(Datasets(options.data), *arguments))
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
