"""Public corpora in a folder of the user's own; docs/performance.md says where each comes from."""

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
