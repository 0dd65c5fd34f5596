"""Files that are one document each: plain text, PDF and Word."""

import warnings
from importlib.util import find_spec

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.archives import File, Files, format_suffix, read_each
from stickbreak.sources.decoding import decode
from stickbreak.sources.readers.pdf import text_of_pdf
from stickbreak.sources.readers.word import text_of_word
from stickbreak.sources.table import Table, joint_encoding
from stickbreak.wording import installing

INSTALL_EXTRA = f"for PDF and Word files, {installing('documents')}"
PROBLEM = "read_problem"  # The column that says why a file gave no text.
UNREADABLE = "damaged, locked with a password, or past a limit"

_EFFORT = 2  # A byte, beside plain text.
_NO_TEXT = "no text; a scan needs OCR"
_READERS = {".pdf": (text_of_pdf, "pypdfium2"), ".docx": (text_of_word, "docx")}


def is_word_or_pdf(name: str) -> bool:
    return format_suffix(name) in _READERS


def can_open(name: str) -> bool:
    """Whether the library for a PDF or Word file is installed."""
    return find_spec(_READERS[format_suffix(name)][1]) is not None


def table_of_documents(files: Files, encoding: str | None) -> Table:
    """Make each file a document, with its folder as a column if that tells any apart."""
    texts, encodings, problems = [], set(), dict.fromkeys(files, "")
    laid_out = [read for name, read in files.items() if is_word_or_pdf(name)]
    extracted = read_each(_text_or_problem, laid_out, _EFFORT)
    for name, read in files.items():
        if is_word_or_pdf(name):
            text, problems[name] = next(extracted)
        else:
            decoded = decode(read(), encoding)
            text = decoded.text
            encodings.add(decoded.encoding)
        texts.append(text)
    columns = {"id": list(files)}
    if len(set(folders := [name.rpartition("/")[0] for name in files])) > 1:
        columns["folder"] = folders
    if failed := [name for name in files if problems[name]]:
        first = f"{failed[0]} ({problems[failed[0]]})"
        if len(failed) == len(files):
            raise InputError(
                f"No text could be read from {first}{' or the others' * bool(failed[1:])}."
            )
        columns[PROBLEM] = list(problems.values())
        warnings.warn(
            f"No text could be read from {len(failed):,} of the {len(files):,} files, such as "
            f"{first}; they keep their rows, with the reason in the column {PROBLEM!r}.",
            StickbreakWarning,
            stacklevel=2,
        )
    return Table.of_texts(texts, joint_encoding(encodings), **columns)


def _text_or_problem(file: File) -> tuple[str, str]:
    if not can_open(file.name):
        raise InputError(f"Cannot read {file}; {INSTALL_EXTRA}.")
    text = _READERS[format_suffix(file.name)][0](file)
    if text is None:
        return "", UNREADABLE
    # A font without a map to Unicode gives only control codes.
    return (text, "") if any(map(str.isalnum, text)) else ("", _NO_TEXT)
