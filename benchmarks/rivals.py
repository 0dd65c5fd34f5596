"""LDA by each tool, which returns its topics and its seconds.

The priors are the same fixed ones and the topics are the last sample's. With `learn`, each tool
fits its priors and gives its own default estimate.
"""

import gzip
import importlib.util
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import stickbreak as sb

DOC_PRIOR, WORD_PRIOR, SEED = 0.1, 0.01, 1


def clocked(function, *arguments, **keywords):
    """Return a call's result, and its seconds."""
    started = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - started


def timed(function, *arguments, **keywords):
    return clocked(function, *arguments, **keywords)[1]


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_and_stop_workers, function, *arguments).result()


def _and_stop_workers(function, *arguments):
    """joblib's would keep the process waiting for five minutes."""
    try:
        return function(*arguments)
    finally:
        for worker in multiprocessing.active_children():
            worker.terminate()


def token_lists(counts):
    rng = np.random.default_rng(0)
    return [[f"w{w}" for w in rng.permutation(np.repeat(row.indices, row.data))] for row in counts]


def in_column_order(topics, vocabulary):
    return np.asarray(topics)[:, np.argsort([int(word[1:]) for word in vocabulary])]


def stickbreak(train, n_topics, sweeps, threads, learn=False):
    """The whole of `fit` is timed, once the kernels are loaded."""
    model = sb.LDA(n_topics, tol=0, n_jobs=threads, random_state=SEED)
    if not learn:
        priors = {"doc_topic_prior": DOC_PRIOR, "topic_word_prior": WORD_PRIOR}
        model.set_params(**priors, learn_priors=False, average=False)
    model.set_params(max_iter=30).fit(train[:10])
    model.set_params(max_iter=3).fit(train)  # A large corpus has kernels of its own.
    seconds = timed(model.set_params(max_iter=sweeps).fit, train)
    return model.topic_word_, seconds


def tomotopy(train, n_topics, sweeps, threads, learn=False):
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=DOC_PRIOR, eta=WORD_PRIOR, seed=SEED)
    model.optim_interval, model.burn_in = 10 * learn, 50
    for document in token_lists(train):
        model.add_doc(document)
    with warnings.catch_warnings(action="ignore"):  # That threads make it irreproducible.
        seconds = timed(model.train, sweeps, workers=threads)
    topics = [model.get_topic_word_dist(k) for k in range(model.k)]
    return in_column_order(topics, model.used_vocabs), seconds


def topica(train, n_topics, sweeps, threads, learn=False):
    import topica

    corpus = topica.Corpus.from_documents(token_lists(train))
    model = topica.LDA(
        n_topics,
        alpha_sum=DOC_PRIOR * n_topics,
        beta=WORD_PRIOR,
        seed=SEED,
        num_threads=threads,
        optimize_interval=10 * learn,
        burn_in=50,
        sampler="sparse",
    )
    last_sample = {} if learn else {"num_samples": 1, "sample_interval": 1}
    seconds = timed(
        model.fit, corpus, iters=sweeps, progress=False, keep_theta_draws=False, **last_sample
    )
    return in_column_order(model.topic_word, model.vocabulary), seconds


def run_mallet(arguments, folder):
    subprocess.run(["mallet", *arguments.split()], cwd=folder, check=True, capture_output=True)


def mallet(train, n_topics, sweeps, threads, learn=False):
    """Starting Java, loading and writing are timed by a run of no sweeps, and taken off."""
    with tempfile.TemporaryDirectory() as folder:
        run = partial(run_mallet, folder=folder)
        lines = (f"{d}\tx\t{' '.join(words)}\n" for d, words in enumerate(token_lists(train)))
        Path(folder, "in.txt").write_text("".join(lines))
        run(r"import-file --input in.txt --output in.mallet --keep-sequence --token-regex \S+")
        command = (
            f"train-topics --input in.mallet --num-topics {n_topics} --num-threads {threads} "
            f"--alpha {DOC_PRIOR * n_topics} --beta {WORD_PRIOR} --random-seed {SEED} "
            f"--optimize-interval {10 * learn} --optimize-burn-in 50 --output-state state.gz "
            "--show-topics-interval 0 --word-topic-counts-file counts.txt --num-iterations"
        )
        overhead = timed(run, f"{command} 0")
        seconds = timed(run, f"{command} {sweeps}") - overhead
        with gzip.open(Path(folder, "state.gz"), "rt") as state:
            prior = next(float(line.split(":")[1]) for line in state if line.startswith("#beta"))
        topics = np.full((n_topics, train.shape[1]), prior)
        for line in Path(folder, "counts.txt").read_text().splitlines():
            _, word, *cells = line.split()
            for topic, count in (map(int, cell.split(":")) for cell in cells):
                topics[topic, int(word[1:])] += count
    return topics, seconds


def installed(*rivals):
    """Keep the rivals that can run here, and say which cannot."""
    found = []
    for rival in rivals:
        name = rival.__name__
        if shutil.which(name) if name == "mallet" else importlib.util.find_spec(name):
            found.append(rival)
        else:
            print(f"Skipping {name}, which is not installed.")
    return found


def command_seconds(*arguments, **keywords):
    """Time a fresh Python process."""
    command = [sys.executable, *map(str, arguments)]
    return timed(subprocess.run, command, check=True, capture_output=True, **keywords)
