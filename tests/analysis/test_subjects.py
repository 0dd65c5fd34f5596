"""Topics that name subjects: their names, and those that are set apart."""

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS, texts

import stickbreak as sb
from stickbreak.cli import main

VAGUE = [f"vague{a}{b}" for a in "abcdefghij" for b in "abcdefghijklmno"]
ENCODED = [f"x{a}q" for a in "abcdefghijkl"]


@pytest.fixture(scope="module")
def mixed():
    """Four subjects under more vague words than their own, one vague row and two long files."""
    rng, table = np.random.default_rng(0), texts(list(SUBJECTS), length=12)
    rows = [f"{text} {' '.join(rng.choice(VAGUE, rng.integers(10, 60)))}" for text in table["text"]]
    rows += [" ".join(rng.choice(words, n)) for words, n in [(VAGUE, 60), *[(ENCODED, 500)] * 2]]
    table = pd.DataFrame({"text": rows, "year": 2000 + np.arange(len(rows)) // 10})
    return sb.topics(table, common_words="keep", time="year")


def test_general_and_narrow_topics_are_main_only_where_there_is_no_other(mixed):
    topics, main_topics = mixed.topics.query("major").set_index("id"), mixed.documents["topic"]
    (general,), (narrow,) = topics.index[topics["general"]], topics.index[topics["narrow"]]
    assert general == 0
    assert set(topics["words"][general].split()) <= set(VAGUE)
    assert set(topics["words"][narrow].split()) <= set(ENCODED)
    assert main_topics[-3:].tolist() == [general, narrow, narrow]
    assert sorted(topics["documents"]) == [1, 2, 30, 30, 30, 30]
    shares = mixed.documents.filter(regex=r"topic_\d").to_numpy()
    assert np.array_equal(mixed.documents["probability"], shares[range(len(shares)), main_topics])


def test_they_are_listed_apart_and_lead_no_summary(mixed, tmp_path, capsys):
    mixed.save(tmp_path)
    assert sb.load(tmp_path).topics.equals(mixed.topics)
    assert main(["show", str(tmp_path)]) == 0
    subjects, general = capsys.readouterr().out.split("General, ")
    general, narrow = general.split("handful")
    assert "--chains" in subjects
    assert ("vague" in general, ENCODED[0] in narrow or ENCODED[1] in narrow) == (True, True)
    page = mixed.report()
    lead = page[page.index('<p class="lead">') :].split("</p>")[0]
    assert not any(name in lead + subjects for name in mixed.topics.query("general or narrow").name)
    assert page.count('<details class="apart">') == 2


def with_phrases(n_each=25):
    rng, rows = np.random.default_rng(0), []
    phrases = {
        "fruit": ["Panama Canal"] * 9 + ["PANAMA CANAL"],
        "travel": ["health insurance"],
        "music": ["Bank of England"],
        "space": ["game", "games", "gaming"],
    }
    for subject in list(phrases) * n_each:
        words = SUBJECTS[subject].split()
        sentences = [
            f"{rng.choice(phrases[subject])} is near the {rng.choice(words)}.",
            f"We saw a {rng.choice(words)}, then the {rng.choice(phrases[subject])}.",
            f"Was {rng.choice(phrases[subject])} by the {rng.choice(words)}?",
        ]
        rows.append(" ".join(each[0].upper() + each[1:] for each in sentences))
    return rows


@pytest.mark.parametrize(
    ("command", "options"), [(sb.topics, {}), (sb.topics, {"phrases": True}), (sb.cluster, {})]
)
def test_names_are_phrases_in_their_usual_case_and_repeat_no_stem(command, options):
    analysis = command(with_phrases(), k=4, keep_boilerplate=True, **options)
    parts = [name.split(", ") for name in analysis.documents["name"][:4]]
    assert [each[0] for each in parts[:3]] == [
        "Panama Canal",
        "health insurance",
        "Bank of England",
    ]
    assert sum(part.startswith("gam") for part in parts[3]) == 1


def test_words_that_meet_by_chance_make_no_phrase():
    names = sb.topics(texts(list(SUBJECTS)), k=4).topics["name"]
    assert [[len(part.split()) for part in name.split(", ")] for name in names] == [[1] * 3] * 4


def test_topics_with_the_same_words_get_different_names():
    names = sb.topics(texts(length=60), k=9, sweeps=10).topics["name"]
    assert len({frozenset(name.split(", ")) for name in names}) == 9
    assert not names.str.contains("(", regex=False).any()


def test_a_topic_that_has_left_its_seeds_is_named_in_a_warning():
    table = texts()
    table.loc[:11:3, "text"] += " kiwi"
    with pytest.warns(sb.StickbreakWarning, match="'Kiwis' has left its seeds") as caught:
        sb.topics(table, k=3, seed_words={"Kiwis": "kiwi", "Music": "piano drum violin chord"})
    assert len(caught) == 1


def test_a_seeded_topic_needs_a_clear_lead_in_a_row_without_its_seeds():
    analysis = sb.topics(texts(), k=3, seed_words={"Music": "piano drum violin chord"})
    rows = ["guitar melody singer pear plum", "piano melody singer pear plum", "guitar melody"]
    assert (analysis.apply(rows)["name"] == "Music").tolist() == [False, True, True]
