"""An analysis's areas, and what goes with its outcome, in words."""

from typing import TYPE_CHECKING

from stickbreak.cli.printing import formatted, say, say_table
from stickbreak.wording import TOPIC_STEP, counted, plural

if TYPE_CHECKING:
    from stickbreak.analysis.analysis import Analysis


def show_areas(analysis: "Analysis") -> None:
    if (table := analysis.areas) is None:
        return
    members = table[kinds := plural(analysis.kind)].str.split().map(len)
    say(f"{counted(len(table), 'area')}\n")
    sizes = {"share": formatted(table["share"], ".1%"), kinds: formatted(members, ",d")}
    say_table({"id": formatted(table["id"], "d"), **sizes, "name": list(table["name"])})


def show_effects(analysis: "Analysis") -> None:
    """List those that are clear."""
    from stickbreak.report import figures  # Too slow to import for --help.

    if (table := analysis.effects) is None:
        return
    clear, tested = (
        table[table["differs"]].sort_values("effect"),
        counted(len(table), analysis.kind),
    )
    say(f"Clearly associated with {table['outcome'][0]}: {len(clear):,} of {tested}")
    if clear.empty:
        return
    step = TOPIC_STEP if analysis.kind == "topic" else 1
    widths = step * (clear["high"] - clear["low"])
    columns = {"id": formatted(clear["id"], "d"), "mean": list(map(figures.number, clear["mean"]))}
    for name in ("effect", "low", "high"):
        columns[name] = list(map(figures.effect, step * clear[name], widths))
    say("")
    say_table({**columns, "name": list(clear["name"])})
    if step < 1:
        say("\nThese are for a tenth more of a document; effects.csv is for a whole one.")
