"""Merging, splitting, dropping, removing words, renaming and undoing."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, as_texts, mixed, planted, points, recovered, texts
from pandas.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

import stickbreak as sb

FORMAT_1 = Path(__file__).parents[1] / "release" / "format_1" / "folder"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def described(analysis, ids):
    return analysis.topics.set_index("id").loc[list(ids), ["name", "words", "area"]]


def assert_all_agree(folder, source):
    def table(name):
        return pd.read_csv(folder / f"{name}.csv")

    topics, documents = table("topics").set_index("id"), table("documents")
    page = json.loads((folder / "report.json").read_bytes())
    for each in (table("words"), table("groups"), table("trends"), table("effects")):
        assert set(each["id"]) == set(topics.index)
        assert each["area"].tolist() == topics["area"][each["id"]].tolist()
    assert dict(zip(*map(page["components"].get, ("id", "name")), strict=True)) == dict(
        topics["name"]
    )
    assert set(page["quotations"]["id"]) == set(topics.index)

    ok = documents[documents["status"] == "ok"]
    shares = ok.filter(regex=r"^topic_\d+$")
    assert set(shares) == {f"topic_{id}" for id in topics.index}
    assert shares.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert topics["share"].sum() == pytest.approx(1)
    assert dict(ok["topic"].value_counts()) == dict(topics["documents"][topics["documents"] > 0])
    assert ok["name"].tolist() == topics["name"][ok["topic"]].tolist()
    assert ok["area"].tolist() == topics["area"][ok["topic"]].tolist()
    assert dict(table("areas").set_index("id")["share"]) == pytest.approx(
        dict(topics.groupby("area")["share"].sum())
    )
    for row in table("groups").itertuples():
        assert row.share == pytest.approx(ok[f"topic_{row.id}"][ok["shop"] == row.group].mean())
    loaded = sb.load(folder)
    ours = list(documents.columns[:-4])
    assert_frame_equal(loaded.apply(source)[ours], loaded.documents[ours])


@pytest.mark.parametrize(
    ("line", "touched", "said"),
    [
        ("merge out {music} {fruit}", ["music", "fruit"], "merged topics {music} "),
        ("split out {space} -k 2", ["space"], "split topic {space} into topics {space} "),
        ("drop out {travel}", ["travel"], "dropped topic {travel} "),
        ("remove-words out Apple pear", ["fruit"], "removed the words “apple” and “pear”"),
        ("rename out {fruit} Food", ["fruit"], "named 1 topic"),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_an_edit_reaches_every_table_spares_other_topics_and_is_undone(
    run, place, analysis, ids, line, touched, said
):
    folder, others = place / "out", [id for name, id in ids.items() if name not in touched]
    before, expected = files(folder), described(analysis, others)
    (place / "in.csv").rename(place / "moved.csv")
    assert run(line.format(**ids)).status == 0
    assert_frame_equal(described(sb.load(folder), others), expected)
    assert_all_agree(folder, place / "moved.csv")
    (edit,) = json.loads((folder / "summary.json").read_bytes())["edits"]
    assert edit["action"] == line.split()[0]
    assert said.format(**ids) in (folder / "report.html").read_text("utf-8")

    assert run("undo out").out.startswith("Took back")
    assert files(folder) == before
    assert "no edit to undo" in run("undo out").err


def test_a_merge_adds_up_and_its_other_id_says_where_it_went(analysis, ids):
    first, second = ids["music"], ids["fruit"]
    before, name = analysis.documents, described(analysis, [first])["name"][first]
    analysis.merge(first, second)
    both = before[f"topic_{first}"] + before[f"topic_{second}"]
    assert analysis.documents[f"topic_{first}"].to_numpy() == pytest.approx(both, abs=2e-6)
    assert described(analysis, [first])["name"][first] == name
    words = analysis.words[analysis.words["id"] == first]
    assert set(words["word"][:16]) == set(f"{SUBJECTS['music']} {SUBJECTS['fruit']}".split())
    assert words["probability"].sum() == pytest.approx(1, abs=0.02)
    assert second not in set(analysis.sample(40)["topic"])
    with pytest.raises(sb.InputError, match=f"was merged into {first}"):
        analysis.rename(second, "Gone")
    with pytest.raises(sb.InputError, match="merged from 2"):
        analysis.split(first, k=3)
    analysis.split(first)
    assert_frame_equal(analysis.documents, before)


def test_two_planted_topics_that_a_fit_has_joined_come_apart_and_a_single_one_does_not():
    counts, truth = planted(3, n_docs=200)
    analysis = sb.topics(
        as_texts(counts), k=2, sweeps=100, min_count=1, max_share=1, common_words="keep"
    )

    def n_found():
        columns = [ord(word[2]) * 26 + ord(word[3]) - 27 * ord("a") for word in analysis.vocabulary]
        return recovered(truth[:, columns], analysis.model.topic_word_)

    assert n_found() == 1
    with pytest.raises(sb.InputError, match="Nothing shows that topic 1 has parts"):
        analysis.split(1)
    analysis.split(0)
    assert (len(analysis.topics), n_found()) == (3, 3)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (texts(n_each=20), {"k": 2}),
        (texts(n_each=20), {"k": 2, "order": 2}),
        (texts(n_each=20), {"detail": 1e4}),
        (points(), {"k": 2}),
        (mixed(), {"k": 2, "sweeps": 40}),
    ],
    ids=["unigrams", "bigrams", "coarse", "points", "table"],
)
@pytest.mark.filterwarnings("ignore::stickbreak.StickbreakWarning")
def test_a_cluster_of_several_subjects_splits_into_them(table, options):
    rows = table.drop(columns=["subject", "id"], errors="ignore")
    analysis = sb.cluster(rows, **options)
    assert len(analysis.clusters) < 3
    analysis.split(0)
    assert adjusted_rand_score(table["subject"], analysis.documents["cluster"]) == 1
    analysis.update(rows[::-2].assign(note="again"), sweeps=10)
    assert analysis.documents["cluster"].nunique() == analysis.clusters["name"].nunique() == 3


def test_the_rows_of_a_dropped_topic_go_to_their_next_one_or_get_a_status(analysis, reviews, ids):
    analysis.drop(ids["fruit"])
    rows = analysis.documents[reviews["subject"] == "fruit"]
    is_mixed = rows.index % 5 == 0
    assert set(rows["topic"][is_mixed]) == {ids["travel"]}
    assert set(rows["status"][~is_mixed]) == {"dropped"}
    assert rows[~is_mixed].filter(regex="topic|name|area|probability|novelty").isna().all(axis=None)
    assert analysis.apply(["apple pear plum cherry " * 5])["status"].tolist() == ["dropped"]


def test_a_removed_word_is_gone_from_names_and_from_later_rows(analysis, ids):
    name = described(analysis, [ids["space"]])["name"].item()
    word = name.split(",")[0].split()[0]
    with pytest.warns(sb.StickbreakWarning, match="no word 'zebra'"):
        analysis.remove_words([word, "zebra"])
    assert word not in " ".join(
        [*analysis.topics["name"], *analysis.words["word"], *analysis.areas["name"]]
    )
    assert analysis.apply([word])["status"].tolist() == ["no_known_words"]
    analysis.update(texts(["space"], 20, seed=3).drop(columns="id"), sweeps=10)
    assert word not in set(analysis.words["word"])
    with pytest.raises(sb.InputError, match="no longer be undone"):
        analysis.undo()


@pytest.mark.parametrize("task", [sb.topics, sb.cluster])
def test_updates_follow_the_edits_and_later_edits_reach_the_added_rows(task, tmp_path):
    analysis = task(texts(n_each=20).drop(columns="id"), sweeps=60)
    kind = analysis.kind
    fruit, travel, music = analysis.documents[kind][:3]
    analysis.merge(travel, fruit)
    analysis.drop(music)
    for seed, subjects in (
        (1, ["fruit"]),
        (2, ["fruit", "music", "space"]),
    ):  # The first stays open.
        changes = analysis.update(texts(subjects, 12, seed=seed).drop(columns="id"), sweeps=60)
        assert not {fruit, music} & set(changes["id"])
    analysis.save(tmp_path)
    analysis = sb.load(tmp_path)
    by_subject = analysis.documents.groupby("subject")
    assert set(by_subject.get_group("fruit")[kind]) == {travel}
    assert set(by_subject.get_group("music")["status"]) == {"dropped"}
    assert by_subject.get_group("space")[kind].min() > 2
    assert by_subject.get_group("space")["area"].isin(analysis.areas["id"]).all()

    analysis.undo()
    assert (
        analysis.documents[kind][analysis.documents["subject"] == "music"].tolist() == [music] * 32
    )
    assert len(analysis.find(query="rocket comet orbit planet lunar", n="all")) == 12


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("merge out 1 1", "two or more different topics"),
        ("merge out 1 9", "no topic 9"),
        ("drop out 0 1 2 3", "not all of them"),
        ("split out 0 -k 1", "-k must be a whole number, 2 or more"),
        ("split out 0 -k 100", "this split would take 200"),
        ("remove-words out zebra", "no word 'zebra'"),
        (f"remove-words out {' '.join(SUBJECTS.values())}", "no word at all"),
        ("rename out 1", "an ID and a NAME"),
        ("rename out --from in.csv", "the columns 'id' and 'name'"),
    ],
)
def test_a_refused_edit_changes_nothing(run, place, line, cause):
    before, (status, _, error) = files(place / "out"), run(line)
    assert (status, cause in error, files(place / "out")) == (2, True, before)


@pytest.mark.parametrize(
    "content",
    [
        "id,name\n0,Één\n2,'=Two\n3,\n",
        "\ufeffName;Share;ID\r\n\r\n Één ;1;0\r\n=Two;1;2.0\r\n",
        "0\tÉén\n2\t=Two\n",
        "Our names\n\ntopic,title\n0,Één\n2,=Two\n",
    ],
)
def test_many_are_named_at_once_as_one_edit(run, place, analysis, content):
    before = analysis.topics.set_index("id")["name"].to_dict()
    (place / "names.csv").write_bytes(content.encode())
    assert run("rename out --from names.csv").status == 0
    loaded = sb.load(place / "out")
    assert loaded.topics.set_index("id")["name"].to_dict() == before | {0: "Één", 2: "=Two"}
    loaded.undo()
    assert loaded.topics.set_index("id")["name"].to_dict() == before


def test_a_second_topic_of_one_name_is_offered_a_merge_and_edits_stop_a_resume(run, place):
    run("rename out 0 Both")
    assert "`stickbreak merge out" in run("rename out 1 Both").out
    for line in ("undo out", "undo out", "merge out 0 1"):
        run(line)
    assert "your edits would be lost" in run("resume out --sweeps 80").err


def test_a_folder_without_text_holds_none_and_takes_its_source(run, place, reviews):
    run("topics in.csv -k 4 --sweeps 60 --passages whole --areas 2 --no-text -o bare")
    reviews[:8].assign(id=list("abcdefgh"), text="Lemon peach melon. " * 3).to_csv(
        "more.csv", index=False
    )
    assert run("update bare more.csv --sweeps 10").status == 0
    for line in ("merge bare 0 1", "split bare 0 -k 2", "find bare --topic 0"):
        assert "--source" in run(line).err
    assert "lacks 8 of the model's 168 rows" in run("merge bare 0 1 --source in.csv").err

    reviews[::-1].to_csv("reversed.csv", index=False)
    sources = "--source more.csv --source reversed.csv"
    assert run(f"merge bare 0 1 {sources}").status == 0
    found = json.loads(run(f"find bare --query Stradivarius --json {sources}").out)
    assert [row["id"] for row in found] == ["r6"]
    assert not {"rows.sbk", "checkpoint.sbk"} & set(files(place / "bare"))
    held = b"".join(files(place / "bare").values())
    assert reviews["text"][0][:30].encode() not in held
    assert "quotations" not in json.loads((place / "bare" / "report.json").read_bytes())
    assert sb.load(place / "bare")._contents.ledger.open_rows is None


@pytest.mark.filterwarnings("ignore:.*had been edited")
def test_a_sorted_table_with_a_column_of_the_users_own_keeps_each_cell_with_its_row(place):
    path = place / "out" / "documents.csv"
    table = pd.read_csv(path)
    table.assign(note="on " + table["id"]).sort_values("probability").to_csv(path, index=False)
    analysis = sb.load(place / "out")
    analysis.merge(0, 1)
    assert analysis.documents["note"].tolist() == ("on " + table["id"]).tolist()
    table[1:].to_csv(path, index=False)
    with pytest.raises(sb.InputError, match="can no longer be matched"):
        sb.load(place / "out").merge(0, 1)


def test_rows_of_one_id_that_have_changed_places_are_refused(reviews, tmp_path):
    table = reviews.assign(id=reviews.index // 2, text=reviews["text"] + [" plum", ""] * 80)
    sb.cluster(table, id="id", sweeps=10, output=tmp_path)
    assert sb.load(tmp_path).find(n="all")["text"].tolist() == table["text"].tolist()
    documents = pd.read_csv(tmp_path / "documents.csv")
    documents.sort_values(["id", "tokens"]).to_csv(tmp_path / "documents.csv", index=False)
    with pytest.raises(sb.InputError, match="can no longer be matched"):
        sb.load(tmp_path).find()


def test_the_counts_of_documents_stay_right_when_small_updates_surround_an_edit(analysis):
    analysis.update(texts(n_each=1, seed=1), sweeps=10)
    analysis.merge(0, 1)
    analysis.update(texts(n_each=1, seed=2), sweeps=10)
    counts = analysis.topics.set_index("id")["documents"]
    assert dict(counts) == dict(analysis.documents["topic"].value_counts())


def test_a_row_that_leaves_a_dropped_cluster_keeps_its_true_probability():
    rng = np.random.default_rng(0)
    analysis = sb.cluster(rng.normal(size=(200, 2)) + np.repeat([[0, 0], [2, 2]], 100, 0), k=2)
    before = analysis.documents
    analysis.drop(1)
    moved = (before["cluster"] == 1) & (analysis.documents["status"] == "ok")
    assert moved.any()
    expected = 1 - before["probability"][moved].to_numpy()
    assert analysis.documents["probability"][moved].to_numpy() == pytest.approx(expected, abs=2e-6)


def test_a_phrase_is_removed_whole_and_its_words_are_still_found(reviews):
    ends = np.where(reviews["subject"] == "travel", " Business class.", "")
    table = reviews.assign(text=reviews["text"] + ends)
    analysis = sb.cluster(table, phrases=True, keep_boilerplate=True, sweeps=10)
    assert "business_class" in set(analysis.words["word"])
    assert len(analysis.find(query="class", n="all")) == 40
    analysis.remove_words("Business class")
    assert analysis.summary["edits"][0]["words"] == ["business_class"]


def test_a_list_of_names_from_before_a_merge_still_serves_and_one_of_areas_does_not(analysis):
    names = analysis.topics
    analysis.merge(0, 1)
    analysis.rename(names.assign(name=names["name"].mask(names["id"] == 2, "2024")))
    assert set(analysis.find(topic="2024")["topic"]) == {2}
    analysis.rename({"3": "As from JSON"})
    assert described(analysis, [3])["name"].item() == "As from JSON"
    with pytest.raises(sb.InputError, match="lists areas"):
        analysis.rename(analysis.areas)


def test_the_names_of_a_first_release_outlast_a_later_rename_and_its_undoing(run, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    before = sb.load(folder).topics.set_index("id")["name"]
    run("rename old 0 Other")
    run(f"remove-words old {before[2].split(',')[0].split()[0]}")
    assert sb.load(folder).topics.set_index("id")["name"][2] == before[2]
    assert [run("undo old").status for _ in range(2)] == [0, 0]
    assert "names that you gave" in run("resume old --sweeps 80").err


def test_an_edit_keeps_a_frames_index_and_can_be_undone_after_pickling(reviews):
    analysis = sb.cluster(reviews.set_axis(reviews.index[::-1] * 2), sweeps=20)
    before = analysis.documents
    analysis.remove_words("apple")
    assert analysis.documents.index.equals(before.index)
    analysis = pickle.loads(pickle.dumps(analysis))
    analysis.undo()
    assert_frame_equal(analysis.documents, before)


def test_an_analysis_that_was_opened_before_an_edit_does_not_read_the_edited_tables(tmp_path):
    sb.cluster(texts(n_each=10), sweeps=20, output=tmp_path)
    stale, other = sb.load(tmp_path), sb.load(tmp_path)
    other.merge(0, 1)
    other.save(tmp_path)
    with pytest.raises(sb.InputError, match="load it again"):
        _ = stale.documents


def test_a_folder_of_the_first_format_takes_every_edit(run, tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    before = sb.load(folder).documents
    for line in ("merge old 0 2", "split old 1 -k 2", "remove-words old apple", "drop old 3"):
        assert run(line).status == 0
    (folder / "checkpoint.sbk").unlink()
    assert "Given name" in set(sb.load(folder).topics["name"])
    assert [run("undo old").status for _ in range(4)] == [0] * 4
    assert_frame_equal(sb.load(folder).documents, before, atol=1e-4)
    assert run("report old --areas 2").status == 0
    assert sb.load(folder).documents["area"].nunique() == 2


def test_bags_of_words_are_searched_and_still_recognised_after_a_word_is_removed():
    counts, _ = planted(3, n_docs=60)
    words = [f"W{n}" for n in range(counts.shape[1])]
    analysis = sb.topics(counts, vocabulary=words, k=3, sweeps=20, max_share=1)
    commonest = np.argmax(counts.sum(axis=0))
    assert len(analysis.find(query=f"w{commonest}", n="all")) == counts[:, [commonest]].nnz
    analysis.remove_words(words[commonest])
    assert analysis.update(counts, vocabulary=words).empty


def test_edits_take_names_as_they_take_ids(run, place):
    assert run("rename out 0 Twin").status == run("rename out 1 Twin").status == 0
    for line in ("split out twin", "rename out twin Other"):
        assert "give one of the ids 0, 1" in run(line).err
    assert "No topic is called 'triplet'" in run("drop out triplet").err
    for line in ("merge out twin", "rename out twin Pair", "rename out 2 Last", "drop out LAST"):
        assert run(line).status == 0
    assert set(sb.load("out").topics["id"]) == {0, 3}
    assert run("split out pair").status == 0
    assert set(sb.load("out").topics["id"]) == {0, 1, 3}


def test_each_source_is_read_again_with_the_options_of_its_update(run, place):
    run("topics in.csv -k 4 --sweeps 30 --passages whole --no-text -o bare")
    new = texts(["space"], n_each=9).assign(id=list("abcdefghi")).rename(columns={"text": "body"})
    new.assign(body=new["body"] + " Café Apollo").to_csv("new.dat", index=False, encoding="cp850")
    assert run("update bare new.dat --text body --format csv --encoding cp850").status == 0
    found = run("find bare --query café --json --source new.dat --source in.csv")
    assert sorted(row["id"] for row in json.loads(found.out)) == list("abcdefghi")


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("drop out 2 --embed", "drop --embed"),
        ("drop out 2 --embeddings v.npy", "drop --embeddings"),
        ("report out --source in.csv", "drop --source"),
        ("find out --csv one.csv -o two.csv", "give one of them"),
        ("apply out in.csv -o answers.xlsx", "end its name in .csv"),
        ("sample out -o rows.XLSX", "end its name in .csv"),
        ("cluster in.csv --text text --ignore shop", "drop --ignore"),
        ("cluster in.csv --text text --categories shop", "drop --categories"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(run, place, line, cure):
    outcome = run(line)
    assert (outcome.status, cure in outcome.err) == (2, True)
