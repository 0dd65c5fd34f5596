import shutil

import numpy as np
import pandas as pd
import pytest
from generated import SUBJECTS

import stickbreak as sb


@pytest.fixture(scope="session")
def reviews():
    """Four subjects. Every fifth text mixes its own with the next, and fruit is rated low."""
    rng, names, rows = np.random.default_rng(0), list(SUBJECTS), []
    for n in range(160):
        subject, other = names[n % 4], names[(n + (n % 5 == 0)) % 4]
        words = [
            *rng.choice(SUBJECTS[subject].split(), 14),
            *rng.choice(SUBJECTS[other].split(), 8),
        ]
        rating = int(np.clip(round(rng.normal(1.5 if subject == "fruit" else 4, 0.7)), 1, 5))
        rows.append((f"r{n}", subject, rating, 2000 + n % 8, "ABC"[n % 3], " ".join(words) + "."))
    table = pd.DataFrame(rows, columns=["id", "subject", "rating", "year", "shop", "text"])
    table.loc[6, "text"] += " The Stradivarius was there."
    return table


@pytest.fixture(scope="session")
def fitted(reviews, tmp_path_factory):
    place = tmp_path_factory.mktemp("finishing")
    reviews.to_csv(place / "in.csv", index=False)
    options = {"by": "shop", "time": "year", "outcome": "rating", "passages": "whole"}
    sb.topics(place / "in.csv", k=4, areas=2, sweeps=60, output=place / "out", **options)
    return place


@pytest.fixture
def place(fitted, tmp_path):
    """The scratch folder holds in.csv, and its fit in out."""
    return shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def analysis(place):
    return sb.load(place / "out")


@pytest.fixture(scope="session")
def ids(fitted):
    """The topic of each subject."""
    documents = sb.load(fitted / "out").documents
    return documents.groupby("subject")["topic"].agg(lambda ids: int(ids.mode()[0])).to_dict()
