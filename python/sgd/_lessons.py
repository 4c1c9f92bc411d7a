"""What is there to teach with: the theorems on your own data, races of optimizers, and MNIST."""

import csv
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _problem, _sgd
from ._data import Array, Columns
from ._display import Picture, Table
from ._estimator import warned
from ._problem import listed


class Theory:
    """What the thesis's theorems promise on some data, and what SGD does there.

    `constants`, `guaranteed_step`, `largest_stable_step`, `curves` and `findings` are as in the
    command's JSON. `table` has a row for each iterate of each curve, and `report` the charts.
    """

    def __init__(self, found: dict[str, Any], report: _sgd.Report) -> None:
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
                    for name in ("optimizer", "learning_rate", "schedule", "batch_size")
                }
                | {
                    name: curve[name][i]
                    for name in ("k", "mean_gap", "standard_error", "exact_gap", "bound")
                }
                for curve in self.curves
                for i in range(len(curve["k"]))
            ]
        )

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
    steps: int | None = None,
    runs: int | None = None,
    random_state: int | None = None,
) -> Theory:
    """Check the convergence theorems for plain SGD on the least squares of y on X.

    There is a curve for each combination of `optimizer`, `lr`, `schedule` ("fixed" or "decreasing")
    and `batch_size`. Each is the mean of so many `runs` of so many `steps`. None suits the data.
    Only plain SGD, the default optimizer, has a bound.
    """
    lists = {"optimizer": optimizer, "lr": lr, "schedule": schedule, "batch_size": batch_size}
    arguments = {name: listed(value) for name, value in lists.items()}
    counts = {"steps": steps, "runs": runs, "random_state": random_state}
    columns = Columns(X)
    _problem.add_roles(columns, arguments, getattr(y, "name", None), _problem.numbers(y, "y"))
    text, report = _sgd.theory(arguments | counts, columns.native())
    found = json.loads(text)
    return warned((Theory(found, report), found["warnings"]))


class Race:
    """Runs from one start. `table` has every path, and `standings` each run's end."""

    def __init__(self, race: _sgd.Race) -> None:
        self._race = race
        header, *rows = csv.reader(race.csv().decode().splitlines())
        self.table = Table()
        for name, cells in zip(header, zip(*rows, strict=True), strict=True):
            kind = {"optimizer": str, "schedule": str, "step": int}.get(name, float)
            self.table[name] = np.array([kind(cell or "nan") for cell in cells])
        is_last = np.append(self.table["step"][1:] == 0, True)
        self.standings = Table((name, cells[is_last]) for name, cells in self.table.items())
        self.standings["ending"] = np.array(race.endings())

    def picture(self) -> Picture:
        """Draw the paths on the function's contours, beside the values."""
        return Picture(self._race.png(), "png")

    def animation(self) -> Picture:
        """Draw the same, step by step."""
        return Picture(self._race.gif(), "gif")

    def __repr__(self) -> str:
        return repr(self.standings)

    def _repr_html_(self) -> str:
        return self.picture()._repr_html_() + self.standings._repr_html_()


def race(
    function: str | None = None,
    *,
    optimizer: str | Sequence[str] | None = None,
    lr: float | Sequence[float] | None = None,
    schedule: str | Sequence[str] | None = None,
    noise: float | None = None,
    start: float | Sequence[float] | None = None,
    dim: int | None = None,
    steps: int | None = None,
    runs: int | None = None,
    batch_size: int | None = None,
    random_state: int | None = None,
) -> Race:
    """Race each combination of `optimizer`, `lr` and `schedule`, as the `toy` command does.

    `function` is "bowl", "valley", "rosenbrock", "saddle", "double-well", "rippled", or a formula
    in x and y such as "x^2 + 10y^2". `noise` is added to its exact gradient, and `runs` averages
    so many. A run that diverges is a result, and no error.
    """
    lists = {"optimizer": optimizer, "lr": lr, "schedule": schedule, "start": start}
    arguments = {name: listed(value) for name, value in lists.items()}
    counts = {"dim": dim, "steps": steps, "runs": runs, "batch_size": batch_size}
    others = {"function": function, "noise": noise, "random_state": random_state}
    return Race(_sgd.race({**arguments, **counts, **others}))


def mnist() -> tuple[Array, Array, Array, Array]:
    """Return MNIST's training images, their labels, its test images and theirs.

    The images are bytes, of count × 28 × 28. They are built in, so nothing is downloaded. MNIST is
    by Y. LeCun, C. Cortes and C. J. C. Burges.
    """
    (images, labels), (test_images, test_labels) = _sgd.mnist()
    return images.reshape(-1, 28, 28), labels, test_images.reshape(-1, 28, 28), test_labels
