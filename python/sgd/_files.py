"""Opening model files and folders of pictures."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import _memory, _sgd
from ._auto import FAMILIES
from ._data import Array, positional_names, text
from ._estimator import warned
from ._tasks import Classifier, Regressor


def load(path: str | PathLike[str]) -> Regressor | Classifier:
    """Open a model that `save` or the `sgd` command wrote, as a fitted estimator.

    It runs no code from the file. A model of the command's has the default parameters, and
    `settings_` has those that made it.
    """
    Path(path).stat()
    model = _sgd.load(path)
    description = json.loads(model.describe())
    memory = _memory.read(description["metadata"])
    labels = description["classes"]
    estimator = FAMILIES[memory.get("family", description["family"])][bool(labels)]()
    estimator.set_params(**memory.get("parameters", {}))
    classes = memory.get("classes", _classes(labels)) if labels else None
    names, has_names = memory.get("columns") or _columns(description)
    estimator._adopt(model, names, has_names, classes)
    estimator.__dict__.update(memory.get("facts", {}))
    return estimator


def pictures(
    folder: str | PathLike[str], size: int | tuple[int, int] | None = None
) -> tuple[Array, Array]:
    """Return the images and labels of a folder with a folder of PNG or JPEG files for each class.

    They are stretched to a `size`, which is a side or (height, width). By default it is their
    usual size, with at most 64 pixels a side. Unless all are grey, a last axis has their colours.
    """
    sides = (size, size) if isinstance(size, int) else size
    images, labels = warned(_sgd.pictures(folder, sides))
    return images[..., 0] if images.shape[-1] == 1 else images, np.array(labels)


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
