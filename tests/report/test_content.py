import json
from dataclasses import replace

import numpy as np
import pytest
import report_examples as examples

from stickbreak import report
from stickbreak.report import plane
from stickbreak.report.methods import diagnosed_draws, methods


@pytest.mark.parametrize("name", examples.EXAMPLES)
def test_the_page_is_the_same_when_rebuilt_from_strict_json(name):
    content = examples.EXAMPLES[name]()
    rebuilt = report.Content.from_json(json.loads(json.dumps(content.to_json(), allow_nan=False)))
    assert report.render(rebuilt) == report.render(content)


@pytest.fixture(scope="module")
def saved():
    return json.dumps(examples.topics().to_json())


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["format"], 2),
        (["kind"], "<b>"),
        (["title"], None),
        (["time"], None),
        (["accuracy"], "high"),
        (["axes"], ["x", "y"]),
        (["summary", "trace"], []),
        (["components"], 3),
        (["components", "id", 0], 1),
        (["components", "share", 0], None),
        (["components", "major", 0], "no"),
        (["related", "other", 0], 99),
        (["quotations", "marks", 0], [1]),
        (["groups", "units", 0], 1.5),
        (["map", "x", 0], '"><i>'),
        (["trends", "share"], [0.5]),
    ],
)
def test_damaged_json_is_refused(saved, path, value):
    data = part = json.loads(saved)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(ValueError, match="the report"):
        report.Content.from_json(data)


@pytest.mark.parametrize("build", [examples.topics, examples.numeric, examples.classifier])
def test_empty_tables_give_a_page(build):
    content = build()
    tables = {
        k: v[:0] for k, v in vars(content).items() if hasattr(v, "iloc") and k != "components"
    }
    assert 'id="trust"' in report.render(replace(content, **tables))


def test_an_ellipse_reaches_as_far_as_its_covariance_says():
    content = examples.numeric()
    chart = plane.scatter(content.points[:0], content.ellipses, {1: "heavy"})
    low, high = (
        float(tick.label.replace(",", "")) for tick in chart.x_ticks[:: len(chart.x_ticks) - 1]
    )
    across = np.array([int(pair.split(",")[0]) for pair in chart.clusters[0][2][1:-1].split()])
    reached = low + np.array([across.min(), across.max()]) / 1000 * (high - low)
    assert reached == pytest.approx([5100 - 979, 5100 + 979], abs=10)


@pytest.mark.parametrize(
    ("changes", "said", "unsaid"),
    [
        ({}, "cannot give an interval for the count", "4 to 6"),
        ({}, "depends on the level of detail", "set in advance"),
        ({}, "function words and words in fewer than 2 documents, which left 6,000", "more than"),
        ({"chains": 4}, "from 4 chains, is 4 to 6", "one chain"),
        ({"stop_reason": "interrupt"}, "unfinished", "levelled off"),
        ({"stop_reason": "max_iter"}, "at its limit", "asked for"),
        ({"stop_reason": "max_iter", "settings": {"tol": 0}}, "asked for", "averages"),
        ({"model": "DPGaussianMixture", "settings": {}}, "depends on the priors", "splits"),
        ({"input": {"rows": 9, "updates": [{"rows": 3}]}}, "latest update stopped", "The fit"),
    ],
)
def test_the_methods_follow_the_summary(changes, said, unsaid):
    paragraph = methods(examples.summary(**changes), "topic")
    assert said in paragraph
    assert unsaid not in paragraph


@pytest.mark.parametrize(
    ("method", "said", "unsaid"),
    [
        ("gibbs", "the first of 4 chains", "restarts"),
        ("variational", "Of 4 restarts, we kept the one with the highest", "chains"),
        ("online", "Of 4 restarts, we kept the one with the highest", "chains"),
    ],
)
def test_the_methods_say_which_of_several_runs_was_kept(method, said, unsaid):
    summary = examples.summary("LDA", settings={"method": method}, chains=4)
    del summary["n_major_interval"]
    page = report.render(replace(examples.numeric(), summary=summary))
    assert said in methods(summary, "topic")
    assert f"independent {unsaid}" not in page
    assert unsaid not in methods(summary, "topic")


def test_a_finite_model_claims_nothing_of_its_number():
    summary = examples.summary("LDA", settings={"method": "variational"})
    del summary["n_major_interval"]
    paragraph = methods(summary, "topic")
    assert "variational EM, an approximation" in paragraph
    assert "after 40 iterations" in paragraph
    assert paragraph.endswith("The number of topics, 6, was set in advance.")


@pytest.mark.parametrize(
    ("n", "said"),
    [(6, "6 draws of each chain, which makes them rough."), (60, "60 draws of each chain.")],
)
def test_diagnostics_say_how_many_draws_they_rest_on(n, said):
    trace = {"stage": ["search"] * 3 * 12 + ["sample"] * 3 * n}
    assert diagnosed_draws(examples.summary(chains=3, trace=trace)).endswith(said)
