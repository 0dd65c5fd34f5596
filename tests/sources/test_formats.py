import datetime
import gzip
import io
import json
import random
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pytest

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import archives, read_documents, read_numbers, read_word_list

IDS, TEXTS = ["007", "008"], ["the café was late", "a tram, at last"]
FRAME = pd.DataFrame({"id": IDS, "text": TEXTS})
RECORDS = FRAME.to_dict("records")
CSV = FRAME.to_csv(index=False)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(packed)
    return packed.getvalue()


def open_document(rows):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="A">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(
        {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    )


ROWS = [["id", "text"], *FRAME.to_numpy().tolist()]
FILES = {
    "a.xlsx": workbook(A=[[None, "Title"], [], *([None, *row] for row in ROWS)]),
    "a.ods": open_document(ROWS),
    "excel.txt": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "a.mallet": f"007 x {TEXTS[0]}\n\n008\ty z\t{TEXTS[1]}\n",
    "a.zip": zipped({"README.md": "About", "data/a.csv": CSV, "__MACOSX/a.csv": "x"}),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "array.jsonl": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"count": 2, "response": {"docs": RECORDS}}),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "by_id.json": json.dumps(dict(zip(IDS, TEXTS, strict=True))),
    **{
        f"{o}.json": FRAME.to_json(orient=o)
        for o in ["records", "columns", "index", "split", "table"]
    },
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_documents(write, name):
    documents = read_documents(write(name, FILES[name]))
    assert (documents.ids, documents.texts) == (IDS, TEXTS)


def test_parquet(tmp_path, write):
    rows = "VALUES ('007', 'a tram', 1.5, DATE '2024-03-01'), ('008', NULL, NULL, NULL)"
    with duckdb.connect() as database:
        database.sql(f"FROM ({rows}) t(id, text, x, day)").write_parquet(str(tmp_path / "a"))
    documents = read_documents(write("[a].parquet", (tmp_path / "a").read_bytes()))
    assert (documents.ids, documents.texts) == (IDS, ["a tram", ""])
    assert documents.columns.to_dict("list") == {"x": ["1.5", ""], "day": ["2024-03-01", ""]}


def test_sheets(write):
    typed = [["text", "n", "x", "day"], ["a tram", 2024, 1.234, datetime.date(2024, 3, 1)]]
    path = write("a.xlsx", workbook(Notes=[["text"], ["hi"]], Data=typed))
    with pytest.warns(StickbreakWarning, match="'Data', was read.*--sheet"):
        assert read_documents(path).columns.iloc[0].tolist() == ["2024", "1.234", "2024-03-01"]
    assert (
        read_documents(path, sheet=" notes").texts == read_documents(path, sheet=2).texts == ["hi"]
    )
    assert read_numbers(path, sheet="Data").values.tolist() == [[2024, 1.234]]
    with pytest.raises(InputError, match="'Notes', 'Data'"):
        read_documents(path, sheet="Other")


def test_numbers_too_large_for_their_date_format(tmp_path):
    def workbook(number, form):
        book = openpyxl.Workbook()
        for row in (["text", "when"], ["some words here", number]):
            book.active.append(row)
        book.active["B2"].number_format = form
        book.save(tmp_path / "dates.xlsx")
        return tmp_path / "dates.xlsx"

    assert read_documents(workbook(1e7, "yyyy-mm-dd")).columns["when"][0] == "10000000"
    for number, form in ((-1e15, "yyyy-mm-dd"), (1e15, "[h]:mm:ss")):
        with pytest.raises(InputError, match="formatted as a date"):
            read_documents(workbook(number, form))


def test_lines_and_columns_of_figures(write):
    assert read_documents(write("a.txt", 'late, "but\n\nfine\n')).texts == [
        'late, "but',
        "",
        "fine",
    ]
    assert read_numbers(write("a.txt", "1.5e+00  2\n-3 4\n")).values.tolist() == [[1.5, 2], [-3, 4]]


def test_a_zip_of_texts_has_its_subfolders_as_a_column(write):
    files = {"all/b/2.txt": "two", "all/a/1.txt": "one", "all/a/3.rtf": "{\\rtf1"}
    with pytest.warns(StickbreakWarning, match=r"3\.rtf"):
        documents = read_documents(write("a.zip", zipped(files)))
    assert (documents.ids, documents.texts) == (["a/1.txt", "b/2.txt"], ["one", "two"])
    assert documents.columns.to_dict("list") == {"folder": ["a", "b"]}


def test_several_files(write):
    paths = [write("a.csv", CSV), write("b.jsonl", '{"Text": "more", "ID": "9", "tag": "x"}')]
    documents = read_documents(paths)
    assert (documents.ids, documents.texts) == ([*IDS, "9"], [*TEXTS, "more"])
    assert documents.columns["tag"].tolist() == ["", "", "x"]
    assert documents.columns["file"][2].endswith("b.jsonl")
    assert read_documents([write("a.txt", "a\nb"), write("b.txt", "c")]).texts == ["a\nb", "c"]
    with pytest.raises(InputError, match=r"c\.csv has no column called 'text'"):
        read_documents([paths[0], write("c.csv", "id,body\n1,hi\n")])


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV.encode()))))
    assert read_documents("-", format="TSV").texts == TEXTS


@pytest.mark.parametrize("text", ["why, then?, title", ["Why, then?", "title"]])
def test_several_text_columns(text):
    frame = pd.DataFrame({"title": ["A", "B"], "Why, then?": ["so", None], "long": ["x y z"] * 2})
    documents = read_documents(frame, text=text)
    assert documents.texts == ["so\n\nA", "B"]
    assert read_documents(frame, usual_text=documents.text_column).texts == documents.texts


def test_a_word_list(write):
    path = write("words", "# mine\nsaid, mr\r\nc# #tag # why\n")
    assert read_word_list(path) == ["said", "mr", "c#", "#tag"]


def test_limits(write, monkeypatch):
    with pytest.raises(InputError, match="100,000,000 cells"):
        read_documents(write("a.xlsx", workbook(A=[["text"], *[[]] * 7000, {"XFD": "stray"}])))
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    for name in ("a.zip", "a.xlsx"):
        with pytest.raises(InputError, match="100 times its size"):
            read_documents(write(name, zipped({"a.txt": "a" * 1_000_000})))


@pytest.mark.filterwarnings("ignore::stickbreak.errors.StickbreakWarning")
@pytest.mark.parametrize("name", FILES)
def test_damaged_files_give_documents_or_our_own_error(write, name):
    generator = random.Random(0)
    for _ in range(25):
        data = bytearray(FILES[name].encode() if isinstance(FILES[name], str) else FILES[name])
        start = generator.randrange(len(data))
        data[start : start + generator.randrange(6)] = generator.choices(b'[]{}",:1 \t\n\xff', k=2)
        try:
            documents = read_documents(write(name, data))
        except InputError:
            continue
        assert len(documents.texts) == len(documents.ids) == len(documents.columns) > 0
