"""Choosing the number of topics, and classifying."""

from sklearn.datasets import load_digits, make_moons
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB

import stickbreak as sb
from benchmarks.datasets import planted
from benchmarks.rivals import timed
from stickbreak.evaluation.choose_k.search import choose_k
from stickbreak.inference.calibration import calibration_error


def planted_k(_):
    """the range that choose-k recommends for 2,000 documents from known topics"""
    for n_topics in (5, 10, 20):
        choice = choose_k(planted(n_topics)[0])
        yield {"planted": n_topics, "recommended": choice.recommended, "basis": choice.basis}


def newsgroups(data):
    """the default classifier on 20ng's own split"""
    table = data.table("20ng")
    train, test = (table[table["split"] == part] for part in ("train", "test"))
    words = CountVectorizer(stop_words="english", min_df=2).fit(train["text"])
    counts, held = words.transform(train["text"]), words.transform(test["text"])
    for model in (sb.GenerativeClassifier(random_state=0), MultinomialNB(alpha=0.1)):
        seconds = timed(model.fit, counts, train["label"])
        probabilities = model.predict_proba(held)
        right = (model.classes_[probabilities.argmax(axis=1)] == test["label"]).to_numpy(float)
        yield {
            "model": type(model).__name__,
            "seconds": round(seconds),
            "accuracy": f"{right.mean():.1%}",
            "calibration error": f"{calibration_error(probabilities.max(axis=1), right):.3f}",
        }


def numbers(_):
    """the infinite Gaussian mixture for each class, on a held-out half"""
    moons = make_moons(1000, noise=0.15, random_state=0)
    for name, (X, y) in {"moons": moons, "digits": load_digits(return_X_y=True)}.items():
        train, test, labels, truth = train_test_split(X, y, test_size=0.5, random_state=0)
        model = sb.GenerativeClassifier(sb.DPGaussianMixture(), random_state=0)
        yield {"points": name, "accuracy": f"{model.fit(train, labels).score(test, truth):.1%}"}
