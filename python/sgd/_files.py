"""Opening model files."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import _sgd
from ._boost import BoostClassifier, BoostRegressor
from ._data import Array, positional_names, text
from ._estimator import Classifier, Regressor
from ._linear import LinearClassifier, LinearRegressor
from ._net import NetClassifier, NetRegressor

FAMILIES: dict[str, tuple[type[Regressor], type[Classifier]]] = {
    "linear": (LinearRegressor, LinearClassifier),
    "boost": (BoostRegressor, BoostClassifier),
    "net": (NetRegressor, NetClassifier),
}


def load(path: str | PathLike[str]) -> Regressor | Classifier:
    """Open a model that `save` or the `sgd` command wrote, as a fitted estimator.

    It runs no code from the file. The estimator's parameters are the defaults, and `settings_` has
    those that made the model. An array must have the columns of any `feature_names_in_`.
    """
    Path(path).stat()
    model = _sgd.load(path)
    description = json.loads(model.describe())
    regressor, classifier = FAMILIES[description["family"]]
    labels = description["classes"]
    estimator = classifier() if labels else regressor()
    estimator._adopt(model, *_columns(description), _classes(labels) if labels else None)
    return estimator


def _columns(description: dict[str, Any]) -> tuple[list[str] | None, bool]:
    """Return the names of a table's columns, and whether they are the user's own."""
    table = description["layout"].get("table")
    if table is None:
        return None, False
    if table["headerless_width"]:
        others = sorted(set(range(table["headerless_width"])) - {table["target"]["position"]})
        return [f"column {place + 1}" for place in others], False
    places = {name: position for name, position, _ in description["columns"]}
    # An array's target was put after its last column.
    of_array = positional_names(table["target"]["position"])
    if of_array and all(of_array[place : place + 1] == [name] for name, place in places.items()):
        return of_array, False
    return sorted(places, key=places.__getitem__), True


def _classes(labels: list[str]) -> Array:
    """Return the sorted labels, in the simplest type that spells them as the file does."""
    if labels == ["False", "True"]:
        return np.array([False, True])
    for kind in (np.int64, np.float64):
        try:
            classes = np.array(labels).astype(kind)
        except (ValueError, OverflowError):
            continue
        if [*map(text, classes)] == labels:
            return np.sort(classes)
    return np.array(sorted(labels), dtype=object)
