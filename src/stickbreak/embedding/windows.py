"""A passage's tokens, in windows that are short enough for the model."""

from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from stickbreak.arrays import Ints


class TokenWindows:
    def __init__(self, file: Path, max_tokens: int) -> None:
        self._tokenizer = _whole_text_tokenizer(file)
        # Each window needs the special tokens that the tokenizer puts around a text.
        bare, framed = self._ids("a"), list(self._tokenizer.encode("a").ids)
        start = framed.index(bare[0])
        self._before, self._after = framed[:start], framed[start + len(bare) :]
        self._room = max_tokens - len(self._before) - len(self._after)

    def cut(self, passage: str) -> list[Ints]:
        """Return windows of nearly equal length, which hold every token once."""
        ids = self._ids(passage)
        n = max(-(-len(ids) // self._room), 1)
        parts = (ids[len(ids) * i // n : len(ids) * (i + 1) // n] for i in range(n))
        windows = ([*self._before, *part, *self._after] for part in parts)
        return [np.array(window, np.int64) for window in windows if window]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _whole_text_tokenizer(file: Path) -> Any:
    """Turn off the padding and truncation that the file may ask for."""
    tokenizer: Any = Tokenizer.from_file(str(file))
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
