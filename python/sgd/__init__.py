"""Linear models, boosted trees and networks for scikit-learn, and the theory of SGD.

>>> import sgd
>>> model = sgd.LinearRegressor().fit([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0])
>>> model.predict([[3.0]]).round(6)
array([7.])
"""

from importlib.metadata import version

from ._auto import AutoClassifier, AutoRegressor
from ._boost import BoostClassifier, BoostRegressor
from ._display import Picture, Summary, Table
from ._errors import DataError, DivergenceError, OptionError
from ._estimator import Progress, SgdWarning
from ._files import load, pictures
from ._lessons import Race, Theory, mnist, race, theory
from ._linear import LinearClassifier, LinearRegressor
from ._minimize import Minimum, minimize
from ._net import NetClassifier, NetRegressor
from ._sgd import Report

__version__ = version("sgd")
__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "BoostClassifier",
    "BoostRegressor",
    "DataError",
    "DivergenceError",
    "LinearClassifier",
    "LinearRegressor",
    "Minimum",
    "NetClassifier",
    "NetRegressor",
    "OptionError",
    "Picture",
    "Progress",
    "Race",
    "Report",
    "SgdWarning",
    "Summary",
    "Table",
    "Theory",
    "load",
    "minimize",
    "mnist",
    "pictures",
    "race",
    "theory",
]
