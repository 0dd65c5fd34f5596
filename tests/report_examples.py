"""Made-up contents for reports, of every kind."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stickbreak import report
from stickbreak.evaluation.comparisons.groups import groups, joined
from stickbreak.evaluation.comparisons.trends import shifts, trends
from stickbreak.report.payload.passages import Library, Match, Passage

SUBJECTS = "farm", "ship", "bank", "court", "école", "mine"


def summary(model="HDP", **changes):
    return {
        "model": model,
        "settings": {"method": "direct", "tol": 0.001, "average": True, "random_state": 7},
        "versions": {"stickbreak": "1.2.3"},
        "input": {
            "rows": 120,
            "passages": 120,
            "tokens": 6000,
            "removed": {
                "tokens_read": 10000,
                "function_tokens": 3500,
                "function_words": 90,
                "rare_tokens": 500,
                "rare_words": 400,
                "common_tokens": 0,
                "common_words": 0,
                "too_common": [],
                "min_count": 2,
                "max_share": 0.7,
            },
            "updates": [],
        },
        "n_components": 6,
        "n_major": 5,
        "n_major_interval": [4, 6],
        "chains": 1,
        "sweeps": 40,
        "stop_reason": "plateau",
        "priors": {"topic_word_prior": 0.2},
        "trace": {
            "chain": [0] * 5,
            "stage": ["search"] * 3 + ["sample"] * 2,
            "iteration": [0, 10, 20, 30, 40],
            "log_likelihood": [-9.0, -7.5, -7.2, -7.1, -7.11],
            "n_major": [80, 7, 5, 6, 5],
        },
    } | changes


def word_model(subjects=SUBJECTS, n_own=20):
    """Each topic has words of its own, and all favour `said`. The sixth topic is minor."""
    n = len(subjects)
    vocabulary = ["said"] + [f"{subject}{i or ''}" for subject in subjects for i in range(n_own)]
    topic_word = np.column_stack([np.full(n, 2.0), np.kron(np.eye(n), 1 / np.arange(1, n_own + 1))])
    sizes = 1 / np.arange(1, n + 1)
    components = pd.DataFrame(
        {
            "id": range(n),
            "name": list(subjects),
            "share": sizes / sizes.sum(),
            "major": np.arange(n) != 5,
            "words": [f"said {subject} {subject}1" for subject in subjects],
            "coherence": np.linspace(0.3, -0.1, n),
        }
    )
    return components, topic_word, vocabulary


def topics(model=None, *, times=None, labels=None, text="Said the farm.", column="party", **more):
    """120 rows, in which the first topic rises, and is larger in the first group."""
    components, topic_word, vocabulary = model or word_model()
    rng, n = np.random.default_rng(0), len(components)
    weights = rng.gamma(4, size=(120, n)) * components["share"].to_numpy()
    weights[:, 0] *= np.linspace(0.2, 1, 120) * np.tile([3, 1, 1], 40)
    shares = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True))
    times = pd.Series(np.arange(1900, 2020) if times is None else times)
    labels = pd.Series(["Red", "Blue", "Green"] * 40 if labels is None else labels)
    quotations = pd.DataFrame(
        {"id": range(n), "source": column, "share": 0.9, "text": text, "marks": [[(0, 4)]] * n}
    )
    parts = {
        "kind": "topic",
        "title": "Minutes",
        "components": components,
        "summary": summary(),
        "command": "stickbreak topics minutes.csv",
        "words": report.word_table(components, topic_word, vocabulary),
        "search": report.search_table(components, topic_word, vocabulary),
        "unsearched": pd.DataFrame({"word": ["of", "the"]}),
        "related": report.related_table(components, topic_word),
        "map": report.map_table(components, topic_word),
        "quotations": quotations,
        "time": "year",
        "trends": trends(shares, times),
        "shifts": shifts(shares, times),
        "by": column,
        "groups": groups(shares, labels),
    }
    return report.Content(**parts | more)


def explained(content, outcome="rating", **more):
    """With two areas, a second grouping, an edit, and effects of which the last is unknown."""
    table, name = content.components, content.components["name"][0]
    effect = pd.Series([0.3, -0.05, np.nan]).reindex(range(len(table)))
    effects = table[["id"]].assign(
        rows=9, units=9, mean=0.5 + effect, mean_low=np.nan, mean_high=np.nan, effect=effect
    )
    effects = effects.assign(low=effect - 0.1, high=effect + 0.1, differs=effect > 0.1)
    edits = [{"action": "merge", "ids": [0, 9], "names": [name, name]}]
    return replace(
        content,
        components=table.assign(area=table["id"] % 2),
        areas=pd.DataFrame({"id": [0, 1], "name": [name, "Rest"], "share": [0.6, 0.4]}),
        by=(content.by, "shop"),
        groups=joined({content.by: content.groups, "shop": content.groups}),
        outcome=outcome,
        effects=effects.assign(p_value=0.3 - effect),
        summary=content.summary | {"edits": edits},
        **more,
    )


def passages(content, text="", total=120):
    """One for each of the rows of `topics`, on its first three topics in turn."""
    periods = content.trends["period"].unique()
    groups = content.groups["group"].unique()
    ranked = [
        Passage(
            f"Opening {n}. {'Nothing here. ' * 40}The {SUBJECTS[n % 3]}1 came to {n}é. {text}"
            + "Quinoa of the Andes, not große GDP增长 أَسْوَاق 9/11." * (n == 7),
            str(n + 1),
            f"Minute {n}{text}",
            [f"{1900 + n}{text}"],
            [periods[n * len(periods) // 120], groups[n // 3 % len(groups)]],
            [Match(n % 3, 90, 999 - n)],
            (1, 4 - n, 4) if n < 4 else (),
        )
        for n in range(120)
    ]
    return Library(ranked, ["period", f"by {content.each('by')[0]}"], total, False, 4_800_000)


def all_named(text):
    """Every place for the user's text holds this text."""
    common = {"common_tokens": 9, "too_common": [text]}
    origin = summary()["input"]
    return topics(
        word_model([f"{text}{letter}" for letter in "abc"]),
        labels=[text, "Blue"] * 60,
        summary=summary(input=origin | {"removed": origin["removed"] | common}),
        **dict.fromkeys(["text", "column", "title", "command", "time", "unit"], text),
    )


def identical_topics():
    components, topic_word, vocabulary = word_model(SUBJECTS[:2])
    return topics((components, topic_word[[0, 0]], vocabulary))


def updated():
    changes = {
        "change": ["new", "grew"],
        "id": [4, 1],
        "share_before": [0, 0.1],
        "share": [0.08, 0.2],
    }
    origin = summary()["input"] | {"updates": [{"rows": 30}]}
    return topics(kind="cluster", changes=pd.DataFrame(changes), summary=summary(input=origin))


def numeric(column="mass (g)"):
    means = np.array([[3700, 39], [5100, 47.5], [3750, 49]])
    covariance = np.array([[160000, 600], [600, 7]])
    ids = np.arange(300) % 3
    points = means[ids] + np.random.default_rng(0).multivariate_normal([0, 0], covariance, 300)
    axes = column, "bill (mm)"
    return report.Content(
        kind="cluster",
        title="Birds",
        components=pd.DataFrame(
            {"id": range(3), "name": ["small", "heavy", "long"], "share": 1 / 3, "major": True}
        ),
        summary={"model": "GaussianMixture", "n_components": 3, "input": {"rows": 300}},
        profiles=pd.DataFrame(
            {"id": [0, 0, 1, 1, 2, 2], "column": axes * 3, "centre": means.ravel()}
        ).assign(spread=[400, 7**0.5] * 3),
        points=pd.DataFrame(points, columns=["x", "y"]).assign(id=ids),
        ellipses=pd.DataFrame(means, columns=["x", "y"]).assign(
            id=range(3), xx=160000, xy=600, yy=7
        ),
        axes=axes,
    )


def segments(text="plan"):
    """With a column of numbers and one of categories."""
    ages = {"column": "age", "overall": "40 (20 to 60)", "levels": [[]] * 3, "parts": [[]] * 3}
    ages |= {"typical": ["25 (20 to 30)", "40 (35 to 45)", "55 (50 to 60)"]}
    ages |= {"middle": [25, 40, 55], "low": [20, 35, 50], "high": [30, 45, 60]}
    plans = {"column": text, "overall": text, "typical": f"{text} 75%, Max 25%"}
    plans |= {"levels": [[text, "Max"]] * 3, "parts": [[0.75, 0.25]] * 3}
    parts = [pd.DataFrame({"id": range(3), "strength": 0.5} | each) for each in (ages, plans)]
    return replace(numeric(), profiles=None, portraits=pd.concat(parts))


def classifier(labels=SUBJECTS):
    components, n = word_model(labels)[0], len(labels)
    counts = pd.DataFrame(18 * np.eye(n) + 2 * np.roll(np.eye(n), 1, axis=1), labels, labels)
    return report.Content(
        kind="class",
        title="Mail",
        components=components.assign(major=True),
        summary={"model": "GenerativeClassifier", "input": {"rows": 20 * n}},
        accuracy=0.9,
        confusion=counts.rename_axis(index="actual", columns="predicted")
        .stack()
        .reset_index(name="rows"),
        class_topics=components[["id", "share", "words"]],
    )


def _gappy_dates():
    dates = pd.Series(pd.date_range("2024-01-01", periods=120, freq="D"))
    return topics(times=dates.mask((dates.dt.month == 2) | (dates.index % 9 == 0)))


EXAMPLES = {
    "topics": topics,
    "one topic": lambda: topics(word_model(SUBJECTS[:1])),
    "identical topics": identical_topics,
    "explained topics": lambda: explained(topics(), outcome_label="yes", adjust="year"),
    "one period": lambda: topics(times=[1999] * 120),
    "missing dates": _gappy_dates,
    "a group of one": lambda: topics(labels=["Lone"] + ["Many"] * 119),
    "one group": lambda: topics(labels=["All"] * 120),
    "long names": lambda: all_named("Donaudampfschifffahrt" * 5),
    "right to left": lambda: all_named("السلام عليكم، يا عالم!"),
    "updated clusters": updated,
    "numeric clusters": numeric,
    "segments": segments,
    "classifier": classifier,
    "many classes": lambda: classifier([f"label{i}x" for i in range(25)]),
}
