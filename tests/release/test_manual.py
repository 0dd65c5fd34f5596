"""The manual's examples run, its links lead somewhere, and its references miss nothing."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from generated import embedded, mixed, points, texts

import stickbreak as sb
from stickbreak.cli import main
from stickbreak.cli.commands import stickbreak as commands

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLE = re.compile(r"```(python|sh)\n(.*?)```", re.DOTALL)  # Those marked `console` are not run.


def pages(wanted=lambda _: True):
    chosen = [path for path, text in PAGES.items() if wanted(text)]
    return pytest.mark.parametrize("page", chosen, ids=lambda path: path.name)


def write_files_that_examples_name():
    def table(*arguments, **keywords):
        rows = texts(*arguments, n_each=12, **keywords)
        n = np.arange(len(rows))
        return rows.assign(year=2000 + n % 9, party=n % 2, speaker=n % 12, folder=rows["subject"])

    for name in ("speeches", "tickets", "mail"):
        table().to_csv(f"{name}.csv", index=False)
    table(seed=1).to_csv("held_out.csv", index=False)
    table(["space"], seed=2).to_csv("new.csv", index=False)
    points().to_csv("points.csv", index=False)
    mixed().to_excel("customers.xlsx", index=False)
    mixed(seed=1).to_excel("new_customers.xlsx", index=False)
    mixed().to_csv("customers.csv", index=False)
    np.save("vectors.npy", embedded(table()))
    Path("seeds.txt").write_text("Music: guitar piano\n")
    Path("docword.kos.txt").write_text("3\n2\n4\n1 1 9\n2 2 9\n3 1 4\n3 2 1\n")
    Path("vocab.kos.txt").write_text("apple\ntrain\n")


@pages(EXAMPLE.search)
@pytest.mark.filterwarnings("ignore::stickbreak.StickbreakWarning")
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files_that_examples_name()
    names = {}
    for language, code in EXAMPLE.findall(PAGES[page]):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert (program, main(arguments)) == ("stickbreak", 0), line


@pages()
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", PAGES[page])
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [
        p.name for p in list(PAGES)[1:] if f"(docs/{p.name})" not in PAGES[ROOT / "README.md"]
    ] == []


def test_the_references_name_everything_public():
    flags = {
        flag
        for command in commands.commands.values()
        for parameter in command.params
        for flag in (*parameter.opts, *parameter.secondary_opts)
        if flag.startswith("-")
    }
    methods = [name for name in dir(sb.Analysis) if not name.startswith("_")]
    for page, names in {
        "commands": [*commands.commands, *flags],
        "python": [*sb.__all__, *methods],
    }.items():
        words = set(re.findall(r"[-\w]+", PAGES[ROOT / "docs" / f"{page}.md"]))
        assert set(names) - words == set()
