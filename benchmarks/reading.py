"""How fast files become a corpus, and whether the language is handled."""

import gzip
import json
import tracemalloc
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.rivals import timed
from stickbreak.analysis.data.source import expect_text
from stickbreak.analysis.options import MachineOptions
from stickbreak.analysis.workspace import working
from stickbreak.errors import StickbreakWarning
from stickbreak.sources import read_documents
from stickbreak.text import describe, learn_preparation
from stickbreak.text.prose.residue import repaired


def ours(path):
    with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
        return learn_preparation(repaired(read_documents(path).texts), passage_words=300)


def with_helpers(path):
    with working(MachineOptions.parse({})):
        expect_text([path])
        return ours(path)


def count_vectorizer(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    CountVectorizer(stop_words="english", min_df=5, max_df=0.7).fit_transform(texts)


def peak_bytes(path):
    tracemalloc.start()
    ours(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def reading_speed(data):
    """from 20ng.jsonl.gz to a corpus; target: 1.5 µs a token on two cores"""
    path, removed = data.path("20ng.jsonl.gz"), ours(data.path("20ng.jsonl.gz"))[2]
    n_kept = removed.tokens_read - removed.function_tokens - removed.rare_tokens
    for read in (with_helpers, ours, count_vectorizer):
        seconds = timed(read, path)
        yield {
            "reader": {"ours": "one core"}.get(read.__name__, read.__name__),
            "seconds": f"{seconds:.1f}",
            "µs a token kept": f"{1e6 * seconds / n_kept:.2f}",
            "µs a word read": f"{1e6 * seconds / removed.tokens_read:.2f}",
        }


def reading_growth(data):
    """ten copies of 20ng against one; target: 12 times the time and the traced peak memory"""
    once = data.path("20ng.jsonl.gz")
    with TemporaryDirectory() as folder:
        tenfold = Path(folder, once.name)
        tenfold.write_bytes(once.read_bytes() * 10)
        seconds = [timed(ours, path) for path in (once, tenfold)]
        peaks = [peak_bytes(path) for path in (once, tenfold)]
    for copies, taken, peak in zip((1, 10), seconds, peaks, strict=True):
        yield {
            "copies": copies,
            "seconds": f"{taken:.1f}",
            "time ratio": f"{taken / seconds[0]:.1f}",
            "peak MB": round(peak / 1e6),
            "memory ratio": f"{peak / peaks[0]:.1f}",
        }


def german(data):
    """gnad_de with no options; target: German, and no function word among the commonest kept"""
    texts = read_documents(data.path("gnad_de.jsonl.gz")).texts
    account = describe(*learn_preparation(texts), texts)
    yield {"language": account["language"], "commonest": " ".join(account["kept"]["commonest"])}
