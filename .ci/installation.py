"""Install the package in a fresh environment outside the checkout, and run the main job there."""

import os
import random
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUBJECTS = "apple pear plum cherry grape melon", "train plane ticket station airport hotel"


def main(origin):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "env", with_pip=True)
        scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")

        def run(*command):
            subprocess.run(command, cwd=folder, check=True)

        if origin == "wheel":
            run(scripts / "pip", "wheel", "--quiet", "--no-deps", ROOT)
            (package,) = folder.glob("*.whl")
        else:
            package = f"git+{ROOT.as_uri()}"
        options = "--quiet", "--no-compile", "--constraint", ROOT / "requirements.lock"
        run(scripts / "pip", "install", *options, package)

        choose = random.Random(0).choices
        texts = ["the " + " ".join(choose(words.split(), k=30)) for words in SUBJECTS * 30]
        (folder / "texts.csv").write_text("\n".join(["text", *texts]))
        run(scripts / "stickbreak", "topics", "texts.csv", "-o", "out")
        if "cherry" not in (folder / "out" / "report.html").read_text("utf-8"):
            sys.exit("The report lacks the topics.")


if __name__ == "__main__":
    main(sys.argv[1])
