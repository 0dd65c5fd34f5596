"""Bags of words in the field's formats: UCI, LDA-C and Matrix Market."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from scipy import sparse

from stickbreak.arrays import Floats
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.memory import require_memory
from stickbreak.sources.archives import File
from stickbreak.sources.decoding import decode
from stickbreak.sources.table import Settings, Table
from stickbreak.validation import within_token_limit

_BYTES_A_TOKEN, _BYTES_A_DOCUMENT = 12, 500  # at the peak of preparation

_SIZE = r"([0-9]{1,15})"
_UCI_HEADER = re.compile(rf"\s*{_SIZE}\s+{_SIZE}\s+{_SIZE}[ \t]*(?:\n|\Z)")
_MATRIX_HEADER = re.compile(
    r"(?i:%%MatrixMarket +matrix +coordinate +(?:real|integer) +general) *\n(?:%.*\n| *\n)*+"
    + _UCI_HEADER.pattern
)
_NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_TRIPLE = re.compile(rf"[ \t]*+(?:{_NUMBER}[ \t]++{_NUMBER}[ \t]++{_NUMBER}[ \t]*+)?")
_LDAC_LINE = re.compile(rf"\s*+{_SIZE}((?:[ \t]++[0-9]++:{_NUMBER})*+)\s*+")


def read_uci(file: File, settings: Settings) -> Table:
    return _read_triples(file, settings, _UCI_HEADER, "the numbers of documents, words and entries")


def read_matrix_market(file: File, settings: Settings) -> Table:
    opening = "'%%MatrixMarket matrix coordinate real general' and the matrix's three sizes"
    return _read_triples(file, settings, _MATRIX_HEADER, opening)


def read_ldac(file: File, settings: Settings) -> Table:
    words = _require_vocabulary(file, settings)
    decoded = decode(file, settings.encoding)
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
    bags = _bags(entries, len(lengths), words, file, lambda entry: int(documents[entry]) + 1)
    return Table.of_bags(bags, decoded.encoding)


def _read_triples(file: File, settings: Settings, pattern: re.Pattern[str], opening: str) -> Table:
    """Read lines of "document word count", both numbered from 1, under a header of three sizes."""
    words = _require_vocabulary(file, settings)
    decoded = decode(file, settings.encoding)
    text = decoded.text
    header = pattern.match(text)
    if header is None:
        raise InputError(f"Line 1 of {file} must start {opening}; check the file and its --format.")
    n_documents, n_words, n_entries = map(int, header.groups())
    body, first_line = text[header.end() :], header[0].count("\n") + 1

    def line_of(entry: int) -> int:
        lines = (n for n, line in enumerate(body.split("\n"), first_line) if line.strip())
        return next(islice(lines, entry, None))

    entries = _parse_triples(body, file, first_line) - [1, 1, 0]
    if len(entries) != n_entries:
        raise InputError(
            f"Line {first_line - 1} of {file} promises {n_entries:,} entries, but "
            f"{len(entries):,} follow; copy the whole file again."
        )
    if n_words != len(words) == n_documents:  # words are rows, as R's tm writes them
        n_documents, n_words, entries = n_words, n_documents, entries[:, [1, 0, 2]]
    bags = _bags(entries, n_documents, words, file, line_of)
    if n_words != len(words):
        warnings.warn(
            f"{file} is written for {n_words:,} words, but the vocabulary has {len(words):,}; "
            "check that the two belong together.",
            StickbreakWarning,
            stacklevel=2,
        )
    return Table.of_bags(bags, decoded.encoding)


def _parse_triples(body: str, file: File, first_line: int) -> Floats:
    if not body.strip():
        return np.empty((0, 3))
    try:
        entries = np.loadtxt(io.StringIO(body), comments=None, ndmin=2)
        if entries.shape[1] == 3:
            return entries
    except ValueError:
        pass  # NumPy does not count empty lines, so find the culprit here
    lines = enumerate(body.split("\n"), first_line)
    line = next((n for n, content in lines if not _TRIPLE.fullmatch(content)), first_line)
    raise InputError(
        f"Line {line} of {file} is not three numbers; write a document, a word and a count."
    )


def _require_vocabulary(file: File, settings: Settings) -> Sequence[str]:
    if settings.vocabulary is None:
        raise InputError(
            f"{file} is a bag of words, which gives each word as a number; "
            "name the list of its words, one a line, with --vocabulary."
        )
    return settings.vocabulary


def _bags(
    entries: Floats,
    n_documents: int,
    words: Sequence[str],
    file: File,
    line_of: Callable[[int], int],
) -> BagsOfWords:
    """Check rows of (document, word, count), numbered from 0, and gather them by document."""
    faults = [
        (n_documents, f"a document that is not among its {n_documents:,}; correct the number"),
        (len(words), f"a word that is not among the {len(words):,} listed; check --vocabulary"),
        (np.inf, "a count that is negative or not whole; give raw counts, not weights"),
    ]
    for values, (limit, fault) in zip(entries.T, faults, strict=True):
        valid = (values >= 0) & (values < limit) & (values == np.floor(values))
        if not valid.all():
            raise InputError(f"Line {line_of(int(valid.argmin()))} of {file} has {fault}.")
    n_tokens = float(np.minimum(entries[:, 2], 1e18).sum())
    require_memory(_BYTES_A_TOKEN * n_tokens + _BYTES_A_DOCUMENT * n_documents, f"Reading {file}")
    within_token_limit(n_tokens)

    documents, ids, counts = entries[np.argsort(entries[:, 0], kind="stable")].astype(np.int64).T
    starts = np.searchsorted(documents, np.arange(n_documents + 1))
    return BagsOfWords(sparse.csr_array((counts, ids, starts), (n_documents, len(words))), words)
