"""What reaches a pipe or a terminal."""

import io
from pathlib import Path

import pytest
from generated import texts

ESCAPE = "\x1b]0;title\x07\x9b31m"


def test_a_pipe_gets_utf_8_and_plain_line_ends_under_a_windows_code_page(run, monkeypatch):
    texts(n_each=2).assign(note="日本\r\n語").to_csv("notes.csv", index=False)
    run("apply out notes.csv -o table.csv")
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n", write_through=True)
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", pipe)
        assert run("apply out notes.csv").status == 0
    assert pipe.buffer.getvalue() == Path("table.csv").read_bytes().removeprefix(b"\xef\xbb\xbf")


@pytest.mark.parametrize(
    "line",
    [
        f"topics missing{ESCAPE}.csv",
        f"show {ESCAPE}",
        "topics odd.csv --text nothing",
        "topics odd.csv --time note",
        "topics odd.csv --dry-run",
        "cluster odd.csv --ignore text --dry-run",
        "apply out odd.csv",
    ],
    ids=lambda line: line.split()[0],
)
def test_no_name_or_cell_controls_the_terminal(run, monkeypatch, line):
    table = texts(n_each=8).assign(note=[f"a{ESCAPE}", f"b{ESCAPE}", "c"] * 8)
    table.assign(text=table["text"] + ESCAPE, **{f"c{ESCAPE}": 1}).to_csv("odd.csv", index=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    _, out, err = run(line)
    assert "title" in out + err
    assert not set(out + err) & set("\x1b\x07\x9b")


def test_an_early_end_of_some_file_is_not_taken_for_ctrl_c(run, monkeypatch):
    def load(_):
        raise EOFError

    monkeypatch.setattr("stickbreak.load", load)
    with pytest.raises(EOFError):
        run("show out")
