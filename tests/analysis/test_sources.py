"""What users bring, from the source to the answers."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from generated import embedded, prose, texts
from pandas.testing import assert_frame_equal, assert_index_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import stickbreak as sb

QUICK = {"k": 3, "sweeps": 30}


@pytest.fixture(scope="module")
def table():
    return texts(n_each=12).drop(columns="id")


def test_answers_land_on_the_rows_of_a_filtered_frame(table):
    chosen, later = table[3:].sample(frac=1, random_state=0), table[:3]
    analysis = sb.topics(chosen, **QUICK)
    for documents in (analysis.documents, analysis.apply(chosen), analysis.apply(chosen["text"])):
        assert_index_equal(documents.index, chosen.index)
    assert chosen.assign(found=analysis.documents["subject"]).eval("found == subject").all()
    analysis.documents["mine"] = 1
    assert "mine" in analysis.documents
    analysis.update(pd.concat([chosen[:0], later]), sweeps=2)
    assert analysis.documents["subject"].sort_index().tolist() == table["subject"].tolist()
    analysis.update(["a guitar and a drum"], sweeps=2)
    assert analysis.documents.index[-1] == len(table)


def test_a_named_index_is_not_ambiguous_or_saved_twice_and_a_pickle_is_whole(table, tmp_path):
    frame = table.set_axis(pd.Index([f"t{n}" for n in table.index], name="ticket"))
    analysis = sb.topics(frame, **QUICK, output=tmp_path / "out")
    assert analysis.documents.groupby("ticket").size().index.tolist() == sorted(frame.index)
    assert pd.read_csv(tmp_path / "out/documents.csv").columns[0] == "id"
    pickles = [pickle.dumps(each) for each in (analysis, sb.load(tmp_path / "out"))]
    shutil.rmtree(tmp_path / "out")
    fitted, loaded = map(pickle.loads, pickles)
    assert_frame_equal(fitted.documents, analysis.documents)
    assert loaded.documents["topic"].tolist() == analysis.documents["topic"].tolist()
    assert loaded.report() == analysis.report()


def test_a_questions_wording_names_its_column_in_every_command(table, tmp_path):
    heading = [["Start Date", "Which club, if any?", "What else?"]]
    rows = [["2024-03-01", subject, text] for subject, text in table.to_numpy()]
    path = tmp_path / "survey.csv"
    pd.DataFrame(heading + rows, columns=["StartDate", "Q1", "Q2"]).to_csv(path, index=False)
    analysis = sb.topics(path, text="what else?", **QUICK)
    assert analysis.summary["input"]["text_column"] == "Q2"
    analysis.report(by="Which club, if any?")
    assert set(analysis.groups["group"]) == set(table["subject"])
    assert analysis.evaluate(path, label="Which club, if any?")["nmi"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        (["north", "NA", "NULL"], {"north"}),
        (["EU", "NA", "NaN"], {"EU", "NA"}),
        (["LatAm", "NA", ""], {"LatAm", "NA"}),
    ],
)
def test_a_missing_value_is_no_group(table, labels, groups):
    analysis = sb.topics(table.assign(region=labels * 12), by="region", **QUICK)
    assert set(analysis.groups["group"]) == groups


def test_a_tokenised_model_reads_later_files_as_it_read_the_first(tmp_path):
    lines = [f"{n % 3}01 {n % 3}02 {n % 3}01 {n % 3}0{n % 4}" for n in range(30)]
    (path := tmp_path / "codes.txt").write_text("\n".join(lines))
    analysis = sb.cluster(path, tokenised=True, **QUICK)
    assert analysis.vocabulary[:2] == ("000", "001")
    for source in (path, lines, [line.split() for line in lines]):
        assert_frame_equal(analysis.apply(source), analysis.documents)


def test_a_wide_table_of_counts_is_clustered_by_its_words():
    words = [a + b for a in "bcdfghjkl" for b in "aeiouy"]
    counts = np.random.default_rng(0).poisson(np.eye(6).repeat(9, 1).repeat(5, 0))
    frame = pd.DataFrame(counts, columns=words)
    assert "kept" in sb.cluster(frame, dry_run=True)
    assert "kept" not in sb.cluster(frame.clip(0, 1), dry_run=True)
    assert "kept" not in sb.cluster(frame, columns=words[:9], dry_run=True)
    assert "kept" not in sb.cluster(frame.assign(age=30 + frame.index % 7), dry_run=True)


def test_later_counts_are_read_as_the_first_were():
    frame = pd.DataFrame(np.eye(3, dtype=int).repeat(6, 0).repeat(2, 1) * 9, columns=list("uvwxyz"))
    frame["team"] = [0, 1, 50] * 6
    analysis = sb.topics(frame, by="team", language="none", **QUICK)
    assert analysis.apply(frame[:1] + 20)["tokens"].tolist() == [138]
    analysis.update(frame + 1, sweeps=2)
    assert analysis.vocabulary == tuple("uvwxyz")
    assert analysis.documents["team"].notna().all()


def test_an_index_may_repeat_its_labels(table):
    frame = table.assign(year=2000 + table.index % 5).set_axis([7, 3] * 18)
    analysis = sb.topics(frame, time="year", by="subject", **QUICK)
    analysis.rename(0, "Named")
    analysis.update(pd.DataFrame({"text": ["a drum"], "year": 2001}, [7]), sweeps=2)
    assert analysis.documents.index.tolist() == [7, 3] * 18 + [7]
    assert analysis.documents["name"].notna().all()
    assert "Named" in analysis.report()


def test_embeddings_in_a_column(table, tmp_path):
    frame = table.assign(vector=embedded(table, 8).tolist())
    frame.to_csv(path := tmp_path / "a.csv")
    analysis = sb.cluster(path, embeddings="vector", k=3)
    assert "vector" not in analysis.documents
    for answers in (analysis.apply(path), analysis.apply(table, embeddings=frame["vector"])):
        assert answers["cluster"].tolist() == analysis.documents["cluster"].tolist()


def test_residue_is_mended_in_fitting_applying_and_quoting(table):
    garbled = table["text"].str.replace("apple", "cafÃ© &lt;3 <br>").str.replace("drum", "dr-\num")
    analysis = sb.topics(garbled, **QUICK)
    assert {"café", "drum"} <= set(analysis.vocabulary)
    assert len(analysis.vocabulary) == 24
    assert_frame_equal(analysis.apply(garbled), analysis.documents)
    assert "&lt;3" in (page := analysis.report())
    assert not any(residue in page for residue in ("&amp;lt;", "&lt;br", "Ã"))


def test_a_pipeline_finds_the_commands_topics(table):
    analysis = sb.topics(table, **QUICK, stop_words=["apple"])
    model = sb.LDA(3, max_iter=30, tol=0, random_state=0)
    pipeline = pickle.loads(
        pickle.dumps(make_pipeline(sb.TextVectorizer(stop_words=["apple"]), model))
    )
    shares = clone(pipeline).fit(table["text"]).transform(table[["text"]].to_numpy())
    np.testing.assert_allclose(shares, analysis.documents.filter(like="topic_"), atol=1e-5)
    with pytest.raises(NotFittedError):
        pipeline[0].transform(["a"])
    with pytest.raises(sb.InputError, match="in a list"):
        pipeline.fit("one text")


def test_the_vectorizer_discounts_words_whatever_the_batch():
    rows = list(prose(lasting=True)["text"].str.replace("near", "good"))
    options = {"common_words": "discount", "max_share": 1}
    vectorizer = sb.TextVectorizer(**options)
    counts = vectorizer.fit_transform(rows).toarray()
    plain = sb.TextVectorizer(common_words="keep", max_share=1).fit_transform(rows).toarray()
    assert (
        len(vectorizer.get_feature_names_out())
        == sb.topics(rows, dry_run=True, **options)["kept"]["words"]
    )
    assert vectorizer.transform(rows[::-2]).toarray().tolist() == counts[::-2].tolist()
    expected = plain * vectorizer.word_weights_
    assert np.abs(counts - expected).max() < 1 < (plain - counts).max()
    assert counts.sum() == pytest.approx(expected.sum(), abs=4 * np.sqrt(np.count_nonzero(plain)))
