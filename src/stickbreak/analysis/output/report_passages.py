"""Choosing the passages that a report's reader can page through, and saying where each is from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stickbreak.analysis.data.batch import Batch
from stickbreak.analysis.describe.quotations import (
    LEAST_SHARE,
    LONGEST,
    Phrasing,
    is_repeat,
    phrasing,
    shown_passage,
    typicality,
    word_roots,
)
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import ReportOptions, several
from stickbreak.analysis.output.comparisons import ComparedColumns, Labels, user_column
from stickbreak.arrays import Flags, Ints
from stickbreak.memory import STRETCH
from stickbreak.parallel.threads import Threads
from stickbreak.report.payload.passages import Library, Match, Passage
from stickbreak.sources import match_column
from stickbreak.sources.cells.columns import each_string
from stickbreak.table.columns import Role
from stickbreak.validation import n_threads

_CANDIDATES = 3  # Pages' worth of rows whose passages are weighed.
_CAPTION, _CELL = 60, 20  # Characters: beside each row's text, and for each cell of a table.
_STRATUM_COST = 4  # The best match in a period or group is worth a component's fourth best.
_COMPARED = 10  # Of a component's first passages, none nearly repeats another.
_TITLES, _DATES = ("title", "headline", "subject"), ("date", "year")
_LONGEST_DETAIL = 200
_CUT_SHORT = " … [cut short; --documents all has the rest]"


@dataclass(frozen=True)
class PassageChooser:
    """Its tables of matches have the columns `item` (a row or passage), `id`, `share`, `score`."""

    file: ModelFile
    rows: Batch
    documents: pd.DataFrame  # In the order of the rows.
    options: ReportOptions
    page_bytes: int

    def passages(self) -> Library | None:
        """None if the rows have nothing to show, as bags of words and bare arrays have not."""
        if not (self.rows.prose or self._cells):
            return None
        corpus = self.rows.corpus
        total = int(np.diff(corpus.row_starts)[self._is_shown].sum())
        are_parts = len(corpus.passage_spans) > corpus.n_rows
        return Library(self._ranked(), list(self._strata), total, are_parts, self.page_bytes)

    def _ranked(self) -> Iterator[Passage]:
        rows = self._candidates()
        batch = self.file.data.without_removed(self.rows.take(rows))
        matches, owners = self._passage_matches(batch, rows), rows[batch.corpus.passage_rows]
        parts = np.arange(len(owners)) - batch.corpus.row_starts[batch.corpus.passage_rows]
        matches = self._varied(matches, owners, parts)
        own = defaultdict(list)
        for item, id, share, score in matches.sort_values("share", ascending=False).to_numpy():
            own[int(item)].append(Match(int(id), round(100 * share), round(999 * score)))

        seen, repeats = set(), []
        for item in self._by_usefulness(matches, owners).tolist():
            passage = self._passage(int(owners[item]), int(parts[item]), own[item])
            if (key := hash(passage.text.casefold())) in seen:
                last = [match._replace(score=0) for match in passage.matches]
                repeats.append(passage._replace(matches=last))
            else:
                seen.add(key)
                yield passage
        yield from repeats

    def _candidates(self) -> Ints:
        """As many rows as can be weighed quickly, however large the collection."""
        rows, most = np.flatnonzero(self._is_shown), _CANDIDATES * self.page_bytes
        if self._sizes[rows].sum() <= most:
            return rows
        rows = rows[self._by_usefulness(self._row_matches(rows), rows)]
        return np.sort(rows[: self._sizes[rows].cumsum().searchsorted(most) + 1])

    def _row_matches(self, rows: Ints) -> pd.DataFrame:
        """A long row needs only enough of a topic to fill a part of one passage."""
        columns, parts = self.file.columns, []
        if columns.mixed_membership:
            least = LEAST_SHARE / np.diff(self.rows.corpus.row_starts)[rows].clip(max=10)
            for name, id in columns.shown_shares.items():
                shares = self.documents[name].to_numpy(float)[rows]
                items = np.flatnonzero(shares >= least)
                parts.append(pd.DataFrame({"item": items, "id": id, "share": shares[items]}))
            matches = pd.concat(parts, ignore_index=True)
            return matches.assign(score=matches["share"])
        ids, answers = columns.ids(self.documents)[rows], self.documents.iloc[rows]
        shares, novelty = answers[["probability", "novelty"]].to_numpy(float).T
        scores = shares if self.rows.prose else shares * (1 - np.nan_to_num(novelty))
        table = {"item": range(len(rows)), "id": ids, "share": shares, "score": scores}
        return pd.DataFrame(table)[ids >= 0].dropna()

    def _passage_matches(self, batch: Batch, rows: Ints) -> pd.DataFrame:
        """Scored as quotations are: by their share, and by how like the component's words."""
        corpus, file = batch.corpus, self.file
        if len(corpus.passage_spans) == corpus.n_rows:
            matches = self._row_matches(rows)
        else:
            with Threads(n_threads(file.estimator.n_jobs)) as threads:
                shares = file.passage_shares(batch, threads).tocoo()
            items, ids = shares.row, shares.col
            kept = file.pools.live[ids] & (corpus.passage_lengths[items] > 0)
            table = {"item": items, "id": ids, "share": shares.data, "score": shares.data}
            matches = pd.DataFrame(table)[kept & (shares.data >= LEAST_SHARE)]
        if (counts := file.description.word_counts()) is None:
            return matches
        matches, roots = matches.sort_values("item", kind="stable"), word_roots(counts)
        items, ids = matches["item"].to_numpy(), matches["id"].to_numpy()
        likeness, first = np.zeros(len(items)), 0
        for part in corpus.parts(max(STRETCH // roots.shape[1], 1)):
            own = slice(*items.searchsorted([first, first + len(part.passage_spans)]))
            likeness[own] = typicality(part, roots)[items[own] - first, ids[own]]
            first += len(part.passage_spans)
        return matches.assign(score=matches["share"] * likeness)

    def _varied(self, matches: pd.DataFrame, owners: Ints, parts: Ints) -> pd.DataFrame:
        """Lower the scores of a row's further passages, and take away those of near repeats."""
        matches = _best_first(matches)
        if not self.rows.prose:
            return matches
        earlier = matches.groupby([matches["id"], owners[matches["item"]]]).cumcount()
        matches = _best_first(matches.assign(score=matches["score"] / (1 + earlier) ** 0.5))
        scores = matches["score"].to_numpy(float, copy=True)
        shown: dict[int, list[Phrasing]] = defaultdict(list)
        for place, item, id in (
            matches.groupby("id").head(2 * _COMPARED)[["item", "id"]].itertuples()
        ):
            if len(shown[id]) < _COMPARED:
                phrases = phrasing(self._text(int(owners[item]), int(parts[item])))
                if is_repeat(phrases, shown[id]):
                    scores[place] = 0
                else:
                    shown[id].append(phrases)
        return matches.assign(score=scores)

    def _by_usefulness(self, matches: pd.DataFrame, owners: Ints) -> Ints:
        """Order items so that each component has its best, also within each period and group.

        A larger component gets more. `owners` are the items' rows.
        """
        matches = _best_first(matches.sample(frac=1, random_state=0))  # So ties favour no rows.
        ids, items = matches["id"].to_numpy(), matches["item"].to_numpy()
        weights = self.file.pools.weights
        turns = matches.groupby("id").cumcount().to_numpy() / (1 + len(weights) * weights[ids])
        for labels in self._strata.values():
            within = matches.groupby([ids, labels.codes[owners[items]]]).cumcount().to_numpy()
            turns = np.minimum(turns, _STRATUM_COST * (within + 1) / matches["share"].to_numpy())
        first_turns = np.full(len(owners), np.inf)
        np.minimum.at(first_turns, items, turns)
        return np.argsort(first_turns, kind="stable")

    def _passage(self, row: int, part: int, matches: list[Match]) -> Passage:
        n_parts = int(np.diff(self.rows.corpus.row_starts[row : row + 2])[0])
        title, *details = (cells[row].strip()[:_LONGEST_DETAIL] for cells in self._captions)
        labels = [names[codes[row]] for codes, names in self._strata.values()]
        heading = self._ids[row], title, list(filter(None, details))
        place = (row + 1, part + 1, n_parts) if n_parts > 1 else ()
        return Passage(self._text(row, part), *heading, labels, matches, place)

    def _text(self, row: int, part: int) -> str:
        if (preparation := self.file.data.text_preparation) is None:
            cells = ((name, column[row]) for name, column in self._cells.items())
            return " · ".join(f"{name}: {cell}" for name, cell in cells if cell)
        corpus = self.rows.corpus
        start, end = corpus.passage_spans[corpus.row_starts[row] + part].tolist()
        shown_end = end if self._all_may_fit else min(end, start + LONGEST)
        text = shown_passage(self.rows.prose[row], start, shown_end, preparation, longest=end)
        return text + _CUT_SHORT if shown_end < end else text

    @cached_property
    def _is_shown(self) -> Flags:
        """An answer of "n/a" is shown, and an empty cell is not."""
        if not self.rows.prose:
            return self.rows.usable
        shown = ~self.rows.corpus.blank
        blank = np.flatnonzero(~shown)
        shown[blank] = [bool(self.rows.prose[row].strip()) for row in blank.tolist()]
        return shown

    @cached_property
    def _sizes(self) -> Ints:
        corpus = self.rows.corpus
        characters = corpus.sum_by_row(np.diff(corpus.passage_spans)[:, 0])
        return np.asarray(characters + _CAPTION + _CELL * len(self._cells))

    @cached_property
    def _all_may_fit(self) -> bool:
        return bool(self._sizes.sum() <= self.page_bytes)

    @cached_property
    def _theirs(self) -> pd.DataFrame:
        return self.file.columns.source_columns(self.documents)

    @cached_property
    def _ids(self) -> list[str]:
        return list(each_string(self._theirs["id"]))

    @cached_property
    def _strata(self) -> dict[str, Labels]:
        compared = ComparedColumns.of(self.options, self._theirs, self.file.provenance.id_column)
        return compared.labels(self.file.columns.ids(self.documents) >= 0)

    @cached_property
    def _captions(self) -> list[list[str]]:
        """Each row's title, date and unit, as they were typed."""
        options, names = self.options, list(self._theirs.columns[1:])
        grouping = {match_column(names, name) for name in (options.unit, *several(options.by))}

        def first(usual: Iterable[str]) -> str | None:
            found = (match_column(names, name) for name in usual)
            return next((name for name in found if name and name not in grouping), None)

        roles = self.file.column_roles()
        keys = () if roles is None else tuple(roles["column"][roles["role"] == Role.ID])
        title, date = first([*_TITLES, *keys]), first(_DATES)
        return [self._column(name) for name in (title, options.time or date, options.unit)]

    @cached_property
    def _cells(self) -> dict[str, list[str]]:
        """Of a table's modelled columns. Those that were ignored may be private."""
        roles = self.file.column_roles()
        if roles is None or self.rows.prose:
            return {}
        names = self._theirs.columns
        held = (n for n in roles["column"][roles["modelled"]] if {n, f"source_{n}"} & set(names))
        return {name: self._column(name) for name in held}

    def _column(self, name: str | None) -> list[str]:
        if name is None:
            return [""] * len(self.rows)
        return list(each_string(user_column(self._theirs, name, self.file.provenance.id_column)))


def _best_first(matches: pd.DataFrame) -> pd.DataFrame:
    return matches.sort_values("score", ascending=False, kind="stable", ignore_index=True)
