"""Text files whose records span several lines, each started by a line of a certain form."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.archives import File
from stickbreak.sources.cells.long_cells import LongCellStore
from stickbreak.sources.decoding import Decoded, decode
from stickbreak.sources.table import Settings, Table

MAX_RECORD_LINES = 1_000_000

_SAMPLED_LINES, _LEAST_RECORDS = 2000, 3
_TITLE_LINES = 3  # So many may come before the first record.
_WRAPPED = range(50, 101)  # The widths at which paragraphs are broken into lines.
_BLANK = r"^\s*$"
_OPENINGS = [  # Of a record: a chat's line, a date or time, a mailbox's line, BibTeX's, and a rule.
    r"^\W{0,2}(?P<time>\d[\d/.-]+,? \d+:[\d:]+(?:\s[AaPp][Mm])?)(?:\]| -) (?:(?P<sender>[^:]+): )?",
    r"^\W?\d+[-/.:]\d+[-/.:]\d+",
    r"^From \S+ ",
    r"^@\w+\{",
    r"^[-=*_#~]{3,}\s*$",
]
_LABEL = re.compile(r"<\w{1,20}(?=[ >])|%\w |[A-Za-z][\w/ -]{0,20}: ")  # <DOC>, %0 or Title:


def read_split(file: File, settings: Settings) -> Table:
    """The pattern's named groups become columns, and what it matched then leaves the text."""
    try:
        pattern = re.compile(str(settings.split))
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(
            f"--split is not a regular expression ({error}); put \\ before any of . [ ( * + ? "
            "that is meant as itself."
        ) from None
    if "text" in pattern.groupindex:
        raise InputError("The text is what --split leaves over; give its group another name.")
    decoded, long_cells = decode(file, settings.encoding), LongCellStore()
    texts, starts = [], []
    for start, lines in records(decoded, pattern, file):
        if start and pattern.groupindex:
            lines[0] = lines[0][: start.start()] + lines[0][start.end() :]
        elif start and not any(map(str.isalnum, lines[0])):  # A rule between records.
            del lines[0]
        if (text := "\n".join(lines).strip()) or (start and pattern.groupindex):
            texts.append(long_cells.keep(text))
            starts.append(start and start.groupdict(""))
    if all(start is None for start in starts):
        raise InputError(f"No line of {file} matches --split {pattern.pattern}; check the pattern.")
    columns = {name: [s[name] if s else "" for s in starts] for name in pattern.groupindex}
    return Table.of_texts(texts, decoded.encoding, **columns)


def records(
    decoded: Decoded, opening: re.Pattern[str], file: File
) -> Iterator[tuple[re.Match[str] | None, list[str]]]:
    """Yield each record's match and its lines. Those above the first record have no match."""
    start, lines = None, list[str]()
    for line in decoded.lines():
        if match := opening.search(line := line.removesuffix("\n")):
            yield start, lines
            start, lines = match, []
        lines.append(line)
        if len(lines) > MAX_RECORD_LINES:
            raise InputError(
                f"A record of {file} has over {MAX_RECORD_LINES:,} lines, which is the limit; "
                "check how its records start."
            )
    yield start, lines


def warn_of_records(decoded: Decoded, file: File) -> None:
    """Say so if a file that is read by lines seems to hold records of several."""
    lines = [line.removesuffix("\n") for line in islice(decoded.lines(), _SAMPLED_LINES)]
    if pattern := _record_opening(list(filter(str.strip, lines))) or _paragraph_break(lines):
        warnings.warn(
            f"Each line of {file} was read as a document, but it looks like records of several "
            f"lines; --split '{pattern}' reads it so, and --format lines keeps it as it is.",
            StickbreakWarning,
            stacklevel=2,
        )


def _record_opening(lines: list[str]) -> str | None:
    """Return a pattern that the file opens with, and that recurs with other lines between."""
    labels = (_LABEL.match(line) for line in lines[:_TITLE_LINES])
    for pattern in [*_OPENINGS, *(f"^{label[0]}" for label in labels if label)]:
        places = [place for place, line in enumerate(lines) if re.match(pattern, line)]
        may_close = pattern == _OPENINGS[-1]  # A rule may come after each record.
        if len(places) >= _LEAST_RECORDS and (may_close or places[0] < _TITLE_LINES):
            return pattern if len(places) < len(lines) - places[0] else None
    return None


def _paragraph_break(lines: list[str]) -> str | None:
    widths = Counter(len(line.rstrip()) for line in lines)
    n_blank, widest = widths.pop(0, 0), max(widths, default=0)
    n_full = sum(n for width, n in widths.items() if width > 0.8 * widest)
    is_wrapped = widest in _WRAPPED and 2 * n_full > widths.total() >= 2 * n_blank
    return _BLANK if is_wrapped and n_blank >= max(_LEAST_RECORDS, widths.total() / 30) else None
