"""Each edit, from one model file to the next."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stickbreak.analysis.curating.splitting import Splitter
from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.edits import Action, Edit
from stickbreak.analysis.finding.all_rows import AllRows
from stickbreak.analysis.finding.ids import checked_id, named_ids
from stickbreak.analysis.finding.rankings import pattern_of
from stickbreak.analysis.model_file import ModelFile
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.fitted.division import places
from stickbreak.models import catalogue
from stickbreak.parallel.threads import Threads
from stickbreak.sources.cells.columns import listed
from stickbreak.text import Preparation
from stickbreak.wording import plural

_LONGEST_NAME = 200


def renamed(file: ModelFile, names: Mapping[Any, Any]) -> ModelFile:
    new: dict[int, str] = {}
    for id, name in names.items():
        if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME:
            raise InputError(f"A name must be text of 1 to {_LONGEST_NAME} characters.")
        # A list from before a merge or a drop may still have that id, under its old name.
        name, is_listed = " ".join(name.split()), len(names) > 1 and id in range(len(file.names))
        if not (is_listed and name == file.names[id]) and name != file.names[checked_id(file, id)]:
            new[int(id)] = name
    if not new:
        return file
    edit = Edit("rename", tuple(new), tuple(new.values()), tuple(file.names[id] for id in new))
    return _with_names(file, new, (*file.edits, edit))


def merged(file: ModelFile, ids: Sequence[Any]) -> ModelFile:
    if len(distinct := named_ids(file, ids)) < 2:
        raise InputError(f"Give two or more different {plural(file.task.kind)} to merge.")
    return _noting(file, "merge", distinct)


def dropped(file: ModelFile, ids: Sequence[Any]) -> ModelFile:
    if not 0 < len(distinct := named_ids(file, ids)) < file.pools.live.sum():
        raise InputError(f"Give one or more {plural(file.task.kind)} to drop, but not all of them.")
    return _noting(file, "drop", distinct)


def split(
    file: ModelFile, rows: AllRows, threads: Threads, id: int, k: int | None, seed: int
) -> ModelFile:
    if len(others := [int(n) for n in np.flatnonzero(file.pools.leaders == id) if n != id]):
        if k not in (None, len(others) + 1):
            raise InputError(
                f"The {file.task.kind} {id} was merged from {len(others) + 1:,}; split it without "
                "-k to get those back, and then merge or split them."
            )
        return _noting(file, "separate", [id, *others])
    own = rows.fitted(rows.holding(file.columns, [id]))
    new = Splitter(file, own, id, k, seed, threads).split()
    n_added = new.model.n_components - len(file.names)
    ids = places(id, len(file.names), n_added + 1).tolist()
    areas = file.areas and file.areas.beside(np.full(n_added, id))
    new = replace(new, names=(*file.names, *[""] * n_added), areas=areas)
    new = new.recounted(rows.batch, threads)
    new = _named_afresh(new, own, ids[1:] if id in _named_by_user(file) else ids, threads)
    return _noting(new, "split", ids)


def without_words(file: ModelFile, words: Iterable[str]) -> ModelFile:
    if (preparation := file.data.text_preparation) is None:
        raise InputError("This model is of numbers, so it has no words; fit again with --ignore.")
    columns = _columns_of(list(words), preparation)
    spelled = tuple(preparation.vocabulary[column] for column in columns)
    if seeds := [column for each in file.seeds for column in each if column in columns]:
        raise InputError(f"{preparation.vocabulary[seeds[0]]!r} is a seed word, so it must stay.")
    if len(removed := (*preparation.removed_words, *spelled)) == len(preparation.vocabulary):
        raise InputError("That would leave no word at all; remove fewer.")
    return replace(
        file,
        estimator=catalogue.holding(file.model.without_words(np.array(columns))),
        data=file.data.preparing(replace(preparation, removed_words=removed)),
        edits=(*file.edits, Edit("remove-words", words=spelled)),
    )


def without_removed_in_names(file: ModelFile, rows: AllRows, threads: Threads) -> ModelFile:
    """Name afresh what a word that was just removed had named."""
    pattern, given = pattern_of(list(file.edits[-1].words)), _named_by_user(file)
    ids = [id for id, name in enumerate(file.names) if pattern.search(name) and id not in given]
    if not (ids := [id for id in ids if file.pools.live[id]]):
        return file
    file = file.recounted(rows.batch, threads)
    return _named_afresh(file, rows.fitted(rows.holding(file.columns, ids)), ids, threads)


def undone(file: ModelFile, before: ModelFile | None) -> ModelFile:
    """`before` is the file before the last edit that changed its model, if that was kept."""
    *earlier, last = file.edits
    if not last.changes_the_model:
        return _with_names(file, dict(zip(last.ids, last.were, strict=False)), tuple(earlier))
    if before is None or list(before.edits) != earlier:
        cure = "merge its parts instead" if last.action == "split" else "fit again instead"
        raise InputError(
            f"The last edit, a {last.action}, can no longer be undone, since an update or many "
            f"such edits came after it, or undo.sbk is gone; {cure}."
        )
    return replace(before, areas=file.areas and file.areas.of_first(len(before.names)))


def _noting(file: ModelFile, action: Action, ids: Sequence[int]) -> ModelFile:
    edit = Edit(action, tuple(ids), tuple(file.names[id] for id in ids))
    return replace(file, edits=(*file.edits, edit))


def _with_names(file: ModelFile, new: Mapping[int, str], edits: tuple[Edit, ...]) -> ModelFile:
    names = tuple(new.get(id, name) for id, name in enumerate(file.names))
    return replace(file, names=names, edits=edits)


def _named_by_user(file: ModelFile) -> set[int]:
    if file.provenance.renamed:
        return set(range(len(file.names)))
    ids = {id for edit in file.edits if edit.action == "rename" for id in edit.ids}
    return ids | set(range(len(file.seeds)))


def _named_afresh(file: ModelFile, batch: Batch, ids: Sequence[int], threads: Threads) -> ModelFile:
    blanked = tuple("" if id in ids else name for id, name in enumerate(file.names))
    return replace(file, names=blanked).naming(batch, lambda: file.passage_shares(batch, threads))


def _columns_of(typed: list[str], preparation: Preparation) -> list[int]:
    """Prepare words as the texts were, so that capitals and other forms of a stem are found."""
    if not all(isinstance(word, str) for word in typed):
        raise InputError("Give the words to remove as text.")
    ids = {word: id for id, word in enumerate(preparation.vocabulary)}
    columns, unknown = list[int](), list[str]()
    for part in (part for each in typed for part in re.split("[,;]", each)):
        phrase = "_".join(part.lower().split())
        for word in [phrase] if phrase in ids else part.split():
            found = [ids[word]] if word in ids else preparation.encode([word]).words.tolist()
            if word in preparation.removed_words or len(found) != 1:
                unknown.append(word)
            else:
                columns += found
    if not columns:
        which = f"The model has no word {listed(unknown)}" if unknown else "No word was given"
        raise InputError(f"{which}; give words as the topics show them.")
    if unknown:
        message = f"The model has no word {listed(unknown)}, so only the others were removed."
        warnings.warn(message, StickbreakWarning, stacklevel=5)
    return list(dict.fromkeys(columns))
