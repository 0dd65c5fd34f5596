"""Install the package in a fresh environment outside the checkout, and run the main job there.

With "each" as a second argument, every extra then gets an environment and a job of its own.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIT = """
import stickbreak as sb
tickets = sb.example("tickets-may")
analysis = sb.topics(tickets, k=3, sweeps=10)
"""
CHART = FIT + "analysis.plot('topics', 'topics.png')"
JOBS = {
    "cluster": FIT
    + """
from distributed import LocalCluster
with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
    sb.topics(tickets, k=3, sweeps=10, scheduler=cluster.get_client())
""",
    "cuda": FIT
    + """
try:
    sb.topics(tickets, k=3, sweeps=10, device="cuda")
except sb.InputError as refusal:
    assert "driver" in str(refusal), refusal
""",
    "documents": FIT
    + """
import docx, pathlib, pypdfium2
pathlib.Path("files").mkdir()
for n in range(3):
    (letter := docx.Document()).add_paragraph(" ".join(tickets["message"][n::90]))
    letter.save(f"files/{n}.docx")
assert sb.topics("files", dry_run=True)["rows"] == 3
""",
    "embed": FIT + "sb.cluster(tickets, embed=True, sweeps=10)",
    "examples": CHART,
    "plot": CHART,
    "sotu": FIT + "assert len(sb.example('speeches')) > 200",
}


def installed(package, folder):
    """Return a function that runs a program of the new environment, in the folder."""
    venv.create(folder / "env", with_pip=True)
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(program, *arguments):
        subprocess.run([scripts / program, *arguments], cwd=folder, check=True)

    options = "--quiet", "--no-compile", "--constraint", ROOT / "requirements.lock"
    if package == "wheel":
        run("pip", "wheel", "--quiet", "--no-deps", ROOT)
        (package,) = folder.glob("*.whl")
    run("pip", "install", *options, package)
    return run


def main(origin, extras=None):
    if extras and origin != "wheel":
        sys.exit("The extras are tried on a wheel; drop FROM.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = installed("wheel" if origin == "wheel" else f"git+{ROOT.as_uri()}", folder)
        run("stickbreak", "example", "tickets-may", "-o", "may.csv")
        run("stickbreak", "topics", "may.csv", "-o", "out")
        if "parcel" not in (folder / "out" / "report.html").read_text("utf-8"):
            sys.exit("The report lacks the topics.")
        if extras:
            try_extras(next(folder.glob("*.whl")))


def try_extras(wheel):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for extra in sorted(project["optional-dependencies"].keys() - {"dev", "docs"}):
        with tempfile.TemporaryDirectory() as name:
            installed(f"{wheel}[{extra}]", Path(name))("python", "-c", JOBS[extra])
        print(f"The extra {extra} works.", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
