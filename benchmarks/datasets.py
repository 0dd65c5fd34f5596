"""Public corpora in a folder of the user's own; the page on performance gives their origins."""

import gzip

import numpy as np
import pandas as pd
from scipy import sparse


class MissingError(Exception):
    pass


class Datasets:
    def __init__(self, folder):
        self.folder = folder

    def path(self, *names):
        """Return the first of these files that exists."""
        for name in names:
            if (self.folder / name).exists():
                return self.folder / name
        raise MissingError(f"{self.folder} has no {' or '.join(names)}")

    def counts(self, name):
        """Read a bag of words in the LDA-C or the UCI format."""
        path = self.path(f"{name}.ldac.gz", f"{name}.docword.txt.gz")
        if path.name.endswith(".ldac.gz"):
            with gzip.open(path, "rt") as lines:
                cells = [
                    (doc, *map(int, cell.split(":")))
                    for doc, line in enumerate(lines)
                    for cell in line.split()[1:]
                ]
        else:
            cells = pd.read_csv(path, sep=" ", header=None, skiprows=3).to_numpy() - [1, 1, 0]
        doc, word, count = np.array(cells, np.int32).T
        return sparse.csr_matrix((count, (doc, word)))

    def split(self, name):
        """Hold out every tenth document, and drop the words that training never sees."""
        counts = self.counts(name)
        counts = counts[counts.getnnz(1) > 0]
        held = np.arange(counts.shape[0]) % 10 == 9
        counts = counts[:, counts[~held].getnnz(0) > 0]
        return counts[~held].sorted_indices(), counts[held].sorted_indices()

    def table(self, name):
        path = self.path(f"{name}.jsonl.gz", f"{name}.csv.gz", f"{name}.csv")
        return pd.read_json(path, lines=True) if ".jsonl" in path.name else pd.read_csv(path)


def planted(n_topics, power=0):
    """Return 2,000 documents of 100 tokens, and their topics, whose sizes fall as a power."""
    rng = np.random.default_rng(n_topics)
    topics = rng.dirichlet(np.full(2000, 0.02), n_topics)
    sizes = 1.0 / np.arange(1, n_topics + 1) ** power
    mixtures = rng.dirichlet(2 * sizes / sizes.sum(), 2000)
    return sparse.csr_array(rng.multinomial(rng.poisson(100, 2000), mixtures @ topics)), topics


def write_texts(path, n_docs, length, n_subjects, subjects_a_text, n_words=30_000):
    """Write a line for each made-up text. Each subject ranks the words its own way, by Zipf."""
    rng = np.random.default_rng(0)
    letters = rng.integers(97, 123, (n_words, 8), dtype=np.uint8)
    letters[:, -1] = ord(" ")
    rankings = np.array([rng.permutation(n_words) for _ in range(n_subjects)])
    with path.open("wb") as file:
        for n in np.diff(np.r_[0:n_docs:10_000, n_docs]):
            own = rng.integers(n_subjects, size=(n, subjects_a_text))
            subjects = np.take_along_axis(own, rng.integers(subjects_a_text, size=(n, length)), 1)
            texts = letters[
                rankings[subjects, (n_words ** rng.random((n, length))).astype(int) - 1]
            ]
            texts[:, -1, -1] = ord("\n")
            file.write(texts.tobytes())
