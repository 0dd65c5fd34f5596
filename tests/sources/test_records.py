"""Records of several lines: bibliographic exports, and any others by --split."""

import random
import textwrap

import pytest

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import read_documents
from stickbreak.sources.readers import splitting

WORDS = ["ER", "TY", "PT", "AB", "-", "café", "tide", "2020", "PMID-", "a", "of,", "harbour"]
CHAT = (
    "[01/03/24, 10:00:00] Ann: late train\nand a cold room\n"
    "[01/03/24, 10:01:00] Bo: ripe plum\n[02/03/24, 9:15:00] Ann: fine\n"
)


def wrapped(tag, text, indent):
    return tag + f"\n{indent}".join(textwrap.wrap(text, 30, break_on_hyphens=False)) + "\n"


def ris(papers):
    return "Provider: a library\n\n" + "".join(
        f"TY  - JOUR\nID  - {n}\n{wrapped('T1  - ', title, '  ')}AU  - A, B\nAU  - C, D\n"
        f"PY  - {year}/01//\n{wrapped('AB  - ', abstract, '  ')}DO  - 10.1/x\nER  - \n\n"
        for n, (title, year, abstract) in enumerate(papers)
    )


def web_of_science(papers):
    records = (
        f"PT J\nAU A, B\n   C, D\n{wrapped('TI ', title, '   ')}{wrapped('AB ', abstract, '   ')}"
        f"CR E, 1999, J\n   F, 2001, K\nPY {year}\nDI 10.1/x\nUT {n}\nER\n\n"
        for n, (title, year, abstract) in enumerate(papers)
    )
    return f"\ufeffFN Web of Science\nVR 1.0\n{''.join(records)}EF"


def pubmed(papers):
    return "".join(
        f"PMID- {n}\nOWN - NLM\nDP  - {year} Mar 5\n{wrapped('TI  - ', title, ' ' * 6)}"
        f"LID - S01 [pii]\nLID - 10.1/x [doi]\n{wrapped('AB  - ', abstract, ' ' * 6)}"
        "FAU - A, Bee\nAU  - A, B\nAU  - C, D\n\n"
        for n, (title, year, abstract) in enumerate(papers)
    )


EXPORTS = pytest.mark.parametrize("export", [ris, web_of_science, pubmed])


@EXPORTS
@pytest.mark.parametrize("seed", range(10))
def test_written_references_read_back_exactly(write, export, seed):
    rng = random.Random(seed)
    title, abstract = (
        lambda n=n: " ".join(rng.choices(WORDS, k=rng.randint(*n))) for n in [(1, 9), (0, 40)]
    )
    papers = [(title(), str(rng.randint(1990, 2024)), abstract()) for _ in range(rng.randint(2, 5))]
    documents = read_documents(
        write("a.txt", export(papers).replace("\n", ["\n", "\r\n", "  \n"][seed % 3]))
    )
    assert documents.texts == [f"{title}\n\n{abstract}".strip() for title, _, abstract in papers]
    assert documents.ids == [str(n) for n in range(len(papers))]
    columns = documents.columns[["title", "year", "authors", "doi"]].to_numpy().tolist()
    assert columns == [[title, year, "A, B; C, D", "10.1/x"] for title, year, _ in papers]


@pytest.mark.parametrize("content", ["TY  -\nTI  - One\nER  -\n", "PMID-\nTI  - One\n"])
def test_a_record_without_a_type_or_an_id_is_kept(write, content):
    assert read_documents(write("a.txt", content * 2)).texts == ["One", "One"]


@EXPORTS
def test_a_folder_of_exports_is_stacked_and_one_that_is_cut_short_keeps_its_last(write, export):
    content = export([("Tides", 2020, "The tide rose."), ("Trains", 2021, "The train left.")])
    write("all/savedrecs.txt", content.removeprefix("\ufeff").encode("utf-16"))
    write("all/README.txt", "What was searched for.")
    folder = write("all/savedrecs (1).txt", content[: content.rindex("left.") + 5]).parent
    assert (
        read_documents(folder, text="abstract").texts == ["The tide rose.", "The train left."] * 2
    )


def test_another_file_is_not_taken_for_references(write):
    with pytest.raises(InputError, match=r"RIS .* --split"):
        read_documents(write("a.ris", "some text\n"))
    assert read_documents(write("a.txt", "PT J\nis a line like any other\n")).ids == ["1", "2"]


@pytest.mark.parametrize("seed", range(10))
def test_splitting_loses_no_line(write, seed):
    rng = random.Random(seed)
    lines = [*rng.choices(["# head", "word", "two words", " # inside", ""], k=30), "# end"]
    texts = read_documents(write("a.log", "\n".join(lines)), split="^#").texts
    assert " ".join(texts).split() == " ".join(lines).split()
    assert sum(text.startswith(("# head", "# end")) for text in texts) == lines.count("# head") + 1


def test_named_groups_become_columns(write):
    path = write("chat.txt", "A chat\n" + CHAT)
    documents = read_documents(path, split=r"^\[(?P<day>.*?),.*\] (?P<who>\w+): ")
    assert documents.texts == ["A chat", "late train\nand a cold room", "ripe plum", "fine"]
    assert documents.columns["who"].tolist() == ["", "Ann", "Bo", "Ann"]


@pytest.mark.parametrize(
    "content",
    [
        CHAT,
        "1/3/24, 10:00 - Ann: a\nb\n1/3/24, 10:01 - Bo: c\n1/3/24, 10:02 - Bo left\n",
        "2024-03-01 ERROR a\n  at b\n2024-03-01 INFO c\n2024-03-02 INFO d\n",
        "From a@example.org Mon\nSubject: a\n\nbody\n" * 3,
        "@article{a,\n title={b}\n}\n" * 3,
        "Title: a\nBody: b\n" * 3,
        "<DOC>\nsome text\n</DOC>\n" * 3,
        "one text\nof two lines\n-----\n" * 3,
        (textwrap.fill("some words of a paragraph " * 12) + "\n\n") * 3,
    ],
)
def test_records_are_warned_of_with_a_pattern_that_reads_them(write, content):
    path = write("a.txt", content)
    with pytest.warns(StickbreakWarning, match="looks like records") as caught:
        assert len(read_documents(path).ids) > 3
    pattern = str(caught[0].message).split("'")[1]
    assert len(read_documents(path, split=pattern).ids) == 3
    assert len(read_documents(path, format="lines").ids) > 3


@pytest.mark.parametrize("content", ["2024-03-01 a\n" * 5, "a\nNote: b\nc\nd\n\ne\n\n\nf\n"])
def test_plain_lines_are_not_warned_of(write, content):
    assert len(read_documents(write("a.txt", content)).ids) == content.count("\n")


def test_refusals(write, monkeypatch):
    path = write("chat.txt", CHAT)
    for source, pattern, message in [
        (path, "[", "not a regular expression"),
        (path, "^From", "No line .* matches"),
        (write("a.csv", "text\na\n"), "a", "already has rows"),
        (["a"], "a", "in memory"),
    ]:
        with pytest.raises(InputError, match=message):
            read_documents(source, split=pattern)
    monkeypatch.setattr(splitting, "MAX_RECORD_LINES", 1)
    with pytest.raises(InputError, match="the limit"):
        read_documents(path, split="Bo")
