"""Folders of PDF and Word files."""

import io
import random

import docx
import pytest
from docx.oxml import OxmlElement

import stickbreak as sb
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import read_documents
from stickbreak.sources.readers import pdf, whole_files

WORDS = ["tide", "harbour", "anchor", "mast", "keel", "rudder", "breeze", "compass"]


def pdf_of(pages):
    """Without a table of offsets, which readers rebuild."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for lines in pages:
        shown = "BT /F 10 Tf 14 TL 50 800 Td " + " ".join(f"({line})'" for line in lines) + " ET"
        place = f"/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page{place}/Resources{font}>>")
        objects.append(f"<</Length {len(shown)}>>\nstream\n{shown}\nendstream")
    body = "".join(f"{n} 0 obj\n{part}\nendobj\n" for n, part in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def saved(document):
    document.save(packed := io.BytesIO())
    return packed.getvalue()


def word_of(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


@pytest.mark.parametrize("seed", range(12))
def test_a_pdf_keeps_its_body_and_loses_its_running_lines(write, seed):
    rng = random.Random(seed)
    bodies = [
        [" ".join(rng.choices(WORDS, k=8)) for _ in range(rng.randint(1, 9))]
        for _ in range(rng.randint(2, 8))
    ]
    number = rng.choice(["{}", "- {} -", "Page {} of 9", "Harbour Review | {}"])
    pages = [["Annual Report 2024", *body, number.format(n)] for n, body in enumerate(bodies, 1)]
    (text,) = read_documents(write("a.pdf", pdf_of(pages))).texts
    assert text.split("\n") == [line for body in bodies for line in body]


def test_slides_that_build_up_keep_every_line(write):
    lines = ["Climate", "Sea walls", "Flood plains"]
    (text,) = read_documents(write("a.pdf", pdf_of([lines[:2], lines, lines, lines]))).texts
    assert text.split("\n") == lines


def test_a_word_file_gives_its_body_with_tables_and_insertions(write):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    paragraph = document.add_paragraph("The tide ")
    paragraph._p.append(inserted := OxmlElement("w:ins"))
    inserted.append(paragraph.add_run("rose.")._r)
    document.add_table(1, 2).cell(0, 1).text = "In a cell"
    assert read_documents(write("a.docx", saved(document))).texts == ["The tide rose.\n\nIn a cell"]


def test_files_without_text_keep_their_rows_with_a_status(write, tmp_path):
    write("all/a.pdf", pdf_of([["the tide and the har-", "bour", "1"]]))
    write("all/b.docx", word_of("the tide and the anchor"))
    write("all/c.txt", "the anchor")
    write("all/cut.docx", word_of("lost")[:-900])
    write("all/damaged.pdf", b"%PDF-1.4 and no more")
    write("all/scan.PDF", pdf_of([[]]))
    with pytest.warns(StickbreakWarning, match="3 of the 6 files, such as cut.docx"):
        analysis = sb.topics(tmp_path / "all", k=1, sweeps=2, output=tmp_path / "out")
    assert analysis.vocabulary == ("anchor", "harbour", "tide")
    for documents in (analysis.documents, sb.resume(tmp_path / "out", sweeps=3).documents):
        assert documents["status"].tolist() == ["ok"] * 3 + ["invalid", "invalid", "empty"]
        assert "OCR" in documents["read_problem"].iloc[-1]


@pytest.mark.parametrize("name", ["a.pdf", "a.docx"])
def test_damage_gives_text_or_our_own_error(write, name):
    rng, whole = random.Random(0), pdf_of([["a b"]]) if name == "a.pdf" else word_of("a b")
    for _ in range(25):
        start = rng.randrange(len(whole))
        data = whole[:start] + rng.randbytes(2) + whole[start + rng.randrange(40) :]
        try:
            assert read_documents(write(name, data)).ids == [name]
        except InputError as error:
            assert str(error).startswith("No text could be read")  # noqa: PT017


def test_the_limit_on_pages(write, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    with pytest.raises(InputError, match="past a limit"):
        read_documents(write("a.pdf", pdf_of([["a"], ["b"]])))


def test_a_table_is_read_beside_its_codebook_but_not_beside_many_documents(write, tmp_path):
    write("rows.csv", "text\nfrom the table\n")
    write("1.pdf", pdf_of([["one"]]))
    with pytest.warns(StickbreakWarning, match=r"Only the tables .* not 1\.pdf"):
        assert read_documents(tmp_path).texts == ["from the table"]
    write("2.pdf", pdf_of([["two"]]))
    write("3.pdf", pdf_of([["three"]]))
    with pytest.warns(StickbreakWarning, match=r"Only the documents .* not rows\.csv"):
        assert read_documents(tmp_path).texts == ["one", "two", "three"]


def test_a_bare_install_names_the_extra_and_still_reads_the_text_files(write, monkeypatch):
    monkeypatch.setattr(whole_files, "find_spec", lambda _: None)
    path = write("all/a.pdf", pdf_of([["one"]]))
    for source in (path, path.parent):
        with pytest.raises(InputError, match=r"stickbreak\[documents\]"):
            read_documents(source)
    write("all/b.txt", "two")
    with pytest.warns(StickbreakWarning, match=r"a\.pdf.*stickbreak\[documents\]"):
        assert read_documents(path.parent).texts == ["two"]
