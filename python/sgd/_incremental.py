"""Learning from one batch after another."""

import json
from typing import Any

import numpy as np

from . import _problem, _sgd
from ._data import text
from ._estimator import Estimator, Self


class Incremental(Estimator):
    """An estimator that has `partial_fit`."""

    def partial_fit(
        self: Self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Make one pass over some more rows, from where `fit` or the last call left off.

        The first batch fixes the columns, with their categories and words. `classes` lists all the
        labels that will come, and is needed if that batch lacks some.
        """
        if getattr(self, "class_weight", None) is not None:
            raise ValueError("partial_fit takes no class_weight; give sample_weight")
        for name in ("checkpoint", "resume", "stop_after"):
            if getattr(self, name, None) is not None:
                raise ValueError(f"partial_fit takes no {name}; a pickle keeps its state")
        weights = _problem.weights(sample_weight)
        if not self.__sklearn_is_fitted__():
            _start(self, X, y, classes, weights)
            return self
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes is {classes!r}, but the model's are {self.classes_!r}")
        if hasattr(self, "classes_") and len(unknown := np.setdiff1d(y, self.classes_)):
            raise ValueError(f"y has the label {unknown[0]!r}; list it in the first call's classes")
        earlier = self._run or self._model
        self._run = _sgd.Run.after(earlier, self._labelled_rows(X, y), weights, self._threads())
        self._model = self._run.model()
        self._description |= {"statistics": None, "errors": None}
        self.__dict__.pop("scores_", None)
        return self


def _start(estimator: Estimator, X: Any, y: Any, classes: Any, weights: Any) -> None:
    arguments = estimator._arguments()
    arguments["is_sample"] = True
    own, targets = estimator._targets(y)
    classes = own if own is None or classes is None else np.unique(classes)
    if classes is not None and len(classes) < 2:
        raise ValueError(
            "y holds only one class; give the first call all the classes that will come"
        )
    arguments |= estimator._about_classes(classes)
    spelt = None if classes is None else [text(label).strip() for label in classes]
    rows, columns = estimator._training_rows(X, arguments, getattr(y, "name", None), targets, None)
    run, facts = _sgd.Run.start(
        estimator._family, arguments, rows, spelt, weights, estimator._threads()
    )
    names = columns.names[: columns.names.index(arguments["target"])] if columns else None
    estimator._adopt(run.model(), names, bool(columns and columns.has_names), classes)
    estimator._run = run
    estimator._tell(json.loads(facts))
