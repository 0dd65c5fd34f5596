from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from stickbreak.errors import InputError
from stickbreak.sources import read_documents, read_numbers
from stickbreak.sources.cells.vectors import as_vectors

TEXTS = ["the train was late again", "", "a ripe plum on a plate"]
COLUMNS = {"id": ["a", "b", "c"], "body": [TEXTS[0], None, TEXTS[2]], "n": [1.5, None, 2.0]}
RECORDS = pl.DataFrame(COLUMNS).to_dicts()
WORDS, COUNTS = ["ant", "New York", "cow"], np.array([[2, 0, 1], [0, 0, 0], [0, 3, 0]])


@pytest.mark.parametrize(
    "source",
    [
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        COLUMNS,
        RECORDS,
        (record for record in RECORDS),  # As a Hugging Face dataset yields them.
        [namedtuple("Row", COLUMNS)(**record) for record in RECORDS],
        pd.DataFrame(COLUMNS).to_records(index=False),
        dict(zip("abc", TEXTS, strict=True)),
        pd.DataFrame(COLUMNS).assign(body=[text.encode() for text in TEXTS]),
    ],
)
def test_tables_of_any_library(source):
    documents = read_documents(source)
    assert (documents.ids, documents.texts, documents.tokenised) == (list("abc"), TEXTS, False)


@pytest.mark.parametrize(
    "source",
    [pl.Series(TEXTS), np.array(TEXTS), np.array(TEXTS)[:, None], list(enumerate(TEXTS))],
)
def test_columns_and_rows_of_texts_are_no_tokens(source):
    documents = read_documents(source)
    assert (documents.texts, documents.tokenised) == (TEXTS, False)


def test_short_texts_in_pairs_and_prose_beside_tags_are_no_tokens():
    pairs = [("great food", "pos"), ("cold soup here", "neg")]
    assert read_documents(pairs).texts == ["great food", "cold soup here"]
    frame = pd.DataFrame({"text": TEXTS, "tags": [["a", "b"]] * 3})
    assert not read_documents(frame, text=["text", "tags"]).tokenised


def test_lists_of_tokens_and_of_sentences(write):
    tokens, joined = [["New York", "C#", "42"], [], ["it's"]], ["New_York C# 42", "", "it's"]
    frame = pd.DataFrame({"words": tokens, "n": [1, 2, 3]})
    for source in (tokens, frame, frame["words"], pl.DataFrame({"words": tokens})):
        documents = read_documents(source)
        assert (documents.texts, documents.tokenised) == (joined, True)
    for path in (write("a.csv", frame.to_csv()), write("a.json", frame.to_json())):
        assert read_documents(path, tokenised=True).texts == joined
    documents = read_documents([[TEXTS[0], TEXTS[2]], [TEXTS[0]]])
    assert (documents.texts[0], documents.tokenised) == (f"{TEXTS[0]}\n{TEXTS[2]}", False)


@pytest.mark.parametrize(
    "words", [WORDS, dict(enumerate(WORDS)), {"cow": 2, "ant": 0, WORDS[1]: 1}]
)
@pytest.mark.parametrize(
    "counts", [sparse.csc_matrix(COUNTS), COUNTS, [[(0, 2), (2, 1)], [], [(1, 3)]]]
)
def test_counts_with_their_vocabulary(counts, words):
    bags = read_documents(counts, vocabulary=words).texts
    assert bags.words == ["ant", "New_York", "cow"]
    assert_array_equal(bags.counts.toarray(), COUNTS)


@pytest.mark.parametrize(
    ("source", "words", "message"),
    [
        (sparse.csr_array(COUNTS), None, "give the words as `vocabulary`"),
        (sparse.csr_array(COUNTS), WORDS[:2], "has 2 words"),
        (sparse.csr_array(COUNTS / 2), WORDS, "Document 1 .* not weights"),
        ({"train": iter(RECORDS), "test": iter(RECORDS)}, None, "'train', 'test'"),
        ("one text", None, "pass it in a list"),
        ("a long\0text " * 500, None, "pass it in a list"),
        ("", None, "pass it in a list"),
    ],
    ids=range(7),
)
def test_refusals(source, words, message):
    with pytest.raises(InputError, match=message):
        read_documents(source, vocabulary=words)


def test_points_and_vectors():
    points = [[1, 2.5], None, [3e-05, -4]]
    expected = [[1, 2.5], [np.nan, np.nan], [3e-05, -4]]
    for source in (points, pd.Series(points), pl.Series(points, strict=False)):
        assert_array_equal(read_numbers(source).values, expected)
    assert_array_equal(as_vectors(["[1, 2.5]", "", "[ 3.e-05\n -4. ]"], "it"), expected)
    for cells in (["[1, 2]", "[1]"], ["[1, 2]", "[1 ... 2]"]):
        with pytest.raises(InputError, match="Row 2 of it"):
            as_vectors(cells, "it")


def test_half_an_emoji_in_any_cell_is_mended():
    frame = pd.DataFrame({"text": TEXTS, "who": ["a\ud83d", "b", None]}, dtype=object)
    assert read_documents(frame).columns["who"][0] == "a\ufffd"
    assert frame["who"][0] == "a\ud83d"
