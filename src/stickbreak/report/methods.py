"""How the fit was made, in sentences for a paper. Each rests on an entry of the summary."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

import pandas as pd

from stickbreak.report.figures import number
from stickbreak.wording import counted, plural

_MODELS = {
    "HDP": "a hierarchical Dirichlet process topic model (Teh, Jordan, Beal and Blei 2006)",
    "LDA": "latent Dirichlet allocation (Blei, Ng and Jordan 2003)",
    "DPMultinomialMixture": "a Dirichlet-process mixture of multinomial distributions",
    "DPEmbeddedMixture": "a Dirichlet-process mixture of multinomial distributions over the words "
    "and tempered spherical Gaussian distributions over the embeddings",
    "DPGaussianMixture": "a Dirichlet-process mixture of Gaussian distributions",
    "DPTableMixture": "a Dirichlet-process mixture of latent Gaussians and categories",
    "GaussianMixture": "a mixture of Gaussian distributions",
    "NGramMixture": "a mixture of N-gram language models",
    "TopicMixture": "a topic mixture of unigrams",
    "GenerativeClassifier": "a generative classifier, with one model for each class",
}
_AMPLE_DRAWS = 50
_RESTATED, _UNRELATED = 0.8, 0.15  # Separations: of the one column, and of any other.


class _Method(NamedTuple):
    name: str
    optimises: bool = False  # Otherwise it samples.


_METHODS = {  # By the setting that chooses one, or else by the model.
    "gibbs": _Method("collapsed Gibbs sampling"),
    "direct": _Method("Gibbs sampling with direct assignment"),
    "franchise": _Method("Gibbs sampling in the Chinese restaurant franchise"),
    "variational": _Method("variational EM, an approximation", optimises=True),
    "online": _Method("online variational Bayes, an approximation", optimises=True),
    "hard": _Method("EM with hard assignments", optimises=True),
    "soft": _Method("EM", optimises=True),
    "DPMultinomialMixture": _Method("Markov chain Monte Carlo"),
    "DPEmbeddedMixture": _Method("Markov chain Monte Carlo"),
    "DPGaussianMixture": _Method("Markov chain Monte Carlo"),
    "DPTableMixture": _Method("Markov chain Monte Carlo"),
    "GaussianMixture": _Method("EM", optimises=True),
    "TopicMixture": _Method("EM", optimises=True),
}


def methods(summary: dict[str, Any], kind: str) -> str:
    parts = _preparation(summary), _fit(summary, kind), _result(summary, kind), _updates(summary)
    return " ".join(sentence for part in (*parts, _edits(summary, kind)) for sentence in part)


def edit_in_words(edit: dict[str, Any], kind: str) -> str:
    """Such as "dropped topic 9 (“ax, max”)"."""
    named = [
        f"{id} (“{name}”)"
        for id, name in zip(edit.get("ids", ()), edit.get("names", ()), strict=True)
    ]
    these = f"{kind if len(named) == 1 else plural(kind)} {_listed(named or [''])}"
    match edit["action"]:
        case "merge":
            return f"merged {these}"
        case "split":
            return f"split {kind} {edit['ids'][0]} into {these}"
        case "separate":
            return f"split the merged {kind} {edit['ids'][0]} back into {these}"
        case "drop":
            return f"dropped {these}"
        case "rename":
            return f"named {these if len(named) == 1 else counted(len(named), kind)}"
    words = [f"“{word}”" for word in edit["words"]]
    return f"removed the {'word' if len(words) == 1 else 'words'} {_listed(words)}"


def is_recounted(summary: dict[str, Any]) -> bool:
    """Whether edits have changed the number of components."""
    return any(e["action"] not in ("rename", "remove-words") for e in summary.get("edits", ()))


def optimises(summary: dict[str, Any]) -> bool:
    return _method(summary).optimises


def step_name(summary: dict[str, Any]) -> str:
    return "iteration" if optimises(summary) else "sweep"


def stop(summary: dict[str, Any]) -> str | None:
    """Why the latest run stopped, as a sentence."""
    if "sweeps" not in summary:
        return None
    # An update has settings of its own, which are not kept.
    updated = bool(summary.get("input", {}).get("updates"))
    as_asked = not updated and summary.get("settings", {}).get("tol") == 0
    is_of_major = summary.get("settings", {}).get("stop_on") == "major"
    why = {
        "plateau": f"once the likelihood{' of the major topics' * is_of_major} had levelled off",
        "max_iter": "the number that was asked for"
        if as_asked
        else "at its limit, without having detected a plateau in the likelihood",
        "max_time": "when its time ran out, without having detected a plateau in the likelihood",
        "interrupt": "when it was interrupted, so it is unfinished",
    }.get(summary.get("stop_reason", ""))
    steps = counted(summary["sweeps"], step_name(summary))
    run = "The latest update" if updated else "The fit"
    return f"{run} stopped after {steps}" + (f", {why}." if why else ".")


def diagnosed_draws(summary: dict[str, Any]) -> str:
    """How much R-hat and the effective sample size rest on."""
    stages = summary.get("trace", {}).get("stage", [""])
    n = stages.count(stages[-1]) // summary.get("chains", 1)
    rough = ", which makes them rough" if n < _AMPLE_DRAWS else ""
    return f"These come from {counted(n, 'draw')} of each chain{rough}."


def structure_doubt(origin: dict[str, Any], kind: str, n_components: int) -> str | None:
    """What to say if the tests of structure failed. It saw only the first rows."""
    if origin.get("unrelated_vectors"):
        return (
            "The embeddings have nothing to do with the words of their texts; check that they are "
            "in the order of the rows."
        )
    found = None if origin.get("updates") else origin.get("structure")
    these = f"these {n_components:,} {plural(kind)}"
    if found == "none":
        outcome = (
            f"there is just one {kind}" if n_components == 1 else f"{these} are likely to be chance"
        )
        return (
            f"Found no structure: a document's words do not help to predict its other words, "
            f"so {outcome}. With few documents, more of them may help."
        )
    if found == "undecided" and n_components > 1:
        return f"There is too little text to tell whether {these} are more than chance."
    return None


def groups_doubt(summary: dict[str, Any], roles: pd.DataFrame | None) -> str | None:
    """What to say if rows hold no groups, or if their clusters are only one column over again."""
    tested, n_major = summary.get("input", {}).get("groups_tested"), summary.get("n_major")
    if tested is False:
        return "There are too few rows to tell whether they hold any groups."
    if tested and n_major == 1:
        return (
            "Found no groups: no split of these rows both helps to predict held-out rows and "
            "leaves a gap between its parts. To cut them into parts all the same, give -k."
        )
    if roles is None or not n_major or n_major == 1:
        return None
    modelled = roles[roles["modelled"]].sort_values("separation", ascending=False)
    (name, role, best), *others = modelled[["column", "role", "separation"]].to_numpy().tolist()
    if (
        best > _RESTATED
        and all(other[2] < _UNRELATED for other in others)
        and (others or role in ("flag", "category"))
    ):
        return (
            f"The clusters merely restate the column {name!r}, and hardly differ in any other; "
            "to look past it, name it with --ignore."
        )
    return None


def count_interval(summary: dict[str, Any]) -> str | None:
    if "n_major_interval" not in summary:
        return None
    low, high = summary["n_major_interval"]
    span, chains = f"{low} to {high}", summary.get("chains", 1)
    if chains > 1:
        return f"A 90% interval for what another chain would find, from {chains} chains, is {span}."
    if summary.get("input", {}).get("updates"):
        return "An update runs as one chain, which cannot give an interval for the count."
    cure = "--chains 4 gives one" if "chains" in summary else "another seed may give another number"
    return f"One chain was run, which cannot give an interval for the count; {cure}."


def _method(summary: dict[str, Any]) -> _Method:
    settings = summary.get("settings", {})
    named = settings.get("method") or settings.get("assignment")
    return _METHODS.get(named) or _METHODS.get(summary["model"], _Method(""))


def _preparation(summary: dict[str, Any]) -> Iterator[str]:
    origin = summary.get("input", {})
    if "rows" not in origin:
        return
    if "removed" not in origin:
        yield f"We analysed {counted(origin['rows'], 'row')}."
        return
    n_fitted = origin["rows"] - origin.get("duplicates_dropped", 0)
    cut = origin.get("passages", 0) > n_fitted
    piece = "passage" if cut else "document"
    how = f"as {origin['passage_cut']}," if "passage_cut" in origin else "with long ones cut"
    yield f"We analysed {counted(origin['rows'], 'document')}" + (
        f", {how} to give {origin['passages']:,} passages in all." if cut else "."
    )
    apart = {
        "repeated document": origin.get("duplicates_dropped"),
        "non-answer": origin.get("non_answers"),
        "boilerplate sentence": len(origin.get("boilerplate", ())),
    }
    if left_out := [counted(n, noun) for noun, n in apart.items() if n]:
        yield f"We left {_listed(left_out)} out of the fit."
    removed = origin["removed"]
    rules = {
        "function": "function words",
        "rare": f"words in fewer than {counted(removed['min_count'], piece)}",
        "common": f"words in more than {removed['max_share'] * 100:g}% of {piece}s",
    }
    if applied := [rule for name, rule in rules.items() if removed[f"{name}_tokens"]]:
        yield f"We removed {_listed(applied)}, which left {counted(origin['tokens'], 'token')}."
    else:
        yield f"All {counted(origin['tokens'], 'token')} were kept."
    if isinstance(encoder := origin.get("encoder"), dict):
        revision = f" (revision {encoder['revision']})" if encoder.get("revision") else ""
        path = PurePath(name := str(encoder.get("name")))
        name = path.name if path.is_absolute() else name
        yield f"We embedded each text with {name}{revision}, long ones in passages."
    if "weighted_share" in origin:
        yield (
            "Words were weighted by their information about the topics of a pilot fit, and "
            f"their tokens thinned to match, which left {origin['weighted_share']:.0%} of them."
        )


def _fit(summary: dict[str, Any], kind: str) -> Iterator[str]:
    settings, model = summary.get("settings", {}), summary["model"]
    method, seed = _method(summary).name, settings.get("random_state")
    version = summary.get("versions", {}).get("stickbreak")
    yield (
        f"With stickbreak{f' {version}' if version else ''} we fitted {_MODELS.get(model, model)}"
        + (f", by {method}" if method else "")
        + ("." if seed is None else f" (seed {seed}).")
    )
    if settings.get("seed_words"):
        yield f"We guided {counted(len(settings['seed_words']), kind)} with seed words."
    if summary.get("input", {}).get("structure") == "found":
        yield "Held-out prediction showed that the documents differ in their subjects."
    if summary.get("input", {}).get("groups_tested"):
        yield (
            "Components with no valley between them were joined, and clusters were kept only if "
            "they predicted held-out rows better than one component did."
        )
    if model == "DPEmbeddedMixture":
        yield "Each small set of texts that nearly repeat each other was sampled as one text."
        if not settings.get("use_words", True):
            yield "The words showed no structure, so they only describe the clusters."
        if settings.get("signal") == 0:
            yield "The embeddings showed no structure, so they were given no weight."
        if settings.get("n_components"):
            yield "The clusters that it found were then cut or joined to the number asked for."
    if model == "HDP":
        yield "The opening sweeps included an inexact search that splits and merges whole topics."
    if "stale_search" in summary.get("trace", {}):
        yield "The opening sweeps weighed documents against stale counts, an approximation."
    if reason := stop(summary):
        yield reason
    if settings.get("average") and "sample" in summary.get("trace", {}).get("stage", ()):
        yield "Estimates are averages over the closing sweeps."
    if (n := summary.get("chains", 1)) > 1 and optimises(summary):
        yield f"Of {n} restarts, we kept the one with the highest variational bound."
    elif n > 1:
        yield f"Results come from the first of {n} chains."
    priors = [
        f"{name} {number(value)}"
        for name, value in summary.get("priors", {}).items()
        if isinstance(value, int | float)
    ]
    if priors:
        yield f"The priors, as set or learned, were {_listed(priors)}."


def _result(summary: dict[str, Any], kind: str) -> Iterator[str]:
    if kind == "class" or "n_components" not in summary or is_recounted(summary):
        return
    n = summary["n_components"]
    if "n_major_interval" not in summary:
        yield f"The number of {plural(kind)}, {n:,}, was set in advance."
        return
    yield (
        f"The model used {counted(n, kind)}, {summary.get('n_major', n):,} of them major: the "
        "largest that together hold 80% of the data, and any other that holds 0.5%"
        + (" or was seeded." if summary.get("settings", {}).get("seed_words") else ".")
    )
    yield str(count_interval(summary))
    if cap := summary.get("settings", {}).get("max_components"):
        yield f"The number was capped at {cap:,}."
    dial = "the level of detail (topic_word_prior)" if summary["model"] == "HDP" else "the priors"
    yield f"The number depends on {dial}, and is not an estimate of a true number of {kind}s."


def _updates(summary: dict[str, Any]) -> Iterator[str]:
    if updates := summary.get("input", {}).get("updates"):
        rows = counted(sum(update["rows"] for update in updates), "further row")
        yield (
            f"The model includes {rows} from {counted(len(updates), 'update')}, in which earlier "
            "rows kept their assignments; that approximates a fit to all of them."
        )


def _edits(summary: dict[str, Any], kind: str) -> Iterator[str]:
    edits = summary.get("edits", ())
    done = [edit_in_words(edit, kind) for edit in edits if edit["action"] != "rename"]
    if named := {id for edit in edits if edit["action"] == "rename" for id in edit["ids"]}:
        done.append(f"named {counted(len(named), kind)}")
    if done:
        yield f"After the fit we {'; '.join(done)}."
    if is_recounted(summary):
        n, n_major = summary["n_components"], summary["n_major"]
        yield f"That left {counted(n, kind)}, {n_major:,} of them major."


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
