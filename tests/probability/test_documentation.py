import doctest
import re
import runpy
import subprocess
import sys
from pathlib import Path

from matplotlib.image import imread

from stickbreak import probability

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "reference" / "probability.md").read_text(encoding="utf-8")


def test_the_code_on_the_page_prints_what_the_page_says():
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", PAGE, re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(code, {}, "probability.md", None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted == PAGE.count(">>>") > 0
    assert not results.failed


def test_the_page_names_everything_public():
    assert [name for name in probability.__all__ if f"`{name}" not in PAGE] == []


def test_the_tour_draws_the_pictures_that_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["tour.py", str(tmp_path / "pictures")])
    runpy.run_path(str(ROOT / "examples" / "tour.py"), run_name="__main__")
    drawn = sorted((tmp_path / "pictures").iterdir())
    assert [path.name for path in drawn] == sorted(re.findall(r"\(\.\./images/(.*?)\)", PAGE))
    for path in drawn:
        assert (imread(path)[..., :3] < 0.9).mean() > 0.03, f"{path.name} is nearly blank"
        assert (ROOT / "docs" / "images" / path.name).stat().st_size < 60_000


def test_importing_the_package_leaves_the_slow_modules_unloaded():
    code = "import sys, stickbreak.probability; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "numba", "sklearn", "pandas", "matplotlib"} & set(loaded)
