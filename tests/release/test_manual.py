"""The manual's examples run, its links lead somewhere, and its references miss nothing."""

import doctest
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from generated import embedded, points, texts
from markdown.extensions.toc import slugify

import stickbreak as sb
from stickbreak.cli import main
from stickbreak.cli.commands import stickbreak as commands

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = {
    path: path.read_text("utf-8") for path in sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
}
README, TUTORIALS = PAGES[ROOT / "README.md"], sorted(DOCS.glob("tutorials/*.md"))
EXAMPLE = re.compile(r"```(python|sh)\n(.*?)```", re.DOTALL)
STEP = re.compile(r"```(console|pycon)\n(.*?)```", re.DOTALL)  # Only a tutorial's are run.


def write_files_that_examples_name():
    """Small stand-ins, with the columns of the tutorials' files."""

    def table(*arguments, **keywords):
        rows = texts(*arguments, n_each=12, **keywords)
        n = np.arange(len(rows))
        rows.loc[n % 6 == 0, "text"] += " Applause and laughter."
        rows.loc[7, "id"] = "1895-Cleveland-1"
        party = np.where(n % 2, "Whig", "Democratic")
        return rows.assign(year=2000 + n % 9, party=party, president=n % 12, folder=rows["subject"])

    for name in ("speeches", "tickets", "mail"):
        table().to_csv(f"{name}.csv", index=False)
    table(seed=1).to_csv("held_out.csv", index=False)
    table(["space"], seed=2).to_csv("new.csv", index=False)
    points().to_csv("points.csv", index=False)
    customers = sb.example("customers")
    customers[:120].to_excel("customers.xlsx", index=False)
    customers[120:240].to_excel("new_customers.xlsx", index=False)
    customers[:120].to_csv("customers.csv", index=False)
    np.save("vectors.npy", embedded(table()))
    Path("seeds.txt").write_text("Music: guitar piano\n")
    Path("docword.kos.txt").write_text("3\n2\n4\n1 1 9\n2 2 9\n3 1 4\n3 2 1\n")
    Path("vocab.kos.txt").write_text("apple\ntrain\n")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(PAGES[p])], ids=lambda p: p.name
)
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


def opening(line):
    """What does not depend on the processor, as a fit's ids and figures can."""
    return re.sub(r"[\d,.]*\d", "0", line).split()[:2]


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda path: path.name)
def test_a_tutorial_runs_and_prints_what_it_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for language, code in STEP.findall(PAGES[page]):
        if language == "pycon":
            examples = doctest.DocTestParser().get_doctest(code, {}, page.name, None, 0)
            assert not doctest.DocTestRunner().run(examples).failed
            continue
        for line, shown in re.findall(r"\$ stickbreak (.*)\n((?:[^$].*\n|\n)*)", code):
            assert main(shlex.split(line)) == 0, line
            printed = list(map(opening, "".join(capsys.readouterr()).splitlines()))
            sentences = [each for each in shown.splitlines() if re.match(r"[A-Z]|\d+ ", each)]
            assert [each for each in sentences if opening(each) not in printed] == []
    assert list(tmp_path.glob("*.png"))


def test_the_readme_shows_the_first_tutorials_own_output():
    shown = next(code for _, code in STEP.findall(README) if code.startswith("$ "))
    assert set(shown.splitlines()) <= set(PAGES[DOCS / "tutorials/speeches.md"].splitlines())


def test_the_readme_lists_every_page():
    paths = (path.relative_to(ROOT).as_posix() for path in DOCS.rglob("*.md"))
    assert [path for path in paths if f"({path})" not in README] == []


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_links_from_outside_the_site_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([^):#]+)#?([^)]*)\)", PAGES[ROOT / name]):
        headings = re.findall(r"(?m)^#+ (.*)", PAGES.get(ROOT / target, ""))
        assert (ROOT / target).exists()
        assert anchor in ["", *(slugify(heading, "-") for heading in headings)]


def test_the_references_are_as_the_code_gives_them_and_name_everything_public():
    generated = dict(runpy.run_path(str(DOCS / "generate.py"))["pages"]())
    assert [path.name for path in generated if generated[path] != PAGES[path]] == [], "make docs"
    flags = {flag for c in commands.commands.values() for p in c.params for flag in p.opts}
    methods = [name for name in dir(sb.Analysis) if not name.startswith("_")]
    for page, names in {
        "commands": [*commands.commands, *(flag for flag in flags if flag.startswith("-"))],
        "api": [*sb.__all__, *methods],
    }.items():
        words = set(re.findall(r"[-\w]+", PAGES[DOCS / "reference" / f"{page}.md"]))
        assert set(names) - words == set()


def test_the_site_can_be_searched_and_a_broken_link_stops_its_build(tmp_path):
    shutil.copytree(DOCS, tmp_path / "docs")
    shutil.copy(ROOT / "mkdocs.yml", tmp_path)
    line = sys.executable, "-m", "mkdocs", "build"
    build = partial(subprocess.run, line, cwd=tmp_path, capture_output=True, text=True)
    assert (built := build()).returncode == 0, built.stderr
    assert "boilerplate" in (tmp_path / "site/search/search_index.json").read_text("utf-8")
    with (tmp_path / "docs/index.md").open("a") as page:
        page.write("[A lost section](how-to/curating.md#nowhere)\n")
    assert (broken := build()).returncode != 0
    assert "#nowhere" in broken.stderr
