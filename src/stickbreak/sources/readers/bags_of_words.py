"""Bags of words in the field's formats: UCI, LDA-C and Matrix Market."""

import io
import re
import warnings
from collections.abc import Sequence
from itertools import islice

import numpy as np

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.archives import File
from stickbreak.sources.counts import bags_of_entries, entries_of
from stickbreak.sources.decoding import decode
from stickbreak.sources.table import Settings, Table

_SIZE = r"([0-9]{1,15})"
_UCI_HEADER = re.compile(rf"\s*{_SIZE}\s+{_SIZE}\s+{_SIZE}[ \t]*\n")
_MATRIX_HEADER = re.compile(
    r"(?i)%%MatrixMarket +matrix +(coordinate|array) +(real|double|(?:unsigned-)?integer|pattern)"
    rf" +(general|symmetric) *\n(?:%.*\n| *\n)*+ *{_SIZE} +{_SIZE}(?: +{_SIZE})? *\n"
)
_NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++|(?i:nan|inf))(?:[eE][-+]?[0-9]++)?+"
_LDAC_LINE = re.compile(rf"\s*+{_SIZE}((?:[ \t]++[0-9]++:{_NUMBER})*+)\s*+")
_ENTRIES = {  # The fields of a line, and how to say so.
    "counts": (
        ["[0-9]++", "[0-9]++", _NUMBER],
        "three numbers; write a document, a word and a count",
    ),
    "pattern": (["[0-9]++", "[0-9]++"], "two numbers; write a document and a word"),
    "array": ([_NUMBER], "one number; write a count"),
}


def read_uci(file: File, settings: Settings) -> Table:
    """This is Matrix Market under another header."""
    words, decoded = _require_vocabulary(file, settings), decode(file, settings.encoding)
    if not (header := _UCI_HEADER.match(text := decoded.text + "\n")):
        raise _bad_opening(file, "the numbers of documents, words and entries")
    padding = "%\n" * (header[0].count("\n") - 2)
    banner = (
        f"%%MatrixMarket matrix coordinate real general\n{padding}{' '.join(header.groups())}\n"
    )
    return _read_matrix(banner + text[header.end() :], file, words, decoded.encoding)


def read_matrix_market(file: File, settings: Settings) -> Table:
    words, decoded = _require_vocabulary(file, settings), decode(file, settings.encoding)
    return _read_matrix(decoded.text + "\n", file, words, decoded.encoding)


def read_ldac(file: File, settings: Settings) -> Table:
    words, decoded = _require_vocabulary(file, settings), decode(file, settings.encoding)
    lengths: list[int] = []
    numbers: list[float] = []
    for line, content in enumerate(decoded.text.rstrip().split("\n"), 1):
        match = _LDAC_LINE.fullmatch(content)
        if match is None or int(match[1]) != content.count(":"):
            raise InputError(
                f"Line {line} of {file} is not LDA-C; write the number of different words, "
                "and then word:count for each."
            )
        lengths.append(int(match[1]))
        numbers.extend(map(float, match[2].replace(":", " ").split()))
    documents = np.repeat(np.arange(len(lengths)), lengths)
    entries = np.column_stack([documents, np.reshape(numbers, (-1, 2))])
    bags = bags_of_entries(
        entries, len(lengths), words, lambda entry: f"Line {documents[entry] + 1} of {file}"
    )
    return Table.of_bags(bags, decoded.encoding)


def _read_matrix(text: str, file: File, words: Sequence[str], encoding: str) -> Table:
    from scipy.io import mmread

    header = _checked_header(text, file)
    layout, field, symmetry = (part.lower() for part in header.groups()[:3])
    (n_documents, n_words), first_line = map(int, header.group(4, 5)), header[0].count("\n") + 1
    field = "pattern" if field == "pattern" else "real"  # Or 1.5 would be read as 1.
    standard = f"%%MatrixMarket matrix {layout} {field} {symmetry}" + text[text.index("\n") :]
    try:
        entries = entries_of(mmread(io.BytesIO(standard.encode())))
    except (ValueError, OverflowError) as error:
        if fault := re.match(r"(Line \d+): (?!Too many)", str(error)):
            raise InputError(
                f"{fault[1]} of {file} has a document or a word beyond the sizes in its header; "
                "number both from 1."
            ) from None
        raise _miscounted(file, header) from None

    def place(entry: int) -> str:
        lines = enumerate(text[header.end() :].split("\n"), first_line)
        return (
            f"Line {next(islice((n for n, line in lines if line.strip()), entry, None))} of {file}"
        )

    if n_words != len(words) == n_documents:  # words are rows, as R's tm writes them
        n_documents, n_words, entries = n_words, n_documents, entries[:, [1, 0, 2]]
    is_line_by_line = (layout, symmetry) == ("coordinate", "general")
    bags = bags_of_entries(entries, n_documents, words, place if is_line_by_line else None)
    if n_words != len(words):
        warnings.warn(
            f"{file} is written for {n_words:,} words, but the vocabulary has {len(words):,}; "
            "check that the two belong together.",
            StickbreakWarning,
            stacklevel=2,
        )
    return Table.of_bags(bags, encoding)


def _checked_header(text: str, file: File) -> re.Match[str]:
    """SciPy's parser ignores the end of a line such as "1 1 3,5", and a NUL crashes it."""
    if not (header := _MATRIX_HEADER.match(text)) or "\0" in header[0]:
        raise _bad_opening(file, "'%%MatrixMarket matrix coordinate real general' and the sizes")
    layout, field = header[1].lower(), header[2].lower()
    fields, form = _ENTRIES.get(layout) or _ENTRIES.get(field) or _ENTRIES["counts"]
    entry = r"[ \t]++".join(fields)
    lines = re.compile(rf"(?:[ \t]*+(?:{entry}[ \t]*+)?+\n)*+").match(text, header.end())
    if lines and lines.end() < len(text):
        line = text.count("\n", 0, lines.end()) + 1
        raise InputError(f"Line {line} of {file} is not {form}.")
    n_promised = int(header[6] or int(header[4]) * int(header[5]))
    if n_promised > 2 * text.count("\n"):  # SciPy would first make room for them all.
        raise _miscounted(file, header)
    return header


def _miscounted(file: File, header: re.Match[str]) -> InputError:
    line, sizes = header[0].count("\n"), header[6] or f"{header[4]} by {header[5]}"
    return InputError(
        f"Line {line} of {file} promises {sizes} entries, but more or fewer follow; "
        "copy the whole file again."
    )


def _bad_opening(file: File, opening: str) -> InputError:
    return InputError(f"Line 1 of {file} must start {opening}; check the file and its --format.")


def _require_vocabulary(file: File, settings: Settings) -> Sequence[str]:
    if settings.vocabulary is None:
        raise InputError(
            f"{file} is a bag of words, which gives each word as a number; "
            "name the list of its words, one a line, with --vocabulary."
        )
    return settings.vocabulary
