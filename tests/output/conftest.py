import shutil

import pytest
from generated import texts

import stickbreak as sb


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    place = tmp_path_factory.mktemp("fitted")
    texts(n_each=12).to_csv(place / "in.csv", index=False)
    texts(["space"], 8, seed=1).to_csv(place / "more.csv", index=False)
    sb.topics(place / "in.csv", sweeps=20, jobs=1, output=place / "out")
    return place


@pytest.fixture(autouse=True)
def place(fitted, tmp_path):
    """The scratch folder holds in.csv, its fit in out, and more.csv."""
    return shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
