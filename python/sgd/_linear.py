"""Linear models, with their tests and intervals."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from . import _sgd
from ._data import Array, rows_of, text, without_column
from ._display import Summary, Table
from ._docs import SHARED_DOC
from ._incremental import Incremental
from ._tasks import Additive, Classifier, Regressor

COLUMNS = [
    "class",
    "name",
    "estimate",
    "std_error",
    "t_value",
    "z_value",
    "p_value",
    "lower",
    "upper",
    "ratio",
]

DOC = f"""

Parameters
----------
formula : str, default none
    The target and terms in R's notation, such as "y ~ a * b + log(c)". The target is y if that is
    given, and otherwise a column of X, whose missing cells leave their rows out, as a missing
    feature does. Under "log(y) ~ x", `predict` and `score` are still of y.
complete_rows : bool, default False
    Leaves out the rows in which a feature is missing. A fit that imputes gives no tests.
frequency_weights : bool, default False
    For tests and intervals, `sample_weight` counts observations. Otherwise it holds precisions.
errors : "classic", "robust" or "cluster", default "cluster" with `group`, or else "classic"
    The standard errors. Robust ones are HC3 for least squares, and HC0 otherwise.
l2 : float or "auto", default 0; "auto" with text, very many terms or separable classes
    The ridge penalty on the standardised terms; "auto" cross-validates it.
l1 : float or "auto", default 0
    The lasso's penalty on them, which makes some coefficients exactly 0.
standardize : bool, default True, but not for words or very many levels
    False puts both penalties on the terms as they are.
degree : int, default 1
    Adds each feature's powers up to this one.
intercept : bool, default True
    False fits through the origin.
solver : "qr", "newton", "gd" or "sgd", default "qr" for least squares, and otherwise "newton"
    How the loss is minimised.
optimizer : str, default plain steps
    Descent's update rule, as for `NetClassifier`. It has no weight decay unless one is given.
lr, epochs, batch_size : default chosen from the data, more for fewer rows, and 1
    Descent's step size, its most passes, and the rows in a stochastic step.
schedule : "fixed", "decreasing", "step", "cosine" or "sqrt", default as suits the optimizer
    How that step size changes.
sampling : "reshuffle", "replacement", "importance" or "full", default "reshuffle"
    How descent draws its rows.
average : bool, default True where descent has a noise floor
    Whether descent returns the average of its later iterates.
{SHARED_DOC}"""


@dataclass(kw_only=True, eq=False, repr=False)
class Linear(Additive, Incremental):
    """The parameters of a linear model."""

    _family = "linear"

    formula: str | None = None
    complete_rows: bool = False
    frequency_weights: bool = False
    errors: str | None = None
    l2: float | str | None = None
    l1: float | str | None = None
    standardize: bool | None = None
    degree: int | None = None
    intercept: bool | None = None
    solver: str | None = None
    optimizer: str | None = None
    lr: float | None = None
    schedule: str | None = None
    sampling: str | None = None
    average: bool | None = None
    epochs: int | None = None
    batch_size: int | None = None

    def summary(self) -> Summary:
        """Return the coefficients, with any tests and 95% intervals."""
        self._fitted()
        statistics = self._description["statistics"] or {}
        known = {name: value for name, value in statistics.items() if value is not None}
        terms = [{name: term.get(name) for name in COLUMNS} for term in self._terms()]
        return Summary(Table.of_records(terms), known, self._description["errors"])

    def _terms(self) -> Any:
        return json.loads(self._fitted().coefficients())

    def _weights(self) -> Array:
        """Return a row for each score: the intercept, and a coefficient for each column of X."""
        if sparse := self._fitted().sparse_weights():
            return self._spread_out(*sparse)
        places = {name: place for place, name in enumerate(["intercept", *self._names])}
        has_column_named_so = places["intercept"] > 0
        places |= {f"{name}=True": places[name] for name in self._names}
        terms = self._terms()
        has_text = self._model.words(0) != "[]"
        if any(term["name"] not in places for term in terms) or has_column_named_so or has_text:
            raise AttributeError("the model's terms are not the columns of X; see summary()")
        scores = {
            name: row for row, name in enumerate(dict.fromkeys(term.get("class") for term in terms))
        }
        weights = np.zeros((len(scores), 1 + len(self._names)))
        for term in terms:
            weights[scores[term.get("class")], places[term["name"]]] = term["estimate"]
        return weights

    def _spread_out(self, columns: Array, terms: Array) -> Array:
        if self.settings_["degree"] > 1:
            raise AttributeError("the model's terms are not the columns of X; see summary()")
        weights = np.zeros((len(terms), 1 + self.n_features_in_))
        weights[:, [0] * self.settings_["intercept"] + [*(1 + columns)]] = terms
        return weights

    def _split(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any, Any]:
        if not isinstance(self.formula, str):
            return super()._split(X, y, sample_weight)
        name = _sgd.formula_target(self.formula)
        X, column = without_column(X, name)
        if y is not None:
            return X, y, name, sample_weight
        if column is None:
            raise ValueError(f"the formula's target {name!r} is no column of X, and y is None")
        has_target = np.array([text(cell) != "" for cell in column.to_list()], bool)
        if sample_weight is not None:
            check_consistent_length(has_target, sample_weight)
            sample_weight = np.asarray(sample_weight)[has_target]
        return rows_of(X, has_target), rows_of(column, has_target), name, sample_weight


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegressor(Regressor, Linear):
    __doc__ = "Least squares, robust or quantile regression, or a generalised linear model." + DOC

    @property
    def coef_(self) -> Array:
        """Each column's coefficient, if the terms are just the columns. `summary` has any terms."""
        return np.asarray(self._weights()[0, 1:])

    @property
    def intercept_(self) -> float:
        """The intercept that goes with `coef_`."""
        return float(self._weights()[0, 0])

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return R². A formula's target may be a column of X, as in `fit`."""
        if y is None:
            X, y, _, sample_weight = self._split(X, y, sample_weight)
        return float(super().score(X, y, sample_weight))


@dataclass(kw_only=True, eq=False, repr=False)
class LinearClassifier(Classifier, Linear):
    __doc__ = "Logistic or multinomial regression." + DOC

    @property
    def coef_(self) -> Array:
        """A row for each class, or one for the second of two, if the terms are just the columns."""
        return self._weights_by_class()[:, 1:]

    @property
    def intercept_(self) -> Array:
        """The intercepts that go with `coef_`."""
        return self._weights_by_class()[:, 0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy. A formula's target may be a column of X, as in `fit`."""
        if y is None:
            X, y, _, sample_weight = self._split(X, y, sample_weight)
        return float(super().score(X, y, sample_weight))

    def _weights_by_class(self) -> Array:
        weights = self._weights()
        if len(weights) > 1:
            return weights.take(self._class_places, axis=0)
        return weights if self.positive_ == self.classes_[1] else -weights
