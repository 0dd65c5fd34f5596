"""A column of labels, as people type them."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import regex

from stickbreak.arrays import Flags, Floats, Ints
from stickbreak.sources.cells.numerals import Numerals

_NO_VALUE = frozenset(["NA", "<NA>", "#N/A", "NaN", "nan", "NULL"])  # As programs write it.
_WORLD_REGIONS = frozenset(["emea", "apac", "latam"])
_REGION_CODE = regex.compile(r"(?!YES|NO|TRUE|FALSE|MALE|LOW|HIGH)[A-Z]{2,5}")


def are_region_codes(labels: Collection[str]) -> bool:
    """Among those, such as EU and APAC, NA is a place."""
    has_regions = not _WORLD_REGIONS.isdisjoint(map(str.lower, labels))
    return has_regions or all(map(_REGION_CODE.fullmatch, labels))


def without_no_values(labels: pd.Series) -> pd.Series:
    """Blank the cells in which R, pandas, a spreadsheet or a database wrote that there is none."""
    spelled = labels.astype("string").str.strip()
    others = set(spelled.dropna().unique()) - _NO_VALUE - {""}
    absent = _NO_VALUE - {"NA"} if are_region_codes(others) else _NO_VALUE
    return labels.mask(spelled.isin(absent)) if labels.dtype.kind == "O" else labels


def label_numbers(labels: Sequence[str]) -> Floats:
    """The number that each label is, or NaN."""
    numerals = Numerals.of(pd.Series(labels, dtype=object))
    return numerals.readings[numerals.evident_mark() or "."]


def have_label(labels: pd.Series, wanted: str) -> Flags:
    """In any case or spacing, and with 4 for 4.0. An empty one finds the blanks."""
    codes, names = number_labels(pd.concat([labels.astype("string"), pd.Series([wanted])]))
    numbers = np.append(label_numbers(names), np.nan)[codes]
    # Long numbers are ids, which floats would confuse.
    is_same_number = (numbers == numbers[-1]) & (abs(numbers[-1]) < 1e15)
    return np.asarray((codes == codes[-1]) | is_same_number)[:-1]


def number_labels(labels: pd.Series) -> tuple[Ints, list[str]]:
    """Number the labels, with -1 for a blank, and name each by its commonest spelling.

    Labels that differ only in case, spacing or Unicode form are the same.
    """
    cells, distinct = pd.factorize(labels.astype("string"))
    spellings = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in distinct.tolist()]
    uses = Counter[str]()
    for spelling, n in zip(spellings, np.bincount(cells + 1)[1:].tolist(), strict=True):
        uses[spelling] += n
    names: dict[str, str] = {}
    for spelling in filter(None, uses):
        usual = names.setdefault(spelling.casefold(), spelling)
        names[spelling.casefold()] = max(usual, spelling, key=uses.__getitem__)
    places = {key: place for place, key in enumerate(names)}
    codes = [places.get(spelling.casefold(), -1) for spelling in spellings]
    return np.array([*codes, -1], np.int64)[cells], list(names.values())
