"""From an analysis to the plain tables that a report is drawn from."""

from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stickbreak import report
from stickbreak.analysis import classifiers, invocation, profiles
from stickbreak.analysis.exhibits import Exhibits, reported
from stickbreak.analysis.findings import Findings
from stickbreak.wording import plural


class Reported(NamedTuple):
    content: report.Content
    tables: dict[str, pd.DataFrame]  # Trends and groups, as far as they were asked for.


def draw_up(
    findings: Findings, summary: dict[str, Any], exhibits: Exhibits, documents: pd.DataFrame | None
) -> Reported:
    encoder, focus, components = findings.encoder, exhibits.focus, findings.components()
    if findings.coherence:
        components["coherence"] = np.array(findings.coherence)[components["id"]]
    counts = None if (stored := findings.word_counts) is None else stored.toarray()
    shares = None if documents is None else _shares(findings, components, documents)
    components, counts, shares = report.pool(components, counts, encoder.vocabulary, shares)

    parts: dict[str, Any] = {}
    if documents is not None and shares is not None:
        rows = documents[["id", *findings.layout.theirs(documents)]]
        parts |= focus.compare(shares, rows, findings.origin["id_column"])
    names = components.set_index("id")["name"]
    tables: dict[str, pd.DataFrame] = {
        stem: _with_names(parts[stem], names) for stem in ("trends", "groups") if stem in parts
    }

    if counts is None:
        parts["profiles"] = profiles.long_table(findings.model, encoder)
    else:
        parts["words"] = report.word_table(components, counts, encoder.vocabulary)
        parts["search"] = report.search_table(components, counts, encoder.vocabulary)
        parts["related"] = report.related_table(components, counts)
        parts["map"] = report.map_table(components, counts)
    if exhibits.points is not None:
        own = len(encoder.columns) == 2 and not encoder.reduction
        parts["axes"] = (
            encoder.columns if own else ("principal component 1", "principal component 2")
        )
        parts |= {"points": exhibits.points, "ellipses": profiles.ellipses(findings.model, encoder)}
    if findings.kind == "class":
        parts |= classifiers.report_parts(findings)

    content = report.Content(
        findings.kind,  # type: ignore[arg-type]
        str(focus.title or _title(findings)),
        components,
        summary,
        invocation.command(findings.origin, summary["settings"]),
        quotations=exhibits.quotations,
        changes=exhibits.changes,
        time=focus.time,
        by=focus.by,
        unit=focus.unit,
        day_first=focus.day_first,
        **parts,
    )
    return Reported(content, tables)


def _shares(findings: Findings, components: pd.DataFrame, documents: pd.DataFrame) -> pd.DataFrame:
    """Each row's share of each component. A row is wholly in its cluster or class."""
    ids = np.sort(components["id"][components["name"].isin(reported(components)["name"])])
    if findings.kind == "topic":
        return documents[[f"topic_{id}" for id in ids]].set_axis(ids, axis=1)
    labels = findings.layout.ids(documents)
    shares = (labels[:, None] == ids).astype(float)
    shares[labels < 0] = np.nan
    return pd.DataFrame(shares, columns=ids, copy=False)


def _with_names(table: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    return table.assign(name=table["id"].map(names))[["id", "name", *table.columns[1:]]]


def _title(findings: Findings) -> str:
    sources = [PurePosixPath(source).name for source in findings.origin["sources"]]
    named = len(sources) == 1 and sources[0] not in ("", "-")
    return plural(findings.kind).capitalize() + (f" of {sources[0]}" if named else "")
