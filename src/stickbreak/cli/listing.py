"""Each command's result, in words."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stickbreak.cli.overviews import show_areas, show_effects
from stickbreak.cli.printing import formatted, say, say_json, say_paragraph, say_table
from stickbreak.wording import APART, counted, plural

if TYPE_CHECKING:
    import pandas as pd

    from stickbreak.analysis.analysis import Analysis
    from stickbreak.evaluation.choose_k.search import Choice

_STOPS = {
    "plateau": "the likelihood had reached a plateau",
    "max_iter": "that was the limit",
    "max_time": "time ran out; `stickbreak resume` carries on",
}
_FIGURES = {
    "id": "d",
    "share_before": ".1%",
    "share": ".1%",
    "batch_share": ".1%",
    "documents": ",d",
    "rows": ",d",
} | dict.fromkeys(["stability", "coherence", "exclusivity", "diversity"], ".2f")
_HEADINGS = {"share_before": "was", "batch_share": "of these rows"}
_NOTABLE_IN_BATCH = 0.02  # Such a new component is listed, however small a part of the whole.
_SCORES = {
    "unknown_share": "Unknown words, which are not scored: {:.1%}",
    "log_density": "Mean log density: {:.3f}",
    "coherence": "Coherence (NPMI): {:.3f}",
    "exclusivity": "Exclusivity: {:.3f}",
    "diversity": "Diversity: {:.3f}",
    "nmi": "NMI with the labels: {:.3f}",
    "adjusted_rand": "Adjusted Rand index: {:.3f}",
    "accuracy": "Accuracy: {:.1%}",
    "calibration_error": "Expected calibration error: {:.3f}",
}
_PRINTED_CLASSES, _PRINTED_COLUMNS, _BAR = 20, 6, 24


def show_fit(result: "Analysis | dict[str, Any]", as_json: bool, output: str | None) -> None:
    if isinstance(result, dict):
        (say_json if as_json else _show_dry_run)(result)
        return
    show(result, as_json)
    if not as_json and result.effects is not None:
        say("")
        show_effects(result)
    if output and not as_json:
        show_report_path(output, as_json)


def show_report_path(output: str, as_json: bool) -> None:
    page = Path(output, "report.html")
    if as_json:
        say_json({"report": str(page)})
    else:
        say(f"Saved in {output}; the report is {page}")


def show(analysis: "Analysis", as_json: bool, everything: bool = False) -> None:
    noun, summary = analysis.kind, analysis.summary
    table = getattr(analysis, plural(noun))
    if as_json:
        summary.pop("trace", None)
        more = {"confusion": analysis.confusion.to_dict("index")} if noun == "class" else {}
        say_json({**summary, plural(noun): table, **more})
        return

    major, minor = table[table["major"]], table[~table["major"]]
    heading = counted(len(major), f"major {noun}" if len(minor) else noun)
    if len(major) == 1 and summary["input"].get("groups_tested"):
        say(f"No groups: {heading}\n")
    else:
        say(heading + _interval(summary) + "\n")
    _list_apart(major)
    if len(minor):
        rest = f"\n{counted(len(minor), f'minor {noun}')}, with {minor['share'].sum():.1%} in all"
        say(f"{rest}\n" if everything else f"{rest}; `stickbreak show --all` lists them.")
        if everything:
            _list_apart(minor)
    if analysis.areas is not None and 1 < len(analysis.areas) < len(major):
        say("")
        show_areas(analysis)
    if len(major) > 1 and (columns := getattr(analysis, "columns", None)) is not None:
        best = columns.dropna().head(_PRINTED_COLUMNS)[["column", "separation"]].to_numpy()
        ranking = ", ".join(f"{name} {separation:.2f}" for name, separation in best)
        say("")
        say_paragraph(f"Columns that separate them, from 0 to 1: {ranking}.")
    if noun == "class":
        _show_validation(analysis.confusion, summary)
        return
    if measured := [row for row in summary.get("diagnostics", []) if row["r_hat"] is not None]:
        from stickbreak.report.methods import diagnosed_draws  # Too slow to import for --help.

        say("\nR-hat  effective samples")
        for row in measured:
            say(f"{row['r_hat']:5.2f}  {row['ess']:17.0f}  {row['quantity']}")
        say(diagnosed_draws(summary))
    why = _STOPS.get(summary["stop_reason"], "it was interrupted")
    if summary["stop_reason"] == "plateau" and summary["settings"].get("stop_on") == "major":
        why = "the major topics had reached a plateau"
    if summary["stop_reason"] == "max_iter" and summary["settings"]["tol"] == 0:
        why = "that many were asked for"
    if summary["stop_reason"] == "max_time" and summary["input"]["options"].get("no_text"):
        why = "time ran out"
    say(f"\nStopped after {counted(summary['sweeps'], 'sweep')}: {why}.")


def show_changes(changes: "pd.DataFrame", noun: str, as_json: bool, output: str) -> None:
    if as_json:
        say_json(changes)
        return
    new = changes[changes["change"] == "new"]
    listed = new["major"] | (new["batch_share"] >= _NOTABLE_IN_BATCH)
    parts = {
        "New": new[listed],
        "Grew": changes[changes["change"] == "grew"],
        "Changed words": changes[(changes["change"] == "changed") & changes["major"]],
    }
    for title, table in parts.items():
        say(f"{title}: {counted(len(table), noun)}")
        if len(table):
            list_components(table)
        say("")
    if not listed.all():
        say(f"Also new: {counted((~listed).sum(), f'minor {noun}')}.")
    show_report_path(output, as_json)


def show_scores(scores: dict[str, Any], noun: str, as_json: bool) -> None:
    if as_json:
        say_json(scores)
        return
    if (table := scores.get(plural(noun))) is not None:
        list_components(table[table["major"]])
        say("")
    say(f"Scored {scores['scored_rows']:,} of {counted(scores['rows'], 'row')}.")
    if "perplexity" in scores:
        error = "".join(
            f" ± {text}" for text in formatted([scores["perplexity_error"]], ",.1f") if text
        )
        say(f"Perplexity ({scores['estimator']}): {scores['perplexity']:,.1f}{error}")
    elif "estimator" in scores:
        say(f"Estimator: {scores['estimator']}.")
    if "distribution" in scores:
        say_paragraph(scores["distribution"])
    for name, line in _SCORES.items():
        if name in scores:
            say(line.format(scores[name]))


def show_choice(choice: "Choice", as_json: bool, output: str | None) -> None:
    if as_json:
        say_json(vars(choice))
        return
    table, (low, high) = choice.table, choice.recommended
    excess = table["perplexity"] - table["perplexity"].min()
    bars = 1 + (_BAR * excess / (excess.max() or 1)).round().astype(int)
    columns = {
        "K": formatted(table["k"], "d"),
        "perplexity": formatted(table["perplexity"], ",.1f"),
        "±": formatted(table["perplexity_error"], ",.1f"),
        "coherence": formatted(table["coherence"], ".3f"),
        **(
            {"posterior": formatted(table["posterior"], ".3f")}
            if choice.basis == "posterior"
            else {}
        ),
        "held-out perplexity (left-to-right)": [
            "#" * n + " < recommended" * (low <= k <= high)
            for k, n in zip(table["k"], bars, strict=True)
        ],
    }
    say_table(columns)
    say("")
    say_paragraph(choice.explanation)
    say(
        f"Curves: {Path(output, 'choose_k.svg')}" if output else "Add -o FOLDER to save the curves."
    )


def _interval(summary: dict[str, Any]) -> str:
    if edits := [edit for edit in summary["edits"] if edit["action"] != "rename"]:
        return f", after {counted(len(edits), 'edit')}"
    if "n_major_interval" not in summary or summary["n_components"] == 1:
        return ""
    span, chains = "{} to {}".format(*summary["n_major_interval"]), summary.get("chains", 1)
    if chains > 1:
        return f" (90% interval from {chains} chains: {span})"
    if "chains" not in summary:
        return " (from one chain; another --seed may give another number)"
    return " (from one chain; --chains 4 gives an interval)"


def _list_apart(table: "pd.DataFrame") -> None:
    """List the topics that name subjects, and then each kind of the others."""
    parts = {}
    for column, heading in APART.items():
        if column in table:
            parts[heading], table = table[table[column]], table[~table[column]]
    list_components(table)
    for heading, part in parts.items():
        if len(part):
            say(f"\n{heading}:\n")
            list_components(part)


def list_components(table: "pd.DataFrame") -> None:
    columns = {
        _HEADINGS.get(name, name): formatted(table[name], form)
        for name, form in _FIGURES.items()
        if name in table
    }
    names, words = list(table["name"]), list(table["words"])
    if not all(map(_is_implied, table["id"], names, words)):
        words = [
            f"{name}: {each}".removesuffix(": ") for name, each in zip(names, words, strict=True)
        ]
    say_table({**columns, "traits" if "rows" in table else "words": words})


def _is_implied(id: int, name: str, words: str) -> bool:
    """Whether the words say all that the name does."""
    plain = name.removesuffix(f" ({id})")
    own, listed = (set(re.findall(r"[^\s,]+", text)) for text in (plain, words))
    return own <= listed


def _show_validation(confusion: "pd.DataFrame", summary: dict[str, Any]) -> None:
    if len(confusion) <= _PRINTED_CLASSES:
        say("\nHeld-out rows by actual class, under the id that was predicted:")
        counts = {str(id): formatted(cells, "d") for id, cells in enumerate(confusion.to_numpy().T)}
        say_table({**counts, "actual": [f"{id} {name}" for id, name in enumerate(confusion.index)]})
    best, topics = summary["cross_validation"][0], summary["chosen"].get("n_components")
    say(
        f"\nCross-validated accuracy: {best['accuracy']:.1%}, over {summary['settings']['cv']} "
        f"folds. Expected calibration error: {best['calibration_error']:.3f}."
        + (f" The folds chose {counted(topics, 'topic')} a class." if topics else "")
    )


def _show_dry_run(account: dict[str, Any]) -> None:
    say(f"{counted(account['rows'], 'row')}. Nothing was fitted.")
    if roles := account.get("column_roles"):
        uses = [{True: "yes", False: "no"}[row["modelled"]] for row in roles]
        names = [row["column"] + (f" ({row['note']})" if row["note"] else "") for row in roles]
        say("")
        say_table({"role": [row["role"] for row in roles], "modelled": uses, "column": names})
        say("")
    if "columns" in account:
        say(
            f"{counted(account['columns'], 'column')} {'in use' if roles else 'of numbers'}, "
            "modelled in "
            f"{counted(account['dimensions'], 'dimension')}; {account['invalid_rows']:,} invalid."
        )
    if "kept" not in account:
        return
    say(
        f"Language: {account['language']}. Without words: {account['documents_without_words']:,}. "
        f"Repeated: {account['repeated_documents']:,}.\n"
    )
    kinds = {"kept": account["kept"], "phrases kept": account["phrases"]}
    kinds |= {f"removed {name}": part for name, part in account["removed"].items()}
    kinds = {name: part for name, part in kinds.items() if part["words"]}
    columns = {n: formatted((part[n] for part in kinds.values()), ",") for n in ("words", "tokens")}
    examples = [" ".join(part["commonest"]) for part in kinds.values()]
    say_table({"": list(kinds), **columns, "commonest": examples})
    for example in account["examples"]:
        say("")
        say_paragraph(f"Row {example['row'] + 1}: {example['text']}")
        say_paragraph(f"Kept: {' '.join(example['words'])}")
