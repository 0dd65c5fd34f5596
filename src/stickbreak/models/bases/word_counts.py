"""What the estimators that take a matrix of word counts have in common."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from sklearn.utils.validation import check_is_fitted

from stickbreak import validation
from stickbreak.arrays import CountMatrix, Floats
from stickbreak.fitted.documents.word_counts import WordCounts
from stickbreak.fitted.items import as_counts
from stickbreak.models.base import FitRequest
from stickbreak.models.support.inputs import CountMatrices, InputForm, require_words

_Counted = TypeVar("_Counted", bound=WordCounts)


class WordCountsMixin(Generic[_Counted]):
    _form: InputForm = CountMatrices()
    _fitted: _Counted
    _adopt: Callable[[_Counted], None]

    @cached_property
    def components_(self) -> Floats:
        check_is_fitted(self)
        return self._fitted.pseudo_counts(self._fitted.every_word())

    @cached_property
    def topic_word_(self) -> Floats:
        check_is_fitted(self)
        return self._fitted.topic_word

    def extend_vocabulary(self, n: int) -> Self:
        """Add `n` words that no fitted document holds, as the last columns."""
        check_is_fitted(self)
        n_words = self._fitted.n_features + validation.whole_number("n", n, least=0)
        self._adopt(self._fitted.with_vocabulary_size(n_words))
        vars(self).pop("feature_names_in_", None)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        # scikit-learn has no tag for counts. This one alone makes its checks feed whole numbers.
        tags.input_tags.categorical = True
        return tags


def training_counts(request: FitRequest[_Counted]) -> CountMatrix:
    counts = as_counts(request.items)
    require_words(counts.nnz)
    if request.previous:
        n_earlier = request.previous.word_counts.sum(dtype=float)
        validation.within_token_limit(counts.data.sum(dtype=float) + n_earlier)
    return counts
