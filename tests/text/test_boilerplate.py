"""Sentences that many rows repeat, and non-answers."""

import numpy as np
import pytest
from generated import prose

from stickbreak import InputError
from stickbreak.text import learn_preparation
from stickbreak.text.prose.boilerplate import find_boilerplate

NOTICE = "Copyright {} Sample Press Limited, a member of the Sample Group.", "All rights reserved."
PROBLEMS = "My card was charged twice this month.", "The parcel has still not been delivered."
TEXTS = prose(lasting=True)["text"].tolist()


def test_a_notice_is_found_whatever_its_year_and_removed_from_new_texts_too():
    texts = [
        f"{t} {' '.join(NOTICE).format(2000 + n)}" if n % 9 == 0 else t for n, t in enumerate(TEXTS)
    ]
    preparation, corpus, _ = learn_preparation(texts, remove_boilerplate=True)
    assert preparation.boilerplate == (NOTICE[0].format(2000), NOTICE[1])
    assert np.array_equal(corpus.words, learn_preparation(TEXTS)[1].words)
    wrapped = "A pear. " + NOTICE[0].format(1999).replace(" a ", "\na ") + " A plum."
    assert preparation.encode([wrapped]).unknown.sum() == 0
    assert [wrapped[a:b] for a, b, _ in preparation.locate(wrapped)] == ["pear", "plum"]


def test_a_short_signature_counts_when_many_texts_end_with_it():
    signed = [text + "\nSent from my phone" * (n % 4 == 0) for n, text in enumerate(TEXTS)]
    assert find_boilerplate(signed) == ("Sent from my phone",)


def test_a_banner_goes_and_the_subject_after_it_stays():
    banner = "This message came from outside the company."
    texts = [f"{banner} {PROBLEMS[n % 2]} {text}" for n, text in enumerate(TEXTS)]
    assert find_boilerplate(texts) == (banner,)


def test_nothing_but_non_answers_is_refused_as_such():
    with pytest.raises(InputError, match="all non-answers"):
        learn_preparation(["n/a", "", "None"], remove_boilerplate=True)


def test_a_notice_in_a_script_without_spaces():
    texts = [f"{chr(0x4E00 + n) * 20}。本文版权归作者所有，未经许可不得转载。" for n in range(40)]
    assert find_boilerplate(texts) == ("本文版权归作者所有，未经许可不得转载。",)


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        TEXTS + TEXTS[:1] * 50,
        [f"The staff were rude. {text}" if n < 8 else text for n, text in enumerate(TEXTS)],
        [f"My card was charged twice for order {n} this month. Ref {n:x}z." for n in range(99)],
        [f"{PROBLEMS[n % 2]} {text}" for n, text in enumerate(TEXTS)],
    ],
    ids=["no repeats", "whole duplicates", "a short opinion", "the text itself", "rival openings"],
)
def test_what_is_not_boilerplate(texts):
    assert find_boilerplate(texts) == ()


def test_only_a_whole_text_is_a_non_answer():
    typed = ["N/A", " n.a. ", "No comment!", "DON’T KNOW", "[removed]", "Keine Angabe", "特になし"]
    said = ["Nothing works", "none of the pears", "Nose"]
    preparation, corpus, _ = learn_preparation(
        typed + said, remove_boilerplate=True, language="none"
    )
    assert corpus.blank.tolist() == [True] * len(typed) + [False] * len(said)
    assert "comment" not in preparation.vocabulary
