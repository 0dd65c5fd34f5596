"""A classifier made of one generative model for each class."""

import copy
import time
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import logsumexp
from sklearn.base import ClassifierMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from stickbreak import validation
from stickbreak.arrays import Array, CountMatrix, Floats, Ints
from stickbreak.errors import InputError
from stickbreak.inference.calibration import Temperature, calibration_error
from stickbreak.inference.driver import Hooks, Progress
from stickbreak.models import catalogue, class_inputs, generating
from stickbreak.models.base import Model, plain
from stickbreak.models.class_fitting import (
    Candidate,
    Trial,
    deal_folds,
    log_likelihoods,
    with_one_background,
)
from stickbreak.models.lda import LDA
from stickbreak.storage import Archive, checked, nested, within

MAX_CLASSES = 2000
USUAL_CANDIDATES = {"n_components": [1, 2, 4, 8]}


class GenerativeClassifier(ClassifierMixin, Model):  # type: ignore[misc]
    """One model for each class, and Bayes' rule.

    A row draws its class from `class_prior`, and is then drawn from that class's model. All
    classes share one vocabulary, or one scaling of the columns.

    Parameters
    ----------
    estimator : any other estimator of this package, or None
        By default LDA with interpolated smoothing, and 1, 2, 4 or 8 topics as `candidates`.
    class_prior : array of shape (n_classes,), or None for the classes' frequencies
    candidates : dict or None
        Lists of values for the estimator's parameters. The least held-out log loss wins.
    calibrate : bool
        Divide log likelihoods by a temperature that is fitted on the held-out folds.
    cv : int
        The number of folds. With nothing to choose or calibrate, none is run.
    n_jobs : int or None
        How many classes are fitted at once. It never changes the result.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    classes_, class_prior_, estimators_
        One entry for each class.
    best_params_ : dict
    temperature_ : (float, float)
        A document of n tokens is tempered by the first, times n to the power of the second.
    cv_results_ : DataFrame
        Each candidate's held-out `log_loss`, `accuracy` and `calibration_error`, best first.
    confusion_ : array of shape (n_classes, n_classes)
        The best one's held-out counts, by true class and then by predicted class.
    """

    def __init__(
        self,
        estimator: Model | None = None,
        *,
        class_prior: ArrayLike | None = None,
        candidates: Mapping[str, Sequence[Any]] | None = None,
        calibrate: bool = True,
        cv: int = 3,
        n_jobs: int | None = -1,
        random_state: validation.RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.class_prior = class_prior
        self.candidates = candidates
        self.calibrate = calibrate
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to X, as the estimator takes it, and to a label for each row."""
        self._fit(X, Hooks(), y)
        return self

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Floats:
        """Return shape (n_samples, n_classes). An empty document gets `class_prior_`."""
        return self._explain(self._new_data(X))[0]

    def score_samples(self, X: Any) -> Floats:
        """Return each row's log probability, or log density, whatever its class."""
        return self._explain(self._new_data(X))[1]

    def sample(
        self, n_samples: int = 1, *, random_state: validation.RandomState = None
    ) -> tuple[Any, Array]:
        """Generate rows like those of X, class by class; return them and their labels."""
        check_is_fitted(self)
        rng, inputs = self._generator(random_state), self._inputs
        sizes = rng.multinomial(validation.whole_number("n_samples", n_samples), self.class_prior_)
        parts = [
            model.sample(n, random_state=rng)[0]
            for model, n in zip(self.estimators_, sizes, strict=True)
            if n
        ]
        return inputs.decode(parts), self.classes_.repeat(sizes)

    def _template(self) -> Any:
        if self.estimator is None:
            return LDA(4, smoothing="interpolated", smoothing_weight=0.5, max_iter=200, tol=0)
        if not isinstance(self.estimator, Model) or isinstance(self.estimator, type(self)):
            raise InputError("estimator must be one of stickbreak's models, such as LDA(4).")
        return self.estimator

    def _candidates(self, X: Any, seed: int) -> list[tuple[dict[str, Any], Candidate]]:
        template = clone(self._template()).set_params(n_jobs=1)
        if template.random_state is None or self.random_state is not None:
            template.set_params(random_state=seed)
        elif not isinstance(template.random_state, int):  # Threads must not share a generator.
            template.set_params(random_state=int(template._generator().integers(2**63)))
        usual = USUAL_CANDIDATES if self.estimator is None else {}
        grid, found = ParameterGrid(usual if self.candidates is None else self.candidates), []
        for inputs in class_inputs.ways_to_encode(template, X):
            data = inputs.encode(X)
            for parameters in grid:
                estimator = clone(template).set_params(**parameters | inputs.parameters)
                found.append((parameters | inputs.described(), Candidate(estimator, inputs, data)))
        return found

    def _fit(self, X: Any, hooks: Hooks, y: Any = None) -> None:
        rng, n_folds = self._generator(), validation.whole_number("cv", self.cv, 2, 100)
        options = self._candidates(X, int(rng.integers(2**63)))
        best, chosen = options[0]
        classes, labels = _read_labels(y, chosen.inputs.lengths(chosen.data))
        sizes = np.bincount(labels).astype(float)
        log_prior, folds = _logs(self._prior(sizes)), deal_folds(labels, n_folds, rng)
        n_rounds = len(options) * n_folds * (self.calibrate or len(options) > 1)
        advance = _Rounds(n_rounds + 1, len(classes), hooks)
        temperature, results = Temperature(), pd.DataFrame()
        confusion = np.zeros((len(classes), len(classes)), np.int64)
        with self._threads() as threads:
            if n_rounds:
                trials = [c.try_out(labels, folds, log_prior, threads, advance) for _, c in options]
                order = np.argsort([trial.log_loss for trial in trials], kind="stable")
                results = pd.DataFrame(options[n][0] | _scores(trials[n], labels) for n in order)
                (best, chosen), trial = options[order[0]], trials[order[0]]
                temperature = trial.temperature if self.calibrate else temperature
                np.add.at(confusion, (labels, trial.log_posterior.argmax(axis=1)), 1)
                left_out = logsumexp(trial.log_likelihoods + log_prior, axis=1)
                self._left_out = left_out - chosen.inputs.log_volume
            models = chosen.fit(labels, len(classes), threads)
        if not isinstance(chosen.inputs, class_inputs.TokenLists):
            validate_data(self, X, skip_check_array=True)
        self.best_params_, self.cv_results_, self.confusion_ = best, results, confusion
        self._adopt(classes, sizes, models, chosen.inputs, temperature)

    def _adopt(
        self,
        classes: Array,
        sizes: Floats,
        models: list[Any],
        inputs: class_inputs.Inputs,
        temperature: Temperature,
    ) -> None:
        self.classes_, self.estimators_, self.temperature_ = classes, models, temperature
        self._sizes, self._inputs, self.class_prior_ = sizes, inputs, self._prior(sizes)
        self.n_components_, self.weights_ = len(classes), sizes / sizes.sum()
        self.n_features_in_ = models[0].n_features_in_
        self.n_iter_ = max(model.n_iter_ for model in models)

    def _prior(self, sizes: Floats) -> Floats:
        given = sizes / sizes.sum() if self.class_prior is None else self.class_prior
        return generating.given_weights("class_prior", given, len(sizes))

    def _new_data(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._inputs.encode(X, self)

    def _explain(self, data: Any) -> tuple[Floats, Floats]:
        lengths, log_prior = self._inputs.lengths(data), _logs(self.class_prior_)
        with self._threads() as threads:
            scores = log_likelihoods(self.estimators_, data, len(lengths), threads)
        probabilities = np.exp(self.temperature_.log_posterior(scores, log_prior, lengths))
        return probabilities, logsumexp(scores + log_prior, axis=1) - self._inputs.log_volume

    def _held_out_fits(self, data: Any, rows: Ints) -> Floats:
        return np.asarray(self._left_out[rows])

    @property
    def _word_counts(self) -> CountMatrix:
        return sparse.csr_array(np.array([m._word_counts.sum(axis=0) for m in self.estimators_]))

    def _generate(
        self, n_samples: int, mean_length: float | None, random_state: validation.RandomState
    ) -> tuple[Ints, Ints, Ints]:
        rng = self._generator(random_state)
        sizes = rng.multinomial(n_samples, self.class_prior_)
        parts = [
            self.estimators_[k]._generate(n, mean_length, rng) for k, n in enumerate(sizes) if n
        ]
        lengths, words = (np.concatenate([part[i] for part in parts]) for i in (0, 1))
        return lengths, words, np.arange(len(sizes)).repeat(sizes).repeat(lengths)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = copy.copy(get_tags(self._template()).input_tags)
        tags.classifier_tags.poor_score = tags.input_tags.positive_only  # On blobs, that is.
        return tags

    def _summary(self) -> dict[str, Any]:
        return {
            "n_components": self.n_components_,
            "n_features": self.n_features_in_,
            "estimator": self.estimators_[0]._recipe(),
            "chosen": plain(self.best_params_),
            "temperature": self.temperature_._asdict(),
            "cross_validation": plain(self.cv_results_.to_dict("records")),
        }

    def _to_archive(self) -> Archive:
        check_is_fitted(self)
        parts = [model._to_archive() for model in self.estimators_]
        manifest = self._recipe() | {
            "classes": self.classes_.tolist(),
            "estimators": [part.manifest for part in parts],
            "inputs": self._inputs.to_json(),
            "temperature": self.temperature_,
            "chosen": plain(self.best_params_),
            "cross_validation": plain(self.cv_results_.to_dict("list")),
        }
        arrays: dict[str, Array] = {"sizes": self._sizes, "confusion": self.confusion_}
        for number, part in enumerate(parts):
            arrays |= nested(f"class{number}", part.arrays)
        return Archive(manifest, arrays)

    def _take_up(self, archive: Archive) -> None:
        manifest, arrays = archive
        classes = np.array(manifest["classes"])
        models = [
            catalogue.fitted(Archive(part, within(f"class{number}", arrays))).set_params(n_jobs=1)
            for number, part in enumerate(manifest["estimators"])
        ]
        temperature, n = Temperature(*map(float, manifest["temperature"])), len(models)
        if classes.shape != (n,) or len({model.n_features_in_ for model in models}) != 1:
            raise ValueError("the classes and their models differ")
        if not (temperature.base > 0 and 0 <= temperature.power <= 1):
            raise ValueError("the temperature is out of range")
        self.best_params_ = dict(manifest["chosen"])
        self.cv_results_ = pd.DataFrame(manifest["cross_validation"])
        self.confusion_ = checked(arrays["confusion"], np.int64, (n, n))
        sizes, inputs = checked(arrays["sizes"], np.float64, (n,)), manifest["inputs"]
        models = with_one_background(models)
        self._adopt(classes, sizes, models, class_inputs.from_json(inputs), temperature)


class _Rounds:
    """Reports progress in rounds of fitting every class."""

    def __init__(self, n_rounds: int, n_classes: int, hooks: Hooks) -> None:
        self._end, self._n_classes, self._show = n_rounds, n_classes, hooks.on_progress
        self._done, self._started = 0, time.monotonic()

    def __call__(self) -> None:
        self._done += 1
        left = (time.monotonic() - self._started) * (self._end / self._done - 1)
        if self._show:
            self._show(Progress(self._done, self._end, True, left, self._n_classes, "Round"))


def _read_labels(y: Any, lengths: Floats) -> tuple[Array, Ints]:
    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if len(y) != len(lengths) or pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise InputError(f"y must hold a label for each of the {len(lengths):,} rows of X.")
    check_classification_targets(y[:1] if y.dtype.kind != "f" and len(set(y)) > 20 else y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"There is only one class, {plain(classes[0])!r}; give two or more.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"There are {len(classes):,} classes and the limit is {MAX_CLASSES:,}; "
            "check that the labels are not ids."
        )
    if len(empty := classes[np.bincount(labels, lengths) == 0]):
        raise InputError(
            f"No document of class {plain(empty[0])!r} has any word; add one that has."
        )
    return classes, labels


def _scores(trial: Trial, labels: Ints) -> dict[str, float]:
    right = (trial.log_posterior.argmax(axis=1) == labels).astype(float)
    return {
        "log_loss": trial.log_loss,
        "accuracy": float(right.mean()),
        "calibration_error": calibration_error(np.exp(trial.log_posterior.max(axis=1)), right),
    }


def _logs(shares: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(shares, 1e-300)))
