"""The result of a fit, and all that can be done with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import pandas as pd

from stickbreak import validation
from stickbreak.analysis import plotting
from stickbreak.analysis.contents import Contents
from stickbreak.analysis.curating import curation, editor
from stickbreak.analysis.curating.curation import SplitOptions
from stickbreak.analysis.curating.name_files import read_names
from stickbreak.analysis.data.batch import source_rows
from stickbreak.analysis.data.source import open_source
from stickbreak.analysis.documents import indexed
from stickbreak.analysis.evaluate import EvaluateOptions, evaluate
from stickbreak.analysis.finding.all_rows import RowOptions
from stickbreak.analysis.finding.find import FindOptions, find
from stickbreak.analysis.finding.ids import named_id
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import (
    AnswerOptions,
    AreaOptions,
    Options,
    PathLike,
    ReportOptions,
    input_paths,
)
from stickbreak.analysis.output import folder
from stickbreak.analysis.plotting import PlotOptions
from stickbreak.analysis.updating import changes
from stickbreak.analysis.updating.joining import updated
from stickbreak.analysis.updating.update import UpdateOptions
from stickbreak.analysis.workspace import working
from stickbreak.errors import InputError
from stickbreak.models.base import AnyEstimator
from stickbreak.wording import counted, plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class ReportingOptions(Options):
    report: ReportOptions
    grouping: AreaOptions
    source: Any = None

    def __post_init__(self) -> None:
        if not self.grouping.given:
            self.refuse("Only --areas may need the fitted input", "source")


class Analysis:
    """A fitted model, with the preparation that feeds it and the tables that describe it.

    `sb.topics`, `sb.cluster` and `sb.classify` make one, and `sb.load` opens a saved one. Each
    keyword of a method is the option of the same name of its command. A topic or cluster is given
    by its id or by its name.

    Updates and edits work in place, and change nothing if they fail. An edit other than `rename`
    answers every row again, so without the texts it takes the fitted input as `source`.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @property
    def kind(self) -> str:
        """What the model finds: "topic", "cluster" or "class"."""
        return self._file.task.kind

    @property
    def model(self) -> AnyEstimator:
        """The fitted estimator."""
        return self._file.estimator

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The word of each column of a model of text."""
        return self._file.data.vocabulary

    @property
    def topics(self) -> pd.DataFrame:
        """One row a topic, largest first. For a classifier of text, the topics of each class."""
        return self._table("topics", "topic")

    @property
    def clusters(self) -> pd.DataFrame:
        """One row a cluster, largest first."""
        return self._table("clusters", "cluster")

    @property
    def classes(self) -> pd.DataFrame:
        """One row a class, largest first."""
        return self._table("classes", "class")

    @property
    def confusion(self) -> pd.DataFrame:
        """A classifier's cross-validated counts, by actual and predicted label."""
        return self._table("confusion", "class")

    @property
    def words(self) -> pd.DataFrame:
        """Each component's top words, in long form."""
        return _present(self._file.words(), "is of numbers, so it has no words")

    @property
    def columns(self) -> pd.DataFrame:
        """The role of each column of a table, ranked by how well it separates the components."""
        return _present(self._file.column_roles(), "has kept no roles of its columns")

    @property
    def profiles(self) -> pd.DataFrame:
        """Each column's median and range, or commonest values, by component and in all rows."""
        return _present(self._file.profiles(), "has kept no profiles of its columns")

    @property
    def documents(self) -> pd.DataFrame:
        """One row for each input row, in input order, and with the index of a fitted DataFrame."""
        if self._contents.documents is None:
            raise InputError(
                f"This model came without its {folder.DOCUMENTS}; apply it to the documents."
            )
        return self._contents.documents

    @property
    def areas(self) -> pd.DataFrame | None:
        """One row for each broad area, largest first; None for classes, and for numbers."""
        return None if self._file.area_table is None else self._file.area_table.copy()

    @property
    def trends(self) -> pd.DataFrame | None:
        """Each component's share in each period of `time`, with intervals; None without `time`."""
        return self._contents.report.tables.get("trends")

    @property
    def groups(self) -> pd.DataFrame | None:
        """Each component's share in each group of `by`, with intervals; None without `by`."""
        return self._contents.report.tables.get("groups")

    @property
    def effects(self) -> pd.DataFrame | None:
        """Each component's mean `outcome`, and its association with it; None without `outcome`."""
        return self._contents.report.tables.get("effects")

    @property
    def area_trends(self) -> pd.DataFrame | None:
        """As `trends`, for the areas."""
        return self._contents.report.tables.get("area_trends")

    @property
    def area_groups(self) -> pd.DataFrame | None:
        """As `groups`, for the areas."""
        return self._contents.report.tables.get("area_groups")

    @property
    def area_effects(self) -> pd.DataFrame | None:
        """As `effects`, for the areas."""
        return self._contents.report.tables.get("area_effects")

    @property
    def summary(self) -> dict[str, Any]:
        """Settings, versions, sizes, edits, fitted priors and the trace."""
        return self._contents.summary()

    @AnswerOptions.shown_on
    def apply(self, source: Any, **options: Any) -> pd.DataFrame:
        """Return the documents table for new input, prepared as the fitted input was.

        It has the index of a DataFrame or Series.
        """
        asked = AnswerOptions.parse(options)
        with working(asked.machine) as work:
            work.use(asked.device, self._file.estimator)
            reader, _ = open_source(source, asked, work, self._file.provenance)
            batch, index = self._file.data.read(reader)[1], reader.table.index
            del reader  # Its table may be large.
            answers = self._file.answers(batch, work.threads)
            for line in changes.account_of_batch(self._file, self._file, answers):
                work.say(line)
            return indexed(answers, index)

    def compare(self, documents: pd.DataFrame) -> pd.DataFrame:
        """Compare some rows of a documents table, as `apply` returns, with all the model's rows.

        For each component it gives the share of either whose main one it is, and whether those
        differ by much, and beyond chance.
        """
        return changes.batch_shares(self._file, self._file, documents).reset_index()

    @EvaluateOptions.shown_on
    def evaluate(self, source: Any, **options: Any) -> dict[str, Any]:
        """Score held-out rows: perplexity or density, the quality of words, and any labels."""
        asked = EvaluateOptions.parse(options)
        with working(asked.machine) as work:
            reader, asked = open_source(source, asked, work, self._file.provenance)
            return evaluate(self._file, self._file.data.read(reader)[1], asked, work.threads)

    @UpdateOptions.shown_on
    def update(self, source: Any, **options: Any) -> pd.DataFrame:
        """Learn from more rows, in place; return what is new, what grew and what changed.

        Ids and names stay, and rows that the model has already learned from are skipped. The others
        join `documents`, where the old ones keep their answers, except those of the latest small
        updates. If the update fails or is interrupted, nothing changes.
        """
        asked = UpdateOptions.parse(options)
        self._file.task.check_change("update")
        if (contents := updated(self._contents, source, asked)) is None:
            return pd.DataFrame(columns=list(changes.COLUMNS))
        self._contents = contents
        contents.home.note_change(input_paths(source, options))
        return pd.DataFrame(contents.report_state.changes)

    def rename(self, id: Any, name: str | None = None) -> None:
        """Name a topic or cluster; or many, given a dictionary, or a table of `id` and `name`."""
        self._file.task.check_change("rename")
        is_one = name is not None or isinstance(id, Integral)
        names = {named_id(self._file, id): name} if is_one else read_names(id, self.kind)
        self._contents = curation.relabelled(self._contents, editor.renamed(self._file, names))

    @RowOptions.shown_on
    def merge(self, *ids: int | str | Iterable[int | str], **options: Any) -> None:
        """Join topics or clusters into the first, which keeps its id and name."""
        self._edit(editor.merged(self._editable, _flat(ids)), RowOptions.parse(options))

    @SplitOptions.shown_on
    def split(self, id: int | str, **options: Any) -> None:
        """Split a topic or cluster into as many as its rows support, or into `k`.

        The largest part keeps the id. One that was merged splits into those that it was made of.
        """
        asked, id = SplitOptions.parse(options), named_id(self._editable, id)
        self._edit(self._file, asked.rows, partial(editor.split, id=id, k=asked.k, seed=asked.seed))

    @RowOptions.shown_on
    def drop(self, *ids: int | str | Iterable[int | str], **options: Any) -> None:
        """Drop topics or clusters. Their rows go to their next one, or get the status "dropped"."""
        self._edit(editor.dropped(self._editable, _flat(ids)), RowOptions.parse(options))

    @RowOptions.shown_on
    def remove_words(self, *words: str | Iterable[str], **options: Any) -> None:
        """Take words out of the model, and out of all rows that it meets."""
        file = editor.without_words(self._editable, _flat(words))
        self._edit(file, RowOptions.parse(options), editor.without_removed_in_names)

    @RowOptions.shown_on
    def undo(self, **options: Any) -> None:
        """Take back the latest edit, which may be a rename."""
        self._change(curation.undone(self._contents, RowOptions.parse(options)))

    @FindOptions.shown_on
    def find(self, **options: Any) -> pd.DataFrame:
        """Return the `n` best rows that match, or with `n="all"` every one, with their passages.

        `where` is a dictionary of columns' values, or texts such as "rating<3".
        """
        asked = FindOptions.parse(options)
        with working(asked.rows.machine) as work:
            return find(self._contents, asked, work)

    @PlotOptions.shown_on
    def plot(
        self, chart: str = "topics", output: PathLike | None = None, **options: Any
    ) -> "Figure":
        """Draw "topics", "trends", "groups", "effects" or "map" as a Matplotlib figure.

        With `output`, also write it as PNG, SVG or PDF.
        """
        return plotting.plot(self._contents, chart, output, PlotOptions.parse(options))

    def sample(self, n: int = 5, *, length: float | None = None, seed: int = 0) -> pd.DataFrame:
        """Generate rows by the model's own story; texts by default of the fitted mean length."""
        if length is not None:
            length = validation.number("--length", length, 0, 1e9)
        rng = validation.generator(validation.whole_number("--seed", seed, 0, 2**64))
        file, columns = self._file, self._file.columns
        made, ids = file.data.generate(file.model, validation.whole_number("-n", n), length, rng)
        ids = ids.map(pd.Series(file.pools.leaders)[file.pools.live[file.pools.leaders]]).astype(
            "Int64"
        )
        answers = ids.map(pd.Series(file.names)) if columns.answer == columns.name else ids
        rows = source_rows([str(row) for row in range(1, n + 1)], made)
        return columns.joined(rows, answers.to_frame(columns.answer))

    @ReportingOptions.shown_on
    def report(self, output: PathLike | None = None, **options: Any) -> str:
        """Return the report's page. With `output`, write it and its tables to that folder.

        The options replace those given before, and "" drops one. `areas` changes every table, so
        with it the whole folder is saved.
        """
        asked = ReportingOptions.parse(options).naming(
            self._file.provenance.facts.get("questions", {})
        )
        contents = self._contents.reporting(asked.report)
        if asked.grouping.given:
            rows = RowOptions.parse({"source": asked.source})
            contents = curation.with_areas(contents, asked.grouping.areas, rows)
        page = contents.page
        if output is not None:
            (contents.save if asked.grouping.given else contents.save_report)(output)
        elif asked.grouping.given:
            contents.home.note_change()
        self._contents = contents
        return page

    def save(self, output: PathLike, *, force: bool = False) -> None:
        """Write the output folder. Another model in it is replaced only with `force`."""
        self._contents.save(output, force)

    def __repr__(self) -> str:
        found = counted(int(self._file.pools.live.sum()), self.kind)
        rows = counted(self._file.provenance.n_rows, "row")
        return f"<Analysis: {found} in {rows}, by {type(self.model).__name__}>"

    def _repr_html_(self) -> str:
        return self._contents.notebook_page()

    @property
    def _file(self) -> ModelFile:
        return self._contents.file

    @property
    def _editable(self) -> ModelFile:
        self._file.task.check_change("edit")
        return self._file

    def _edit(
        self, file: ModelFile, rows: RowOptions, revise: curation.Revision | None = None
    ) -> None:
        self._change(curation.revised(self._contents, file, rows, revise))

    def _change(self, contents: Contents) -> None:
        self._contents = contents
        contents.home.note_change()

    def _table(self, stem: str, of_kind: str) -> pd.DataFrame:
        if stem == plural(self.kind):
            return self._file.components()
        table = self._file.task.tables(self._file).get(stem)
        return _present(table, f"found {plural(self.kind)}, and no {plural(of_kind)}")


def _present(table: pd.DataFrame | None, why_not: str) -> pd.DataFrame:
    if table is None:
        raise AttributeError(f"This analysis {why_not}.")
    return table


def _flat(arguments: Iterable[Any]) -> list[Any]:
    """Each may be one value or a collection of them."""
    lists = (each if pd.api.types.is_list_like(each) else [each] for each in arguments)
    return [item for each in lists for item in each]
