"""Damaged and foreign files are refused before any kernel sees them."""

import io
import json
import pickle
import shutil
import zipfile

import numpy as np
import pytest
from generated import mixed, texts

import stickbreak as sb


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    sb.topics(texts(), sweeps=20, output=folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    if member == "manifest.json":
        members[member] = json.dumps(change(json.loads(members[member])))
    else:
        stream = io.BytesIO()
        np.save(stream, change(np.load(io.BytesIO(members[member]))))
        members[member] = stream.getvalue()
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was executed",)


@pytest.mark.parametrize(
    "change", [lambda _: b"", lambda data: data[:-100], lambda _: pickle.dumps(Trap())]
)
def test_files_that_are_not_archives(folder, change):
    (folder / "model.sbk").write_bytes(change((folder / "model.sbk").read_bytes()))
    with pytest.raises(sb.InputError, match="damaged"):
        sb.load(folder)


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("words.npy", lambda words: words + 1000),
        ("words.npy", lambda words: -words - 1),
        ("words.npy", lambda _: np.array([Trap()])),
        ("counts.npy", lambda counts: counts * np.nan),
        ("counts.npy", lambda counts: counts[:-1]),
        ("component_starts.npy", lambda starts: starts[::-1]),
        ("doc_topic_prior.npy", lambda prior: prior * 0),
        ("manifest.json", lambda manifest: manifest | {"names": []}),
        ("manifest.json", lambda manifest: manifest | {"origin": {}}),
        ("manifest.json", lambda manifest: manifest | {"model": {"class": "os.system"}}),
        ("manifest.json", lambda _: []),
    ],
)
def test_models_with_impossible_content(folder, member, change):
    rewrite(folder / "model.sbk", member, change)
    with pytest.raises(sb.InputError, match="damaged"):
        sb.load(folder)


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("chain0/topics.npy", lambda topics: topics + 60_000),
        ("chain0/doc_prior.npy", lambda prior: prior * 0),
        ("corpus/words.npy", lambda words: words + 1000),
        ("corpus/passage_starts.npy", lambda starts: starts * 2),
        ("manifest.json", lambda manifest: manifest | {"place": {"iteration": "x"}}),
        ("manifest.json", lambda manifest: manifest | {"place": {"iteration": 3, "trace": []}}),
    ],
)
def test_checkpoints_with_impossible_content(folder, member, change):
    rewrite(folder / "checkpoint.sbk", member, change)
    with pytest.raises(sb.InputError, match="damaged"):
        sb.resume(folder, sweeps=40)


def changed_column(name, in_model=True, **fields):
    def change(manifest):
        for column in (manifest["model"] if in_model else manifest)["schema"]["columns"]:
            column |= fields if column["name"] == name else {}
        return manifest

    return change


def test_models_of_tables_with_impossible_content(tmp_path):
    sb.cluster(mixed(), ignore="subject", sweeps=10, output=tmp_path, quiet=True)
    path, whole = tmp_path / "model.sbk", (tmp_path / "model.sbk").read_bytes()
    for member, change in [
        ("level_counts.npy", lambda counts: counts[:, 1:]),
        ("strengths.npy", lambda strengths: strengths * 0),
        ("clusters.npy", lambda clusters: clusters + 5),
        ("manifest.json", changed_column("plan", levels=["(other)", "Basic"])),
        ("manifest.json", changed_column("plan", in_model=False, levels=list("abcdefgh"))),
        ("manifest.json", changed_column("x", scale=None)),
        ("manifest.json", changed_column("rating", scale={"marks": [1], "edges": []})),
    ]:
        path.write_bytes(whole)
        rewrite(path, member, change)
        with pytest.raises(sb.InputError, match="damaged"):
            sb.load(tmp_path)


def test_a_newer_format_says_to_upgrade(folder):
    rewrite(folder / "model.sbk", "manifest.json", lambda manifest: manifest | {"format": 99})
    with pytest.raises(sb.InputError, match="upgrade"):
        sb.load(folder)


def test_a_flipped_bit_is_refused_or_harmless(folder):
    data, expected = (folder / "model.sbk").read_bytes(), sb.load(folder).topics
    refused = 0
    for bit in np.random.default_rng(0).integers(8 * len(data), size=300):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        (folder / "model.sbk").write_bytes(flipped)
        try:
            assert sb.load(folder).topics.equals(expected)
        except sb.InputError:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("labels.npy", lambda labels: labels + 1),
        ("labels.npy", lambda labels: labels[1:]),
        ("chain0/scores.npy", lambda scores: scores[:, 1:]),
        ("chain0/scores.npy", lambda scores: scores * np.nan),
    ],
)
def test_checkpoints_of_classifiers_with_impossible_content(tmp_path, member, change):
    sb.classify(texts(), label="subject", k=1, sweeps=10, output=tmp_path)
    (tmp_path / "model.sbk").unlink()
    rewrite(tmp_path / "checkpoint.sbk", member, change)
    with pytest.raises(sb.InputError, match="damaged"):
        sb.resume(tmp_path)
