"""From the bytes of a file to its text."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

import chardet

from stickbreak.errors import InputError
from stickbreak.memory import is_large, stretches
from stickbreak.sources.archives import File, read_file
from stickbreak.text_store import PackedTexts, Texts

_DETECTED_BYTES = 32 << 20


@dataclass(frozen=True)
class Decoded:
    blocks: Texts  # at least one, each of whole lines; every line end is "\n"
    encoding: str

    @property
    def text(self) -> str:
        return "".join(self.blocks)

    @property
    def opening(self) -> str:
        """The first block that is not blank, or else nothing."""
        return next((block for block in self.blocks if block.strip()), "")

    def lines(self) -> Iterator[str]:
        """Each with its line end. Only "\n" is one, unlike in `str.splitlines`."""
        return chain.from_iterable(map(io.StringIO, self.blocks))


def read_text(path: Path, encoding: str | None) -> Decoded:
    return decode(read_file(path), encoding)


def decode(file: File, encoding: str | None) -> Decoded:
    """Return a file's text, in the given encoding or else the detected one."""
    if not len(file.data):
        return Decoded([""], "ascii")
    if encoding is None:
        data = _telling_part(file)
        encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(f"{file} does not look like text; if it is, name its --encoding.")
    try:
        wide = "0".encode(encoding) != b"0"
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding called {encoding!r}; try --encoding utf-8 or windows-1252."
        ) from None
    blocks = _blocks(file, encoding)
    held: Texts = PackedTexts.of(blocks) if is_large(len(file.data)) else list(blocks)
    return Decoded(held, "ascii" if not wide and all(map(str.isascii, held)) else encoding.lower())


def _telling_part(file: File) -> bytes:
    """The whole file or, of a very large one, the first lines that are not ASCII."""
    if len(file.data) <= _DETECTED_BYTES or b"\0" in file.data[:1000]:
        return file.data[:_DETECTED_BYTES]
    ends = [file.data.find(b"\n", part.stop) + 1 or None for part in stretches(len(file.data))]
    parts = (file.data[start:end] for start, end in pairwise(dict.fromkeys([0, *ends])))
    lines = (line for part in parts if not part.isascii() for line in part.split(b"\n"))
    telling = b"\n".join(islice((line for line in lines if not line.isascii()), 10_000))
    return telling[:_DETECTED_BYTES] or file.data[:1000]


def _blocks(file: File, encoding: str) -> Iterator[str]:
    """Drop the byte-order mark and the DOS end-of-file mark, and make all line ends alike."""
    decoder, n_lines = codecs.getincrementaldecoder(encoding)(), 0
    waiting: list[str] = []
    for part in stretches(len(file.data)):
        data, last = file.data[part], part.stop == len(file.data)
        try:
            text = decoder.decode(data, last)
        except UnicodeError as error:
            line = n_lines + data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"Line {line} of {file} is not valid {encoding}; "
                "name the right one with --encoding."
            ) from None
        n_lines += data.count(b"\n")
        text = text if part.start else text.removeprefix("\ufeff")
        settled = text.rstrip("\r")  # What follows a last "\r" may belong to the same line end.
        cut = len(text) if last else max(settled.rfind("\n"), settled.rfind("\r")) + 1
        if cut or last:
            block, waiting = "".join([*waiting, text[:cut]]), []
            # "\r\r\n" is what a Windows program writes when it translates "\r\n" a second time.
            for line_end in ("\r\r\n", "\r\n", "\r"):
                block = block.replace(line_end, "\n")
            yield block.removesuffix("\x1a") if last else block
        waiting.append(text[cut:])
