"""The encoder that a model's folder holds.

Only windows of equal length share a batch. Nothing is padded, so a passage's vector is the same to
the last bit whatever it is batched with.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from stickbreak.arrays import Floats, Ints, unit_length
from stickbreak.embedding.encoder import Encoder
from stickbreak.embedding.folder import SAFETENSORS, TOKENIZER, ModelFolder, weights_file
from stickbreak.embedding.recipe import MIN_TOKENS, read_recipe
from stickbreak.embedding.runtime import Network, exported_network
from stickbreak.embedding.windows import TokenWindows
from stickbreak.parallel.threads import Threads

BATCH_TOKENS = 512
CHUNK_CHARACTERS = 2**15  # For each thread: a second or two with a small model.


class TransformerEncoder(Encoder):
    def __init__(self, folder: ModelFolder) -> None:
        self.name, self.revision, self.languages = folder.name, folder.commit, folder.languages()
        self.origin = "hub" if folder.commit else "folder"
        weights = weights_file(folder.name, folder.has)
        self._folder, self._recipe = folder, read_recipe(folder, weights)
        with folder.reading(TOKENIZER):
            self._windows = TokenWindows(folder.path / TOKENIZER, self._recipe.max_tokens)
        with folder.reading(weights):
            self._network = self._load(weights)
        # A quantised network scales its numbers by the whole batch, so it gets one window a time.
        trial = np.arange(2 * MIN_TOKENS).reshape(2, -1)
        together, alone = self._pooled(trial), [self._pooled(ids[None])[0] for ids in trial]
        self._batch_tokens = BATCH_TOKENS if np.array_equal(together, alone) else 0
        self._width = together.shape[1]

    def _load(self, weights: str) -> Network:
        if weights != SAFETENSORS:
            return exported_network(self._folder, weights)
        from stickbreak.embedding.bert import BertNetwork  # Only this needs the onnx package.

        return BertNetwork(self._folder.path / weights, self._recipe)

    def _is_full(self, n_passages: int, n_characters: int, n_threads: int) -> bool:
        return n_characters >= CHUNK_CHARACTERS * n_threads

    def _vectors(self, passages: list[str], threads: Threads) -> Floats:
        owners, windows = [], []
        with self._folder.reading("its vocabulary"):  # It may not be the one that the weights have.
            for owner, passage in enumerate(passages):
                text = passage.lower() if self._recipe.lower_case else passage
                for window in self._windows.cut(text.strip()):
                    owners.append(owner)
                    windows.append(window)
            batches = list(self._batches(windows))
            pooled = threads.map(self._pooled, (np.stack([windows[n] for n in b]) for b in batches))
        weighted = np.empty((len(windows), self._width))
        for batch, vectors in zip(batches, pooled, strict=True):
            weighted[batch] = vectors * len(windows[batch[0]])
        totals = np.zeros((len(passages), self._width))
        np.add.at(totals, owners, weighted)
        return totals

    def _batches(self, windows: list[Ints]) -> Iterator[list[int]]:
        by_length = defaultdict(list)
        for number, window in enumerate(windows):
            by_length[len(window)].append(number)
        for length, numbers in by_length.items():
            size = max(self._batch_tokens // length, 1)
            yield from (numbers[start : start + size] for start in range(0, len(numbers), size))

    def _pooled(self, ids: Ints) -> Floats:
        states = self._network(ids)[:, :, : self._recipe.width].astype(np.float64)
        return unit_length(states[:, 0] if self._recipe.pooling == "cls" else states.mean(axis=1))
