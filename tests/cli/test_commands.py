"""The commands, as a user types them."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from generated import as_texts, planted, points, texts

COMMAND = [sys.executable, "-m", "stickbreak"]


@pytest.fixture(autouse=True)
def sample(tmp_path):
    texts().to_csv(tmp_path / "in.csv", index=False)


def test_fit_show_and_apply(run):
    fit = run("topics in.csv -o out")
    assert fit.status == 0
    assert "Text: column 'text'. Ids: column 'id'." in fit.err
    assert all(word in fit.out for word in ("apple", "violin", "airport", "plateau"))
    assert fit.out.startswith(run("show out").out)
    before = Path("out/model.sbk").read_bytes()
    assert run("apply out in.csv -o applied.csv").status == 0
    assert Path("applied.csv").read_bytes() == Path("out/documents.csv").read_bytes()
    assert run("apply out in.csv").out.startswith("id,status,tokens,topic,probability")
    assert Path("out/model.sbk").read_bytes() == before


def test_json_and_quiet(run):
    fit = run("topics in.csv -k 3 --sweeps 25 --json --quiet -o out")
    result = json.loads(fit.out)
    assert (fit.err, result["model"], result["sweeps"], len(result["topics"])) == ("", "LDA", 25, 3)
    assert json.loads(run("show out --json").out) == result
    assert json.loads(run("apply out in.csv --json").out)[0]["id"] == "0000"


def test_the_demo(run):
    demo = run("demo --sweeps 3")
    assert (demo.status, "Read 237 rows" in demo.err) == (0, True)
    assert Path("demo/topics.csv").exists()
    presidents = pd.read_csv("demo/documents.csv")["president"]
    assert presidents[presidents.str.contains("Bush")].nunique() == 2
    command = json.loads(Path("demo/report.json").read_bytes())["command"]
    assert command == "stickbreak demo --sweeps 3 -o repeated"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("topics missing.csv", "missing.csv"),
        ("topics in.csv --text body", "subject"),
        ("topics in.csv --text id", "no words"),
        ("topics in.csv -k 0", "-k must be"),
        ("topics in.csv -k 1.5", "-k"),
        ("topics in.csv -k 1000000000", "at most"),
        ("topics in.csv --sweeps -1", "--sweeps must be"),
        ("topics in.csv --min-count -2", "--min-count"),
        ("topics in.csv --max-time nan", "--max-time"),
        ("topics in.csv --jobs 0", "--jobs"),
        ("topics in.csv --detail tiny", "coarse, normal, fine"),
        ("topics in.csv --detail fine -k 3", "drop --detail"),
        ("topics in.csv --chains 0", "--chains"),
        ("topics in.csv --seed-words none.txt", "none.txt"),
        ("update out missing.csv", "missing.csv"),
        ("topics in.csv --bogus", "--bogus"),
        ("topics in.csv -o in.csv", "is a file"),
        ("topics in.csv -o out", "--force"),
        ("apply out in.csv -o in.csv", "already exists"),
        ("apply out in.csv -o out/model.sbk --force", "named like a model"),
        ("apply in.csv in.csv", "damaged"),
        ("topics in.csv --by nothing", "'subject'"),
        ("topics in.csv --time subject", "subject"),
        ("topics in.csv --unit subject", "--unit"),
        ("topics in.csv --memory lots", "--memory"),
        ("cluster in.csv --order 2", "drop --order"),
        ("cluster in.csv -k 500", "fewer clusters"),
        ("cluster in.csv --columns text", "no numbers"),
        ("classify in.csv", "--label"),
        ("choose-k in.csv -k many", "-k must be like"),
        ("evaluate out in.csv --estimator best", "left-to-right"),
        ("rename out 2 Jobs", "no topic 2"),
        ("report out --by nothing", "'subject'"),
        ("show nowhere", "does not exist"),
        ("show .", "holds no model"),
        ("resume .", "no fit to resume"),
    ],
)
def test_bad_input_gets_one_sentence(run, line, message):
    run("topics in.csv -k 2 --sweeps 1 -o out")
    outcome = run(f"{line} --quiet")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert outcome.err.count("\n") == 1


def test_force_replaces_a_model(run):
    run("topics in.csv -k 2 --sweeps 1 -o out")
    assert run("topics in.csv -k 4 --sweeps 1 -o out --force").status == 0
    assert run("show out").out.startswith("4 topics")


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "topics" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported & {"click", "numpy", "pandas", "numba", "rich"} == {"click"}


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_saves_and_a_fresh_process_on_other_threads_reaches_the_same_files(run):
    lines = as_texts(planted(6, n_docs=1500)[0])
    Path("big.csv").write_text("text\n" + "\n".join(lines))
    arguments = "topics big.csv --sweeps 400 -o parts --jobs 7"
    with subprocess.Popen(
        [*COMMAND, *arguments.split()],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("Sweep"))
        process.send_signal(signal.SIGINT)
        assert "stickbreak resume parts" in process.stderr.read()
    assert process.returncode == 130
    assert "unfinished" in run("show parts").err
    assert "unfinished" in run(arguments).err
    run("topics big.csv --sweeps 400 -o whole --jobs 1")
    Path("big.csv").unlink()
    assert run("resume parts --jobs 2").status == 0
    for whole in Path("whole").iterdir():
        assert Path("parts", whole.name).read_bytes() == whole.read_bytes(), whole.name


def test_update_and_sample(run):
    texts(["space"]).to_csv("more.csv", index=False)
    run("topics in.csv -o out")
    update = run("update out more.csv")
    assert update.out.startswith("New: 1 topic")
    assert "comet" in update.out
    assert "comet" in run("show out").out
    assert len(json.loads(run("sample out -n 7 --json").out)) == 7


def test_no_structure_and_disagreeing_chains_are_said(run):
    texts(["space"]).to_csv("same.csv", index=False)
    assert "Warning: Found no structure" in run("topics same.csv").err
    chains = run("topics in.csv --chains 2 --sweeps 200")
    assert all(word in chains.out for word in ("90% interval from 2 chains", "stability", "R-hat"))


@pytest.mark.parametrize(
    ("fit", "printed"),
    [
        ("topics in.csv -k 3", "Perplexity (left-to-right)"),
        ("cluster in.csv", "Adjusted Rand index: 1.000"),
        ("cluster points.csv --columns x,y", "Mean log density"),
        ("classify in.csv --label subject -k 1", "Accuracy: 100.0%"),
    ],
)
def test_each_result_prints_as_words_and_as_json(run, fit, printed):
    points().to_csv("points.csv", index=False)
    evaluate = f"evaluate out {fit.split()[1]} --label subject"
    assert run(f"{fit} --by subject -o out").out.endswith("report.html\n")
    assert printed in run(evaluate).out
    assert "Nothing was fitted" in run(f"{fit} --dry-run").out
    for line in (f"{fit} --dry-run", "show out", evaluate, "report out", "sample out"):
        assert json.loads(run(f"{line} --json").out, parse_constant=pytest.fail)


def test_names_reach_the_list_the_report_and_applied_rows(run):
    run("topics in.csv -k 3 -o out")
    assert run("rename out 1 Jobs").status == 0
    assert "Jobs: " in run("show out").out
    assert "Jobs" in Path("out/report.html").read_text("utf-8")
    assert run("apply out in.csv").out.count(",Jobs,") == 30
    assert Path("out/checkpoint.sbk").exists()


def test_choose_k(run):
    line = "choose-k in.csv -k 1-4 --sweeps 50 --max-time 5"
    assert "< recommended" in run(line).out
    assert len(json.loads(run(f"{line} --json").out)["table"]) == 4


def test_a_pipe_and_several_files(run):
    texts(["space"]).to_json("more.jsonl", orient="records", lines=True)
    assert "Read 120 rows" in run("topics in.csv more.jsonl --dry-run").err
    piped = subprocess.run(
        [*COMMAND, "topics", "-", "--dry-run", "--json"],
        input=Path("in.csv").read_bytes(),
        capture_output=True,
        check=True,
    )
    assert json.loads(piped.stdout)["text_column"] == "text"


@pytest.mark.parametrize("writer", ["numpy.lib.format.write_array", "tempfile.TemporaryFile"])
def test_a_full_disk_leaves_the_last_checkpoint_whole(run, monkeypatch, writer):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    texts(n_each=400).to_csv("long.csv", index=False)
    run("topics long.csv -k 3 --sweeps 10 -o long")
    before = {path: path.read_bytes() for path in Path("long").iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(writer, full)
        outcome = run("resume long --sweeps 20 --memory 1MB")
    assert (outcome.status, "The disk is full" in outcome.err) == (2, True)
    assert {path: path.read_bytes() for path in Path("long").iterdir()} == before
    assert run("resume long --sweeps 20").status == 0
