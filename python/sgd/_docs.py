"""The part of `help()` that all the estimators share."""

SHARED_DOC = """\
loss : str, default "squared" for numbers and "cross-entropy" for classes
    For numbers also "absolute", "huber", "quantile", "poisson", "gamma" or "tweedie".
huber_delta, quantile, power : float, default adaptive, 0.5 and 1.5
    A regressor's parameter of Huber, quantile or Tweedie loss.
offset, exposure : str or int, default none
    With the last three losses, a column of X that the mean is in proportion to: `exposure` as it
    is, and `offset` as its logarithm.
class_weight : "balanced" or dict, default none
    Makes a classifier's classes count alike, or gives each a weight. `scores_` ignores these.
positive : label, default the second of two `classes_`
    The class that scores, curves, odds, contributions and thresholds are about.
threshold : float, default the likelier class
    The probability from which that class is predicted.
cost : (float, float), default none
    The costs of a miss and of a false alarm, which choose the threshold.
validation : float, default 0.1 for networks and for trees that are no ensemble; otherwise 0
    The share of the rows to hold out; 0 trains on all and never stops early.
refit : bool, default False
    Then fits again to every row, for as many rounds as did best on the held-out ones.
folds : int, default none
    Also cross-validates. That gives `scores_["cross_validation"]`, and any regressor intervals.
group, time : str or int, default none
    A column of X, by name or index. Rows are then held out by whole groups, or the latest, or both.
categorical, numeric, text, ignore : list of str or int, default by each column's type
    Columns to take as categories, as numbers or as free text, and columns to leave out.
missing, not_missing : list of str, default none
    More texts that mean missing, and usual ones such as "NA" that are values after all.
    "COLUMN=TEXT" means missing in that column alone.
decimal : "point" or "comma", default as the texts show
    The decimal mark of numbers that are given as text.
date_order : "dmy", "mdy" or "ymd", default as the texts show
    How to read a text such as 01/02/03.
random_state : int, default 0
    Fixes all that is random.
n_jobs : int, default one for each core
    Threads. The result is the same for any number.
verbose : bool, default False
    Shows the progress of a fit.

A parameter that is None gets its default, which is the `sgd` command's.

Attributes
----------
n_features_in_, feature_names_in_, classes_
    As in scikit-learn.
positive_, threshold_
    A classifier's class of interest and threshold, or None.
settings_ : dict
    The settings that were used.
scores_ : dict
    The scores on the training rows and on any held-out rows, beside a constant's.
history_ : Table
    The learning curve: `round`, `loss` and `validation_loss`.
notes_ : list of str
    How the columns were read.
"""
