"""A practitioner's jobs from start to end, against the command where it does the same."""

import io
import json
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy.sparse import csr_array

import sgd

Command = Callable[[str], str]


def features(sales: pd.DataFrame) -> pd.DataFrame:
    return sales[["price", "staff", "town"]].set_axis([f"r{row}" for row in range(len(sales))])


def test_a_churn_model_is_the_commands(sales: pd.DataFrame, command: Command) -> None:
    x, y = features(sales), np.where(sales["level"] == "few", "churn", "stay")
    x.assign(y=y).to_csv("t.csv", index=False)
    flags = "--positive churn --cost 4,1 --monotone price=up"
    trained = json.loads(command(f"train boost t.csv --target y {flags} --out m --json"))
    model = sgd.BoostClassifier(positive="churn", cost=(4, 1), monotone={"price": "up"}).fit(x, y)
    assert (model.positive_, model.threshold_) == ("churn", 0.2)
    for name in ("average_precision", "accuracy"):
        assert model.scores_["validation"][name] == trained["validation"][name]
    expected = pd.read_csv(io.StringIO(command("predict m t.csv --probabilities")))
    for estimator in model, sgd.load("m"):
        found = pd.DataFrame(estimator.predictions(x))
        pd.testing.assert_frame_equal(found, expected.set_axis(x.index), atol=1e-6)
    parts = pd.DataFrame(model.contributions(x))
    assert parts.index.equals(x.index)
    np.testing.assert_allclose(parts.sum(axis=1), -model.decision_function(x), atol=1e-9)
    model.explain(x, row=3).save("why")
    assert pd.read_csv("why/row.csv")["contribution"].sum() == pytest.approx(parts.iloc[3].sum())


@pytest.mark.parametrize("kind", [np.asarray, csr_array])
def test_coef_is_of_the_second_class_whichever_is_positive(kind: Any) -> None:
    x = np.arange(60.0)[:, None] % 11
    y = (x[:, 0] + np.arange(60) % 7 > 8).astype(int)
    usual, other = (sgd.LinearClassifier(positive=label).fit(kind(x), y) for label in (None, 0))
    np.testing.assert_allclose(other.coef_, usual.coef_)
    np.testing.assert_allclose(other.decision_function(x), x @ usual.coef_[0] + usual.intercept_)
    assert other.summary().coefficients["estimate"][1] == -usual.coef_[0, 0]


def test_every_regressor_has_intervals(sales: pd.DataFrame) -> None:
    x, y = features(sales), sales["sold"].to_numpy()
    priced = sgd.LinearRegressor(loss="tweedie", power=1.2, exposure="staff", folds=3)
    for model in priced, sgd.BoostRegressor(loss="gamma"), sgd.NetRegressor(folds=3, epochs=30):
        ends = pd.DataFrame(model.fit(x, y).predictions(x, interval=0.8))
        assert ends.index.equals(x.index)
        assert 0.7 < np.mean((ends["lower"] <= y) & (y <= ends["upper"])) < 0.97
    with pytest.raises(sgd.OptionError, match="folds=5"):
        sgd.LinearRegressor(l2=1).fit(x, y).predict_interval(x)


@pytest.mark.parametrize("kind", [pd.DataFrame, np.asarray, csr_array])
def test_an_eval_set_stops_a_fit_and_is_its_history(kind: Any) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    y = x[:, 0] + rng.normal(size=400)
    given = kind(x[300:]), y[300:]
    model = sgd.BoostRegressor().fit(kind(x[:300]), y[:300], eval_set=given)
    losses = model.history_["validation_loss"]
    assert len(losses) == losses.argmin() + 1 + model.settings_["patience"]
    assert losses.min() == pytest.approx(np.mean((model.predict(given[0]) - given[1]) ** 2) / 2)
    with pytest.raises(ValueError, match="eval_set"):
        model.fit(x, y, eval_set=(x[:, :2], y))
    with pytest.raises(sgd.DataError, match="eval_set"):
        sgd.BoostRegressor(loss="gamma").fit(x, np.exp(y), eval_set=(x, y, np.ones(400)))


@pytest.mark.parametrize(
    "model", [sgd.BoostRegressor(), sgd.NetRegressor(), sgd.LinearRegressor(solver="sgd")]
)
def test_a_callback_sees_every_round_and_can_stop_the_fit(sales: pd.DataFrame, model: Any) -> None:
    x, y, seen = features(sales), sales["sold"], []
    model.fit(x, y, callback=lambda at: seen.append(at) or at.round == 3)
    assert [at.loss for at in seen] == model.history_["loss"].tolist() and len(seen) == 3
    with pytest.raises(ZeroDivisionError):
        model.fit(x, y, callback=lambda at: 1 / 0)


def test_auto_chooses_as_the_command_does(sales: pd.DataFrame, command: Command) -> None:
    x, y = features(sales), sales["level"].to_numpy()
    x.assign(y=y).to_csv("t.csv", index=False)
    trained = json.loads(command("train auto t.csv --target y --json"))
    model = sgd.AutoClassifier().fit(x, y)
    assert model.family_ == trained["family"]
    assert [own["log_loss"] for own in model.candidates_] == [
        own["log_loss"] for own in trained["candidates"]
    ]
    assert model.best_estimator_.predict(x).tolist() == model.predict(x).tolist()
    model.save("m")
    assert type(sgd.load("m")) is sgd.AutoClassifier


def test_a_resumed_run_ends_where_a_whole_one_does(sales: pd.DataFrame, tmp_path: Path) -> None:
    x, y = features(sales), sales["sold"]
    paused = sgd.NetRegressor(epochs=6, checkpoint=tmp_path / "run", stop_after=2).fit(x, y)
    assert len(paused.history_["round"]) == 2
    resumed = sgd.NetRegressor(resume=tmp_path / "run").fit(x, y)
    assert resumed.predict(x).tolist() == sgd.NetRegressor(epochs=6).fit(x, y).predict(x).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "2"],
        np.int8([3, -1]),
        [False, True],
        [0.0, 1.0],
        np.array(["b", "B"], object),
        np.array(["2020-01", "2021-03"], "M8[M]"),
    ],
)
def test_a_loaded_model_is_the_one_that_was_saved(labels: Any, tmp_path: Path) -> None:
    x = pd.DataFrame({"unused": 1.0, "a": np.arange(60.0) % 11, "b": np.arange(60) % 7})
    y = np.asarray(labels)[(x["a"] + x["b"] > 8).astype(int)]
    saved = sgd.BoostClassifier(trees=5, monotone={"a": "up"}, cost=(2, 1), ignore=[2]).fit(x, y)
    saved.save(tmp_path / "m")
    loaded = sgd.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict(x.to_numpy()), saved.predict(x), strict=True)
    assert loaded.get_params() == saved.get_params()
    assert (loaded.scores_, loaded.positive_) == (saved.scores_, saved.positive_)
    assert loaded.feature_names_in_.tolist() == ["unused", "a", "b"]
    loaded.set_params(n_jobs=2).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_the_report_has_the_files_of_the_commands(sales: pd.DataFrame, command: Command) -> None:
    table = sales[["price", "shelf", "sold"]]
    table.to_csv("t.csv", index=False)
    command("train linear t.csv --formula sold~price*shelf --errors robust --report theirs")
    model = sgd.LinearRegressor(formula="sold ~ price * shelf", errors="robust").fit(table)
    model.report(table).save("ours")
    assert {path.name for path in Path("ours").iterdir()} == {
        path.name for path in Path("theirs").iterdir()
    }
    for name in "coefficients.tex", "diagnostics.csv":
        assert Path("ours", name).read_text() == Path("theirs", name).read_text()
    model.report(table[:100]).save("ours")
    assert not Path("ours/diagnostics.csv").exists()


def png(image: Any) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", image.shape[1], image.shape[0], 8, 2, 0, 0, 0)
    lines = zlib.compress(b"".join(b"\0" + line.tobytes() for line in image))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + lines) + chunk(b"IEND")


def test_colour_images_with_text_labels_are_learnt_as_their_folder_is(command: Command) -> None:
    images = np.random.default_rng(0).integers(0, 128, (24, 8, 12, 3), np.uint8)
    images[:12, ..., 2] += 127
    images[12:, ..., 0] += 127
    labels = ["blue"] * 12 + ["red"] * 12
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path("d", label).mkdir(parents=True, exist_ok=True)
        Path("d", label, f"{number:02}.png").write_bytes(png(image))
    x, y = sgd.pictures("d")
    assert (x.tolist(), y.tolist()) == (images.tolist(), labels)
    model = sgd.NetClassifier().fit(x, y)
    assert model.predict(x / 255).tolist() == labels
    command("train net d --out m")
    assert sgd.load("m").predict_proba(x).tolist() == model.predict_proba(x).tolist()
    model.to_onnx("exported")
    inputs = {"input": x.reshape(24, -1) / np.float32(255)}
    (theirs,) = onnxruntime.InferenceSession("exported").run(None, inputs)
    np.testing.assert_allclose(theirs, model.predict_proba(x), atol=1e-5)
    with pytest.raises(ValueError, match="3 colours"):
        model.fit(x.transpose(0, 3, 1, 2), y)


@pytest.mark.parametrize(
    "name", [name for name in sgd.__all__ if name.endswith(("Regressor", "Classifier"))]
)
def test_help_gives_every_parameters_default(name: str) -> None:
    kind = getattr(sgd, name)
    lines = [line for line in kind.__doc__.splitlines() if " : " in line and "default" in line]
    described = {word for line in lines for word in line.split(" : ")[0].split(", ")}
    assert kind().get_params().keys() <= described
