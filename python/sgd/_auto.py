"""Whichever family does best in cross-validation."""

from dataclasses import dataclass
from typing import Any

from ._boost import BoostClassifier, BoostRegressor
from ._docs import SHARED_DOC
from ._linear import LinearClassifier, LinearRegressor
from ._net import NetClassifier, NetRegressor
from ._tasks import Additive, Classifier, Regressor

DOC = f"""

It cross-validates a linear model, boosted trees and a network, each with its defaults, and fits the
one of least loss. `family_` names it, `best_estimator_` is it, and `candidates_` has every score.
Here `folds` defaults to 5, or 3 from 3,000 rows.

Parameters
----------
{SHARED_DOC}"""


@dataclass(kw_only=True, eq=False, repr=False)
class Auto(Additive):
    """A choice among the families."""

    _family = "auto"

    @property
    def family_(self) -> str:
        """The family that was chosen: "linear", "boost" or "net"."""
        self._fitted()
        return str(self._description["family"])

    @property
    def best_estimator_(self) -> Regressor | Classifier:
        """The same model as an estimator of its own family, with that family's methods."""
        best = FAMILIES[self.family_][isinstance(self, Classifier)]()
        best.__dict__.update(self.__dict__)
        return best

    def _tell(self, facts: dict[str, Any]) -> None:
        self.candidates_ = facts["candidates"]
        super()._tell(facts)


@dataclass(kw_only=True, eq=False, repr=False)
class AutoRegressor(Regressor, Auto):
    __doc__ = "The best of three families, for numbers." + DOC


@dataclass(kw_only=True, eq=False, repr=False)
class AutoClassifier(Classifier, Auto):
    __doc__ = "The best of three families, for classes." + DOC


FAMILIES: dict[str, tuple[type[Regressor], type[Classifier]]] = {
    "linear": (LinearRegressor, LinearClassifier),
    "boost": (BoostRegressor, BoostClassifier),
    "net": (NetRegressor, NetClassifier),
    "auto": (AutoRegressor, AutoClassifier),
}
