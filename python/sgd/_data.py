"""Arrays and frames as the native module takes them, with their types."""

import datetime
import decimal
import numbers
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array, check_consistent_length

Array = NDArray[Any]


class Coded(NamedTuple):
    """A column as each row's place among some values. Any other place is missing."""

    codes: Array
    values: list[Any]
    are_categories: bool = False
    are_strings: bool = False
    zone: str | None = None


@dataclass
class SparseRows:
    """A matrix by its non-zeros, with its targets: values, or places among the classes."""

    starts: Array
    columns: Array
    values: Array
    width: int
    y: Array
    classes: list[str] | None
    weights: Array | None

    @classmethod
    def of(
        cls, X: Any, y: "Array | Coded | None" = None, weights: Array | None = None
    ) -> "SparseRows":
        """Take a sparse matrix, or anything that can become one."""
        X = csr_array(
            check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X"), copy=True
        )
        X.check_format(full_check=True)
        X.sum_duplicates()
        classes = y.values if y is not None and are_labels(y) else None
        if isinstance(y, Coded):
            y = y.codes if classes else np.array([span.total_seconds() for span in y.values])
        y = np.zeros(X.shape[0]) if y is None else y.astype(float)
        check_consistent_length(X, y, weights)
        starts, columns = X.indptr.astype(np.int64), X.indices.astype(np.int64)
        return cls(starts, columns, X.data, X.shape[1], y, classes, weights)


def are_labels(column: Array | Coded) -> TypeGuard[Coded]:
    """Return whether a target's column holds classes."""
    return isinstance(column, Coded) and column.are_categories


class Columns:
    """A table, as groups of named columns: each a matrix, a `Coded` column or a frame of Arrow."""

    def __init__(self, X: Any) -> None:
        labels = _labels(X)
        self.is_frame = labels is not None
        #: As in scikit-learn, only names that are all strings are a model's `feature_names_in_`.
        self.has_names = labels is not None and all(isinstance(label, str) for label in labels)
        if labels is None:
            X = X.toarray() if issparse(X) else unmasked(X)
            # Numbers and texts in one list of lists must not all become text.
            dtype = object if isinstance(X, list | tuple) else None
            X = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
        else:
            check_array(np.broadcast_to(0.0, X.shape), ensure_all_finite=False, input_name="X")
        self.groups = _groups(X)
        self.rows: int = X.shape[0]
        self.names = positional_names(X.shape[1]) if labels is None else [*map(str, labels)]
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise ValueError(f"X has several columns named {repeated[0]!r}; rename them")

    def name(self, argument: str, column: str | int) -> str:
        """Return the name of a column that an argument gives by its name or its index."""
        if isinstance(column, str) and column in self.names:
            return column
        is_index = isinstance(column, numbers.Integral) and not isinstance(column, bool)
        if is_index and -len(self.names) <= int(column) < len(self.names):
            return self.names[int(column)]
        raise ValueError(f"{argument} has {column!r}, but the columns of X are {self.names[:20]}")

    def add(self, name: str, cells: Array | Coded) -> str:
        """Add a column under a name like this that is still free, and return that name."""
        while name in self.names:
            name += "_"
        self.names.append(name)
        self.groups.append((1, cells if isinstance(cells, Coded) else cells[:, np.newaxis]))
        return name

    def with_target(self, name: str, cells: Array | Coded) -> list[tuple[list[str], object]]:
        """Return `native` with a target, for which no other column of its name may be taken."""
        self.names = [own + "_" if own == name else own for own in self.names]
        self.add(name, cells)
        return self.native()

    def native(self) -> list[tuple[list[str], object]]:
        """Return each group's names and cells."""
        groups, first = [], 0
        for width, cells in self.groups:
            groups.append((self.names[first : first + width], cells))
            first += width
        return groups


def positional_names(count: int) -> list[str]:
    """Return the names that an array's columns get, in a model's file too."""
    return [f"x{index}" for index in range(count)]


def without_column(X: Any, name: str) -> tuple[Any, Any]:
    """Return a frame without one of its columns, and that column; or else `X` and None."""
    labels = _labels(X)
    if labels is None or name not in labels:
        return X, None
    others = [other for other in labels if other != name]
    return X[others] if _is_pandas(X) else X.select(others), X[name]


def rows_of(table: Any, is_wanted: Array) -> Any:
    """Return some rows of a frame, a series or an array."""
    is_of_arrow = type(table).__module__.startswith(("polars", "pyarrow"))
    return table.filter(is_wanted) if is_of_arrow else table[is_wanted]


def plain(value: Any) -> Any:
    """Return one of NumPy's scalars as Python's own, and anything else as it is."""
    return value.item() if isinstance(value, np.generic) else value


def unmasked(array: Any) -> Any:
    """Return a masked array with NaN in its masked cells, and anything else as it is."""
    if not isinstance(array, np.ma.MaskedArray):
        return array
    return np.ma.filled(array.astype(float if _are_numbers(array) else object), np.nan)


def durations(values: Any) -> Array | None:
    """Return a column of durations in microseconds, or None if it holds something else."""
    array = np.asarray(values) if hasattr(values, "__array__") else None
    return array.astype("m8[us]").ravel() if array is not None and array.dtype.kind == "m" else None


def pixels(X: Any) -> Array:
    """Return images as bytes, or as single precision."""
    values: Array = check_array(
        unmasked(X), dtype=[np.float32, np.uint8], allow_nd=True, input_name="X"
    )
    return np.require(values, requirements="A")


def images(X: Any) -> Array:
    """Return `pixels` that are grey, or have a last axis of red, green and blue."""
    values = pixels(X)
    if values.ndim < 3 or values.shape[3:] not in ((), (1,), (3,)):
        raise ValueError(
            f"X must be count × height × width, or that × 3 colours, but is {values.shape}"
        )
    return values


def index_of(X: Any) -> Any:
    """Return a pandas frame's index, or None for anything else."""
    return X.index if _is_pandas(X) else None


def text(cell: Any) -> str:
    """Spell a label. A missing one is empty."""
    return "" if _value(cell) is None else str(cell)


def _value(cell: Any) -> Any:
    """Return a cell as one of Python's own types, or None if it is missing."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Iterable | complex):
        kind = type(cell).__name__
        raise TypeError(
            f"each cell of the argument must be a string, a date or a real number, not {kind!r}"
        )
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None) or cell != cell:
        return None
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return cell.astype(f"{cell.dtype.char}8[us]").item()
    if isinstance(cell, np.generic):
        # A single stands for its shortest decimal, as it does in a file.
        return float(str(cell)) if isinstance(cell, np.floating) else cell.item()
    if isinstance(cell, datetime.datetime) and (offset := cell.utcoffset()) is not None:
        return cell.astimezone(datetime.timezone(offset))
    if type(cell).__name__ == "Period":
        return cell.year if cell.freqstr in ("Y-DEC", "A-DEC") else cell.start_time.to_pydatetime()
    if isinstance(cell, decimal.Decimal):
        return format(cell, "f")
    is_known = isinstance(cell, int | float | datetime.date | datetime.time | datetime.timedelta)
    return cell if is_known else str(cell)


def _is_pandas(X: Any) -> bool:
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def _labels(X: Any) -> list[Any] | None:
    """Return the names of a frame's columns, or None if `X` is no frame."""
    if len(getattr(X, "shape", ())) != 2 or not (_is_pandas(X) or hasattr(X, "__arrow_c_stream__")):
        return None
    is_of_pyarrow = type(X).__module__.startswith("pyarrow")
    return list(X.column_names if is_of_pyarrow else X.columns)


def _groups(X: Any) -> list[tuple[int, object]]:
    """Return runs of columns that the native module takes at once, each with its width."""
    if _is_pandas(X):
        return [(1, _of_pandas(column)) for _, column in X.items()]
    if not isinstance(X, np.ndarray):
        return [(X.shape[1], X)]
    if _are_numbers(X):
        return [(X.shape[1], _numbers(X))]
    return [(1, _of_cells(column)) for column in X.T]


def _are_numbers(array: Array) -> bool:
    return array.dtype.kind in "fb" or (array.dtype.kind in "iu" and array.dtype != np.uint64)


def _numbers(array: Array) -> Array:
    is_native = array.dtype in (np.float64, np.float32, np.int64)
    return np.require(array, None if is_native else np.float64, "A")


def _of_cells(cells: Sequence[Any] | Array) -> Coded:
    return Coded(np.arange(len(cells), dtype=np.int64), [*map(_value, cells)])


def _of_pandas(column: Any) -> object:
    if hasattr(column.dtype, "pyarrow_dtype"):
        return sys.modules["pyarrow"].table({"cells": column})
    if column.dtype.kind == "f":
        precision = np.float32 if column.dtype.itemsize == 4 else np.float64
        return _numbers(column.to_numpy(precision, na_value=np.nan)[:, np.newaxis])
    if column.dtype.kind == "i" and isinstance(column.dtype, np.dtype):
        return _numbers(column.to_numpy()[:, np.newaxis])
    are_categories = column.dtype == "category"
    if are_categories:
        codes, levels = column.cat.codes, column.cat.categories
    else:
        codes, levels = column.factorize()
    zone = getattr(levels.dtype, "tz", None)
    cells = levels.to_numpy() if levels.dtype.kind == "f" else levels
    return Coded(
        np.asarray(codes, np.int64),
        [*map(_value, cells)],
        are_categories,
        are_strings=zone is None and all(isinstance(cell, str) for cell in cells),
        zone=zone and str(zone),
    )
