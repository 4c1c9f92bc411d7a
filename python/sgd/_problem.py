"""What a fit is given: rows, targets and weights, with the arguments that name their columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from ._data import Array, Coded, Columns, are_labels, durations, plain, text, unmasked

ROLES_OF_ONE = ("group", "time", "offset", "exposure")
ROLES_OF_MANY = ("categorical", "numeric", "text", "ignore")


def listed(value: Any) -> list[Any] | None:
    """Return one value or several as a list."""
    if value is None:
        return None
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [*map(plain, values)]


def in_seconds(values: Any) -> Any:
    """Return durations as seconds, and anything else as it is."""
    spans = durations(values)
    return values if spans is None else spans / np.timedelta64(1, "s")


def targets(y: Any) -> Array | Coded:
    """Return a regression's target. Durations stay so, for the model to know their unit."""
    seconds, spans = numbers(y, "y"), durations(y)
    return seconds if spans is None else Coded(np.arange(len(spans)), [*spans.tolist()])


def numbers(values: Any, name: str) -> Array:
    """Return finite numbers, one for each row."""
    array: Array = check_array(
        in_seconds(unmasked(values)), dtype=np.float64, ensure_2d=False, input_name=name
    )
    if name == "y":
        array = column_or_1d(array, warn=True)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one dimension, but its shape is {array.shape}")
    return np.require(array, requirements="A")


def weights(sample_weight: Any) -> Array | None:
    """Return the rows' weights, if they have any."""
    return None if sample_weight is None else numbers(sample_weight, "sample_weight")


def triple(eval_set: Any) -> tuple[Any, Any, Any]:
    """Return the rows, targets and any weights of a tuple, which may be alone in a list."""
    if isinstance(eval_set, list) and len(eval_set) == 1:
        (eval_set,) = eval_set
    if not isinstance(eval_set, tuple | list) or len(eval_set) not in (2, 3):
        raise TypeError("eval_set must be one (X, y), or one (X, y, sample_weight)")
    return eval_set[0], eval_set[1], eval_set[2] if len(eval_set) == 3 else None


def spelt_out(y: Any) -> list[str]:
    """Return each row's label, from a column of classes."""
    return [y.values[code] for code in y.codes]


def add_monotone(arguments: dict[str, Any], names: list[str]) -> None:
    """Spell the monotone columns as the command takes them, where X has these names."""
    given = arguments.get("monotone")
    if given is None:
        return
    if isinstance(given, str):
        arguments["monotone"] = given.split(",")
        return
    by_place: dict[Any, str] = dict(enumerate(names))
    ways = {1: "up", -1: "down"}
    pairs = given.items() if isinstance(given, dict) else enumerate(given)
    arguments["monotone"] = [
        f"{by_place.get(column, column)}={ways.get(way, way)}" for column, way in pairs if way != 0
    ]


def labels(y: Any) -> tuple[Array, Coded]:
    """Return the sorted classes, and the column that spells each row's."""
    y = column_or_1d(unmasked(y), warn=True)
    if y.dtype == object and not all(map(text, y)):
        raise ValueError("y has missing labels; leave those rows out")
    check_classification_targets(check_array(y, dtype=None, ensure_2d=False, input_name="y"))
    classes, codes = np.unique(y, return_inverse=True)
    spelt = [text(label).strip() for label in classes]
    if not all(spelt) or len(set(spelt)) < len(spelt):
        raise ValueError("y has labels that are blank, or that differ only by spaces round them")
    return classes, Coded(codes.astype(np.int64), spelt, True)


def class_factors(class_weight: dict[Any, float], classes: Any) -> dict[str, float]:
    """Return each class's weight, under its spelling."""
    factors = compute_class_weight(class_weight, classes=classes, y=classes)
    if not (np.isfinite(factors).all() and factors.min() >= 0 and factors.any()):
        raise ValueError("class_weight must hold finite numbers from 0 up, not all of them 0")
    return {text(label).strip(): factor for label, factor in zip(classes, factors, strict=True)}


def add_roles(
    columns: Columns,
    arguments: dict[str, Any],
    name: Any,
    y: Array | Coded,
    sample_weight: Any = None,
) -> None:
    """Add the target and any weights to the columns, and put names in the arguments."""
    for role in ROLES_OF_MANY:
        arguments[role] = [
            columns.name(role, column) for column in listed(arguments.get(role)) or []
        ]
    for role in ROLES_OF_ONE:
        if arguments.get(role) is not None:
            arguments[role] = columns.name(role, arguments[role])
    for marks in ("missing", "not_missing"):
        arguments[marks] = [*map(str, listed(arguments.get(marks)) or [])]

    add_monotone(arguments, columns.names)
    arguments["plain_numbers"] = not columns.is_frame

    rows = np.broadcast_to(0, columns.rows)
    check_consistent_length(rows, y.codes if isinstance(y, Coded) else y)
    arguments["target"] = columns.add(name if isinstance(name, str) and name.strip() else "y", y)
    arguments["task"] = "classification" if are_labels(y) else "regression"
    if are_labels(y):
        arguments["categorical"].append(arguments["target"])
    if sample_weight is not None:
        cells = numbers(sample_weight, "sample_weight")
        if len(cells) != columns.rows:
            raise ValueError(f"sample_weight has {len(cells)} rows, but X has {columns.rows}")
        arguments["weights"] = columns.add("sample_weight", cells)
