"""Every command works on every kind of model, or says why it cannot."""

import json
import shutil

import numpy as np
import pytest
from kinds import KINDS
from pandas.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

import stickbreak as sb
from stickbreak import ownership
from stickbreak.wording import plural

pytestmark = pytest.mark.filterwarnings("ignore:The restarts disagree")


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return KINDS[request.param]


@pytest.fixture(scope="module")
def table(kind):
    table = kind.make().drop(columns="id", errors="ignore")
    table.loc[
        [0, 40], table.columns.intersection(["text", "x", "y", "visits", "rating", "plan"])
    ] = None
    return table.assign(year=2000 + np.arange(len(table)) % 10, team=["a", "b"] * (len(table) // 2))


@pytest.fixture(scope="module")
def original(kind, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    return kind.fit(table, output=folder, time="Year", by=" TEAM"), folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original[1], tmp_path / "out")


def answers(analysis):
    return analysis.documents.iloc[:, 3]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_subjects_are_found_and_every_row_keeps_its_place(kind, table, original):
    documents = original[0].documents
    assert list(documents)[:3] + list(documents)[4:6] == [
        "id",
        "status",
        "tokens",
        "probability",
        "novelty",
    ]
    assert documents["subject"].tolist() == table["subject"].tolist()
    ok = documents["status"] == "ok"
    assert list(documents.index[~ok]) == ([] if kind.embeds else [0, 40])
    assert answers(original[0]).notna().equals(ok)
    assert adjusted_rand_score(table["subject"][ok], answers(original[0])[ok].astype(str)) == 1


def test_a_saved_model_gives_the_same_tables_in_any_batch_order(kind, table, original, folder):
    fitted, loaded = original[0], sb.load(folder)
    assert_frame_equal(
        loaded.apply(table, **kind.beside(table)), fitted.documents, check_exact=True
    )
    assert_frame_equal(getattr(loaded, plural(loaded.kind)), getattr(fitted, plural(fitted.kind)))
    assert_frame_equal(loaded.documents.iloc[:, :6], fitted.documents.iloc[:, :6], check_exact=True)
    assert loaded.summary == fitted.summary == json.loads((folder / "summary.json").read_text())

    beside = {name: rows[:5:-3] for name, rows in kind.beside(table).items()}
    some = loaded.apply(table[:5:-3], jobs=1, **beside).iloc[:, 1:6]
    assert_frame_equal(some, fitted.documents.iloc[:5:-3, 1:6], check_exact=True)


def test_every_edit_is_followed_by_apply_and_update_and_can_be_undone(kind, table, folder):
    analysis, before = sb.load(folder), files(folder)
    if analysis.kind == "class":
        with pytest.raises(sb.InputError, match="take no edits"):
            analysis.merge(0, 1)
        assert set(analysis.find(topic=analysis.classes["name"][0])["label"]) == {
            analysis.classes["name"][0]
        }
        return
    first, second, third = answers(analysis)[1:4]
    analysis.merge(second, third)
    if analysis.kind == "cluster" and analysis.vocabulary and not kind.embeds:
        with pytest.raises(sb.InputError, match="too alike"):
            analysis.split(first, k=2)
        part = third
    elif kind == KINDS["meaning"]:  # Chance decides whether its like rows can be told apart.
        part = third
    else:
        analysis.split(first, k=2)
        (part,) = analysis.summary["edits"][-1]["ids"][1:]
        assert set(answers(analysis)[4::3].dropna()) == {first, part}
        analysis.drop(part)
    if analysis.vocabulary and "order" not in kind.options:
        analysis.remove_words("piano")
        assert "piano" not in set(analysis.words["word"])
    analysis.save(folder)

    loaded = sb.load(folder)
    components = getattr(loaded, plural(loaded.kind))
    assert (
        set(answers(loaded).dropna())
        == set(components["id"][components["major"]])
        == {first, second}
    )
    assert components["share"].sum() == pytest.approx(1)
    applied = loaded.apply(table, **kind.beside(table))
    assert_frame_equal(applied.iloc[:, :7], loaded.documents.iloc[:, :7], check_exact=True)
    more = kind.make(seed=3)[:30].drop(columns="id", errors="ignore")
    loaded.update(more, sweeps=10, **kind.beside(more))
    assert {first, second} <= set(answers(loaded)[len(table) :].dropna())
    assert not {third, part} & set(answers(loaded).dropna())

    for _ in analysis.summary["edits"]:
        analysis.undo()
    analysis.save(folder)
    assert [name for name, content in files(folder).items() if content != before[name]] == []


def test_saving_or_reporting_again_changes_no_file(folder):
    before = files(folder)
    sb.load(folder).save(folder)
    (folder / "report.html").unlink()
    sb.load(folder).report(folder)
    assert files(folder) == before
    assert {"trends.csv", "groups.csv", "report.json"} <= before.keys()


def test_its_files_are_known_without_their_record(folder):
    recorded = ownership.own_files(folder).keys()
    assert recorded == {path.name for path in folder.glob("[!.]*") if path.suffix != ".sbk"}
    (folder / ownership.RECORD).unlink()
    assert ownership.own_files(folder).keys() == recorded


def test_threads_and_the_memory_budget_change_no_file(kind, table, tmp_path):
    kind.fit(table, output=tmp_path / "a", jobs=1, sweeps=12)
    kind.fit(table, output=tmp_path / "b", jobs=3, sweeps=12, memory="1MB")
    assert files(tmp_path / "a") == files(tmp_path / "b")


def test_resuming_gives_the_files_of_a_fit_that_was_never_stopped(kind, table, tmp_path):
    kind.fit(table, sweeps=10, output=tmp_path / "parts")
    sb.resume(tmp_path / "parts", sweeps=40)
    kind.fit(table, sweeps=40, output=tmp_path / "whole")
    parts, whole = files(tmp_path / "parts"), files(tmp_path / "whole")
    assert [name for name in whole if parts[name] != whole[name]] == []


@pytest.mark.filterwarnings("ignore:.*has taken in another subject")
def test_unseen_rows_are_novel_and_an_update_keeps_ids_and_names(kind, folder):
    analysis, new = sb.load(folder), kind.unseen()
    assert analysis.apply(new, **kind.beside(new))["novelty"].min() > 0.95
    if kind.command == "classify":
        for change in (lambda: analysis.update(new), lambda: analysis.rename(0, "Mine")):
            with pytest.raises(sb.InputError, match="classify"):
                change()
        return

    before = answers(analysis)
    analysis.rename(0, "Mine")
    changes = analysis.update(new, **kind.beside(new))
    analysis.save(folder)
    loaded = sb.load(folder)
    assert answers(loaded)[: len(before)].equals(before)
    assert set(loaded.documents["name"][answers(loaded) == 0]) == {"Mine"}
    if "k" not in kind.options:
        assert set(answers(loaded)[len(before) :]) <= set(changes["id"][changes["change"] == "new"])


def test_the_fitted_rows_are_recognised(kind, table, folder, capsys):
    if kind.command != "classify":
        before, analysis = files(folder), sb.load(folder)
        assert analysis.update(table, **kind.beside(table)).empty
        assert f"Skipped {len(table)} rows" in capsys.readouterr().err
        analysis.save(folder)
        assert files(folder) == before


def test_evaluation_in_parts_adds_up(kind, original):
    held = kind.make(seed=5)

    def scores(rows):
        beside = {name: values[rows] for name, values in kind.beside(held).items()}
        return original[0].evaluate(held[rows], label="subject", **beside)

    whole, parts = scores(slice(None)), [scores(slice(20)), scores(slice(20, None))]
    assert whole.get("accuracy", whole.get("nmi")) == 1
    if "perplexity" in whole:
        # Each subject has 8 of the 24 words, and a classifier gives half its weight to all 24.
        floor = 12 if kind.command == "classify" else 8
        assert 0.9 * floor < whole["perplexity"] < floor + 4
        assert whole["log_likelihood"] == pytest.approx(sum(p["log_likelihood"] for p in parts))
    else:
        totals = [part["log_density"] * part["rows"] for part in (whole, *parts)]
        assert totals[0] == pytest.approx(sum(totals[1:]))


def test_samples_are_recognised(kind, original):
    analysis = original[0]
    sample = analysis.sample(30, seed=1)
    if kind.embeds:
        found = analysis.apply([""] * 30, embeddings=sample.iloc[:, 2:].to_numpy())
    else:
        found = analysis.apply(sample.iloc[:, 2:])
    assert (found.iloc[:, 3] == sample.iloc[:, 1]).mean() > 0.85


def test_a_model_file_alone_can_report(folder):
    alone = sb.load((folder / "model.sbk").rename(folder / "shared.sbk"))
    assert "<iframe" in alone._repr_html_()
    assert alone.trends is None
