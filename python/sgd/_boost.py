"""Gradient-boosted trees."""

from dataclasses import dataclass

import numpy as np

from ._data import Array
from ._estimator import SHARED_DOC, Additive, Classifier, Regressor

DOC = f"""

Parameters
----------
trees : int
    The most rounds.
lr : float
    The share of each tree that is added.
leaves, depth : int
    The most leaves in a tree, and splits above a leaf.
min_leaf : int
    The fewest rows in a leaf.
bins : int
    The most bins for a feature.
l2 : float
    Shrinks the leaves' values.
row_share, column_share : float
    The shares of the rows and of the features that a tree sees.
thresholds : int
    How many of a feature's thresholds are tried in a leaf.
members : int
    How many models are averaged, each of which holds out another fold to stop early by.
patience : int
    The rounds without a better validation loss after which it stops.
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

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the gain of all the splits."""
        self._fitted()
        shares = dict(self._description["importances"])
        if self._image_size:
            height, width = self._image_size
            return np.array(
                [shares[f"pixel {i + 1} {j + 1}"] for i, j in np.ndindex(height, width)]
            )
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
