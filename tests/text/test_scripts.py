"""What a collection settles about its words: spacing, Turkish capitals, Korean particles."""

import pytest

from stickbreak.text import Preparation, learn_preparation
from stickbreak.text.languages import LANGUAGES, load_function_words
from stickbreak.text.words import WordRules


def words_of(texts, new=None, **options):
    """As a saved preparation finds them, which must agree with the fit."""
    fitted, corpus, _ = learn_preparation(texts, **options)
    saved = Preparation.from_json(fitted.to_json())
    assert saved.encode(texts).words.tolist() == corpus.words.tolist()
    found = [saved.vocabulary[word] for word in saved.encode([new or texts[0]]).words]
    assert found == [saved.vocabulary[word] for *_, word in saved.locate(new or texts[0])]
    return " ".join(found)


def test_chinese_that_is_spaced_stays_so():
    texts = ["博物馆 物联网 T恤 展览", "游客 景区 门票 中文 学习"]
    assert words_of(texts) == "博物馆 物联网 t恤 展览"
    assert words_of(texts, "游客在学习中文和展览") == "游客 学习 中文 展览"
    assert words_of(["游客学习中文 景区门票很贵"], language="none").startswith("游客 学习 中文 ")


def test_turkish_capitals():
    text = "ışık Işık IŞIK İstanbul I\u0307zmir ALTIN ve bu için bir"
    assert words_of([text]) == "ışık ışık ışık istanbul izmir altın"
    assert words_of([text], stop_words=["ALTIN", "IŞIK"]) == "istanbul izmir"
    assert words_of(["It is IN India"]) == "india"


def test_korean_particles_are_cut_but_not_the_ends_of_nouns():
    texts = ["학교에서는 그 학생들이 책을 공부했다 그리고 학교 고양이 고양이가 전문가 회의 수 있다"]
    assert words_of(texts) == "학교 학생 책 공부 학교 고양이 고양이 전문가 회의"


def test_tokenised_words_are_taken_as_they_are():
    text = "110 Apple apple <b> l'an 博物馆展览 a.b/c \\xe2"
    assert words_of([text], tokenised=True, language="french") == text


def test_a_preparation_of_format_1_keeps_its_marks_and_links():
    saved = learn_preparation(["a"], language="none")[0].to_json()
    saved["vocabulary"] = ["الْكِتَابُ", "ly"]
    del saved["word_rules"], saved["uncut_words"]
    old = Preparation.from_json(saved)
    assert old.encode(old.repair(["الْكِتَابُ bit.ly/a"])).words.tolist() == [0, 1]


@pytest.mark.parametrize("language", ["arabic", "hebrew", "persian", "korean"])
def test_listed_words_are_spelled_as_words_are(language):
    assert language in LANGUAGES.values()
    listed = {word.removeprefix("-") for word in load_function_words(language)}
    assert {word for word in listed if WordRules().split(word) != [word]} == set()
