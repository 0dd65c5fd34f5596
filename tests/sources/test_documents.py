import gzip

import numpy as np
import pandas as pd
import pytest

from stickbreak.errors import InputError
from stickbreak.sources import archives, find_column, read_documents

FRENCH = "Le café de l’hôtel était fermé, et nous avons déjeuné à côté de la rivière pour 20 €"


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "ID": ["007", "008", "009"],
            "title": ["Trains", "Buses", "Trams"],
            "Body ": ["the train was late", None, "the tram was early"],
            2024: [1, 2, 3],
        },
        index=[9, 4, 4],
    )


def test_a_data_frame_is_split_and_left_unchanged(frame):
    before = frame.copy()
    documents = read_documents(frame)
    assert (documents.text_column, documents.id_column, documents.encoding) == ("Body", "ID", None)
    assert documents.texts == ["the train was late", "", "the tram was early"]
    assert documents.ids == ["007", "008", "009"]
    expected = pd.DataFrame({"title": ["Trains", "Buses", "Trams"], "2024": [1, 2, 3]})
    pd.testing.assert_frame_equal(documents.columns, expected)
    pd.testing.assert_frame_equal(frame, before)


def test_a_named_index_can_be_the_id(frame):
    assert read_documents(frame.set_index("ID")).ids == ["007", "008", "009"]


def test_given_columns_beat_usual_ones_which_beat_guesses(frame):
    assert read_documents(frame, text=" TITLE", usual_text="body").text_column == "title"
    usual = read_documents(frame, usual_text="title", usual_id="2024")
    assert (usual.text_column, usual.ids) == ("title", ["1", "2", "3"])
    absent = read_documents(frame, usual_text="gone", usual_id="gone")
    assert (absent.text_column, absent.id_column) == ("Body", "ID")


def test_a_wrong_column_lists_those_that_exist(frame):
    with pytest.raises(InputError, match=r"'txt'.*'ID', 'title', 'Body', '2024'"):
        read_documents(frame, text="txt")


def test_an_exact_name_is_preferred():
    assert find_column(["Text", "text"], "text") == "text"


def test_a_near_tie_is_refused():
    with pytest.raises(InputError, match=r"'question', 'answer'.*--text"):
        read_documents(pd.DataFrame({"question": ["is it late"], "answer": ["it is not"]}))


def test_text_without_spaces_still_has_the_most_words():
    frame = pd.DataFrame({"author": ["Li Wei"], "正文": ["我们在北京大学学习中文"]})
    assert read_documents(frame).text_column == "正文"


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("ticket_id", ["a", "b"], True),
        ("TicketID", ["a", "b"], True),
        ("paid", ["a", "b"], False),
        ("id", ["a", "a"], False),
        ("id", ["a", None], False),
    ],
)
def test_the_id_is_guessed_with_caution(name, cells, is_id):
    documents = read_documents(pd.DataFrame({name: cells, "text": ["some words", "more words"]}))
    assert documents.ids == (cells if is_id else ["1", "2"])


@pytest.mark.parametrize("container", [list, iter, pd.Series])
def test_strings_keep_their_places(container):
    documents = read_documents(container([None, "a", np.nan, "b", pd.NA]))
    assert documents.texts == ["", "a", "", "b", ""]
    assert documents.ids == ["1", "2", "3", "4", "5"]
    assert documents.columns.shape == (5, 0)


@pytest.mark.parametrize("source", [[], ["a", ["b"]], [3], {"a": ["a"], "b": []}, b"a", None])
def test_other_objects_are_refused(source):
    with pytest.raises(InputError):
        read_documents(source)


def test_a_folder_is_read_in_order_of_path(tmp_path):
    files = {"b.txt": b"bee\r\n", "a/1": b"", "c.TXT.gz": gzip.compress(b"sea")}
    for name, data in (files | {".hidden": b"x", ".git/HEAD": b"x", "photo.png": b"x"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    documents = read_documents(tmp_path)
    assert (documents.ids, documents.texts) == (["a/1", "b.txt", "c.TXT.gz"], ["", "bee\n", "sea"])


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252", "utf-16"])
def test_the_encoding_of_a_gzipped_file_is_detected(tmp_path, encoding):
    path = tmp_path / "data.CSV.gz"
    path.write_bytes(gzip.compress(f"id;text\n1;{FRENCH}\n".encode(encoding)))
    documents = read_documents(path)
    assert (documents.texts, documents.encoding) == ([FRENCH], encoding)


@pytest.mark.parametrize(
    ("name", "data", "encoding", "message"),
    [
        ("a.csv", b"text\nfine\ncaf\xe9\n", "utf-8", "Line 3 .* not valid utf-8.*--encoding"),
        ("a.csv", b"text\nfine\n", "klingon", "no encoding called 'klingon'"),
        ("a.csv.gz", gzip.compress(b"text\nfine\n", mtime=0)[:-6], None, "incomplete gzip"),
        ("a.rtf", b"{\\rtf1", None, r"save it as one of \.csv"),
    ],
)
def test_unreadable_files(tmp_path, name, data, encoding, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_documents(tmp_path / name, encoding=encoding)


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read_documents(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="no text files"):
        read_documents(tmp_path)


def test_gzip_stops_unpacking_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a" * 3_000_000))
    with pytest.raises(InputError, match="100 times its size"):
        read_documents(tmp_path / "a.csv.gz")
