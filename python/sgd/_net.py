"""Neural networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from textwrap import indent
from typing import Any

from . import _sgd
from ._docs import SHARED_DOC
from ._incremental import Incremental
from ._problem import listed
from ._tasks import Classifier, Regressor

DOC = f"""

The defaults after `recipe` are for a table. A recipe that is named has its own.

Parameters
----------
recipe : "mlp", "thesis", "lenet" or "cnn", default a small "mlp"; "cnn" for colour images
    The settings to start from. The last two need X to be images, of count × height × width,
    or that × 3 colours.
layers : str or list of int, default [96, 64]
    The hidden layers, such as [196, 49] or "conv16@5/p2,pool2,128,drop0.2".
activation, init : str, default "relu" and "he"
    Such as "relu" or "sigmoid"; and "he", "glorot" or "thesis".
optimizer : str, default "adamw"
    The update rule, such as "adam" or "momentum:beta=0.5".{indent(_sgd.optimizers(), "    ")}
lr : float, default 0.004
    The largest learning rate.
schedule : "fixed", "decreasing", "step", "cosine" or "sqrt", default "cosine"
    How the learning rate changes.
warm_up, dropout, label_smoothing : float, default 0.1, 0, and 0 from 200 rows
    Shares of the run, of the hidden units, and of each label.
weight_decay : float, default 5000 / rows, from 0.05 to 2
    Shrinks the weights at each step.
batch_size, epochs, patience : int, default 128; 600,000 / rows, from 10 to 500; and half of that
    Rows in a step, the most passes, and those without a better validation loss before it stops.
sampling : "reshuffle" or "replacement", default "reshuffle"
    How an epoch's rows are drawn.
average : bool, default False
    Gives the average of the weights at the ends of the second half of the epochs.
distort : bool, default only for "cnn"
    Distorts the training images at random, in ways that suit them.
checkpoint, resume : path, default none
    The file that the run is saved to after each epoch, and one whose run it continues bit for bit.
stop_after : int, default none
    Stops after this epoch, but keeps the schedule of the whole run.
{SHARED_DOC}"""


@dataclass(kw_only=True, eq=False, repr=False)
class Net(Incremental):
    """The parameters of a network."""

    _family = "net"

    recipe: str | None = None
    layers: str | Sequence[int] | None = None
    activation: str | None = None
    init: str | None = None
    optimizer: str | None = None
    lr: float | None = None
    schedule: str | None = None
    warm_up: float | None = None
    dropout: float | None = None
    label_smoothing: float | None = None
    weight_decay: float | None = None
    batch_size: int | None = None
    sampling: str | None = None
    average: bool = False
    epochs: int | None = None
    patience: int | None = None
    distort: bool | None = None
    checkpoint: str | PathLike[str] | None = None
    resume: str | PathLike[str] | None = None
    stop_after: int | None = None

    def _arguments(self) -> dict[str, Any]:
        layers = listed(self.layers)
        return super()._arguments() | {
            "layers": None if layers is None else ",".join(map(str, layers)),
            "checkpoint": self.checkpoint and fspath(self.checkpoint),
            "resume": self.resume and fspath(self.resume),
        }


@dataclass(kw_only=True, eq=False, repr=False)
class NetRegressor(Regressor, Net):
    __doc__ = "A neural network for numbers." + DOC


@dataclass(kw_only=True, eq=False, repr=False)
class NetClassifier(Classifier, Net):
    __doc__ = "A neural network for classes, on a table or on images." + DOC
