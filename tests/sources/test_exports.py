"""Tables as surveys, R, Spark, pandas and spreadsheets write them."""

import io
import json
import random
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pytest

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import as_times, read_documents, read_numbers
from stickbreak.sources.loading import load
from stickbreak.sources.word_lists import read_vocabulary

TEXTS = ["the train was late again", "a ripe plum on a plate", "the tide came in fast"]
ROWS = "".join(f"2024-03-0{n + 1} 10:00:00 AM,{n},{text}\n" for n, text in enumerate(TEXTS))
QUALTRICS = "StartDate,Q1,Q2\nStart Date,How many?,What could be better?\n"
IMPORT_IDS = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in "abc") + "\n"


@pytest.mark.parametrize(
    "header",
    [
        QUALTRICS + IMPORT_IDS,
        QUALTRICS,
        "Start Date,How many?,Tell us all of what you would like to see changed\n"
        ",Response,Open-Ended Response\n",
        "when,n,words\ntime,continuous,string\n,class,meta\n",
        "when,n,words\nt,0 1 2,s\n,class,include=True\n",
        "when,n,words\ntime,continuous,string\n,,\n",
    ],
)
def test_rows_that_describe_the_columns_are_no_documents(write, header):
    assert read_documents(write("a.csv", header + ROWS)).texts == TEXTS
    assert read_documents(write("a.csv", (header + ROWS) * 2)).texts == TEXTS * 2


def test_wording_and_choices_name_columns(write):
    assert load(write("a.csv", QUALTRICS + ROWS)).questions["Q2"] == "What could be better?"
    header = "Date,Which?,\n,Tea,Other (please specify)\n"
    header = "Why?," + header.replace("\n,", "\nOpen-Ended Response,,")
    frame = load(write("a.csv", header + "x," + ROWS.splitlines()[0])).frame
    assert list(frame) == ["Why?", "Date", "Which? - Tea", "Which? - Other (please specify)"]


@pytest.mark.parametrize("units", [",cm,kg", ",-,-", "-,[cm],(kg)"])
def test_a_row_of_units_leaves_the_id_alone(write, units):
    with pytest.warns(StickbreakWarning, match="as units"):
        numbers = read_numbers(write("a.csv", f"id,height,mass\n{units}\n7,170,65\n8,180,80\n"))
    assert (numbers.ids, numbers.values.tolist()) == (["7", "8"], [[170, 65], [180, 80]])


@pytest.mark.parametrize("seed", range(30))
def test_a_first_row_of_data_is_never_dropped(write, seed):
    rng = random.Random(seed)
    number, word = (
        ["unknown", "NA", "", "n/a", "?", "3"],
        ["Response", "string", "time", "why?", "c"],
    )
    first = [rng.choice(number), rng.choice(number), f"{rng.choice(word)}"]
    content = "when,n,words\n" + ",".join(first) + "\n" + ROWS + f"2024-03-09,1,{first[2]}\n"
    assert read_documents(write("a.csv", content)).texts == [first[2], *TEXTS, first[2]]


@pytest.mark.parametrize(
    ("first", "header"),
    [
        ("Response,,it is fixed now", None),
        ("Name,unrated,a lovely stay", None),
        (",-,[deleted]", None),
        ("refused,why ask me?,the staff were rude", True),
    ],
)
def test_an_odd_first_row_is_data(write, first, header):
    rows = "".join(f"Question,{n},{text}\n" for n, text in enumerate(TEXTS))
    path = write("a.csv", f"name,n,words\n{first}\n{rows}")
    assert read_documents(path, header=header).texts == [first.split(",")[2], *TEXTS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.tsv", '"text"\t"team"\n"1"\t"a \\"b\\", c"\t"x"\n"2"\t"C:\\new"\t"y"\n'),
        ("r.txt", '"text" "team"\n"one" "a \\"b\\", c" "x"\n"two" "C:\\new" "y"\n'),
        ("r.tsv", 'text\tteam\n1\ta "b", c\tx\n2\tC:\\new\ty\n'),
        ("spark.csv", 'text,team\n"a \\"b\\", c",x\nC:\\new,y\n'),
    ],
)
def test_row_names_and_backslashes(write, name, content):
    documents = read_documents(write(name, content))
    assert documents.texts == ['a "b", c', "C:\\new"]
    assert documents.columns["team"].tolist() == ["x", "y"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_partitioned_table_reads_back_exactly(write, tmp_path, format, seed):
    rng = random.Random(seed)
    keys = {"year": ["2020", "2021"], "team": ["a b", "x/y=z", "é"]}
    frame = pd.DataFrame({name: rng.choices(keys[name], k=9) for name in keys}, dtype=object)
    frame = frame.assign(id=[f"d{n}" for n in range(9)], text=TEXTS * 3).astype(object)
    with duckdb.connect() as database:
        database.register("rows", frame)
        database.sql(f"COPY rows TO '{tmp_path}/t' (FORMAT {format}, PARTITION_BY (year, team))")
    write("t/_SUCCESS", "")
    write(f"t/_temporary/0/part-00000.{format}", "unfinished")
    found = load(tmp_path / "t").frame.sort_values("id", ignore_index=True)
    assert found[list(frame)].to_dict("list") == frame.to_dict("list")


def test_parts_of_lines_and_a_versioned_table(write, tmp_path):
    for n, content in enumerate(["a b\nc d\n", "", "e f\n"]):
        write(f"t/day=__HIVE_DEFAULT_PARTITION__/part-0000{n}", content)
    documents = read_documents(tmp_path / "t")
    assert (documents.texts, set(documents.columns["day"])) == (["a b", "c d", "e f"], {""})
    write("t/_delta_log/0.json", "{}")
    with pytest.raises(InputError, match="Delta table"):
        read_documents(tmp_path / "t")


def test_numbered_chapters_are_no_parts(write):
    write("book/part-00001.txt", "a\nb")
    assert read_documents(write("book/part-00002.txt", "c").parent).texts == ["a\nb", "c"]


def test_bytes_vectors_and_periods_in_parquet(tmp_path):
    types = {"columns": [{"field_name": "month", "numpy_type": "period[M]"}]}
    rows = "SELECT encode('café au lait') AS body, [1e-05, 0.5, 1, 2, 3] AS vector, 601 AS month"
    with duckdb.connect() as database:
        notes = f"KV_METADATA {{pandas: '{json.dumps(types)}'}}"
        database.sql(f"COPY ({rows}) TO '{tmp_path}/a.parquet' ({notes})")
    documents = read_documents(tmp_path / "a.parquet")
    assert documents.texts == ["café au lait"]
    assert as_times(documents.columns["month"])[0] == pd.Timestamp("2020-02-01")


@pytest.mark.parametrize("orient", ["columns", "index"])
@pytest.mark.parametrize("n_rows", [1, 2, 3])
def test_json_keyed_by_column_or_by_row(write, orient, n_rows):
    frame = pd.DataFrame({"review": TEXTS, "stars": [1, 5, 2]}, ["a1", "b2", "c3"])[:n_rows]
    documents = read_documents(write("a.json", frame.to_json(orient=orient)))
    assert (documents.ids, documents.texts) == (list(frame.index), TEXTS[:n_rows])


def test_merged_cells_and_hidden_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.sheet_state, sheet = "hidden", book.create_sheet("March")
    for row in [[], [None, "team", "text"], *([None, None, text] for text in TEXTS)]:
        sheet.append(row)
    sheet["B3"], book.active = "north", 1
    sheet.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    documents = read_documents(tmp_path / "a.xlsx", sheet=1)
    assert documents.columns["team"].tolist() == ["north", "north", ""]
    assert documents.notes == ("Sheet: 'March'.",)


def test_a_zips_names_without_the_flag_for_utf_8(write):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("XXXXXX.txt", "one")
        archive.writestr("YY.txt", "two")
    data = (
        packed.getvalue().replace(b"XXXXXX", "政治".encode()).replace(b"YY.", "öl.".encode("cp437"))
    )
    assert read_documents(write("a.zip", data)).ids == ["öl.txt", "政治.txt"]


def test_linked_folders_are_read_once(write, tmp_path):
    write("all/a/1.txt", "one")
    write("elsewhere/2.txt", "two")
    for link, target in {"b": "elsewhere", "c": "elsewhere", "0": "all/a", "a/up": "."}.items():
        (tmp_path / "all" / link).symlink_to(tmp_path / target)
    assert read_documents(tmp_path / "all").ids == ["a/1.txt", "b/2.txt"]


def test_tabs_in_the_text_of_a_mallet_line(write):
    assert read_documents(write("a.mallet", "1 x a b\tc\td\n2 y e\n")).texts == ["a b\tc\td", "e"]
    content = "my first file\tx y\ta\tb\nmy second file\tx y\tc\n"
    assert read_documents(write("a.mallet", content)).texts == ["a\tb", "c"]


@pytest.mark.parametrize(
    "content",
    [
        '"x"\n"ant"\n"x"\n',
        '"","x"\n"1","ant"\n"2","x"\n',
        ",0\n0,ant\n1,x\n",
        "word,count\nant,7\nx,3\n",
        "ant\nx\n",
    ],
)
def test_a_vocabulary_as_a_table(write, content):
    assert read_vocabulary(write("words.csv", content)) == ["ant", "x"]


def test_a_pickled_vocabulary_is_refused(write):
    with pytest.raises(InputError, match="save_as_text"):
        read_vocabulary(write("words.dict", b"\x80\x04\x95"))
