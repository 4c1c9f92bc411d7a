"""Arrays and frames as the native module takes them: numbers in place, and all else as text."""

import datetime
import numbers
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

Array = NDArray[Any]

#: Larger whole numbers differ from their nearest float, so they go as text.
LARGEST_EXACT = 2**53


class Texts(NamedTuple):
    """A column as each row's place among some texts. Any other place is missing."""

    codes: Array
    texts: list[str]
    are_categories: bool = False


class Columns:
    """A table, as groups of named columns that are each a matrix or `Texts`."""

    def __init__(self, X: Any) -> None:
        self.cells: list[Array | Texts]
        self.has_names = False
        if library := _frame_library(X):
            check_array(np.broadcast_to(0.0, X.shape), ensure_all_finite=False, input_name="X")
            is_pandas = library == "pandas"
            self.cells = (
                [_of_pandas(c) for _, c in X.items()] if is_pandas else [*map(_of_polars, X)]
            )
            self.has_names = any(isinstance(name, str) for name in X.columns)
        else:
            # Numbers and texts in one list of lists must not all become text.
            dtype = object if isinstance(X, list | tuple) else None
            X = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
            self.cells = [_numbers(X)] if _are_numbers(X) else [*map(_of_array, X.T)]
        self.rows: int = X.shape[0]
        self.names = [*map(str, X.columns)] if self.has_names else positional_names(X.shape[1])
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

    def add(self, name: str, cells: Array | Texts) -> str:
        """Add a column under a name like this that is still free, and return that name."""
        while name in self.names:
            name += "_"
        self.names.append(name)
        self.cells.append(cells if isinstance(cells, Texts) else cells[:, np.newaxis])
        return name

    def native(self) -> list[tuple[list[str], Array | Texts]]:
        """Return each group's names and cells."""
        groups, first = [], 0
        for cells in self.cells:
            width = 1 if isinstance(cells, Texts) else cells.shape[1]
            groups.append((self.names[first : first + width], cells))
            first += width
        return groups


def positional_names(count: int) -> list[str]:
    """Return the names that an array's columns get, in a model's file too."""
    return [f"x{index}" for index in range(count)]


def without_column(X: Any, name: str) -> tuple[Any, Any]:
    """Return a frame without one of its columns, and that column; or else `X` and None."""
    if _frame_library(X) is None or name not in X.columns:
        return X, None
    return X[[other for other in X.columns if other != name]], X[name]


def rows_of(table: Any, is_wanted: Array) -> Any:
    """Return some rows of a frame, a series or an array."""
    return (
        table.filter(is_wanted) if type(table).__module__.startswith("polars") else table[is_wanted]
    )


def pixels(X: Any) -> Array:
    """Return images as bytes, or as single precision."""
    images: Array = check_array(X, dtype=[np.float32, np.uint8], allow_nd=True, input_name="X")
    return np.require(images, requirements="A")


def text(cell: Any) -> str:
    """Spell a cell as a file would. A missing one is empty."""
    if isinstance(cell, str):
        return str(cell)
    pandas = sys.modules.get("pandas")
    if cell is None or (pandas is not None and cell is pandas.NA):
        return ""
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return text(np.timedelta64(cell) / np.timedelta64(1, "s"))
    if isinstance(cell, Iterable | complex):
        kind = type(cell).__name__
        raise TypeError(
            f"each cell of the argument must be a string, a date or a real number, not {kind!r}"
        )
    return str(cell) if cell == cell else ""


def _frame_library(X: Any) -> str | None:
    for library in ("pandas", "polars"):
        if library in sys.modules and isinstance(X, sys.modules[library].DataFrame):
            return library
    return None


def _are_numbers(array: Array) -> bool:
    if array.dtype.kind in "iu":
        return bool(array.min() >= -LARGEST_EXACT and array.max() <= LARGEST_EXACT)
    return array.dtype.kind in "fb"


def _numbers(array: Array) -> Array:
    is_native = array.dtype in (np.float64, np.float32, np.int64)
    return np.require(array, None if is_native else np.float64, "A")


def _texts(cells: Sequence[Any] | Array, are_categories: bool = False) -> Texts:
    return Texts(np.arange(len(cells), dtype=np.int64), [*map(text, cells)], are_categories)


def _of_array(column: Array) -> Array | Texts:
    return _numbers(column[:, np.newaxis]) if _are_numbers(column) else _texts(column)


def _of_pandas(column: Any) -> Array | Texts:
    if column.dtype.kind == "f" and not isinstance(column.dtype, np.dtype):
        return _of_array(column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.kind in "iuf" and isinstance(column.dtype, np.dtype):
        return _of_array(column.to_numpy())
    codes, levels = column.factorize()
    return Texts(codes.astype(np.int64), [*map(text, levels)], column.dtype == "category")


def _of_polars(column: Any) -> Array | Texts:
    polars = sys.modules["polars"]
    if column.dtype.is_float() or (column.dtype.is_integer() and not column.has_nulls()):
        return _of_array(column.to_numpy())
    return _texts(column.to_list(), column.dtype in (polars.Categorical, polars.Enum))
