"""LDA by each tool, with the same fixed priors. Each returns its last sample and its seconds."""

import importlib.util
import shutil
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import stickbreak as sb

DOC_PRIOR, WORD_PRIOR, SEED = 0.1, 0.01, 1


def timed(function, *arguments, **keywords):
    started = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - started


def token_lists(counts):
    rng = np.random.default_rng(0)
    return [[f"w{w}" for w in rng.permutation(np.repeat(row.indices, row.data))] for row in counts]


def in_column_order(topics, vocabulary):
    return np.asarray(topics)[:, np.argsort([int(word[1:]) for word in vocabulary])]


def stickbreak(train, n_topics, sweeps, threads):
    """The whole of `fit` is timed, once the kernels are loaded."""
    model = sb.LDA(
        n_topics,
        doc_topic_prior=DOC_PRIOR,
        topic_word_prior=WORD_PRIOR,
        learn_priors=False,
        average=False,
        tol=0,
        n_jobs=threads,
        random_state=SEED,
    )
    model.set_params(max_iter=1).fit(train[:10])
    seconds = timed(model.set_params(max_iter=sweeps).fit, train)
    return model.topic_word_, seconds


def tomotopy(train, n_topics, sweeps, threads):
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=DOC_PRIOR, eta=WORD_PRIOR, seed=SEED)
    model.optim_interval = 0
    for document in token_lists(train):
        model.add_doc(document)
    with warnings.catch_warnings(action="ignore"):  # That threads make it irreproducible.
        seconds = timed(model.train, sweeps, workers=threads)
    topics = [model.get_topic_word_dist(k) for k in range(model.k)]
    return in_column_order(topics, model.used_vocabs), seconds


def topica(train, n_topics, sweeps, threads):
    import topica

    corpus = topica.Corpus.from_documents(token_lists(train))
    model = topica.LDA(
        n_topics,
        alpha_sum=DOC_PRIOR * n_topics,
        beta=WORD_PRIOR,
        seed=SEED,
        num_threads=threads,
        optimize_interval=0,
        sampler="sparse",
    )
    last_sample = {"num_samples": 1, "sample_interval": 1, "keep_theta_draws": False}
    seconds = timed(model.fit, corpus, iters=sweeps, progress=False, **last_sample)
    return in_column_order(model.topic_word, model.vocabulary), seconds


def mallet(train, n_topics, sweeps, threads):
    """Starting Java, loading and writing are timed by a run of no sweeps, and taken off."""
    with tempfile.TemporaryDirectory() as folder:

        def run(arguments):
            command = ["mallet", *arguments.split()]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

        lines = (f"{d}\tx\t{' '.join(words)}\n" for d, words in enumerate(token_lists(train)))
        Path(folder, "in.txt").write_text("".join(lines))
        run(r"import-file --input in.txt --output in.mallet --keep-sequence --token-regex \S+")
        command = (
            f"train-topics --input in.mallet --num-topics {n_topics} --num-threads {threads} "
            f"--alpha {DOC_PRIOR * n_topics} --beta {WORD_PRIOR} --random-seed {SEED} "
            "--show-topics-interval 0 --word-topic-counts-file counts.txt --num-iterations"
        )
        overhead = timed(run, f"{command} 0")
        seconds = timed(run, f"{command} {sweeps}") - overhead
        topics = np.full((n_topics, train.shape[1]), WORD_PRIOR)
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
