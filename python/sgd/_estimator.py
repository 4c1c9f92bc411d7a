"""What all the estimators share."""

import json
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _dask, _memory, _problem, _sgd
from ._data import (
    Array,
    Coded,
    Columns,
    SparseRows,
    are_labels,
    images,
    pixels,
    plain,
    positional_names,
    text,
)
from ._display import Table

Self = TypeVar("Self", bound="Estimator")
Result = TypeVar("Result")
Column = str | int


class Progress(NamedTuple):
    """A fit after an epoch or a round, as its callback sees it."""

    round: int
    rounds: int
    loss: float
    validation_loss: float | None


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
    folds: int | None = None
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

    def fit(
        self: Self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        eval_set: Any = None,
        callback: Callable[[Progress], object] | None = None,
    ) -> Self:
        """Train on an array, a sparse matrix or a frame.

        A frame may hold text, categories, dates and missing values. A linear model also takes
        Dask's arrays and frames. A weight of 2 is the row twice, and 0 leaves it out.

        `eval_set=(X, y)` or `(X, y, sample_weight)` gives rows to stop early by.
        `callback` gets a `Progress` after each epoch or round, and stops the fit by returning True.
        """
        if _dask.is_dask(X):
            if self._family != "linear" or y is None or (eval_set, callback) != (None, None):
                raise ValueError(
                    "only a linear model with a y of its own, and no eval_set or callback, "
                    "is fitted to Dask's rows"
                )
            _dask.fit(self, X, y, sample_weight)
            return self
        X, y, name, sample_weight = self._split(X, y, sample_weight)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        classes, targets = self._targets(y)
        if are_labels(targets) and len(targets.values) < 2:
            raise ValueError("y holds only one class, and classification needs at least two")
        arguments = self._arguments() | self._about_classes(classes)
        rows, columns = self._training_rows(X, arguments, name, targets, sample_weight)
        given = None
        if eval_set is not None:
            *pair, weights = _problem.triple(eval_set)
            given = self._given(pair, X, columns, arguments, classes), _problem.weights(weights)
        show = _show_progress if self.verbose else None
        consult = None if callback is None else lambda *state: callback(Progress(*state))
        try:
            watchers = (show, consult)
            model, facts = _sgd.fit(self._family, arguments, rows, given, self._threads(), watchers)
        finally:
            if self.verbose:
                print(file=sys.stderr)
        names = columns.names[: columns.names.index(arguments["target"])] if columns else None
        self._adopt(model, names, bool(columns and columns.has_names), classes)
        self._tell(json.loads(facts))
        return self

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a model file, which `sgd.load` and the `sgd` command open.

        A name that ends in `.onnx` gets ONNX. A file of another kind is replaced only with `force`.
        """
        if Path(path).suffix.lower() == ".onnx":
            self.to_onnx(path, force=force)
        else:
            self._fitted().save(path, _memory.of(self), force)

    def to_onnx(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write it as ONNX, for other programs, with its preprocessing inside."""
        self._fitted().save_onnx(path, force)
        if self._description["response_note"]:
            warned((None, ["the ONNX model gives the formula's function of y, and not y itself"]))

    def report(self, X: Any, y: Any = None, sample_weight: Any = None) -> _sgd.Report:
        """Return the command's report: scores and charts for these rows, and how the fit went.

        The rows that a linear model was fitted to also get their diagnostics.
        """
        X, y, _, sample_weight = self._split(X, y, sample_weight)
        if y is None:
            raise ValueError("a report needs the target y")
        model, weights = self._fitted(), _problem.weights(sample_weight)
        earlier = [
            (part, scores["rows"], name, score, baseline)
            for part, scores in getattr(self, "scores_", {}).items()
            for name, baseline in scores["baseline"].items()
            if None not in (score := scores[name], baseline)
        ]
        return model.report(self._labelled_rows(X, y), weights, earlier, self._threads())

    @property
    def history_(self) -> Table:
        """The loss after each epoch or round, with NaN where no rows were held out."""
        loss, validation = self._fitted().history().T
        return Table(round=np.arange(1, len(loss) + 1), loss=loss, validation_loss=validation)

    def words(self, count: int = 10) -> Table:
        """Return the words that matter most, for each column of free text and each class."""
        return Table.of_records(
            [
                {"column": own["column"], "towards": own["towards"], "word": word, "strength": size}
                for own in json.loads(self._fitted().words(count))
                for word, size in own["words"]
            ]
        )

    def explain(self, X: Any, row: int | None = None) -> _sgd.Report:
        """Return charts of permutation importance, partial dependence and any contributions.

        With `row`, a position in X from 0, it charts that row's contributions instead.
        """
        row = None if row is None else range(np.shape(X)[0])[row]
        return warned(self._fitted().explain(self._rows(X), row, self._threads()))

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

    def _about_classes(self, classes: Array | None) -> dict[str, Any]:
        """Return the arguments that name classes, as the native module takes them."""
        return {}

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
        roles = (*_problem.ROLES_OF_ONE, *_problem.ROLES_OF_MANY, "formula")
        names_columns = any(arguments.get(role) is not None for role in roles)
        if issparse(X):
            if names_columns:
                raise ValueError("arguments that name columns are for tables, but X is sparse")
            _problem.add_monotone(arguments, positional_names(X.shape[1]))
            return SparseRows.of(X, y, _problem.weights(sample_weight)), None
        if are_labels(y) and getattr(X, "ndim", 2) > 2:
            if names_columns or sample_weight is not None:
                raise ValueError(
                    "weights, and arguments that name columns, are for tables, but X holds images"
                )
            return (images(X), _problem.spelt_out(y)), None
        columns = Columns(X)
        _problem.add_roles(columns, arguments, name, y, sample_weight)
        return columns.native(), columns

    def _given(
        self, pair: Any, X: Any, columns: Columns | None, arguments: dict[str, Any], known: Any
    ) -> object:
        """Return validation rows in the form of the training rows `X`, which have these columns."""
        if self.validation is not None:
            raise ValueError("eval_set takes the place of validation; give one")
        rows, y, _, _ = self._split(pair[0], pair[1], None)
        targets = self._known_targets(y, known)
        given = Columns(rows) if columns else None
        if not (given and given.is_frame) and np.shape(rows)[1:] != np.shape(X)[1:]:
            raise ValueError(f"the X of eval_set is {np.shape(rows)}, but X is {np.shape(X)}")
        if columns and given:
            if not (given.is_frame and columns.is_frame):
                given.names = columns.names[: len(given.names)]
            return given.with_target(arguments["target"], targets)
        if issparse(X):
            return SparseRows.of(rows, targets)
        return images(rows), _problem.spelt_out(targets)

    def _adopt(
        self, model: _sgd.Model, names: list[str] | None, has_names: bool, classes: Array | None
    ) -> None:
        """Take a native model of columns with these names, or else of images or sparse rows."""
        self._model = model
        self._run: _sgd.Run | None = None
        self._description = json.loads(model.describe())
        frame = self._description["layout"].get("images")
        self._image_size = frame and frame["size"] + [3] * (frame["colours"] == 3)
        self.settings_ = self._description["settings"][self._description["family"]]
        self._sparse = self._description["layout"].get("sparse")
        shape = self._sparse["width"] if self._sparse else self._image_size
        self.n_features_in_ = len(names) if names else int(np.prod(shape))
        self._names = names or []
        self.__dict__.pop("feature_names_in_", None)
        if has_names:
            self.feature_names_in_ = np.array(names, dtype=object)
        self._adopt_classes(classes)

    def _adopt_classes(self, classes: Array | None) -> None:
        """Take the labels that the native model's classes stand for, if it has any."""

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
        values = pixels(X)
        if values.ndim == 2 and [*values.shape] != self._image_size:
            self._require_width(values.shape[1])
            return values.reshape(-1, *self._image_size)
        return images(values)

    def _sparse_rows(self, X: Any, y: Array | Coded | None = None) -> SparseRows:
        rows = SparseRows.of(X, y)
        # A LIBSVM file has no width.
        if not self._sparse["is_of_a_file"]:
            self._require_width(rows.width)
        return rows

    def _known_targets(self, y: Any, known: Any) -> Array | Coded:
        """Return a target's column, with its labels spelt as these known classes are."""
        classes, targets = self._targets(y)
        if classes is None or not isinstance(targets, Coded):
            return targets
        # True is the label 1, though they are spelt otherwise.
        spellings = {label: text(label).strip() for label in known}
        return targets._replace(values=[*map(spellings.get, classes, targets.values)])

    def _labelled_rows(self, X: Any, y: Any) -> object:
        targets = self._known_targets(y, getattr(self, "classes_", None))
        if self._sparse:
            return self._sparse_rows(X, targets)
        if self._image_size:
            return self._images(X), _problem.spelt_out(targets)
        name = self._description["layout"]["table"]["target"]["name"]
        return self._columns(X).with_target(name, targets)

    def _rows(self, X: Any) -> object:
        if self._sparse:
            return self._sparse_rows(X)
        if not self._image_size:
            return self._columns(X).native()
        values = self._images(X)
        return values, [""] * len(values)

    def _predict(self, X: Any) -> Array:
        model = self._fitted()
        is_matrix = type(X) is np.ndarray and X.dtype == np.float64 and X.flags.aligned
        if is_matrix and X.shape[1:] == (self.n_features_in_,) and len(X):
            predicted = model.predict_numbers(X, self._threads())
            if predicted is not None:
                return predicted
        return warned(model.predict(self._rows(X), self._threads()))


def _show_progress(done: int, rounds: int, loss: float, validation: float | None) -> None:
    held_out = "" if validation is None else f", validation {validation:<10.4g}"
    print(
        f"\rround {done}/{rounds}: loss {loss:<10.4g}{held_out}",
        end="",
        file=sys.stderr,
        flush=True,
    )
