"""What regressors and classifiers add to an estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from . import _dask, _problem
from ._data import Array, Coded, text, unmasked
from ._display import Table
from ._errors import OptionError
from ._estimator import Column, Estimator, warned


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Estimator):
    """An estimator of numbers."""

    huber_delta: float | None = None
    quantile: float | None = None
    power: float | None = None
    offset: Column | None = None
    exposure: Column | None = None

    def predict(self, X: Any) -> Any:
        """Return a number for each row. For a target of durations it is in seconds."""
        if _dask.is_dask(X):
            return _dask.blockwise(self.predict, X, float)
        return self._predict(X)[:, 0]

    def predict_interval(self, X: Any, interval: float = 0.95) -> Array:
        """Return the two ends between which a new observation falls with this probability.

        Unless it is least squares, the fit must have held rows out, as it does with `folds`.
        """
        return warned(self._fitted().intervals(self._rows(X), interval, self._threads()))

    def predictions(self, X: Any, interval: float | None = None) -> Table:
        """Return the columns of `sgd predict`, with the index of a pandas frame."""
        table = Table(prediction=self.predict(X))
        if interval is not None:
            table["lower"], table["upper"] = self.predict_interval(X, interval).T
        return table.indexed_like(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R²."""
        return float(super().score(X, _problem.in_seconds(unmasked(y)), sample_weight))


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):
    """An estimator of classes."""

    class_weight: str | dict[Any, float] | None = None
    positive: Any = None
    threshold: float | None = None
    cost: Sequence[float] | None = None

    def predict(self, X: Any, threshold: float | None = None) -> Any:
        """Return each row's class: the likeliest, or `positive_` from a threshold on."""
        if _dask.is_dask(X):
            return _dask.blockwise(
                partial(self.predict, threshold=threshold), X, self.classes_.dtype
            )
        return self._chosen(self.predict_proba(X), threshold)

    def predict_proba(self, X: Any) -> Any:
        """Return a row of probabilities for each row, in the order of `classes_`."""
        if _dask.is_dask(X):
            return _dask.blockwise(self.predict_proba, X, float, len(self.classes_))
        return self._predict(X).take(self._class_places, axis=1)

    def decision_function(self, X: Any) -> Any:
        """Return the log-odds of the second of two `classes_`, or each class's log-probability."""
        logarithms = np.log(np.maximum(self.predict_proba(X), np.finfo(float).tiny))
        return logarithms[:, 1] - logarithms[:, 0] if len(self.classes_) == 2 else logarithms

    def predictions(self, X: Any, threshold: float | None = None) -> Table:
        """Return the columns of `sgd predict --probabilities`, with the index of a pandas frame."""
        probabilities = self.predict_proba(X)
        table = Table(prediction=self._chosen(probabilities, threshold))
        for label, column in zip(self.classes_, probabilities.T, strict=True):
            table[f"probability_{label}"] = column
        return table.indexed_like(X)

    def _chosen(self, probabilities: Array, threshold: float | None) -> Any:
        threshold = self.threshold_ if threshold is None else threshold
        if threshold is None:
            return self.classes_[probabilities.argmax(axis=1)]
        if len(self.classes_) != 2:
            raise OptionError("threshold needs a model of two classes", "threshold")
        if not 0 <= threshold <= 1:
            raise OptionError(f"the threshold is {threshold}, but must be from 0 to 1", "threshold")
        place = [*self.classes_].index(self.positive_)
        return self.classes_[np.where(probabilities[:, place] >= threshold, place, 1 - place)]

    def _targets(self, y: Any) -> tuple[Array, Coded]:
        return _problem.labels(y)

    def _about_classes(self, classes: Any) -> dict[str, Any]:
        spellings = {label: text(label).strip() for label in classes}
        # The native module may sort two labels otherwise than NumPy does.
        is_open = self.positive is None and getattr(self, "resume", None) is None
        label = classes[1] if is_open and len(classes) == 2 else self.positive
        arguments: dict[str, Any] = {"cost": _problem.listed(self.cost)}
        arguments["positive"] = None if label is None else spellings.get(label, str(label))
        if isinstance(self.class_weight, dict):
            arguments["class_weight"] = None
            arguments["class_factors"] = _problem.class_factors(self.class_weight, classes)
        return arguments

    def _adopt_classes(self, classes: Any) -> None:
        about = self._description
        places = {label: place for place, label in enumerate(about["classes"])}
        spelt = [text(label).strip() for label in classes]
        # A class whose every row has the weight 0 is not in the model.
        self.classes_ = classes[[label in places for label in spelt]]
        spelt = [label for label in spelt if label in places]
        self._class_places = [places[label] for label in spelt]
        positive = about["positive"]
        is_open = not about["has_named_positive"] and about["threshold"] is None
        if is_open and self._class_places == [1, 0]:
            positive = spelt[1]
            self._model = self._model.deciding({"positive": positive})
        self.positive_ = None if positive is None else self.classes_[spelt.index(positive)]
        self.threshold_ = about["threshold"]


class Additive(Estimator):
    """An estimator whose scores split exactly among its features."""

    def contributions(self, X: Any) -> Table:
        """Return `base` and a column for each feature; a row of them adds up to the model's score.

        A score is the prediction, the logarithm of a count or an amount, or the log-odds of
        `positive_`. With more classes, each row of X gives a row for each class. The columns have
        the index of a pandas frame.
        """
        names, base, values = warned(self._fitted().contributions(self._rows(X), self._threads()))
        rows, scores, features = values.shape
        classes = [np.tile(self._in_native_order(), rows)] if scores > 1 else []
        columns = [*classes, np.tile(base, rows), *values.reshape(-1, features).T]
        return Table(zip(names, columns, strict=True)).indexed_like(X, scores)

    def _in_native_order(self) -> Any:
        return self.classes_[np.argsort(self._class_places)]
