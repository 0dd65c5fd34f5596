"""The commands, as a user types them."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from generated import as_texts, planted, texts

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
        ("show nowhere", "does not exist"),
        ("show .", "holds no model"),
        ("resume .", "no fit to resume"),
    ],
)
def test_bad_input_gets_one_sentence(run, line, message):
    run("topics in.csv -k 2 --sweeps 1 -o out")
    outcome = run(line + " --quiet" * (not line.startswith("show")))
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
    assert not any(name in done.stderr for name in ("numpy", "pandas", "numba", "rich"))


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
