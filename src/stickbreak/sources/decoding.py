"""From the bytes of a file to its text."""

import codecs
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import chardet

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.memory import is_large, stretches
from stickbreak.sources.archives import File, read_file
from stickbreak.text_store import PackedTexts, Texts

_TELLING_BYTES = 1 << 18
_SURE = 0.15  # The detector is seldom wrong above this, and often on the few words below it.
_COMMONEST = "windows-1252"
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_REST_OF_LINE = re.compile(rb"[^\r\n]{0,1000}+[\x30-\xff]{0,100000}+")  # It ends between letters.
_BYTE_ORDER_MARKS = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_CONTROLS = bytes([*range(9), *range(14, 32)])  # A few would make so little text look binary.
_LEAST_VALID = 2  # Characters beyond ASCII, for each that is not valid.
_CONTEXT = 200  # Bytes before the first such one, since a line may be a whole file.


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
    is_named, encoding = encoding is not None, encoding or _detect(file)
    try:
        wide = "0".encode(encoding) != b"0"
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding called {encoding!r}; try --encoding utf-8 or windows-1252."
        ) from None
    blocks = _blocks(file, encoding, is_named)
    held: Texts = PackedTexts.of(blocks) if is_large(len(file.data)) else list(blocks)
    return Decoded(held, "ascii" if not wide and all(map(str.isascii, held)) else encoding.lower())


def _detect(file: File) -> str:
    data = _telling_lines(file)
    # With `prefer_superset`, ISO 8859-2 would be read as Windows-1250, whose letters lie elsewhere.
    found = chardet.detect(
        data, max_bytes=len(data), prefer_superset=False, exclude_encodings=["iso-8859-1"]
    )
    if (encoding := found["encoding"]) is None:
        raise InputError(f"{file} does not look like text; if it is, name its --encoding.")
    encoding = encoding.lower()
    if data.isascii() or encoding.startswith("utf"):
        return encoding
    if _is_mostly_valid(data, "utf-8"):
        encoding = "utf-8"  # Reading it will name the line that is not.
    elif found["confidence"] < _SURE and data.decode(encoding, "replace") != data.decode(
        _COMMONEST, "replace"
    ):
        raise _unsure(file, data, [_COMMONEST, encoding])
    return encoding


def _telling_lines(file: File) -> bytes:
    """The first lines that are not ASCII, for the detector scores only the start of its input."""
    if b"\0" in file.data[:1000] or file.data[:3].startswith(_BYTE_ORDER_MARKS):
        return file.data[:_TELLING_BYTES]
    lines, size, start = [], 0, 0
    for part in stretches(len(file.data)):
        start = max(start, part.stop) if file.data[part].isascii() else start
        while size < _TELLING_BYTES and (byte := _BEYOND_ASCII.search(file.data, start, part.stop)):
            before = file.data[max(byte.start() - _CONTEXT, start) : byte.start()].rpartition(
                b"\n"
            )[2]
            rest = _REST_OF_LINE.match(file.data, byte.start())
            assert rest is not None
            lines.append(before + rest[0])
            size, start = size + len(lines[-1]), rest.end()
        if size >= _TELLING_BYTES:
            break
    return (
        b"\n".join([*lines, b""]).translate(None, _CONTROLS)
        if lines
        else file.data[:_TELLING_BYTES]
    )


def _is_mostly_valid(data: bytes, encoding: str) -> bool:
    text = data.decode(encoding, "replace")
    n_beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return _LEAST_VALID * text.count("\ufffd") <= n_beyond_ascii


def _unsure(file: File, telling: bytes, encodings: list[str]) -> InputError:
    for line in telling.splitlines():
        if len(set(readings := [line.decode(name, "replace") for name in encodings])) > 1:
            break
    first = next((n for n, (a, b) in enumerate(zip(*readings, strict=False)) if a != b), 0)
    shown = (
        f"{reading[max(first - 20, 0) : first + 20]!r} with --encoding {name}"
        for reading, name in zip(readings, encodings, strict=True)
    )
    number = file.data[: file.data.find(line)].count(b"\n") + 1
    return InputError(
        f"The encoding of {file} is unclear, since line {number} reads {' and '.join(shown)}; "
        "name the right one."
    )


def _blocks(file: File, encoding: str, is_named: bool) -> Iterator[str]:
    """Drop the byte-order mark and the DOS end-of-file mark, and make all line ends alike."""
    decoder, n_lines = codecs.getincrementaldecoder(encoding)(), 0
    waiting: list[str] = []
    for part in stretches(len(file.data)):
        data, last, state = file.data[part], part.stop == len(file.data), decoder.getstate()
        try:
            text = decoder.decode(data, last)
        except UnicodeError as error:
            line = n_lines + data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            _allow_damage(file, line, encoding, is_named)
            decoder.errors = "replace"
            decoder.setstate(state)
            text = decoder.decode(data, last)
        n_lines += data.count(b"\n")
        text = text if part.start else text.removeprefix("\ufeff")
        settled = text.rstrip("\r")  # What follows a last "\r" may belong to the same line end.
        cut = len(text) if last else max(settled.rfind("\n"), settled.rfind("\r")) + 1
        if cut or last:
            block, waiting = "".join([*waiting, text[:cut]]), []
            # "\r\r\n" is what a Windows program writes when it translates "\r\n" a second time.
            for line_end in ("\r\r\n", "\r\n", "\r") if "\r" in block else ():
                block = block.replace(line_end, "\n")
            yield block.removesuffix("\x1a") if last else block
        waiting.append(text[cut:])


def _allow_damage(file: File, line: int, encoding: str, is_named: bool) -> None:
    """Raise, unless the user named the encoding and most of the file bears it out."""
    fault = f"Line {line} of {file} is not valid {encoding}"
    if not _is_mostly_valid(_telling_lines(file), encoding):
        raise InputError(f"{fault}; name the right one with --encoding.")
    if not is_named:
        raise InputError(
            f"{fault}, though most of the file is; --encoding {encoding} reads it, with \ufffd for "
            "each such byte."
        )
    message = f"{fault}, so \ufffd stands for each byte that could not be read, there and below."
    warnings.warn(message, StickbreakWarning, stacklevel=2)
