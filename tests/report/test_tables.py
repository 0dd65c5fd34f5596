import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stickbreak import report
from stickbreak.report.figures import Axis, number, percent
from stickbreak.report.quoting import pieces


def components(*shares):
    ids = range(len(shares))
    return pd.DataFrame({"id": ids, "name": [f"t{i}" for i in ids], "share": shares, "major": True})


def test_lift_is_against_the_whole_collection():
    table = report.word_table(components(0.75, 0.25), np.array([[2, 2, 0], [1, 0, 4]]), "abc")
    assert table[["id", "word"]].to_numpy().tolist() == [[0, "a"], [0, "b"], [1, "c"], [1, "a"]]
    assert table["probability"].tolist() == pytest.approx([0.5, 0.5, 0.8, 0.2])
    assert table["lift"].tolist() == pytest.approx([0.5 / 0.425, 0.5 / 0.375, 4, 0.2 / 0.425])


def test_words_that_have_only_the_prior_are_not_listed():
    table = report.word_table(components(0.9, 0.1), np.array([[9, 1, 1], [0, 0, 0]]), "abc")
    assert table["word"].tolist() == ["a"]


def test_search_divides_a_words_uses_among_components():
    table = report.search_table(components(0.75, 0.25), np.array([[2, 2, 0], [1, 0, 4]]), "abc")
    assert table.to_numpy().tolist() == [["a", 0, 0.882], ["a", 1, 0.118], ["b", 0, 1], ["c", 1, 1]]


def test_related_components_come_by_likeness_and_keep_the_models_ids():
    topic_word = np.array([[1, 0, 0], [1, 3, 0], [0, 0, 1], [1, 0, 0]])
    table = report.related_table(components(0.1, 0.2, 0.3, 0.4)[::-1], topic_word)
    assert table[table["id"] == 3].to_numpy().tolist() == [[3, 0, 1], [3, 1, 0.5]]
    assert 2 not in table["id"].to_numpy()


@pytest.mark.parametrize("n", [1, 2, 3, 9])
@pytest.mark.parametrize("identical", [True, False])
def test_a_map_gives_each_component_a_place_of_its_own(n, identical):
    arguments = components(*[1 / n] * n), np.ones((n, n)) if identical else np.eye(n)
    table = report.map_table(*arguments)
    assert np.isfinite(table.to_numpy()).all()
    assert len(table[["x", "y"]].drop_duplicates()) == n
    assert table.equals(report.map_table(*arguments))


def test_a_map_puts_like_components_together():
    families = np.arange(12) % 3
    topic_word = np.eye(3)[families].repeat(10, axis=1) * np.random.default_rng(0).random((12, 30))
    places = report.map_table(components(*[1 / 12] * 12), topic_word)[["x", "y"]].to_numpy()
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort()[:, 1]
    assert (families[nearest] == families).all()


def test_an_excerpt_is_the_densest_part_and_opens_with_its_sentence():
    text = "A tax came. " + "Nothing here. " * 40 + "So tax on tax on tax. " + "Nothing more. " * 40
    marks = [(i, i + 3) for i in range(len(text)) if text.startswith("tax", i)]
    quoted, kept = report.excerpt(text, marks, length=30)
    assert quoted == "… So tax on tax on tax. Nothing …"
    assert [quoted[start:end] for start, end in kept] == ["tax"] * 3


@settings(derandomize=True, deadline=None)
@given(
    st.text("ab .\n字", max_size=200),
    st.lists(st.tuples(st.integers(-5, 210), st.integers(0, 9)).map(lambda s: (s[0], sum(s)))),
    st.integers(1, 80),
)
def test_an_excerpt_changes_no_character_and_moves_its_marks_with_it(text, marks, length):
    quoted, kept = report.excerpt(text, marks, length)
    bare = quoted.removeprefix("… ").removesuffix(" …")
    assert bare in text
    assert len(bare) <= length
    assert "".join(piece for piece, _ in pieces(quoted, kept)) == quoted
    marked = {piece for piece, is_marked in pieces(text, marks) if is_marked}
    assert {quoted[start:end] for start, end in kept} <= marked


def test_figures_keep_the_digits_that_matter():
    assert [*map(percent, [0, 1e-5, 0.0341, 0.42, 0.997, 1])] == [
        *("0%", "<0.1%", "3.4%", "42%", "99.7%", "100%")
    ]
    assert [number(-1234.5), number(0.012345), number(51.50712, 0.002)] == [
        *("−1,234", "0.0123", "51.5071")
    ]
    assert [tick.label for tick in Axis.around(-0.13, 0.2).ticks()] == [
        *("−0.2", "−0.1", "0.0", "0.1", "0.2")
    ]
