"""What an estimator knows that its native model does not, as text for the model's file."""

import ast
import json
from typing import Any

import numpy as np

KEY = "python_estimator"
#: These say how one call was run. A file does not depend on them, and must not set them.
OF_THE_CALL = ("n_jobs", "verbose", "checkpoint", "resume")
FACTS = ("scores_", "notes_", "candidates_")


def of(estimator: Any) -> str:
    """Return its parameters, labels, columns and scores."""
    parameters = {name: _spelt(value) for name, value in estimator.get_params().items()}
    classes = getattr(estimator, "classes_", None)
    memory = {
        "family": estimator._family,
        "parameters": {name: text for name, text in parameters.items() if name not in OF_THE_CALL},
        "labels": None if classes is None else _spelt(classes),
        "dtype": None if classes is None else classes.dtype.str,
        "columns": [estimator._names or None, hasattr(estimator, "feature_names_in_")],
        "facts": {name: getattr(estimator, name) for name in FACTS if hasattr(estimator, name)},
    }
    return json.dumps({KEY: memory})


def read(text: str | None) -> dict[str, Any]:
    """Return what `of` wrote, with its values made again. Any other text gives nothing."""
    if not (text or "").startswith(f'{{"{KEY}"'):
        return {}
    memory: dict[str, Any] = json.loads(text or "")[KEY]
    memory["parameters"] = {
        name: ast.literal_eval(value)
        for name, value in memory["parameters"].items()
        if value is not None and name not in OF_THE_CALL
    }
    if memory["labels"] is not None:
        memory["classes"] = np.array(ast.literal_eval(memory["labels"]), memory["dtype"])
    memory["facts"] = {name: value for name, value in memory["facts"].items() if name in FACTS}
    return memory


def _spelt(value: Any) -> str | None:
    """Return a literal, which is read without running code; None for a value that has none."""
    text = repr(_plain(value))
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return None
    return text


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        return value.astype(str).tolist()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    is_list = isinstance(value, list | range) or np.ndim(value) == 1
    return [*map(_plain, value)] if is_list else value
