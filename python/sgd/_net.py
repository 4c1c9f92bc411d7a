"""Neural networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from . import _sgd
from ._estimator import SHARED_DOC, Classifier, Regressor
from ._incremental import Incremental
from ._problem import listed

DOC = f"""

Parameters
----------
recipe : "mlp", "thesis", "lenet" or "cnn"
    The settings to start from. The last two need X to be images, of count × height × width.
layers : str or list of int
    The hidden layers, such as [196, 49] or "conv16@5/p2,pool2,128,drop0.2".
activation, init : str
    Such as "relu" or "sigmoid"; and "he", "glorot" or "thesis".
optimizer : str
    The update rule, such as "adam" or "momentum:beta=0.5".{indent(_sgd.optimizers(), "    ")}
lr : float
    The largest learning rate.
schedule : "fixed", "decreasing", "step", "cosine" or "sqrt"
    How the learning rate changes.
warm_up, dropout, label_smoothing : float
    Shares of the run, of the hidden units, and of each label.
weight_decay : float
    Shrinks the weights at each step.
batch_size, epochs, patience : int
    Rows in a step, the most passes, and those without a better validation loss before it stops.
sampling : "reshuffle" or "replacement"
    How an epoch's rows are drawn.
average : bool
    Gives the average of the weights at the ends of the second half of the epochs.
distort : bool
    Turns, scales, shears and shifts the training images at random.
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

    def _arguments(self) -> dict[str, Any]:
        layers = listed(self.layers)
        return super()._arguments() | {
            "layers": None if layers is None else ",".join(map(str, layers))
        }


@dataclass(kw_only=True, eq=False, repr=False)
class NetRegressor(Regressor, Net):
    __doc__ = "A neural network for numbers." + DOC


@dataclass(kw_only=True, eq=False, repr=False)
class NetClassifier(Classifier, Net):
    __doc__ = "A neural network for classes, on a table or on images." + DOC
