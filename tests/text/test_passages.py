from hypothesis import given, settings
from hypothesis import strategies as st

from stickbreak.text.passages import cut_passages


def passages(text, words):
    return [text[start:end] for start, end in cut_passages(text, words)]


def test_only_very_long_texts_are_cut():
    assert len(passages("word " * 900, 300)) == 1
    assert len(passages("wörd " * 900, 300)) == 1
    assert len(passages("word " * 5000, None)) == 1
    assert [len(part.split()) for part in passages("word " * 1000, 300)] == [333, 333, 334]


def test_cuts_fall_between_sentences():
    parts = passages('He said "this has seven words exactly." ' * 200, 300)
    assert len(parts) == 5
    assert all(part.startswith("He") and abs(len(part.split()) - 280) <= 7 for part in parts)


def test_text_without_spaces_is_cut_too():
    parts = passages("我们在北京大学学习中文。" * 200, 300)
    assert len(parts) == 4
    assert all(part.endswith("。") for part in parts)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["a ", "bb. ", "é\n\n", " "]), max_size=300), st.integers(1, 20))
def test_passages_cover_the_text_and_split_no_word(pieces, words):
    text = "".join(pieces)
    parts = passages(text, words)
    assert "".join(parts) == text
    assert [word for part in parts for word in part.split()] == text.split()
    assert len(parts) == 1 or all(words / 2 <= len(part.split()) <= 1.5 * words for part in parts)
