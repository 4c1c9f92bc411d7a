"""Gradient-boosted trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ._data import Array
from ._docs import SHARED_DOC
from ._estimator import Column
from ._tasks import Additive, Classifier, Regressor

DOC = f"""

A first default is for a table of up to 100,000 rows that stops early.

Parameters
----------
trees : int, default 2000; 1000 for a larger table that stops early; otherwise 100
    The most rounds.
lr : float, default 0.05 up to 10,000 rows and 9 classes; otherwise 0.1
    The share of each tree that is added.
leaves, depth : int, default rising to 64, or else 31; and no limit
    The most leaves in a tree, and splits above a leaf.
min_leaf : int, default 5; otherwise a twentieth of the rows, from 2 to 20
    The fewest rows in a leaf.
bins : int, default 255
    The most bins for a feature.
l2 : float, default 5, or 1 from 10 classes; otherwise 0
    Shrinks the leaves' values.
row_share, column_share : float, default 0.7 and 0.8; otherwise 1
    The shares of the rows and of the features that a tree sees.
thresholds : int, default 2; otherwise all
    How many of a feature's thresholds are tried in a leaf.
members : int, default 5 from 30 rows, unless validation, eval_set or time is given; otherwise 1
    How many models are averaged, each of which holds out another fold to stop early by.
patience : int, default 50, or 30 from 10 classes; otherwise 20
    The rounds without a better validation loss after which it stops.
monotone : dict, default none
    Columns with which the prediction, or the probability of `positive`, may move only one way, as
    in {{"debt": "up", "income": "down"}}. As in scikit-learn, 1, -1 and 0 do too, also as a list.
{SHARED_DOC}"""


@dataclass(kw_only=True, eq=False, repr=False)
class Boost(Additive):
    """The parameters of boosting."""

    _family = "boost"

    trees: int | None = None
    lr: float | None = None
    leaves: int | None = None
    depth: int | None = None
    min_leaf: int | None = None
    bins: int | None = None
    l2: float | None = None
    row_share: float | None = None
    column_share: float | None = None
    thresholds: int | None = None
    members: int | None = None
    patience: int | None = None
    monotone: dict[Column, str | int] | Sequence[int] | None = None

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the gain of all the splits."""
        self._fitted()
        shares = dict(self._description["importances"])
        if self._image_size:
            height, width = self._image_size[:2]
            colours = [" red", " green", " blue"] if self._image_size[2:] else [""]
            places = [f"pixel {i + 1} {j + 1}" for i, j in np.ndindex(height, width)]
            return np.array([shares[place + colour] for place in places for colour in colours])
        totals = dict.fromkeys(self._names, 0.0)
        for column, _, feature in self._description["columns"]:
            totals[column] += shares.get(feature, 0.0)
        return np.array([*totals.values()])


@dataclass(kw_only=True, eq=False, repr=False)
class BoostRegressor(Regressor, Boost):
    __doc__ = "Gradient-boosted trees for numbers." + DOC


@dataclass(kw_only=True, eq=False, repr=False)
class BoostClassifier(Classifier, Boost):
    __doc__ = "Gradient-boosted trees for classes." + DOC
