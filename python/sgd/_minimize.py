"""Any optimizer on your own objective, and your own rule on any objective."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from . import _sgd
from ._data import Array, plain
from ._display import Picture
from ._errors import OptionError
from ._estimator import SgdWarning

Objective: TypeAlias = Callable[[Array, Array], tuple[Any, Any]]
Rule: TypeAlias = Callable[[Array, Array, float, dict[str, Any]], Any]
FlatStep: TypeAlias = Callable[[Array, Array, float], Array]
Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Minimum:
    """Where `minimize` ended.

    `x` has the shape of x0, and `fun` is the loss of all the terms there, with any penalty.
    `history` has the loss that each step saw before it moved, and `gradients` the gradients of
    single terms that the run had cost after it. `lr` is the first learning rate.
    """

    x: Array
    fun: float
    stop_reason: str
    optimizer: str
    lr: float
    history: Array = field(repr=False)
    gradients: Array = field(repr=False)

    def picture(self, title: str | None = None) -> Picture:
        """Draw the history."""
        usual = f"{self.optimizer}, learning rate {self.lr:.3g}"
        return Picture(_sgd.Drawing.of_losses(usual, self.history.tolist()), title)


def minimize(
    fun: Objective,
    x0: Any,
    terms: int = 1,
    optimizer: str | Rule = "sgd",
    lr: float | None = None,
    steps: int = 1000,
    batch_size: int = 1,
    seed: int = 0,
    *,
    schedule: str | None = None,
    sampling: str | None = None,
    average: bool = False,
    l1: Any = None,
    tolerance: float | None = None,
    smoothness: Any = None,
) -> Minimum:
    """Minimise the mean of so many `terms`, starting from `x0`, which may have any shape.

    Parameters
    ----------
    fun : callable
        `fun(x, rows)` returns the mean loss of the terms whose numbers are in the array `rows`,
        and its gradient in the shape of x. A function that is no sum has one term.
    optimizer : str or callable
        A name, such as "saga" or "adam:beta2=0.99", or your own `step(x, g, alpha, state)`. That
        returns the next x, and `state` is a dict of its own, which starts empty.
    lr, schedule
        The first learning rate, and "fixed", "decreasing", "step", "cosine" or "sqrt". A given
        rate stays fixed by default. With none, it suits the curvature at x0, and falls along a
        cosine if a fixed one would never settle.
    batch_size, sampling
        The terms in a step, and "replacement", "reshuffle", "importance" or "full". A batch of all
        the terms is full. Importance sampling needs `smoothness`, each term's largest curvature.
    average : bool
        Returns Polyak's average of the second half of the run.
    l1 : float or array
        Adds Σ l1·|x|, by the proximal step of "sgd", "saga", "svrg" or "fista".
    tolerance : float
        Stops once the norm of the full gradient is at most this.

    >>> minimize(lambda x, rows: ((x - 3) @ (x - 3), 2 * (x - 3)), [0.0, 1.0]).x.round(6)
    array([3., 3.])
    """
    start = _numbers(x0, "x0")
    if start.size == 0 or not np.isfinite(start).all():
        raise OptionError("x0 must hold at least one number, and only finite ones", "x0")
    counts = {"terms": terms, "steps": steps, "batch_size": batch_size, "seed": seed}
    choices = {"lr": lr, "schedule": schedule, "sampling": sampling, "tolerance": tolerance}
    arguments = {name: plain(value) for name, value in {**counts, **choices}.items()} | {
        "optimizer": None if callable(optimizer) else optimizer,
        "average": average,
        "outputs": len(start) if start.ndim > 1 else 1,
        "l1": _weights(l1, start.shape, "l1"),
        "smoothness": _weights(smoothness, (terms,), "smoothness"),
    }
    rule = native_rule(optimizer, start.shape) if callable(optimizer) else None
    objective = _flat_objective(fun, start.shape, terms)
    fields, why = _sgd.minimize(objective, start.ravel().tolist(), arguments, rule)
    if fields["stop_reason"] == "not_finite_at_start":
        raise ValueError(f"{why}; give another x0")
    if fields["stop_reason"] not in ("budget", "converged"):
        remedy = f"; give an lr below {fields['lr']:g}" * (fields["stop_reason"] == "diverged")
        warnings.warn(f"the run stopped because {why}{remedy}", SgdWarning, stacklevel=2)
    return Minimum(**fields | {"x": fields["x"].reshape(start.shape)})


def native_rule(step: Rule, shape: Shape | None = None) -> tuple[str, Callable[[], FlatStep]]:
    """Return a rule's name, and what begins a run of it on flat vectors."""
    name = getattr(step, "__name__", type(step).__name__)

    def begin() -> FlatStep:
        state: dict[str, Any] = {}

        def flat_step(x: Array, g: Array, alpha: float) -> Array:
            own = x.shape if shape is None else shape
            # A gradient that is already undefined is not the rule's fault.
            inputs = np.append(x, g)
            moved = step(x.reshape(own), g.reshape(own), alpha, state)
            return _checked(moved, own, f"the next x from {name}", inputs)

        return flat_step

    return name, begin


def _flat_objective(
    fun: Objective, shape: Shape, terms: int
) -> Callable[[Array, Array | None], tuple[float, Array]]:
    def evaluate(x: Array, rows: Array | None) -> tuple[float, Array]:
        returned = fun(x.reshape(shape).copy(), np.arange(terms) if rows is None else rows)
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            kind = type(returned).__name__
            raise TypeError(f"fun must return a pair, the loss and its gradient, but gave a {kind}")
        loss = float(_checked(returned[0], (), "the loss from fun", x)[0])
        # Where the loss is infinite, a line search turns back and uses no gradient.
        inputs = x if np.isfinite(loss) else np.array([loss])
        return loss, _checked(returned[1], shape, "the gradient from fun", inputs)

    return evaluate


def _checked(value: Any, shape: Shape, what: str, inputs: Array) -> Array:
    """Return a flat array. It must have this shape, and no NaN unless its inputs are not finite."""
    array = _numbers(value, what)
    if array.shape != shape and not array.size == 1 == np.prod(shape):
        raise ValueError(f"{what} has the shape {array.shape}, but must have the shape {shape}")
    if np.isnan(array).any() and np.isfinite(inputs).all():
        point = np.array2string(
            inputs[: max(int(np.prod(shape)), 1) if shape else None], threshold=8
        )
        raise ValueError(
            f"{what} has a NaN at x = {point}; if it is not defined there, try a smaller lr"
        )
    return array.ravel()


def _numbers(value: Any, what: str) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{what} must hold real numbers, but is {value!r:.60}")
    return array.astype(np.float64)


def _weights(value: Any, shape: Shape, name: str) -> list[float] | None:
    """Return a number for each place of this shape, or None if they are all 0."""
    array = _numbers(0 if value is None else value, name)
    if array.shape not in ((), shape) or not (np.isfinite(array) & (array >= 0)).all():
        raise OptionError(f"{name} must be a number from 0 up, or such numbers in {shape}", name)
    return [*map(float, np.broadcast_to(array, shape).ravel())] if array.any() else None
