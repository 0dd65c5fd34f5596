"""What an edit did and what a search found, in words."""

from typing import TYPE_CHECKING, Any

from stickbreak.cli.listing import list_components, show_report_path
from stickbreak.cli.printing import say, say_paragraph
from stickbreak.wording import plural

if TYPE_CHECKING:
    import pandas as pd

    from stickbreak.analysis.analysis import Analysis

_SHOWN_COLUMNS, _LONGEST_CELL = 6, 30


def show_edit(analysis: "Analysis", before: list[Any], as_json: bool, output: str) -> None:
    """`before` are the edits that there were."""
    from stickbreak.report.methods import edit_in_words

    edits, kind = analysis.summary["edits"], analysis.kind
    if edits != before and not as_json:
        is_undone, table = len(edits) < len(before), getattr(analysis, plural(kind))
        edit = (before if is_undone else edits)[-1]
        done = edit_in_words(edit, kind)
        say_paragraph(f"Took back: {done}." if is_undone else f"{done[0].upper()}{done[1:]}.")
        touched = table[table["id"].isin(edit.get("ids", ()))]
        if edit["action"] == "rename":
            for name, ids in table[table["name"].isin(touched["name"])].groupby("name")["id"]:
                if len(ids) > 1:
                    joining = f"stickbreak merge {output} {' '.join(map(str, ids))}"
                    say(f"Several are called {name!r}; `{joining}` would join them.")
        elif len(touched):
            say("")
            list_components(touched)
            say("")
    show_report_path(output, as_json)


def show_found(found: "pd.DataFrame", kind: str) -> None:
    """A line about each row, and then its passage."""
    answer_columns = ["label"] if kind == "class" else [kind, "name"]
    ours = {"id", *answer_columns, "score", "passage", "text"}
    ours.add("broad_area" if "broad_area" in found else "area")
    theirs = [name for name in found.columns if name not in ours]
    for row in found.astype(object).where(found.notna(), "").to_dict("records"):
        answer = ": ".join(str(row[name]) for name in answer_columns if row[name] != "")
        cells = [f"{n} {row[n]}" for n in theirs if 0 < len(str(row[n])) <= _LONGEST_CELL]
        score = f"{row['score']:.2f}" if row["score"] != "" else ""
        say(
            " · ".join(
                filter(
                    None, [row["id"], score, answer and f"{kind} {answer}", *cells[:_SHOWN_COLUMNS]]
                )
            )
        )
        if "passage" in row:
            say_paragraph(row["passage"], indent=4)
            say("")
