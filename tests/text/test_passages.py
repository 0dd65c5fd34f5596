import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stickbreak.text.prose.passages import Passages


def passages(text, words):
    return [text[start:end] for start, end in Passages("long", words).cut(text)]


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


def cut(text, unit, words=None):
    return [text[start:end] for start, end in Passages(unit, words).cut(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Smith paid 3.50 for it, e.g. in cash. ", "Was it good? ", "😀 Yes!"],
        ["Great 😀😀😀 place. ", "Wifi was 𝐬𝐥𝐨𝐰. ", "Food ok."],
        ["great food. ", "awful wifi. ", "nice staff"],
        ["A line that was\r\nwrapped by hand.\r\n\r\n", "A heading\n", "Another line"],
        ["食物很好。", "网络很慢！"],
        ["खाना अच्छा था। ", "वाईफाई धीमा था।"],
        ["Half a pair \ud83d here. ", "Next."],
    ],
)
def test_sentences(sentences):
    assert cut("".join(sentences), "sentence") == sentences


def test_paragraphs_end_at_blank_lines_or_else_at_every_line():
    assert cut("\n\na\nb\r\n \r\nc\n\n", "paragraph") == ["\n\na\nb\r\n \r\n", "c\n\n"]
    assert cut("a\nb\n", "paragraph") == ["a\n", "b\n"]


def test_a_number_of_words_cuts_texts_that_are_not_long():
    assert [len(part.split()) for part in cut("word " * 100, "words", 50)] == [50, 50]
    assert len(cut("word " * 70, "words", 50)) == 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("aB.!。😀 \n\r", max_size=60), st.sampled_from(["sentence", "paragraph", "words"]))
def test_every_unit_covers_the_text(text, unit):
    parts = cut(text, unit, 2)
    assert parts
    assert "".join(parts) == text
