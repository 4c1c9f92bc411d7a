"""The package and the command give the same models, and open each other's files."""

import io
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sgd

Command = Callable[[str], str]

RUNS = [
    (sgd.LinearRegressor(), "linear --target sold --ignore level"),
    (sgd.LinearClassifier(l2=0.1), "linear --target level --ignore sold --l2 0.1"),
    (sgd.BoostRegressor(), "boost --target sold --ignore level"),
    (
        sgd.BoostRegressor(time="when", random_state=3),
        "boost --target sold --ignore level --time when --seed 3",
    ),
    (sgd.BoostClassifier(trees=9, lr=0.3), "boost --target level --ignore sold --trees 9 --lr 0.3"),
    (sgd.NetRegressor(epochs=9), "net --target sold --ignore level --epochs 9"),
    (
        sgd.NetClassifier(layers=[8], epochs=9),
        "net --target level --ignore sold --layers 8 --epochs 9",
    ),
]


def table(printed: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(printed))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas], ids=["pandas", "polars"])
@pytest.mark.parametrize(("model", "flags"), RUNS, ids=[flags for _, flags in RUNS])
def test_the_same_data_and_settings_give_the_same_predictions(
    sales: pd.DataFrame, command: Command, frame: Any, model: Any, flags: str
) -> None:
    sales.to_csv("t.csv", index=False)
    command(f"train {flags} t.csv --out theirs")
    x = frame(sales.drop(columns=["sold", "level"]))
    model.fit(x, frame(sales)[flags.split()[2]]).save("ours")

    is_classifier = hasattr(model, "classes_")
    predict = "predict {} t.csv" + " --probabilities" * is_classifier
    printed = command(predict.format("theirs"))
    assert command(predict.format("ours")) == printed
    expected = table(printed)
    for estimator in (model, sgd.load("theirs"), sgd.load("ours")):
        assert estimator.predict(x).tolist() == expected["prediction"].tolist()
        if is_classifier:
            columns = [f"probability_{label}" for label in estimator.classes_]
            np.testing.assert_allclose(estimator.predict_proba(x), expected[columns], atol=1e-6)


def test_summary_intervals_and_contributions_are_the_commands(
    sales: pd.DataFrame, command: Command
) -> None:
    sales.to_csv("t.csv", index=False)
    formula = "sold~log(price)*shelf"
    trained = json.loads(
        command(f"train linear t.csv --formula {formula} --complete-rows --out m --json")
    )
    model = sgd.LinearRegressor(formula=formula, complete_rows=True).fit(sales)
    summary = model.summary()
    assert summary.coefficients["p_value"].tolist() == [
        term["p_value"] for term in trained["coefficients"]
    ]
    assert {**summary.statistics, "dispersion": None} == trained["inference"]
    ends = table(command("predict m t.csv --interval 0.8"))[["lower", "upper"]]
    np.testing.assert_allclose(model.predict_interval(sales, 0.8), ends, rtol=1e-12)
    pd.testing.assert_frame_equal(
        pd.DataFrame(model.contributions(sales)), table(command("explain m t.csv"))
    )


def test_theory_is_the_commands(sales: pd.DataFrame, command: Command) -> None:
    sales[["price", "staff", "sold"]].to_csv("t.csv", index=False)
    expected = json.loads(
        command("theory t.csv --target sold --lr 0.05 --steps 50 --runs 9 --json")
    )
    found = sgd.theory(sales[["price", "staff"]], sales["sold"], lr=0.05, steps=50, runs=9)
    assert (found.constants, found.curves) == (expected["constants"], expected["curves"])
