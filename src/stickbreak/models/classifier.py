"""A classifier made of one generative model for each class."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn  # Its parts load on first use, which spares `apply` a second.
from numpy.typing import ArrayLike
from scipy.special import logsumexp
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import get_tags

from stickbreak import validation
from stickbreak.arrays import Array, Floats
from stickbreak.errors import InputError
from stickbreak.fitted import class_inputs, classes
from stickbreak.fitted.classes import Classes
from stickbreak.fitted.generating import given_weights
from stickbreak.fitted.history import recipe_of
from stickbreak.fitted.items import as_embedded, as_points, item_lengths
from stickbreak.inference.calibration import Temperature
from stickbreak.inference.dp_mixture.embedded.frame import VectorFrame
from stickbreak.inference.driver import Run
from stickbreak.inference.schedule import Budget
from stickbreak.models import catalogue
from stickbreak.models.base import (
    AnyEstimator,
    Estimator,
    FitRequest,
    Outcome,
    Plan,
    fitted_model,
    lookup,
    parameters,
)
from stickbreak.models.lda import LDA
from stickbreak.models.support.cross_validation import Candidate, CrossValidation, deal_folds
from stickbreak.models.support.inputs import (
    CountsWithVectors,
    InputForm,
    Points,
    Tables,
    TokenLists,
)
from stickbreak.models.support.labels import full_labels
from stickbreak.storage import Archive, within

USUAL_CANDIDATES = {"n_components": [1, 2, 4, 8]}


def usual_estimator() -> LDA:
    return LDA(4, smoothing="interpolated", smoothing_weight=0.5, max_iter=100, tol=0)


@parameters
class GenerativeClassifier(ClassifierMixin, Estimator[Classes]):  # type: ignore[misc]
    """One model for each class, and Bayes' rule.

    A row draws its class from `class_prior`, and is then drawn from that class's model. All
    classes share one vocabulary, or one reading and scaling of the columns.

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
        Threads, which fit several classes and folds at once. It never changes the result.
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

    estimator: AnyEstimator | None = None
    _: KW_ONLY
    class_prior: ArrayLike | None = None
    candidates: Mapping[str, Sequence[Any]] | None = None
    calibrate: bool = True
    cv: int = 3
    n_jobs: int | None = -1
    random_state: validation.RandomState = None

    def predict(self, X: Any) -> Array:
        """Return each item's likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Floats:
        """Return shape (n_samples, n_classes). An empty document gets `class_prior_`."""
        return self._explain(self._new_items(X)).shares

    def score_samples(self, X: Any) -> Floats:
        """Return each row's log probability, or log density, whatever its class."""
        return self._explain(self._new_items(X)).log_fits

    def sample(
        self, n_samples: int = 1, *, random_state: validation.RandomState = None
    ) -> tuple[Any, Array]:
        """Generate rows like those of X, class by class; return them and their labels."""
        model, n = fitted_model(self), validation.whole_number("n_samples", n_samples)
        items, labels = model.generate(n, None, self._generator(random_state))
        return self._form.as_given(items), model.labels[labels]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = copy.copy(get_tags(self._template()).input_tags)
        tags.classifier_tags.poor_score = tags.input_tags.positive_only  # On blobs, that is.
        return tags

    def _template(self) -> AnyEstimator:
        if self.estimator is None:
            return usual_estimator()
        if not isinstance(self.estimator, Estimator) or isinstance(self.estimator, type(self)):
            raise InputError("estimator must be one of stickbreak's models, such as LDA(4).")
        return self.estimator

    def _fresh_form(self) -> InputForm:
        return self._template()._fresh_form()

    def _prior(self, sizes: Floats) -> Floats:
        given = sizes / sizes.sum() if self.class_prior is None else self.class_prior
        return given_weights("class_prior", given, len(sizes))

    def _candidates(self, request: FitRequest[Classes]) -> Iterator[Candidate]:
        template = clone(self._template()).set_params(n_jobs=1)
        seed = int(request.rng.integers(2**63))
        if template.random_state is None or self.random_state is not None:
            template.set_params(random_state=seed)
        elif not isinstance(template.random_state, int):  # Threads must not share a generator.
            template.set_params(random_state=int(template._generator().integers(2**63)))
        choices: Sequence[class_inputs.ClassInputs] = [class_inputs.ClassInputs()]
        if isinstance(request.form, TokenLists):
            choices = [class_inputs.SharedTokens(tuple(request.form.vocabulary))]
        elif isinstance(request.form, Points):
            choices = class_inputs.scalings(as_points(request.items), template.scale)
        elif isinstance(request.form, Tables):
            choices = [class_inputs.SharedColumns()]
        elif isinstance(request.form, CountsWithVectors):
            choices = [class_inputs.SharedFrame(VectorFrame.of(as_embedded(request.items).vectors))]
        usual = USUAL_CANDIDATES if self.estimator is None else {}
        grid = usual if self.candidates is None else self.candidates
        for inputs in choices:
            items = inputs.encode(request.items)
            for values in sklearn.model_selection.ParameterGrid(grid):
                estimator = clone(template).set_params(**values | inputs.parameters)
                if getattr(estimator, "device", "cpu") != "cpu":
                    raise InputError("A classifier has no GPU form; drop its estimator's device.")
                yield Candidate(values | inputs.described(), estimator, inputs, items)

    def _plan(self, request: FitRequest[Classes]) -> Plan[Classes]:
        n_folds = validation.whole_number("cv", self.cv, 2, 100)
        candidates = list(self._candidates(request))
        labels, names = full_labels(request.y, item_lengths(request.items))
        log_prior = classes.safe_log(self._prior(np.bincount(labels).astype(float)))
        folds = deal_folds(labels, n_folds, request.rng)
        validates = self.calibrate or len(candidates) > 1
        chain = CrossValidation(candidates, labels, log_prior, folds, validates)
        n_rounds = len(chain.rounds) + 1
        budget = Budget(n_rounds, tol=0, optimises=True, atomic_steps=True, step_name="Round")
        return Plan([chain], budget, partial(self._finish, chain, names, request))

    def _finish(
        self, chain: CrossValidation, names: Array, request: FitRequest[Classes], run: Run
    ) -> Outcome[Classes]:
        results, estimators = chain.final(request.threads)
        best, temperature = chain.candidates[0], Temperature()
        confusion, left_out = np.zeros((len(names), len(names)), np.int64), np.zeros(0)
        if results:
            number, calibrated, predicted, _ = results[0]
            best = chain.candidates[number]
            temperature = calibrated if self.calibrate else temperature
            np.add.at(confusion, (chain.labels, predicted), 1)
            left_out = logsumexp(chain.scores[number] + chain.log_prior, axis=1)
        models = classes.with_one_background(list(map(fitted_model, estimators)))
        for estimator, smoothed in zip(estimators, models, strict=True):
            estimator._adopt(smoothed)
        sizes = np.bincount(chain.labels).astype(float)
        model = Classes(
            history=classes.joint_history(recipe_of(self), models),
            labels=names,
            sizes=sizes,
            class_prior=self._prior(sizes),
            models=models,
            inputs=best.inputs,
            temperature=temperature,
            chosen=best.parameters,
            cross_validation=pd.DataFrame(
                chain.candidates[result.number].parameters | result.measures for result in results
            ),
            confusion=confusion,
        )
        left_out_fits = lookup(left_out - best.inputs.log_volume())
        return Outcome(model, left_out_fits, {"estimators_": estimators})

    def _read(self, archive: Archive) -> Classes:
        models = [
            catalogue.read_model(Archive(part, within(f"class{k}", archive.arrays)))
            for k, part in enumerate(archive.manifest["estimators"])
        ]
        return Classes.from_archive(archive, models, self._prior)

    def _adopt(self, model: Classes) -> None:
        super()._adopt(model)
        del self.trace_, self.stop_reason_  # Each class's estimator has its own.
        self.classes_, self.class_prior_ = model.labels, model.class_prior
        self.best_params_, self.temperature_ = model.chosen, model.temperature
        self.cv_results_, self.confusion_ = model.cross_validation, model.confusion
        self.estimators_ = [catalogue.holding(each).set_params(n_jobs=1) for each in model.models]
        self._form = self._fresh_form()
        if isinstance(model.inputs, class_inputs.SharedTokens):
            columns = {token: column for column, token in enumerate(model.inputs.tokens)}
            self._form = TokenLists(columns, len(columns))
        elif isinstance(model.inputs, class_inputs.SharedColumns):
            self._form = self.estimators_[0]._form
