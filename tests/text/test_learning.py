import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from stickbreak.bags_of_words import BagsOfWords
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.text import Preparation, describe, languages, learn_preparation
from stickbreak.text.forms import is_stemmer
from stickbreak.text.languages import LANGUAGES, load_function_words

CITY = [f"The taxes of New York City; item{n} thing{n}, tax. Red, wine" for n in range(8)]


def words(preparation, text):
    return " ".join(preparation.vocabulary[word] for word in preparation.encode([text]).words)


def restored(preparation):
    return Preparation.from_json(json.loads(json.dumps(preparation.to_json())))


@pytest.mark.parametrize(
    ("language", "text", "content"),
    [
        ("german", "Der Hund ist nicht in dem Haus", "hund haus"),
        ("french", "L’hôtel n'est pas dans la ville qu'il aime avec nous", "hôtel ville aime"),
        ("spanish", "El perro no está en la casa y los gatos", "perro casa gatos"),
        ("dutch", "De hond is niet in het huis", "hond huis"),
        ("russian", "Он не был в доме и она тоже", "доме"),
        ("hindi", "वह घर में नहीं है और पानी", "घर पानी"),
        ("chinese", "我们在学校学习，但是他也喜欢", "学校 学习 喜欢"),
        ("none", "die casting mould", "die casting mould"),
    ],
)
def test_the_language_is_detected_and_its_function_words_go(language, text, content):
    preparation = restored(learn_preparation([text])[0])
    assert (preparation.language, words(preparation, text)) == (language, content)


@pytest.mark.parametrize("language", LANGUAGES.values())
def test_no_list_is_mistaken_for_another(language):
    text = " ".join(sorted(load_function_words(language)))
    assert learn_preparation([text], keep_function_words=True)[0].language == language


def test_a_second_language_is_pointed_out():
    english, german = (" ".join(load_function_words(name)) for name in ("english", "german"))
    texts = [english + " cat", english, german]
    with pytest.warns(StickbreakWarning, match="--language english,german"):
        learn_preparation(texts)
    assert learn_preparation(texts, language="en-GB, de")[0].vocabulary == ("cat",)


def test_markup_is_not_words():
    text = (
        '<p class="x">caf&eacute;&nbsp;AT&amp;T<br/>Ann&#39;s</p><!-- hid -->'
        "<style>p {color: red}</style> vector<int> x <b or c> y"
    )
    preparation = learn_preparation([text], language="none")[0]
    assert words(preparation, text) == "café at&t ann vector int x b or c y"


def test_the_users_lists():
    texts = ["The US said cat dog", "Said cat WHO yak"]
    options = {"stop_words": iter(["SAID"]), "keep_words": ["US", "dog", "emu"], "min_count": 2}
    preparation = restored(learn_preparation(texts, **options)[0])
    assert preparation.vocabulary == ("cat", "dog", "us")
    assert preparation.extend(["said emu", "said"])[0].vocabulary[3:] == ("emu",)
    with pytest.raises(InputError, match="list of words"):
        learn_preparation(texts, stop_words="said")


def test_a_stem_is_shown_as_its_commonest_spelling():
    text = "the studies study studies says say universe university"
    options = {"stem": True, "stop_words": ["say"], "keep_words": ["universe"]}
    preparation = restored(learn_preparation([text], **options)[0])
    assert preparation.vocabulary == ("studies", "universe", "university")
    assert words(preparation, "studying, saying universities") == "studies university"
    assert preparation.extend(["studied cats cat cats"])[0].vocabulary[3:] == ("cats",)


def test_phrases_stop_at_punctuation_and_apply_to_new_text():
    preparation = restored(learn_preparation(CITY, phrases=True, min_count=2)[0])
    assert preparation.vocabulary == ("new_york_city", "red", "tax", "taxes", "wine")
    assert words(preparation, "NEW york City red wine. New, York City") == "new_york_city red wine"
    assert preparation.encode(["new york", "city"]).row_lengths.tolist() == [0, 0]
    with pytest.raises(InputError, match="no word order"):
        learn_preparation(BagsOfWords(sparse.csr_array([[1, 1]]), ["a", "b"]), phrases=True)


def test_words_are_located_in_the_original():
    text = "<b>New York\ncity</b>’s ﬁne İstanbul/Caf&eacute; (TAXING) 我们学习。"
    preparation = learn_preparation([*CITY, text], phrases=True, stem=True)[0]
    found = [(text[a:b], preparation.vocabulary[word]) for a, b, word in preparation.locate(text)]
    assert found[0] == ("New York\ncity", "new_york_city")
    assert [shown for shown, _ in found if shown != "s"][1:] == [
        "ﬁne", "İstanbul", "Caf&eacute;", "TAXING", "我们", "学习",
    ]  # fmt: skip


PIECES = [
    "new york ",
    "city ",
    "taxes",
    "tax ",
    "the ",
    ", ",
    "<br>",
    "中文",
    "ﬁ",
    "&amp;",
    "½",
    "'",
]


@pytest.mark.filterwarnings("ignore::stickbreak.errors.StickbreakWarning")
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from(PIECES) | st.characters(), max_size=20).map("".join), max_size=5
    ),
    st.booleans(),
    st.booleans(),
    st.sampled_from([None, 3]),
)
def test_learning_encoding_and_locating_agree(texts, stem, phrases, passage_words):
    texts = texts + CITY
    options = {"stem": stem, "phrases": phrases, "passage_words": passage_words}
    preparation, corpus, _ = learn_preparation(texts, language="en", **options)
    np.testing.assert_equal(vars(restored(preparation).encode(texts)), vars(corpus))
    located = [place for text in texts for place in preparation.locate(text)]
    assert [word for _, _, word in located] == corpus.words.tolist()
    assert all(start < end for start, end, _ in located)


def test_many_duplicates_get_a_warning_but_short_answers_do_not():
    with pytest.warns(StickbreakWarning, match="32 of the 40 documents"):
        learn_preparation(CITY * 5)
    learn_preparation(CITY + ["No"] * 22)


def test_the_description_accounts_for_every_token():
    texts = ["", "The dog said: cat, dog!", "A cat said hello", "said the dog", "the mr zebra"]
    learned = learn_preparation(texts, min_count=2, max_share=0.6, stop_words=["mr"])
    account = json.loads(json.dumps(describe(*learned, texts, n=1)))
    assert {kind: part["commonest"] for kind, part in account["removed"].items()} == {
        "function words": ["the", "a"],
        "stop words": ["mr"],
        "rare words": ["hello", "zebra"],
        "common words": ["said"],
    }
    parts = [account["kept"], *account["removed"].values()]
    assert sum(part["tokens"] for part in parts) == account["tokens_read"] == 15
    assert account["examples"] == [{"row": 1, "text": texts[1], "words": ["dog", "cat", "dog"]}]


def test_every_language_has_a_stemmer_but_those_that_the_manual_names():
    lists = Path(languages.__file__).parent.glob("function_words/*.txt")
    without = {path.stem for path in lists if not is_stemmer(path.stem)}
    assert without == {"chinese", "hebrew", "japanese", "korean", "thai", "ukrainian"}
