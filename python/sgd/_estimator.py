"""What the six estimators share."""

import json
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any, ClassVar, TypeVar

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from . import _dask, _problem, _sgd
from ._data import (
    Array,
    Coded,
    Columns,
    SparseRows,
    are_labels,
    pixels,
    plain,
    positional_names,
    text,
    unmasked,
)
from ._display import Table

Self = TypeVar("Self", bound="Estimator")
Result = TypeVar("Result")
Column = str | int

SHARED_DOC = """\
loss : str
    For numbers "squared", "absolute", "huber", "quantile" or "poisson".
huber_delta, quantile : float
    A regressor's parameter of that loss.
class_weight : "balanced" or dict
    Makes a classifier's classes count alike, or gives each a weight. `scores_` ignores these.
validation : float
    The share of the rows to hold out; 0 trains on all and never stops early.
refit : bool
    Then fits again to every row, for as many rounds as did best on the held-out ones.
group, time : str or int
    A column of X, by name or index. Rows are then held out by whole groups, or the latest.
offset : str or int
    For a regressor of counts, the column with the logarithm of each row's exposure.
categorical, numeric, text, ignore : list of str or int
    Columns to take as categories, as numbers or as free text, and columns to leave out.
missing, not_missing : list of str
    More texts that mean missing, and usual ones such as "NA" that are values after all.
    "COLUMN=TEXT" means missing in that column alone.
decimal : "point" or "comma"
    The decimal mark of numbers that are given as text.
date_order : "dmy", "mdy" or "ymd"
    How to read a text such as 01/02/03.
random_state : int
    Fixes all that is random. None is a fixed seed too.
n_jobs : int
    Threads, by default one for each core. The result is the same for any number.
verbose : bool
    Shows the progress of a fit.

A parameter that is None gets what the `sgd` command would choose for the data.

Attributes
----------
n_features_in_, feature_names_in_, classes_
    As in scikit-learn.
settings_ : dict
    The settings that were used.
scores_ : dict
    The scores on the training rows and on any held-out rows, beside a constant's.
notes_ : list of str
    How the columns were read.
"""


class SgdWarning(UserWarning):
    """Something to know before believing a model, its scores or its predictions."""


def warned(result: tuple[Result, list[str]]) -> Result:
    """Return a native result, after its warnings."""
    for message in result[1]:
        warnings.warn(message, SgdWarning, stacklevel=3)
    return result[0]


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    """A family's parameters and, once it is fitted, its native model."""

    _family: ClassVar[str]

    loss: str | None = None
    validation: float | None = None
    refit: bool = False
    group: Column | None = None
    time: Column | None = None
    categorical: Sequence[Column] | None = None
    numeric: Sequence[Column] | None = None
    text: Sequence[Column] | None = None
    ignore: Sequence[Column] | None = None
    missing: Sequence[str] | None = None
    not_missing: Sequence[str] | None = None
    decimal: str | None = None
    date_order: str | None = None
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: bool = False

    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train on an array, a sparse matrix or a frame.

        A frame may hold text, categories, dates and missing values. A linear model also takes
        Dask's arrays and frames. A weight of 2 is the row twice, and 0 leaves it out.
        """
        if _dask.is_dask(X) and self._family == "linear" and y is not None:
            _dask.fit(self, X, y, sample_weight)
            return self
        if _dask.is_dask(X):
            raise ValueError("only a linear model with a y of its own is fitted to Dask's rows")
        X, y, name, sample_weight = self._split(X, y, sample_weight)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        arguments = self._arguments()
        classes, targets = self._targets(y)
        if are_labels(targets) and len(targets.values) < 2:
            raise ValueError("y holds only one class, and classification needs at least two")
        if isinstance(arguments.get("class_weight"), dict):
            weights = arguments.pop("class_weight")
            arguments["class_factors"] = _problem.class_factors(weights, classes)
        rows, columns = self._training_rows(X, arguments, name, targets, sample_weight)
        names = columns.names[: columns.names.index(arguments["target"])] if columns else None
        try:
            show = _show_progress if self.verbose else None
            model, facts = _sgd.fit(self._family, arguments, rows, self._threads(), show)
        finally:
            if self.verbose:
                print(file=sys.stderr)
        self._adopt(model, names, bool(columns and columns.has_names), classes)
        self._tell(json.loads(facts))
        return self

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a model file, which `sgd.load` and the `sgd` command open.

        A name that ends in `.onnx` gets ONNX, for other programs. A file of another kind is
        replaced only with `force`.
        """
        self._fitted().save(path, force)

    def report(self, X: Any, y: Any) -> _sgd.Report:
        """Return the scores on some rows, with charts of the errors."""
        return self._fitted().report(self._labelled_rows(X, y), self._threads())

    def words(self, count: int = 10) -> Table:
        """Return the words that matter most, for each column of free text and each class."""
        return Table.of_records(
            [
                {"column": own["column"], "towards": own["towards"], "word": word, "strength": size}
                for own in json.loads(self._fitted().words(count))
                for word, size in own["words"]
            ]
        )

    def explain(self, X: Any) -> _sgd.Report:
        """Return charts of permutation importance, partial dependence and any contributions."""
        return warned(self._fitted().explain(self._rows(X), self._threads()))

    def learning_curve(self) -> _sgd.Report:
        """Return a chart of the loss in each epoch or round."""
        return self._fitted().learning_curve()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def _split(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any, Any]:
        """Return the features, the target, its name and the weights."""
        return X, y, getattr(y, "name", None), sample_weight

    def _targets(self, y: Any) -> tuple[Array | None, Array | Coded]:
        """Return any classes, and the target's column."""
        return None, _problem.targets(y)

    def _arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = self.get_params(deep=False)
        if isinstance(self.random_state, np.random.RandomState):
            arguments["random_state"] = self.random_state.randint(2**31)
        return {name: plain(value) for name, value in arguments.items()}

    def _threads(self) -> int:
        if self.n_jobs is None or self.n_jobs == -1:
            return 0
        if not isinstance(self.n_jobs, int | np.integer) or not 1 <= self.n_jobs <= 1024:
            raise ValueError(
                f"n_jobs is {self.n_jobs!r}, but must be from 1 to 1024, or -1 for all"
            )
        return self.n_jobs

    def _training_rows(
        self, X: Any, arguments: dict[str, Any], name: Any, y: Array | Coded, sample_weight: Any
    ) -> tuple[object, Columns | None]:
        roles = ("group", "time", "offset", "formula", "categorical", "numeric", "text", "ignore")
        names_columns = any(arguments.get(role) is not None for role in roles)
        if issparse(X):
            if names_columns:
                raise ValueError("arguments that name columns are for tables, but X is sparse")
            weights = (
                None if sample_weight is None else _problem.numbers(sample_weight, "sample_weight")
            )
            return SparseRows.of(X, y, weights), None
        if are_labels(y) and getattr(X, "ndim", 2) == 3:
            if names_columns or sample_weight is not None:
                raise ValueError(
                    "weights, and arguments that name columns, are for tables, but X holds images"
                )
            return (pixels(X), image_labels(y)), None
        columns = Columns(X)
        _problem.add_roles(columns, arguments, name, y, sample_weight)
        return columns.native(), columns

    def _adopt(
        self, model: _sgd.Model, names: list[str] | None, has_names: bool, classes: Array | None
    ) -> None:
        """Take a native model of columns with these names, or else of images or sparse rows."""
        self._model = model
        self._run: _sgd.Run | None = None
        self._description = json.loads(model.describe())
        self._image_size = self._description["layout"].get("images", {}).get("size")
        self.settings_ = self._description["settings"][self._family]
        self._sparse = self._description["layout"].get("sparse")
        shape = self._sparse["width"] if self._sparse else self._image_size
        self.n_features_in_ = len(names) if names else int(np.prod(shape))
        self._names = names or []
        self.__dict__.pop("feature_names_in_", None)
        if has_names:
            self.feature_names_in_ = np.array(names, dtype=object)
        if classes is not None:
            places = {label: place for place, label in enumerate(self._description["classes"])}
            spelt = [text(label).strip() for label in classes]
            # A class whose every row has the weight 0 is not in the model.
            self.classes_ = classes[[label in places for label in spelt]]
            self._class_places = [places[label] for label in spelt if label in places]

    def _tell(self, facts: dict[str, Any]) -> None:
        self.scores_ = facts["scores"]
        self.notes_ = facts["notes"]
        warned((None, facts["warnings"]))

    def _fitted(self) -> _sgd.Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._model

    def _columns(self, X: Any) -> Columns:
        """Return a table whose columns are found by name if they can be, or else by position."""
        columns = Columns(X)
        needed = {name for name, _, _ in self._description["columns"]}
        given = {*columns.names}
        are_places = given == {*map(str, range(len(given)))}
        has_own_names = self._names != positional_names(len(self._names))
        if columns.is_frame and (needed <= given or (has_own_names and not are_places)):
            return columns
        if columns.has_names and hasattr(self, "feature_names_in_"):
            return columns
        self._require_width(len(columns.names))
        places = map(int, columns.names) if are_places else range(len(given))
        columns.names = [self._names[place] for place in places]
        return columns

    def _require_width(self, width: int) -> None:
        if width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )

    def _images(self, X: Any) -> Array:
        images = pixels(X)
        if images.ndim == 2 and [*images.shape] != self._image_size:
            self._require_width(images.shape[1])
            return images.reshape(-1, *self._image_size)
        if images.ndim != 3:
            raise ValueError(f"X must be count × height × width, but its shape is {images.shape}")
        return images

    def _sparse_rows(self, X: Any, y: Array | Coded | None = None) -> SparseRows:
        rows = SparseRows.of(X, y)
        # A LIBSVM file has no width.
        if not self._sparse["is_of_a_file"]:
            self._require_width(rows.width)
        return rows

    def _labelled_rows(self, X: Any, y: Any) -> object:
        classes, targets = self._targets(y)
        if classes is not None and isinstance(targets, Coded):
            # True is the label 1, though they are spelt otherwise.
            known = {label: text(label) for label in self.classes_}
            targets = targets._replace(values=[*map(known.get, classes, targets.values)])
        if self._sparse:
            return self._sparse_rows(X, targets)
        if self._image_size:
            return self._images(X), image_labels(targets)
        columns = self._columns(X)
        target = self._description["layout"]["table"]["target"]["name"]
        # A column of X that is named like the target must not be taken for it.
        columns.names = [name + "_" if name == target else name for name in columns.names]
        columns.add(target, targets)
        return columns.native()

    def _rows(self, X: Any) -> object:
        if self._sparse:
            return self._sparse_rows(X)
        if not self._image_size:
            return self._columns(X).native()
        images = self._images(X)
        return images, [0] * len(images)

    def _predict(self, X: Any) -> Array:
        model = self._fitted()
        is_matrix = type(X) is np.ndarray and X.dtype == np.float64 and X.flags.aligned
        if is_matrix and X.shape[1:] == (self.n_features_in_,) and len(X):
            predicted = model.predict_numbers(X, self._threads())
            if predicted is not None:
                return predicted
        return warned(model.predict(self._rows(X), self._threads()))


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Estimator):
    """An estimator of numbers."""

    huber_delta: float | None = None
    quantile: float | None = None
    offset: Column | None = None

    def predict(self, X: Any) -> Any:
        """Return a number for each row. For a target of durations it is in seconds."""
        if _dask.is_dask(X):
            return _dask.blockwise(self.predict, X, float)
        return self._predict(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R²."""
        return float(super().score(X, _problem.in_seconds(unmasked(y)), sample_weight))


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):
    """An estimator of classes."""

    class_weight: str | dict[Any, float] | None = None

    def predict(self, X: Any, threshold: float | None = None) -> Any:
        """Return each row's likeliest class, or the second of two from this probability on."""
        if _dask.is_dask(X):
            return _dask.blockwise(
                partial(self.predict, threshold=threshold), X, self.classes_.dtype
            )
        places = _sgd.Model.predicted_classes(self.predict_proba(X), threshold)
        return self.classes_[places]

    def predict_proba(self, X: Any) -> Any:
        """Return a row of probabilities for each row, in the order of `classes_`."""
        if _dask.is_dask(X):
            return _dask.blockwise(self.predict_proba, X, float, len(self.classes_))
        return self._predict(X).take(self._class_places, axis=1)

    def _targets(self, y: Any) -> tuple[Array, Coded]:
        return _problem.labels(y)


class Additive(Estimator):
    """An estimator whose scores split exactly among its features."""

    def contributions(self, X: Any) -> Table:
        """Return `base` and a column for each feature; a row of them adds up to the model's score.

        A score is the prediction, a count's logarithm, or the log-odds of the second class. With
        more classes, each row of X gives a row for each class.
        """
        names, base, values = warned(self._fitted().contributions(self._rows(X), self._threads()))
        rows, scores, features = values.shape
        if getattr(self, "_class_places", None) == [1, 0] and scores == 1:
            base, values = [-base[0]], -values
        classes = (
            [np.tile(self.classes_[np.argsort(self._class_places)], rows)] if scores > 1 else []
        )
        columns = [*classes, np.tile(base, rows), *values.reshape(-1, features).T]
        return Table(zip(names, columns, strict=True))


def image_labels(y: Array | Coded) -> list[int]:
    """Return the labels of images, which a model file holds as whole numbers."""
    if not are_labels(y) or not all(
        re.fullmatch(r"0|-?[1-9][0-9]{0,8}", label) for label in y.values
    ):
        raise ValueError("y must hold whole numbers of at most nine digits, since X holds images")
    numbers = [*map(int, y.values)]
    return [numbers[code] for code in y.codes]


def _show_progress(done: int, rounds: int, loss: float, validation: float | None) -> None:
    held_out = "" if validation is None else f", validation {validation:<10.4g}"
    print(
        f"\rround {done}/{rounds}: loss {loss:<10.4g}{held_out}",
        end="",
        file=sys.stderr,
        flush=True,
    )
