"""Models that a release saved must open, whole, in every later one. Never rewrite their files.

When the format changes, run this file as a script, with `tests` on the path, to add a folder.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kinds import KINDS
from pandas.testing import assert_frame_equal

import stickbreak as sb
from stickbreak.storage import FORMAT_VERSION
from stickbreak.wording import plural

HERE = Path(__file__).parent
SAVED = sorted(HERE.glob("format_*/*.sbk"))


def tables(analysis, rows, embeddings):
    found = {
        "components": getattr(analysis, plural(analysis.kind)),
        "answers": analysis.apply(rows, embeddings=embeddings, quiet=True),
    }
    if analysis.vocabulary:
        found["words"] = analysis.words
    return {name: json.loads(table.to_json()) for name, table in found.items()}


def test_the_present_format_has_a_model_of_each_kind():
    assert {path.stem for path in HERE.glob(f"format_{FORMAT_VERSION}/*.sbk")} == set(KINDS)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_gives_the_answers_that_it_gave_and_still_learns(path, tmp_path):
    record, analysis = json.loads(path.with_suffix(".json").read_text()), sb.load(path)
    rows, embeddings = pd.DataFrame(record["rows"]), record["embeddings"]
    found = tables(analysis, rows, embeddings)
    for name, expected in record["tables"].items():
        # Another processor rounds differently, which can turn a classifier's random draws.
        leeway = 0.05 if (name, analysis.kind) == ("answers", "class") else 1e-4
        table = pd.DataFrame(found[name])[list(expected)]
        assert_frame_equal(table, pd.DataFrame(expected), check_exact=False, atol=leeway)

    if analysis.kind != "class":
        analysis.update(rows, embeddings=embeddings, sweeps=10)
    analysis.save(tmp_path)
    assert tables(sb.load(tmp_path), rows, embeddings) == tables(analysis, rows, embeddings)


def freeze(folder):
    """Save each kind that the folder lacks."""
    folder.mkdir(exist_ok=True)
    for name, kind in KINDS.items():
        if (folder / f"{name}.sbk").exists():
            continue
        with tempfile.TemporaryDirectory() as output:
            analysis = kind.fit(kind.make(), sweeps=40, output=output, quiet=True)
            shutil.copy(Path(output, "model.sbk"), folder / f"{name}.sbk")
        rows = pd.concat([kind.make(seed=2)[:3], kind.unseen()[:1]], ignore_index=True)
        if "text" in rows:
            rows.loc[0, "text"] = rows["text"][0][:60] + rows["text"][1][3:40]
        embeddings = np.round(kind.beside(rows)["embeddings"], 3).tolist() if kind.embeds else None
        record = {"rows": rows.to_dict("list"), "embeddings": embeddings}
        record["tables"] = tables(analysis, rows, embeddings)
        (folder / f"{name}.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    freeze(HERE / f"format_{FORMAT_VERSION}")
