"""What only some kinds of analysis do."""

import json
import re
import shlex
import signal

import numpy as np
import pandas as pd
import pytest
from generated import CENTRES, SUBJECTS, as_texts, embedded, planted, points, texts

import stickbreak as sb
from stickbreak.analysis.options import MachineOptions
from stickbreak.cli import main
from stickbreak.models.support.cross_validation import CrossValidation


def test_centres_and_spreads_are_in_the_users_units():
    table = points(n_each=200).astype({"x": object})
    table.loc[3, "x"] = "n/a"
    analysis = sb.cluster(table, columns=["X", "y "])
    clusters = analysis.clusters.sort_values(
        ["centre_y", "centre_x"], key=lambda c: c.round(-2 if c.name == "centre_y" else 0)
    )
    truth = np.array([CENTRES[name] for name in ("near", "east", "north")])
    assert (clusters[["centre_x", "centre_y"]] - truth).abs().lt([0.3, 30]).all(axis=None)
    assert (clusters[["spread_x", "spread_y"]] / [1, 100]).to_numpy() == pytest.approx(1, abs=0.2)
    assert analysis.documents["tokens"][2:5].tolist() == [2, 1, 2]
    assert (analysis.documents["status"] == "ok").all()
    assert clusters["name"].tolist() == ["low x, low y", "high x, low y", "high y, low x"]
    assert re.fullmatch(r"high y \([23],\d{3}\), low x \(-?0[.\d]*\)", clusters["words"].iloc[2])


@pytest.mark.parametrize("common_words", ["auto", "keep"])
def test_a_topic_is_listed_and_named_by_the_words_that_set_it_apart(common_words):
    table = texts()
    table["text"] += " " + " ".join(["common"] * 20)
    topics = sb.topics(table, k=3, max_share=1, common_words=common_words).topics
    assert not any("common" in words.split()[:8] for words in topics["words"])
    assert not topics["name"].str.contains("common").any()


def test_a_table_without_words_is_clustered_by_its_numbers():
    assert len(sb.cluster(points()[["x", "y"]], k=3).clusters) == 3


def test_wide_data_is_reduced_and_the_reduction_is_kept(tmp_path, capsys):
    table = texts()
    np.save(tmp_path / "wide.npy", embedded(table))
    analysis = sb.cluster(tmp_path / "wide.npy", k=3, output=tmp_path / "out")
    assert "Reduced 64 columns" in capsys.readouterr().err
    applied = sb.load(tmp_path / "out").apply(embedded(table))
    assert applied["cluster"].equals(analysis.documents["cluster"])
    with pytest.raises(sb.InputError, match="takes 64 numbers"):
        analysis.apply(np.ones((2, 5)))


def test_clusters_of_embeddings_are_described_by_words():
    table = texts()
    analysis = sb.cluster(table, embeddings=embedded(table), k=3)
    found = {frozenset(words.split()) for words in analysis.clusters["words"]}
    assert found == {frozenset(SUBJECTS[name].split()) for name in table["subject"]}
    with pytest.raises(sb.InputError, match="--embeddings"):
        analysis.apply(table)
    with pytest.raises(sb.InputError, match="89 embeddings for 90 rows"):
        analysis.apply(table, embeddings=embedded(table)[1:])


def test_labels_are_tidied_and_missing_ones_predicted():
    table = texts().rename(columns={"subject": "label"})
    truth = table["label"].tolist()
    table.loc[:5, "label"] = ["", None, " ", "FRUIT", " travel ", "Music"]
    analysis = sb.classify(table, label="Label")
    assert analysis.documents["label"].tolist() == truth
    assert analysis.documents["source_label"][3] == "FRUIT"
    assert analysis.confusion.to_numpy().tolist() == np.diag([29] * 3).tolist()
    assert set(analysis.topics["name"]) == set(truth)
    with pytest.warns(sb.StickbreakWarning, match="no class 'jazz'"):
        scores = analysis.evaluate(table[6:].replace("music", "jazz"))
    assert scores["accuracy"] == pytest.approx(2 / 3)


def test_a_class_of_one_is_learned_and_a_single_class_is_refused():
    table = pd.concat([texts(), texts(["space"], n_each=1)]).drop(columns="id")
    analysis = sb.classify(table, label="subject", min_count=1, k=1)
    assert analysis.documents["label"].iloc[-1] == "space"
    with pytest.raises(sb.InputError, match="holds 1 class"):
        sb.classify(texts(["space"]), label="subject")


def test_topics_of_one_name_keep_their_own_ids_and_shares_in_every_table(tmp_path):
    analysis = sb.topics(texts(), k=3, by="subject", output=tmp_path)
    analysis.rename(2, "Both")
    analysis.rename(1, "Both")
    analysis.save(tmp_path)
    groups = sb.load(tmp_path).groups.set_index(["id", "group"])["share"]
    for id in range(3):
        means = analysis.documents.groupby("subject")[f"topic_{id}"].mean()
        assert groups[id].to_dict() == pytest.approx(means.to_dict())
    with pytest.raises(sb.InputError, match="names that you gave"):
        sb.resume(tmp_path, sweeps=3000)


def test_the_report_keeps_a_later_choice_of_columns(tmp_path):
    sb.topics(texts().assign(day=["01/02/2020", "01/03/2021"] * 45), k=3, output=tmp_path)
    with pytest.raises(sb.InputError, match="--day-first"):
        sb.load(tmp_path).report(tmp_path, time="day")
    sb.load(tmp_path).report(tmp_path, time="day", day_first=True)
    assert sb.load(tmp_path).trends["period"].nunique() == 2
    sb.load(tmp_path).report(tmp_path, time="")
    assert not (tmp_path / "trends.csv").exists()


def test_the_reports_command_repeats_the_fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts().to_csv("my texts.csv", index=False)
    sb.topics(
        "my texts.csv",
        k=3,
        seed=4,
        stem=True,
        language="en",
        by="subject",
        header=True,
        sweeps=9,
        output="a",
    )
    command = json.loads((tmp_path / "a/report.json").read_text("utf-8"))["command"]
    assert main([*shlex.split(command)[1:], "-o", "b"]) == 0
    assert (tmp_path / "a/model.sbk").read_bytes() == (tmp_path / "b/model.sbk").read_bytes()


def test_quotations_are_the_users_text_with_the_topics_words_marked(tmp_path):
    table = texts().set_index("id")
    analysis = sb.topics(table, k=3, output=tmp_path)
    quotations = pd.DataFrame(json.loads((tmp_path / "report.json").read_bytes())["quotations"])
    assert quotations["id"].value_counts().tolist() == [3, 3, 3]
    for id, source, _, text, marks in quotations.itertuples(index=False):
        assert text == table["text"][source]
        words = analysis.words["word"][analysis.words["id"] == id][:8]
        assert {text[start:end] for start, end in marks} == set(words) & set(text.split())


def test_a_dry_run_fits_and_writes_nothing(tmp_path):
    account = sb.topics(texts(), dry_run=True, stop_words=["apple"], output=tmp_path / "out")
    assert account["removed"]["stop words"]["commonest"] == ["apple"]
    assert not (tmp_path / "out").exists()


def test_choosing_k_from_texts(tmp_path):
    choice = sb.choose_k(
        as_texts(planted(4)[0]), k="2-6:2,8", max_share=1, max_time=20, output=tmp_path
    )
    assert choice.recommended[0] <= 4 <= choice.recommended[1]
    assert pd.read_csv(tmp_path / "choose_k.csv")["k"].tolist() == [2, 4, 6, 8]
    assert "<svg" in (tmp_path / "choose_k.svg").read_text("utf-8")


def test_short_texts_get_the_suggestion_to_cluster(capsys):
    sb.topics(texts(length=5), dry_run=True)
    assert "stickbreak cluster" in capsys.readouterr().err


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="sweep"):
        sb.topics(texts(), sweep=3)


@pytest.mark.parametrize(
    ("size", "n_bytes"),
    [("500MB", 5e8), ("1,5 g", 1.5e9), (2, 2e9), (30_000_000, 3e7), ("2GiB", 2e9)],
)
def test_sizes_of_memory(size, n_bytes):
    assert MachineOptions.parse({"memory": size}).memory == n_bytes


def test_a_classifier_resumes_from_the_round_in_which_it_was_interrupted(
    tmp_path, monkeypatch, capsys
):
    options, sweep, rounds = {"label": "subject", "sweeps": 20}, CrossValidation.sweep, []
    sb.classify(texts(), output=tmp_path / "whole", **options)
    assert "Round 1 of 13: 3 classes" in capsys.readouterr().err  # 4 candidates, 3 folds.

    def interrupt_the_sixth(*arguments):
        rounds.append(arguments)
        if len(rounds) == 6:
            signal.raise_signal(signal.SIGINT)
        return sweep(*arguments)

    monkeypatch.setattr(CrossValidation, "sweep", interrupt_the_sixth)
    with pytest.raises(KeyboardInterrupt, match="stickbreak resume"):
        sb.classify(texts(), output=tmp_path / "parts", **options)
    assert [path.name for path in (tmp_path / "parts").glob("[!.]*")] == ["checkpoint.sbk"]
    sb.resume(tmp_path / "parts")
    assert len(rounds) == 13 + 1
    for path in (tmp_path / "whole").iterdir():
        assert path.read_bytes() == (tmp_path / "parts" / path.name).read_bytes(), path.name


def test_a_bad_column_to_compare_by_is_refused_before_the_text_is_prepared(capsys):
    with pytest.raises(sb.InputError, match="party"):
        sb.topics(texts(), by="party")
    assert "Kept" not in capsys.readouterr().err
