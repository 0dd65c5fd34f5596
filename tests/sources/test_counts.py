import io
from string import ascii_letters, ascii_lowercase

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import mmwrite

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import read_documents
from stickbreak.text import describe, learn_preparation

WORDS = ["42", "<b>", "New York", "u.s."]  # in order, and none would survive tokenising
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")

    def write_and_read(name, content, words=WORDS):
        (folder / name).write_text(content)
        (folder / "vocab.txt").write_text("\n".join(words) + "\n")
        return read_documents(folder / name, vocabulary=folder / "vocab.txt" if words else None)

    return write_and_read


def written(counts):
    triples = [f"{d + 1} {w + 1} {counts[d, w]}\n" for d, w in np.argwhere(counts)]
    sizes = [*map(str, counts.shape), str(len(triples))]
    pairs = [[f"{w}:{n}" for w, n in enumerate(row) if n] for row in counts]
    ldac = "".join(" ".join([str(len(row)), *row]) + "\n" for row in pairs)
    return {
        "docword.a.txt": "\n".join(sizes) + "\n" + "".join(triples),
        "a.mm": BANNER + "% note\n" + " ".join(sizes) + "    \n" + "".join(triples[::-1]),
        "a.ldac": ldac,
        "a.dat": ldac,
    }


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.lists(st.lists(st.integers(0, 9), min_size=4, max_size=4), max_size=4))
def test_written_counts_read_back_exactly(read, rows):
    counts = np.array([[1, 2, 3, 4], *rows])
    for name, content in written(counts).items():
        texts = read(name, content).texts
        preparation, corpus, _ = learn_preparation(texts, passage_words=2)
        assert preparation.vocabulary == ("42", "<b>", "New_York", "u.s.")
        assert corpus.counts().toarray().tolist() == counts.tolist()
        assert preparation.encode(texts).words.tolist() == corpus.words.tolist()


def test_gensim_dictionaries_and_words_as_rows(read):
    bags = read("a.ldac", "1 0:2\n", ["5", "1\tant\t3", "0\tbee\t2"]).texts
    assert (bags.words, bags.counts.toarray().tolist()) == (["bee", "ant"], [[2, 0]])
    bags = read("a.mm", BANNER + "4 2 1\n4 2 1.0\n").texts
    assert bags.counts.toarray().tolist() == [[0, 0, 0, 0], [0, 0, 0, 1]]


def test_several_files_repeated_entries_and_a_word_listed_twice(tmp_path):
    (tmp_path / "a.ldac").write_text("3 2:1 0:2 2:1\n0\n")
    (tmp_path / "b.ldac").write_text("3 1:4 3:0 0:1\n")
    words = ["ant", "bee", "ant", "cow"]
    documents = read_documents([tmp_path / "a.ldac", tmp_path / "b.ldac"], vocabulary=words)
    assert [name[-6:] for name in documents.columns["file"]] == ["a.ldac", "a.ldac", "b.ldac"]
    preparation, corpus, removed = learn_preparation(documents.texts)
    assert preparation.vocabulary == ("ant", "bee")
    assert corpus.counts().toarray().tolist() == [[4, 0], [0, 0], [1, 4]]
    assert corpus.blank.tolist() == [False, True, False]
    example = describe(preparation, corpus, removed, documents.texts)["examples"][-1]
    assert example == {"row": 2, "text": "bee bee bee bee ant", "words": [*["bee"] * 4, "ant"]}


def test_repeated_bags_are_warned_of(read):
    with pytest.warns(StickbreakWarning, match="29 of the 31 documents repeat"):
        learn_preparation(read("a.ldac", "2 0:1 1:2\n" * 30 + "2 0:2 1:1\n").texts)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docword.txt", "1\n4\n2\n1 1 1\n\n1 2 -1\n", "Line 6 .* negative or not whole"),
        ("a.mm", BANNER + "1 4 1\n1 1 0.5\n", "Line 3 .* negative or not whole"),
        ("a.mm", BANNER + "1 4 1\n1 1 nan\n", "Line 3 .* negative or not whole"),
        ("a.mm", BANNER + "1 4 1\n2 1 1\n", "Line 3 .* document"),
        ("a.mm", BANNER + "1 4 2\n1 1 1\n1 2\n", "Line 4 .* three numbers"),
        ("a.mm", BANNER + "1 4 2\n1 1 1\n", "Line 2 .* promises 2"),
        ("a.mm", BANNER + "1 4 1\n1 1 1e15\n", "GB of memory"),
        ("a.ldac", "1 0:1\n0\n1 4:1\n", "Line 3 .*--vocabulary"),
        ("a.ldac", "1 0:1\n2 1:1\n", "Line 2 .* not LDA-C"),
    ],
)
def test_a_bad_line_is_named(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_missing_or_foreign_vocabulary(read):
    with pytest.raises(InputError, match="with --vocabulary"):
        read("a.ldac", "1 0:1\n", words=[])
    with pytest.warns(StickbreakWarning, match="belong together"):
        read("a.mm", BANNER + "1 2 1\n1 1 1\n")


@pytest.mark.parametrize("seed", range(5))
def test_every_layout_of_matrix_market(read, seed):
    counts = np.random.default_rng(seed).poisson(1, (3, 4)).astype(np.uint32)
    ones = counts.clip(0, 1)
    for matrix, field, expected in [
        (counts, None, counts),
        (sparse.coo_array(counts), None, counts),
        (sparse.coo_array(ones), "pattern", ones),
    ]:
        mmwrite(content := io.BytesIO(), matrix, field=field)
        bags = read("a.mtx", content.getvalue().decode()).texts
        assert bags.counts.toarray().tolist() == expected.tolist()


@pytest.mark.parametrize("line", ["1 1 3,5", "1 1 3 7", "1 1 1\0", "1 1 1.5"])
def test_what_scipy_would_misread_is_refused(read, line):
    with pytest.raises(InputError, match="Line 3 "):
        read("a.mm", f"{BANNER.replace('real', 'integer')}1 4 1\n{line}\n")


@pytest.mark.parametrize("seed", range(5))
def test_a_table_of_counts_is_a_bag_of_words(write, seed):
    counts, words = np.random.default_rng(seed).poisson(0.5, (8, 26)), list(ascii_lowercase)
    frame = pd.DataFrame(counts, [f"letter {n}.txt" for n in range(8)], words).assign(year=2020)
    gaps = frame.where(frame > 0).rename_axis("doc")
    for source in (write("a.csv", frame.to_csv()), write("b.csv", gaps.to_csv(sep=";")), gaps):
        documents = read_documents(source)
        assert (documents.texts.words, documents.ids) == (words, list(frame.index))
        assert documents.texts.counts.toarray().tolist() == counts.tolist()
        assert list(documents.columns) == ["year"]


def test_tallies_beside_a_text_are_no_words():
    tallies = pd.DataFrame(np.eye(9, dtype=int), columns=list(ascii_lowercase[:9]))
    texts = [f"late train {n}" for n in range(9)]
    assert read_documents(tallies.assign(answer=texts)).texts == texts
    flags = pd.DataFrame(np.eye(9, 52, dtype=int), columns=list(ascii_letters))
    assert read_documents(flags.assign(title=texts)).texts == texts


def test_a_word_may_look_like_a_columns_name():
    words = ["id", "text", "year", "label"]
    assert read_documents(pd.DataFrame(np.eye(4, dtype=int), columns=words)).texts.words == words


def test_a_measure_is_no_word():
    counts = pd.DataFrame(np.eye(26, dtype=int) * 3, columns=list(ascii_lowercase))
    frame = counts.assign(the=2, age=30 + counts.index % 7)
    assert read_documents(frame).texts.words == [*ascii_lowercase, "the"]
    with pytest.raises(InputError, match="holds any words"):
        read_documents(frame[[*"abcd", "age"]])
