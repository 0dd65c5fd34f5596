"""Edits beside the fit that they spare, areas beside labels, and likeness beside TF-IDF."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score

import stickbreak as sb
from benchmarks.datasets import planted
from benchmarks.rivals import timed

EDITS = {"merge": (3, 7), "split": (4,), "drop": (9,), "remove-words": ("film", "game")}


def source(data, name):
    return data.path(f"{name}.jsonl.gz", f"{name}.csv.gz")


def command(*arguments):
    line = [sys.executable, "-m", "stickbreak", *map(str, arguments), "--quiet"]
    return timed(subprocess.run, line, check=True, capture_output=True)


def call(folder, edit, *arguments):
    analysis = sb.load(folder)
    getattr(analysis, edit.replace("-", "_"))(*arguments, quiet=True)
    analysis.save(folder)


def fewest_kept(before, after, touched):
    """Of an untouched topic's ten words. A topic that listed a removed word is touched."""
    earlier, later = (t.set_index("id")["words"].map(str.split).map(set) for t in (before, after))
    ids = [id for id in earlier.index if id not in touched and earlier[id].isdisjoint(touched)]
    return 10 - max(len(earlier[id] - later[id]) for id in ids)


def edits(data):
    """an edit's time over the fit's, with loading and saving"""
    for name in ("bbc", "20ng"):
        with TemporaryDirectory() as place:
            fit, copy = Path(place, "fit"), Path(place, "copy")
            as_command = command("topics", source(data, name), "-o", fit)
            as_call = timed(sb.topics, source(data, name), output=fit, force=True, quiet=True)
            yield {
                "data": name,
                "fit as a call": f"{as_call:.0f} s",
                "as a command": f"{as_command:.0f} s",
            }
            for edit, arguments in EDITS.items():
                shutil.rmtree(copy, ignore_errors=True)
                shutil.copytree(fit, copy)
                calls, undoing = timed(call, copy, edit, *arguments), timed(call, copy, "undo")
                commands = command(edit, copy, *arguments)
                yield {
                    "edit": edit,
                    "as a call": f"{calls / as_call:.2f}",
                    "its undo": f"{undoing / as_call:.2f}",
                    "as a command": f"{commands / as_command:.2f}",
                    "fewest words kept": fewest_kept(
                        sb.load(fit).topics, sb.load(copy).topics, arguments
                    ),
                }


def splits(_):
    """planted topics that LDA finds with too few, and after a split of each is tried, by seed"""
    counts, truth = planted(10)
    words = [f"w{n}" for n in range(counts.shape[1])]

    def n_found(analysis):
        columns = [int(word[1:]) for word in analysis.vocabulary]
        overlaps = np.sqrt(truth[:, columns]) @ np.sqrt(analysis.model.topic_word_).T
        return int((overlaps.max(axis=1) > 0.9).sum())

    for seed in range(5):
        options = {"vocabulary": words, "common_words": "keep", "max_share": 1, "quiet": True}
        analysis = sb.topics(counts, k=7, seed=seed, **options)
        before = n_found(analysis)
        for id in range(7):
            with suppress(sb.InputError):  # Nothing shows that it has parts.
                analysis.split(id, quiet=True)
        yield {
            "seed": seed,
            "found of 10": before,
            "after": n_found(analysis),
            "topics": len(analysis.topics),
        }


def areas(data):
    """AMI of the rows' areas with their labels, cut at the number of labels, over three seeds"""
    for task, name in ((sb.topics, "bbc"), (sb.topics, "20ng"), (sb.cluster, "searchsnippets")):
        n_labels, scores, chosen = data.table(name)["label"].nunique(), [], []
        for seed in range(3):
            analysis = task(source(data, name), seed=seed, quiet=True)
            chosen.append(str(len(analysis.areas)))
            analysis.report(areas=n_labels)
            rows = analysis.documents.dropna(subset="area")
            scores.append(f"{adjusted_mutual_info_score(rows['label'], rows['area']):.3f}")
        yield {
            "data": name,
            "areas": n_labels,
            "AMI": ", ".join(scores),
            "chosen by default": ", ".join(chosen),
        }


def likeness(data, n_asked=300):
    """how often the five rows most like one share its label"""
    for task, name in ((sb.topics, "20ng"), (sb.topics, "bbc"), (sb.cluster, "stackoverflow")):
        table, analysis = data.table(name), task(source(data, name), quiet=True)
        labels, ids = table["label"].to_numpy(), analysis.documents["id"]
        usable = np.flatnonzero(analysis.documents["status"] == "ok")
        asked, ours = np.random.default_rng(0).permutation(usable)[:n_asked], []
        for row in asked:
            ours += list(analysis.find(like=ids[row], n=5, quiet=True)["label"] == labels[row])
        found = {"data": name, "--like": f"{np.mean(ours):.3f}"}
        tuned = {"stop_words": "english", "sublinear_tf": True}
        for rival, settings in {"TF-IDF": {}, "with stop words and log counts": tuned}.items():
            vectors = TfidfVectorizer(**settings).fit_transform(table["text"])
            cosines = (vectors[asked] @ vectors.T).toarray()
            cosines[np.arange(len(asked)), asked] = -1
            nearest = np.argpartition(-cosines, 5)[:, :5]
            found[rival] = f"{np.mean(labels[nearest] == labels[asked, None]):.3f}"
        yield found
