import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stickbreak.errors import InputError
from stickbreak.text import Preparation, Removed, learn_preparation
from stickbreak.text.words import WordRules

TEXTS = ["", "The dog said: cat, dog!", " \n", "A cat said hello", "said the dog", "the zebra", ""]


@pytest.fixture(scope="module")
def learned():
    return learn_preparation(TEXTS, min_count=2, max_share=0.6)


def spelled(preparation, corpus):
    parts = np.split(corpus.words, corpus.passage_starts[1:-1])
    return [" ".join(preparation.vocabulary[word] for word in part) for part in parts]


def test_rows_keep_their_places_and_words_their_order(learned):
    preparation, corpus, _ = learned
    assert preparation.vocabulary == ("cat", "dog")
    assert spelled(preparation, corpus) == ["", "dog cat dog", "", "cat", "dog", "", ""]
    assert corpus.unknown.tolist() == [0, 0, 0, 1, 0, 1, 0]
    assert corpus.blank.tolist() == [True, False, True, False, False, False, True]
    assert corpus.passage_spans.tolist() == [[0, len(text)] for text in TEXTS]
    assert corpus.words.dtype == np.uint32


def test_every_removed_token_is_accounted_for(learned):
    assert Removed(**json.loads(json.dumps(asdict(learned[2])))) == Removed(
        tokens_read=14,
        function_tokens=4,
        function_words=2,
        rare_tokens=2,
        rare_words=2,
        common_tokens=3,
        common_words=1,
        too_common=["said"],
        min_count=2,
        max_share=0.6,
    )


def test_new_text_gets_the_training_preparation(learned):
    restored = Preparation.from_json(json.loads(json.dumps(learned[0].to_json())))
    assert restored == learned[0]
    corpus = restored.encode(["The DOG’s owner said so", "quantum physics"])
    assert spelled(restored, corpus) == ["dog", ""]
    assert corpus.unknown.tolist() == [1, 2]
    assert restored.encode([]).n_rows == 0


def test_extending_appends_words_and_keeps_old_ids(learned):
    texts = ["the yak said ant dog", "the ant said yak emu emu"]
    extended, corpus = learned[0].extend(texts)
    assert extended.vocabulary == ("cat", "dog", "ant", "yak")
    assert spelled(extended, corpus) == ["yak ant dog", "ant yak"]
    assert (corpus.n_words, corpus.unknown.tolist()) == (4, [0, 2])


@pytest.mark.parametrize("options", [{"language": "None"}, {"keep_function_words": True}])
def test_function_words_can_be_kept(options):
    assert learn_preparation(["the cat"], **options)[0].vocabulary == ("cat", "the")


@pytest.mark.filterwarnings("ignore:.* repeat an earlier one")
@pytest.mark.parametrize("n_documents", [1, 3, 20, 2000])
def test_defaults_keep_a_vocabulary_of_identical_or_unrelated_texts(n_documents):
    assert learn_preparation(["cat dog"] * n_documents)[0].vocabulary == ("cat", "dog")
    unrelated = [f"word{number}" for number in range(n_documents)]
    assert len(learn_preparation(unrelated)[0].vocabulary) == n_documents


def test_defaults_remove_the_extremes_but_not_the_subject():
    texts = [
        f"said typo{row} {'government' * (row % 5 < 3)} " + f"topic{row % 10} " * 15
        for row in range(100)
    ]
    preparation, _, removed = learn_preparation(texts, language="EN")
    assert preparation.vocabulary == ("government", *(f"topic{n}" for n in range(10)))
    assert (removed.min_count, removed.too_common, removed.rare_words) == (2, ["said"], 100)


def test_passages_count_as_documents_even_in_650_000_tokens():
    speech = "war " * 325_000 + "peace " * 325_000
    preparation, corpus, _ = learn_preparation([speech], max_share=0.6, passage_words=300)
    assert preparation.vocabulary == ("peace", "war")
    assert corpus.row_lengths.tolist() == [650_000]
    assert set(corpus.passage_lengths) == {299, 300}


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no words"),
        (["", "12 - 3"], {}, "no words.*--text"),
        (["of the"], {}, "only function words"),
        (["cat", "dog"], {"min_count": 2}, "lower --min-count to 1"),
        (["cat", "cat"], {"max_share": 0.5}, "raise --max-share"),
        (["cat"], {"min_count": 0}, "--min-count is 0"),
        (["cat"], {"max_share": 50}, "--max-share is 50"),
        (["cat"], {"language": "klingon"}, "'klingon'.*--language none"),
    ],
)
def test_refusals_name_the_cure(texts, options, message):
    with pytest.raises(InputError, match=message):
        learn_preparation(texts, **options)


@pytest.mark.parametrize(
    "damage",
    [
        {"vocabulary": "cat"},
        {"vocabulary": ["cat", "cat"]},
        {"vocabulary": []},
        {"function_words": [["the"]]},
        {"min_count": True},
        {"passage_words": 0},
        {"surprise": 1},
    ],
)
def test_a_malformed_record_is_refused(learned, damage):
    with pytest.raises(ValueError, match="text preparation"):
        Preparation.from_json(learned[0].to_json() | damage)


PIECES = ["cat ", "Dog, ", "the ", "a/b/c ", "— ", "中文。", "emu", "\n", "42 "]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), max_size=6),
    st.sampled_from([None, 2, 5]),
)
def test_the_corpus_is_what_splitting_each_passage_gives(texts, passage_words):
    texts = [*texts, "cat"]
    preparation, corpus, _ = learn_preparation(texts, passage_words=passage_words)
    rows = np.repeat(np.arange(len(texts)), np.diff(corpus.row_starts))
    expected = [
        " ".join(
            word for word in WordRules().split(texts[row][a:b]) if word in preparation.vocabulary
        )
        for row, (a, b) in zip(rows, corpus.passage_spans, strict=True)
    ]
    assert spelled(preparation, corpus) == expected
    np.testing.assert_equal(vars(preparation.encode(texts)), vars(corpus))
    alone = [part for text in texts for part in spelled(preparation, preparation.encode([text]))]
    assert alone == expected
