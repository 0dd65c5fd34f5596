import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stickbreak.text.languages import load_function_words
from stickbreak.text.words import WordRules

split_words = WordRules().split


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C#, C++ and (.NET)!", "c# c++ and .net"),
        ("C/C++ ASP.NET C#.NET node.js", "c c++ asp.net c# .net node.js"),
        ("COVID-19 in the U.S. hit AT&T.Then", "covid-19 in the u.s hit at&t then"),
        ("Flüchtlingskrise Flu\u0308cht\u00adlings\u00adkrise", "flüchtlingskrise " * 2),
        ("ΟΔΟΣ Ελλάδα", "οδος ελλάδα"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("اللغة العربية", "اللغة العربية"),
        ("İstanbul ﬁnance Ｗｉｄｅ Windows™", "istanbul finance wide windows"),
        ("我们学习中文。用Python", "我们 学习 中文 用 python"),
        ("ภาษาไทย ทำงาน", "ภาษา ไทย ทำงาน"),
        ("Blair’s Blair's U.S.'s C#’s students'", "blair blair u.s c# students"),
        ("don’t don't O’Shea 'quoted'", "don't don't o'shea quoted"),
        ("well--known—fact #tag#other", "well known fact tag other"),
        ("see https://example.org/a?b or mail ann@example.org", "see or mail"),
        ("- — ... ++ # 😀 ❤️ 👨‍👩‍👧 1️⃣ ℹ️ 2024 1,000.50 10-12 ½", ""),
        ("\x1b[1;32mgreen\x1b[0m", "green"),
        ("good😀bad", "good bad"),
        ("#Daypic.twitter.com/Zq0 (bit.ly/a0) t.co/x news.bbc.co.uk/2/hi", "day"),
        (
            "amazon.com node.js/react ASP.NET/MVC and/or",
            "amazon.com node.js react asp.net mvc and or",
        ),
        ("②국가 ⑴Scope m²", "국가 scope m2"),
        ("الكـــتاب الْكِتَابُ أَنَا שָׁלוֹם", "الكتاب الكتاب أنا שלום"),
    ],
)
def test_words(text, words):
    assert split_words(text) == words.split()


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "a@", "'", "1,", "a./", "+", "\u0301\u0323", "中"]
)
def test_long_runs_take_linear_time(unit):
    # Quadratic time would make each of these take minutes.
    assert all(len(word) <= 80 for word in split_words("a" + unit * 100_000))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text() | st.text("asS1é中 \n'’.-+#@"))
def test_words_have_letters_and_never_span_white_space(text):
    words = split_words(text)
    assert words == [word for chunk in text.split() for word in split_words(chunk)]
    assert all(word == word.lower() and word.split() == [word] for word in words)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from([*'("*>.,;:!?)', "a", "Net", "WwW", "ſ", "x" * 40]), min_size=1))
def test_a_plain_word_is_what_the_search_would_find(parts):
    chunk = "".join(parts)
    assert split_words(chunk) == [word for *_, word in WordRules().locate(chunk)]


def test_function_words_are_spelled_as_words_are_and_spare_content():
    english = load_function_words("english")
    assert all(split_words(word) == [word] for word in english)
    assert {"the", "whom", "would", "shouldn't", "upon"} <= english
    assert not english & {"states", "world", "computer", "system", "fire", "bill", "c", "r"}
