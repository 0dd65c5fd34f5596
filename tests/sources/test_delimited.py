import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import read_documents

IDS = ["007", "008", "009"]
TEXTS = ["Late, but friendly; the café was good", 'She said "no"\nand left', ""]
PLAIN = (
    'id,text\n007,"Late, but friendly; the café was good"\n008,"She said ""no""\nand left"\n009,\n'
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("delimited") / "data.csv"

    def write_and_read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_documents(path, **options)

    return write_and_read


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_separators_and_line_ends(read, separator, line_end):
    content = written([("id", "text"), *zip(IDS, TEXTS, strict=True)], delimiter=separator)
    documents = read(content.replace("\r\n", "\n").replace("\n", line_end))
    assert (documents.ids, documents.texts) == (IDS, TEXTS)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(PLAIN.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(PLAIN.encode("utf-16"), id="UTF-16"),
        pytest.param("Reviews\n" + PLAIN, id="title"),
        pytest.param("Reviews,\n,\n" + PLAIN, id="padded title"),
        pytest.param("Reviews, March\n\n" + PLAIN, id="title with a comma"),
        pytest.param("Report,Reviews\nCreated,2024-03-01\n\n" + PLAIN, id="export details"),
        pytest.param(",Review\n" + PLAIN, id="names of groups"),
        pytest.param(f"```csv\n{PLAIN}```\n", id="Markdown's fence"),
        pytest.param("sep=,\n" + PLAIN, id="Excel's hint"),
        pytest.param("\n\n" + PLAIN.replace("\n008", "\n\n,\n008") + ",\n\n", id="empty rows"),
        pytest.param(PLAIN.replace(',"', ', "').replace(",text", ", text"), id="padded cells"),
        pytest.param(PLAIN.replace("id,text", " ID ,Text,"), id="untidy header"),
    ],
)
def test_files_as_people_save_them(read, content):
    documents = read(content)
    assert (documents.ids, documents.texts) == (IDS, TEXTS)
    assert documents.columns.shape == (3, 0)


@pytest.mark.parametrize(
    "texts",
    [
        ["Late, but friendly", "Cheap, but dirty", "Good, I think"],
        ["one; two", "plain", "a, b, c", "costs 1,000 pounds"],
        ["red,green", "blue,yellow"],
        ["good", "bad", "fine", "red,green", "blue,yellow"],
        ["", "first was empty", "", "so was the third"],
        ['"Never" she said', "fine"],
    ],
)
def test_a_single_column_needs_no_quotes(read, texts):
    assert read("\n".join(["text", *texts, ""])).texts == texts


def test_a_single_column_keeps_a_quoted_empty_last_row(read):
    assert read('text\n"a, b"\n""\n').texts == ["a, b", ""]


def test_a_single_column_may_be_followed_by_empty_ones(read):
    assert read("text;;\nlate, but good;;\n;;\nfine;;\n").texts == ["late, but good", "", "fine"]


def test_quotes_between_tabs_may_be_prose(read):
    documents = read('id\ttext\n1\t"Never" she said\n2\t"unclosed\n3\tfine\n')
    assert documents.texts == ['"Never" she said', '"unclosed', "fine"]


def test_unnamed_and_repeated_columns_get_names(read):
    documents = read(",text,tag,tag\n0,some words here,01,a\n1,more words here,1.50,NA\n")
    assert documents.ids == ["1", "2"]
    assert documents.columns.to_dict("list") == {
        "column_1": ["0", "1"],
        "tag": ["01", "1.50"],
        "tag_2": ["a", "NA"],
    }


def test_a_cell_of_220_000_characters(read):
    speech = "Fellow citizens; hear me, please.\n" * 6500
    assert read(written([("id", "text"), (1, speech), (2, "End")])).texts == [speech, "End"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,"two\nlines"\n2,late, but good\n', "Line 4 .* 3 cells where the header has 2"),
        ("name,text\nann,a,b\nbob,c,d\n", "Line 2 .* 3 cells"),
        ("id,text\n1,broken\nin two\n2,fine\n", "Line 3 .* 1 cell where"),
        ('id,text\n1,fine\n2,"unclosed\n3,swallowed\n', "Line 3 .* quote"),
        ('id,text\n1,"unclosed\n2,"next, quoted"\n', "Line 2 .* quote"),
        ('text\n"two\nlines"\n"cut sho', "Line 4 .* quote"),
        ("id,text\n", "no rows"),
        (" \n\n", "is empty"),
    ],
)
def test_broken_files_are_refused_with_the_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("1,a b\n2,c d\n3,e f\n", "taken as data"),
        ("good,a b\ngood,c d\ngood,e f\n", "taken as data"),
        ("n,x\n1,a b\n2,c d\nn,x\n3,e f\nTotal,6\n", "as a total"),
    ],
)
def test_a_missing_header_costs_no_row_and_a_total_adds_none(read, content, warning):
    with pytest.warns(StickbreakWarning, match=warning):
        assert read(content).texts == ["a b", "c d", "e f"]


def test_a_doubtful_header_is_settled_by_the_option(read):
    years = "place,2019,2020\nNew York,1,2\n"
    with pytest.warns(StickbreakWarning, match="--no-header"):
        assert read(years).texts == ["New York"]
    assert read(years, header=True).texts == ["New York"]
    assert read("late\nfine\n", header=False).texts == ["late", "fine"]


@settings(derandomize=True, deadline=None, database=None)
@given(
    texts=st.lists(st.text("ab é1\0,;|\t\"'\\\n", max_size=20), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_written_tables_read_back_exactly(read, texts, separator, quoting):
    rows = [("id", "text"), *enumerate(texts)]
    content = written(rows, delimiter=separator, quoting=quoting)
    assert read(content, text="text", encoding="utf-8").texts == texts


@pytest.mark.filterwarnings("ignore::stickbreak.errors.StickbreakWarning")
@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.binary(max_size=40) | st.text('a1 ,;\t"\n\r\0', max_size=30))
def test_any_bytes_give_documents_or_our_own_error(read, content):
    try:
        documents = read(content)
    except InputError:
        return
    assert len(documents.texts) == len(documents.ids) == len(documents.columns) > 0
