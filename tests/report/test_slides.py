"""What the charts for slides draw, and the files that they make."""

import re
import warnings
from dataclasses import replace
from functools import cache
from itertools import combinations
from unittest.mock import patch
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import report_examples as examples
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.report import Content
from stickbreak.report.slides import draw, save
from stickbreak.report.slides.slide import LESS, MORE, MUTED

CHARTS = "topics", "trends", "groups", "effects", "map"
HOSTILE = "_$x$ \\b{\x00\x1b<\ufffe"


def with_effects(content, **more):
    """The first rises, the second falls, the third is unclear, and the others are unknown."""
    effect = pd.Series([0.3, -0.2, 0.05]).reindex(range(len(content.components)))
    table = pd.DataFrame({"id": content.components["id"], "effect": effect}).assign(
        low=effect - 0.1, high=effect + 0.1, differs=effect.abs() > 0.1, mean=effect + 0.5
    )
    table = table.assign(rows=9, units=9, mean_low=np.nan, mean_high=np.nan, p_value=np.nan)
    return replace(content, effects=table, **{"outcome": "rating"} | more)


def with_areas(content):
    """Each component is an area of its own."""
    table = content.components
    return replace(content, components=table.assign(area=table["id"]), areas=table)


@cache
def usual():
    return with_effects(examples.topics())


@cache
def crowded():
    names = [f"{HOSTILE} {i} " + "Wide words " * 18 for i in range(22)]
    content = examples.topics(examples.word_model(names, 2), labels=names[:3] * 40, column=names[0])
    texts = dict.fromkeys(["title", "time", "outcome", "outcome_label"], names[0])
    return with_areas(with_effects(content, adjust=tuple(names), **texts))


def drawn(figure):
    """Each text that reaches the page, with its box."""
    figure.set_dpi(72)
    renderer, texts = FigureCanvasAgg(figure).get_renderer(), []
    with patch.object(Text, "draw", lambda text, _: texts.append(text)):
        figure.draw(renderer)
    texts = [text for text in texts if text.get_visible() and text.get_text()]
    return [(text.get_text(), text.get_window_extent(renderer)) for text in texts]


def assert_legible(figure):
    texts = drawn(figure)
    for text, box in texts:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    for (one, a), (other, b) in combinations(texts, 2):
        assert not a.padded(-1).overlaps(b), (one, other)


def words(figure):
    return " | ".join(text.get_text() for text in figure.findobj(Text))


def names(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def intervals(axes):
    return [line[:, 0] for each in axes.collections for line in each.get_segments() if len(line)]


def test_bars_are_the_shares_of_subjects():
    table = usual().components.assign(general=lambda table: table["id"] == 1)
    figure = draw(replace(usual(), components=table), "topics", n=3)
    assert names(figure.axes[0]) == ["farm", "bank", "court"]
    assert [bar.get_width() for bar in figure.axes[0].patches] == list(table["share"][[0, 2, 3]])
    assert "3 largest of 6 topics, general or minor ones aside" in words(figure)


def test_ids_keep_their_order_and_tell_like_names_apart():
    table = pd.DataFrame({"id": [2, 7, 9], "name": ["a", "b", "a"], "share": 0.3, "major": False})
    content = Content("area", "Minutes", table, {"model": "HDP"})
    figure = draw(content, "topics", ids=[9, 2], title="Mine")
    assert names(figure.axes[0]) == ["#9 a", "#2 a"]
    assert [text.get_text() for text in figure.texts[:2]] == ["Mine", "2 of 3 areas"]


def test_areas_colour_the_bars_and_the_smallest_share_a_grey():
    figure = draw(crowded(), "topics")
    bars = [to_hex(bar.get_facecolor()) for bar in figure.axes[0].patches]
    assert [to_hex(key.get_facecolor()) for key in figure.legends[0].get_patches()] == bars[:8]
    assert len(set(bars)) == 8  # One of the largest areas has only a minor topic.
    assert "8 other areas" in words(figure)
    (alone,) = draw(crowded(), "topics", ids=[2]).axes[0].patches
    assert to_hex(alone.get_facecolor()) == bars[2]


def test_a_trend_is_the_tables_and_its_band_breaks_where_there_is_no_interval():
    table = usual().trends.copy()
    table.loc[3, ["low", "high"]] = np.nan
    axes = draw(replace(usual(), trends=table), "trends", n=1).axes[0]
    rows = table[table["id"] == 0]
    assert list(axes.lines[0].get_ydata()) == list(rows["share"])
    assert axes.lines[0].get_color() == MORE
    edges = [set(band.get_paths()[0].vertices[:, 1]) for band in axes.collections]
    assert edges == [{*part["low"], *part["high"]} for part in (rows[:3], rows[4:])]


def test_each_column_of_groups_has_a_panel_in_the_tables_order():
    first = usual().groups.assign(by="party")
    second = first.assign(
        by="stars", group=first["group"].map({"Blue": "9", "Green": "10", "Red": "11"})
    )
    content = replace(usual(), groups=pd.concat([first, second]), by=("party", "stars"))
    party, stars = draw(content, "groups", ids=[0]).axes
    rows = first[first["id"] == 0]
    assert (names(party), names(stars)) == (["Blue", "Green", "Red"], ["9", "10", "11"])
    assert [bar.get_width() for bar in party.patches] == list(rows["share"])
    assert np.array_equal(intervals(party), rows[["low", "high"]])
    assert [text.get_text()[0] for text in party.texts] == ["▼", "▼", "▲"]


def test_only_the_largest_of_many_groups_are_shown():
    table = usual().groups.loc[[0] * 1000].assign(group=range(1000), units=range(1000), low=np.nan)
    figure = draw(replace(usual(), groups=table), "groups")
    assert names(figure.axes[0]) == [str(i) for i in range(986, 1000)]
    assert "14 largest of 1,000 groups" in words(figure)
    assert_legible(figure)


@pytest.mark.parametrize(("label", "scale", "mean"), [(None, 1, "0.800"), ("yes", 100, "80%")])
def test_effects_are_the_tables_and_unclear_ones_are_muted(label, scale, mean):
    figure = draw(replace(usual(), outcome_label=label, adjust=("year",)), "effects", n=4)
    axes = figure.axes[0]
    assert names(axes) == ["farm", "bank", "ship", "court"]
    assert np.allclose(
        intervals(axes), scale / 10 * usual().effects.loc[[0, 2, 1], ["low", "high"]]
    )
    assert [dot.get_color() for dot in axes.lines[1:4]] == [MORE, MUTED, LESS]
    assert re.search(f"not causes.*Held fixed: year.*{mean}", words(figure))
    assert ("percentage points" in words(figure)) == bool(label)


def test_bubbles_have_areas_in_proportion_to_the_shares():
    areas = np.array([circle.radius for circle in draw(usual(), "map").axes[0].patches]) ** 2
    assert np.allclose(areas / areas[0], 1 / np.arange(1, 6))


def test_numbers_are_scattered_within_their_ellipses():
    content = examples.numeric(HOSTILE)
    figure = draw(content, "map")
    axes, points = figure.axes[0], content.points[["x", "y"]].to_numpy()
    assert np.array_equal(axes.collections[0].get_offsets(), points)
    for id, ellipse in enumerate(axes.patches):
        unit = ellipse.get_patch_transform().inverted().transform(points[id::3])
        assert 0.88 < (np.hypot(*unit.T) < 1).mean() < 1
    assert_legible(figure)


@pytest.mark.parametrize("chart", CHARTS)
def test_long_and_hostile_names_are_literal_and_legible(chart):
    figure = draw(crowded(), chart)
    assert_legible(figure)
    assert "_$x$ \\b{ <" in words(figure)
    assert not any(text.get_parse_math() for text in figure.findobj(Text))


def test_one_of_everything():
    lone = examples.topics(examples.word_model(["farm"]), times=[1999] * 120, labels=["All"] * 120)
    for chart in CHARTS:
        assert_legible(draw(with_effects(lone), chart))


@pytest.mark.parametrize(
    ("chart", "missing", "options", "cure"),
    [
        ("trends", "trends", {}, "--time"),
        ("groups", "groups", {}, "--by"),
        ("effects", "effects", {}, "--outcome"),
        ("map", "map", {}, "topics chart"),
        ("map", "words", {"ids": [5]}, "nothing on topic 5"),
        ("topics", "words", {"ids": [6]}, "no topic 6"),
        ("topics", "words", {"n": 0}, "at least one"),
    ],
)
def test_what_cannot_be_drawn_names_its_cure(chart, missing, options, cure):
    with pytest.raises(InputError, match=cure):
        draw(replace(usual(), **{missing: None}), chart, **options)


def test_too_many_are_refused():
    with pytest.raises(InputError, match="room for 9 topics"):
        draw(crowded(), "trends", n=10)


@pytest.mark.parametrize(
    ("format", "signature"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_files_repeat_and_keep_text_as_text(format, signature, tmp_path):
    figure, path = draw(usual(), "topics", n=2, title=HOSTILE), tmp_path / "chart.part"
    figure.set_dpi(30)
    save(figure, path, format)
    data = path.read_bytes()
    save(figure, path, format)
    assert data == path.read_bytes()
    assert data.startswith(signature)
    assert not re.search(b"CreationDate|dc:date|Type3", data)
    if format == "svg":
        assert "_$x$ \\b{ <\ufffd" in ElementTree.fromstring(data).itertext()


def test_the_users_settings_neither_matter_nor_change():
    with mpl.rc_context({"text.usetex": True, "savefig.bbox": "tight", "font.size": 40}):
        before = mpl.rcParams.copy()
        image = draw(usual(), "topics", n=1)._repr_png_()
        assert mpl.rcParams.copy() == before
    assert image == draw(usual(), "topics", n=1)._repr_png_()
    assert np.frombuffer(image[16:24], ">u4").tolist() == [1920, 1080]


def test_letters_that_no_font_has_give_one_warning(tmp_path):
    with (
        patch("stickbreak.report.slides.lettering._letters", lambda _: range(0x3000)),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        figure = draw(usual(), "topics", n=1, title="\U00030000\U00030001")
        figure.savefig(tmp_path / "own.png", dpi=20, bbox_inches="tight")
        save(figure, tmp_path / "chart", "pdf")
    assert [each.category for each in caught] == [StickbreakWarning]
