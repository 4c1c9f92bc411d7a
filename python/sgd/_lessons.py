"""What is there to teach with: the theorems on your own data, races of optimizers, and MNIST."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _problem, _sgd
from ._data import Array, Columns
from ._display import Picture, Table
from ._estimator import warned
from ._minimize import Rule, native_rule
from ._problem import listed

KINDS = {"optimizer": str, "schedule": str, "sampling": str, "step": int, "gradients": int}


class Theory:
    """What the theorems promise on some data, and what the methods do there.

    `constants`, `guaranteed_step`, `largest_stable_step`, `solution`, `curves` and `findings` are
    as in the command's JSON. `table` has a row for each iterate of each curve.
    """

    def __init__(self, found: dict[str, Any], report: _sgd.Report, drawing: _sgd.Drawing) -> None:
        self._drawing = drawing
        self.solution: Array = np.array(found["solution"])
        self.constants: dict[str, float] = found["constants"]
        self.guaranteed_step: float = found["guaranteed_step"]
        self.largest_stable_step: float | None = found["largest_stable_step"]
        self.curves: list[dict[str, Any]] = found["curves"]
        self.findings: list[str] = found["findings"]
        self.report = report
        self.table = Table.of_records(
            [
                {
                    name: curve[name]
                    for name in (
                        "optimizer",
                        "learning_rate",
                        "schedule",
                        "batch_size",
                        "sampling",
                        "measure",
                    )
                }
                | {
                    name: curve[name][i]
                    for name in (
                        "k",
                        "mean_gap",
                        "standard_error",
                        "exact_gap",
                        "bound",
                        "gradients",
                    )
                }
                for curve in self.curves
                for i in range(len(curve["k"]))
            ]
        )

    def picture(self, title: str | None = None) -> Picture:
        """Draw the runs beside their bounds."""
        return Picture(self._drawing, title)

    def __repr__(self) -> str:
        return "\n".join([repr(self.constants), *self.findings])

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def theory(
    X: Any,
    y: Any,
    *,
    optimizer: str | Sequence[str] | None = None,
    lr: float | Sequence[float] | None = None,
    schedule: str | Sequence[str] | None = None,
    batch_size: int | Sequence[int] | None = None,
    sampling: str | Sequence[str] | None = None,
    average: bool = False,
    loss: str | None = None,
    l2: float | None = None,
    l1: float | None = None,
    standardize: bool = True,
    measure: str | None = None,
    axis: str | None = None,
    steps: int | None = None,
    runs: int | None = None,
    random_state: int | None = None,
) -> Theory:
    """Check convergence theorems on the regression of y on X, as `sgd theory` does.

    The `loss` is "squared", or "logistic" for two classes, with a ridge `l2` and a lasso `l1`.
    There is a curve for each combination of `optimizer`, `lr`, `schedule`, `sampling` and
    `batch_size`. Each is the mean of so many `runs` of so many `steps`. None suits the data.
    `measure` is "gap" or "distance", and `axis` is "steps" or "gradients".
    """
    lists = {"optimizer": optimizer, "lr": lr, "schedule": schedule, "batch_size": batch_size}
    arguments = {name: listed(value) for name, value in {**lists, "sampling": sampling}.items()}
    counts = {"steps": steps, "runs": runs, "random_state": random_state}
    problem = {"loss": loss, "l2": l2, "l1": l1, "standardize": standardize}
    shown = {"average": average, "measure": measure, "axis": axis}
    columns = Columns(X)
    target = _problem.labels(y)[1] if loss == "logistic" else _problem.numbers(y, "y")
    _problem.add_roles(columns, arguments, getattr(y, "name", None), target)
    text, report, drawing = _sgd.theory(
        {**arguments, **counts, **problem, **shown}, columns.native()
    )
    found = json.loads(text)
    return warned((Theory(found, report, drawing), found["warnings"]))


class Race:
    """Runs from one start. `table` has every path, and `standings` each run's end.

    After `lr="best"`, `sweep` has the loss at every learning rate that was tried.
    """

    def __init__(self, race: _sgd.Race) -> None:
        self._race = race
        self._sweep = race.sweep()
        self.table = Table.of_csv(race.csv(), KINDS)
        self.sweep = Table.of_csv(self._sweep[0], KINDS) if self._sweep else None
        is_last = np.append(self.table["step"][1:] == 0, True)
        self.standings = Table((name, cells[is_last]) for name, cells in self.table.items())
        self.standings["ending"] = np.array(race.endings())

    def picture(self, title: str | None = None) -> Picture:
        """Draw the paths on the function's contours, beside the gaps."""
        return Picture(self._race.drawing(), title)

    def animation(self, title: str | None = None) -> Picture:
        """Draw the same, step by step."""
        return Picture(self._race.drawing(), title, "gif")

    def sweep_picture(self, title: str | None = None) -> Picture:
        """Draw the loss against the learning rate."""
        if self._sweep is None:
            raise ValueError('this race has no sweep; run it with lr="best"')
        return Picture(self._sweep[1], title)

    def __repr__(self) -> str:
        return repr(self.standings)

    def _repr_html_(self) -> str:
        return self.picture()._repr_html_() + self.standings._repr_html_()


def race(
    function: str | None = None,
    *,
    optimizer: str | Rule | Sequence[str | Rule] | None = None,
    lr: float | str | Sequence[float | str] | None = None,
    schedule: str | Sequence[str] | None = None,
    sampling: str | Sequence[str] | None = None,
    average: bool = False,
    axis: str | None = None,
    noise: float | None = None,
    start: float | Sequence[float] | None = None,
    dim: int | None = None,
    steps: int | None = None,
    runs: int | None = None,
    batch_size: int | None = None,
    random_state: int | None = None,
) -> Race:
    """Race each combination of `optimizer`, `lr`, `schedule` and `sampling`, as `toy` does.

    `function` is "bowl", "line", "valley", "rosenbrock", "saddle", "double-well", "rippled", or a
    formula in x and y such as "x^2 + 10y^2". `noise` is added to its exact gradient, and `runs`
    averages so many. `lr="best"` gives each optimizer its best. `axis="gradients"` counts those in
    place of steps. A run that diverges is a result, and no error.

    An optimizer may be your own `step(x, g, alpha, state)`, which returns the next x. `state` is a
    dict that starts empty in each run.
    """
    optimizers = listed(optimizer) or []
    rules = [(place, *native_rule(own)) for place, own in enumerate(optimizers) if callable(own)]
    names = [name for name in optimizers if not callable(name)]
    lists = {"lr": lr, "schedule": schedule, "sampling": sampling, "start": start}
    arguments = {name: listed(value) for name, value in lists.items()} | {"optimizer": names}
    counts = {"dim": dim, "steps": steps, "runs": runs, "batch_size": batch_size}
    others = {"function": function, "noise": noise, "random_state": random_state}
    shown = {"average": average, "axis": axis}
    return Race(_sgd.race({**arguments, **counts, **others, **shown}, rules))


def mnist() -> tuple[Array, Array, Array, Array]:
    """Return MNIST's training images, their labels, its test images and theirs.

    The images are bytes, of count × 28 × 28. They are built in, so nothing is downloaded. MNIST is
    by Y. LeCun, C. Cortes and C. J. C. Burges.
    """
    (images, labels), (test_images, test_labels) = _sgd.mnist()
    return images.reshape(-1, 28, 28), labels, test_images.reshape(-1, 28, 28), test_labels
