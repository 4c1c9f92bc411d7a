"""Linear models on Dask's arrays and frames. The rows stay on the workers, and only sums travel."""

import copy
import json
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _problem, _sgd
from ._data import Array, Columns

if TYPE_CHECKING:
    from ._estimator import Estimator

MOST_LEVELS = 4000
#: A category of so many rows is not rare, however many more it has.
COMMON = 3
SUMMED_AT_ONCE = 8


class Numbers(NamedTuple):
    """What a model needs to know of a column of numbers."""

    present: int = 0
    total: float = 0.0
    low: float = np.inf
    high: float = -np.inf

    def merged(self, other: "Numbers") -> "Numbers":
        """Return the summary of both parts."""
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Numbers(self.present + other.present, self.total + other.total, low, high)

    def cells(self, rows: int) -> Array:
        """Return made-up numbers with the same range and mean."""
        if self.low >= self.high:
            return np.full(rows, self.low if self.present else np.nan)
        mean = self.total / self.present
        others = mean + (2 * mean - self.low - self.high) / (rows - 2)
        return np.array([self.low, self.high, *[others] * (rows - 2)])


Summary = Numbers | Counter[Any]


def is_dask(value: Any) -> bool:
    """Return whether it is one of Dask's collections."""
    return hasattr(value, "__dask_graph__")


def blockwise(
    predict: Callable[[Any], Array], X: Any, dtype: Any, columns: int | None = None
) -> Any:
    """Return a Dask array of each part's predictions, which are made when it is computed."""
    import dask.array as da

    def of_part(part: Any) -> Array:
        return predict(part) if len(part) else np.empty((0, *shape), dtype)

    shape = () if columns is None else (columns,)
    blocks = [
        da.from_delayed(_delayed(of_part, part), (rows, *shape), dtype)
        for part, rows in zip(_parts(X), _lengths(X), strict=True)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)


def fit(estimator: "Estimator", X: Any, y: Any, sample_weight: Any) -> None:
    """Learn the columns from the parts' summaries, and the coefficients by Newton's method."""
    import dask

    arguments = estimator._arguments()
    of_splits = ("group", "time", "refit", "folds")
    for name in ("formula", "complete_rows", "class_weight", "missing", "errors", *of_splits):
        if arguments.get(name):
            raise ValueError(f"{name} cannot be given with Dask's rows; leave it out")
    parts = [
        *zip(_parts(X), _beside(X, y, "y"), _beside(X, sample_weight, "sample_weight"), strict=True)
    ]
    is_of_classes = hasattr(estimator, "predict_proba")
    summaries = dask.compute(
        *(_delayed(_summary, estimator, is_of_classes, *part) for part in parts)
    )
    template, labels = _template(X, [summary for summary in summaries if summary])
    classes, targets = estimator._targets(labels)
    columns = Columns(template)
    names = [*columns.names]
    _problem.add_roles(
        columns, arguments, getattr(y, "name", None) if hasattr(y, "index") else None, targets
    )
    arguments |= {"plain_numbers": True, "keep_rare_categories": True}
    arguments |= estimator._about_classes(classes)

    def ask(model: _sgd.Model, query: str) -> Array:
        reader = copy.copy(estimator)
        reader._adopt(model, names, columns.has_names, classes)
        shared = dask.delayed(reader, traverse=False)
        return _sum([_delayed(_answer, shared, query, *part) for part in parts])

    model, facts = _sgd.fit_in_parts(arguments, columns.native(), ask)
    estimator._adopt(model, names, columns.has_names, classes)
    estimator._tell(json.loads(facts))


def _delayed(function: Callable[..., Any], *arguments: Any) -> Any:
    import dask

    return dask.delayed(function)(*arguments)


def _parts(rows: Any) -> list[Any]:
    if hasattr(rows, "chunks") and rows.ndim == 2:
        rows = rows.rechunk({1: -1})
    parts = rows.to_delayed()
    return parts if isinstance(parts, list) else [*parts.ravel()]


def _lengths(X: Any) -> list[float]:
    return [*X.chunks[0]] if hasattr(X, "chunks") else [np.nan] * X.npartitions


def _beside(X: Any, column: Any, name: str) -> list[Any]:
    """Return a column's cells for each of the parts of X."""
    import dask.array as da

    lengths = _lengths(X)
    if column is None:
        return [None] * len(lengths)
    if not is_dask(column):
        column = da.from_array(np.asarray(column))
    if hasattr(column, "chunks") and not np.isnan([*lengths, *column.chunks[0]]).any():
        if len(column) != sum(lengths):
            raise ValueError(f"{name} has {len(column)} rows, but X has {sum(lengths)}")
        column = column.rechunk({0: tuple(lengths)})
    parts = _parts(column)
    if len(parts) != len(lengths):
        raise ValueError(
            f"{name} has {len(parts)} parts, but X has {len(lengths)}; part them alike"
        )
    return parts


def _summary(
    estimator: "Estimator", is_of_classes: bool, X: Any, y: Any, weights: Any
) -> dict[Any, Summary]:
    """Return a summary of each column that is used, and under None one of any classes."""
    if not len(X):
        return {}
    columns = Columns(X)
    ignored, categorical = (
        {columns.name(role, column) for column in _problem.listed(getattr(estimator, role)) or []}
        for role in ("ignore", "categorical")
    )
    weights = np.ones(len(X)) if weights is None else _problem.numbers(weights, "sample_weight")
    summary: dict[Any, Summary] = {
        None: Counter(np.asarray(y).ravel()[weights > 0].tolist() if is_of_classes else [])
    }
    for place, name in enumerate(columns.names):
        cells = (X.iloc[:, place] if columns.is_frame else X[:, place])[weights > 0]
        if name in ignored:
            summary[place] = Numbers()
        elif cells.dtype.kind in "fiu" and name not in categorical:
            summary[place] = _numbers(cells, weights[weights > 0])
        else:
            summary[place] = _levels(name, cells)
    return summary


def _numbers(cells: Any, weights: Array) -> Numbers:
    values = (
        cells.to_numpy(float, na_value=np.nan) if hasattr(cells, "index") else cells.astype(float)
    )
    is_present = ~np.isnan(values)
    values, weights = values[is_present], weights[is_present]
    return (
        Numbers(weights.sum(), values @ weights, values.min(), values.max())
        if len(values)
        else Numbers()
    )


def _levels(name: str, cells: Any) -> Counter[Any]:
    if cells.dtype.kind in "mM":
        raise ValueError(f"{name!r} holds dates or durations; in Dask's rows, make them numbers")
    cells = cells.to_numpy(object, na_value=None) if hasattr(cells, "index") else cells
    counts = Counter(cell if cell == cell else None for cell in cells.tolist())
    if len(counts) > MOST_LEVELS:
        raise ValueError(f"{name!r} has too many categories for Dask's rows; name it in ignore")
    return counts


def _template(X: Any, summaries: list[dict[Any, Summary]]) -> tuple[Any, Array]:
    """Return a small made-up table with the parts' categories, classes, ranges and means."""
    if not summaries:
        raise ValueError("X has no rows")
    whole = summaries[0]
    for summary in summaries[1:]:
        whole = {key: _merged(own, summary[key]) for key, own in whole.items()}
    counted = [
        sum(min(count, COMMON) for count in own.values())
        for own in whole.values()
        if isinstance(own, Counter)
    ]
    rows = 100 + 2 * max(counted)
    classes = whole.pop(None)
    labels = np.resize([*classes] if classes else [0.25, 0.75], rows)
    cells = [
        own.cells(rows) if isinstance(own, Numbers) else _spelt(own, rows) for own in whole.values()
    ]
    if not hasattr(X, "columns"):
        return np.column_stack(cells), labels
    template = type(X._meta)(dict(zip(X.columns, cells, strict=True)))
    is_ordered = {name: kind for name, kind in X.dtypes.items() if getattr(kind, "ordered", False)}
    return template.astype(is_ordered), labels


def _merged(one: Any, other: Any) -> Any:
    return one.merged(other) if isinstance(one, Numbers) else one + other


def _spelt(counts: Counter[Any], rows: int) -> Array:
    """Return cells in which each category is as rare as it is in all the parts."""
    cells = [level for level, count in counts.items() for _ in range(min(count, COMMON))]
    return np.array(cells + [counts.most_common(1)[0][0]] * (rows - len(cells)), dtype=object)


def _answer(reader: "Estimator", query: str, X: Any, y: Any, weights: Any) -> Array | float:
    weights = None if weights is None else np.array(weights, float)
    if not len(X) or (weights is not None and not weights.any()):
        return 0.0
    return reader._fitted().answer(query, reader._labelled_rows(X, y), weights)


def _sum(terms: list[Any]) -> Array:
    """Add them on the workers, in an order that does not depend on which are done first."""
    while len(terms) > 1:
        groups = range(0, len(terms), SUMMED_AT_ONCE)
        terms = [_delayed(sum, terms[first : first + SUMMED_AT_ONCE]) for first in groups]
    # What comes over the network may not be aligned.
    return np.array(terms[0].compute())
