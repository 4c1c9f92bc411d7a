"""One value has one meaning: a table gives one model from every container, and it reads all."""

import datetime
import decimal
import io
import json
import subprocess
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sgd

ROWS = 120
LEVELS = 6
UNITS = ["s", "ms", "us", "ns"]
ZONES = ["Europe/London", "America/Sao_Paulo", "Asia/Kolkata", "Australia/Sydney", "UTC"]
START = datetime.datetime(2021, 1, 4, 3)

#: Each spells small whole numbers in some type, of which it draws the details.
Spelling = Callable[[np.random.Generator, list[int]], pa.Array]


def pick(rng: np.random.Generator, options: list[Any]) -> Any:
    return options[rng.integers(len(options))]


def texts(levels: list[str], kind: pa.DataType | None = None) -> Spelling:
    return lambda _, codes: pa.array([levels[code] for code in codes]).cast(kind or pa.string())


def times(rng: np.random.Generator, codes: list[int], zone: str | None = None) -> pa.Array:
    hours = [int(61 * 24 * code + rng.integers(24 * 61)) for code in codes]
    cells = [START + datetime.timedelta(hours=count) for count in hours]
    return pa.array(cells, pa.timestamp(pick(rng, UNITS), zone))


def categories(levels: pa.Array, ordered: bool = False) -> Spelling:
    return lambda _, codes: pa.DictionaryArray.from_arrays(
        pa.array(codes, pa.int8()), levels, ordered=ordered
    )


SPELLINGS: dict[str, Spelling] = {
    "integer": lambda rng, codes: pa.array(codes, pick(rng, [pa.int8(), pa.uint16(), pa.int64()])),
    "double": lambda rng, codes: pa.array(np.round(codes + rng.random(ROWS), 9)),
    "single": lambda rng, codes: pa.array(np.round(codes + rng.random(ROWS), 2), pa.float32()),
    "decimal": lambda _, codes: pa.array([decimal.Decimal(f"{7 * code}.25") for code in codes]),
    "truth": lambda _, codes: pa.array([code > 2 for code in codes]),
    "text": texts(["Évora", "a, b", 'say "so"', "Faro", "東京", "AABB"]),
    "large_text": texts(["AABB", "aabb", "AaBb", "Aabb", "aaBb", "AAbb"], pa.large_string()),
    "postcode": texts(["00501", "10001", "02134", "94110", "60601", "07030"]),
    "long_key": texts([str(12345678901234567890 + code) for code in range(LEVELS)]),
    "category": categories(pa.array(["f", "e", "d", "c", "b", "a"])),
    "grade": categories(pa.array(["none", "low", "some", "high", "very high", "all"]), True),
    "date": lambda rng, codes: times(rng, codes).cast(pa.date32(), safe=False),
    "time": lambda rng, codes: pa.array(
        [datetime.time(4 * code, int(rng.integers(60))) for code in codes],
        pick(rng, [pa.time32("s"), pa.time64("us")]),
    ),
    "timestamp": times,
    "zoned": lambda rng, codes: times(rng, codes, pick(rng, ZONES)),
    "duration": lambda rng, codes: pa.array(
        [datetime.timedelta(hours=9 * code, seconds=int(rng.integers(9999))) for code in codes],
        pa.duration(pick(rng, UNITS)),
    ),
}


def random_table(seed: int) -> pa.Table:
    """Four types at a time, so that every few seeds go through them all. Each tells of `y`."""
    rng = np.random.default_rng(seed)
    names = np.random.default_rng(seed // 4).permutation([*SPELLINGS]).reshape(4, -1)[seed % 4]
    columns, y = {}, rng.normal(0, 0.1, ROWS)
    for name in names.tolist():
        codes = rng.integers(LEVELS, size=ROWS)
        is_missing = rng.random(ROWS) < pick(rng, [0, 0.1])
        cells = SPELLINGS[name](rng, codes.tolist())
        columns[name] = cells.take(pa.array(np.arange(ROWS), mask=is_missing))
        y += np.where(is_missing, 0, codes)
    return pa.table({**columns, "y": y.round(6)})


def write_workbook(table: pa.Table, path: str) -> None:
    """Excel has no zones, and pandas writes a duration as a bare number of days."""
    frame = table.to_pandas()
    if "zoned" in frame:
        frame["zoned"] = frame["zoned"].map(pd.Timestamp.isoformat, na_action="ignore")
    if "single" in frame:
        frame["single"] = frame["single"].astype(float).round(2)
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        frame.to_excel(book, index=False)
        for header, *cells in book.book.active.columns:
            for cell in cells if header.value == "duration" else []:
                cell.number_format = "[h]:mm:ss"


FRAMES: dict[str, Callable[[pa.Table], Any]] = {
    "pyarrow": lambda table: table,
    "pandas": pa.Table.to_pandas,
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
}
FILES: dict[str, Callable[[pa.Table, str], None]] = {
    "pyarrow.parquet": pq.write_table,
    "pandas.parquet": lambda table, path: table.to_pandas().to_parquet(path),
    "polars.parquet": lambda table, path: pl.DataFrame(table).write_parquet(path),
    "pandas.csv": lambda table, path: table.to_pandas().to_csv(path, index=False),
    "pandas.xlsx": write_workbook,
}
FAMILIES: dict[str, Any] = {
    "linear": sgd.LinearRegressor(),
    "boost --trees 8 --lr 0.5 --leaves 6 --validation 0": sgd.BoostRegressor(
        trees=8, lr=0.5, leaves=6, validation=0
    ),
}


def predictions(printed: str) -> np.ndarray:
    return pd.read_csv(io.StringIO(printed))["prediction"].to_numpy()


@pytest.mark.filterwarnings("ignore::sgd.SgdWarning")
@pytest.mark.parametrize("seed", range(12))
def test_a_model_from_any_container_predicts_alike_from_all(
    seed: int, command: Callable[[str], str]
) -> None:
    table = random_table(seed)
    x, y = table.drop_columns("y"), table["y"].to_numpy()
    for name, write in FILES.items():
        write(table, name)
    for flags, estimator in FAMILIES.items():
        expected = estimator.fit(x, y).predict(x)
        assert np.corrcoef(expected, y)[0, 1] > 0.85
        for source in [*FRAMES, *FILES]:
            if source in FRAMES:
                estimator.fit(FRAMES[source](x), y).save("m")
            else:
                command(f"train {flags} {source} --target y --out m")
            model = sgd.load("m")
            found = {name: model.predict(frame(x)) for name, frame in FRAMES.items()}
            found |= {name: predictions(command(f"predict m {name}")) for name in FILES}
            for name, predicted in found.items():
                case = f"{flags}, from {source} to {name}, of {x.schema}"
                np.testing.assert_allclose(predicted, expected, atol=1e-6, err_msg=case)


def test_a_duration_has_one_unit() -> None:
    waits = pd.DataFrame({"wait": pd.to_timedelta(np.arange(30) * 37 % 101, unit="s")})
    model = sgd.LinearRegressor().fit(waits, 2 + waits["wait"].dt.total_seconds())
    for unit in UNITS:
        new = pa.table({"wait": pa.array([datetime.timedelta(seconds=100)], pa.duration(unit))})
        np.testing.assert_allclose(model.predict(new), [102])
    with pytest.raises(ValueError, match="durations"):
        model.predict(pd.DataFrame({"wait": [100.0]}))


@pytest.mark.parametrize("dtype", ["string", "category"])
def test_only_nulls_are_missing_where_the_type_has_them(
    dtype: str, command: Callable[[str], str]
) -> None:
    x = pd.DataFrame({"region": pd.Series(["NA", "EU", None] * 10, dtype=dtype)})
    y = np.tile([1.0, 2, 7], 10)
    np.testing.assert_allclose(sgd.LinearRegressor().fit(x, y).predict(x), y)
    x.assign(y=y).to_parquet("t.parquet")
    command("train linear t.parquet --target y --out m")
    np.testing.assert_allclose(predictions(command("predict m t.parquet")), y)


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series(["10001", "94110", "60601"] * 10, dtype="string"),
        pd.Series(pd.Categorical(np.tile(np.float32([0.1, 0.7, 0.3]), 10))),
    ],
)
def test_declared_digits_are_categories(cells: pd.Series, command: Callable[[str], str]) -> None:
    x, y = cells.to_frame("code"), np.tile([5.0, 1, 9], 10)
    sgd.LinearRegressor().fit(x, y).save("m")
    x.to_parquet("t.parquet")
    np.testing.assert_allclose(predictions(command("predict m t.parquet")), y)


@pytest.mark.parametrize("frame", FRAMES.values())
def test_the_first_of_ordered_categories_is_the_reference(frame: Any) -> None:
    doses = categories(pa.array(["placebo", "low", "high"]), True)(None, [2, 1, 0] * 10)
    x = frame(pa.table({"dose": doses}))
    if isinstance(x, pl.DataFrame):
        x = x.cast(pl.Enum(["placebo", "low", "high"]))
    summary = sgd.LinearRegressor().fit(x, np.tile([9.0, 5, 1], 10)).summary()
    assert [*summary.coefficients["name"]][1:] == ["dose=low", "dose=high"]


@pytest.mark.parametrize("names", [[10, 20], [1, 0], [("a", 1), ("a", 2)], ["a", "b"]])
def test_columns_are_found_by_names_of_any_type(names: list[Any]) -> None:
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=pd.Index(names))
    y = x.to_numpy() @ [1, 100]
    model = sgd.LinearRegressor().fit(x, y)
    swapped = x.iloc[:, ::-1]
    spelt = [*map(str, names[::-1])]
    np.testing.assert_allclose(model.predict(swapped), y)
    np.testing.assert_allclose(model.predict(pa.table(swapped.set_axis(spelt, axis=1))), y)


def test_keys_are_kept_exactly(command: Callable[[str], str]) -> None:
    ids = [uuid.UUID(int=2**100 + row // 2) for row in range(40)]
    keys = [decimal.Decimal(10**25 + row // 2) for row in range(40)]
    x = np.arange(40) * 7 % 11
    columns = {"id": pa.array([id.bytes for id in ids], pa.uuid()), "key": keys, "x": x, "y": 2 * x}
    pq.write_table(pa.table(columns), "t.parquet")
    for group in "id", "key":
        command(f"train linear t.parquet --target y --features x --group {group} --folds 4 --out m")
    kept = pd.read_csv(io.StringIO(command("predict m t.parquet --keep id,key")), dtype=str)
    assert [*kept["id"], *kept["key"]] == [*map(str, ids + keys)]


def test_a_folder_of_parts_is_one_table(command: Callable[[str], str]) -> None:
    frame = pd.DataFrame({"x": np.arange(40) * 7 % 11, "shop": ["a", "b"] * 20})
    frame["y"] = 2.0 * frame["x"] + 5 * (frame["shop"] == "b")
    frame.to_parquet("parts.parquet", partition_cols=["shop"], index=False)
    Path("parts.parquet/_SUCCESS").touch()
    command("train linear parts.parquet --target y --out m")
    np.testing.assert_allclose(sgd.load("m").predict(frame), frame["y"], atol=1e-9)
    assert len(predictions(command("predict m parts.parquet"))) == 40


def test_the_index_that_pandas_saves_is_no_feature(command: Callable[[str], str]) -> None:
    half = pd.DataFrame({"x": np.arange(30) * 7 % 11, "y": np.arange(30.0) % 4})
    frame = pd.concat([half, half + 0.5])
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv")
    for name in "t.parquet", "t.csv":
        command(f"train linear {name} --target y --out m")
        assert [*sgd.load("m").feature_names_in_] == ["x"]


@pytest.mark.parametrize("unit", UNITS)
def test_a_target_of_durations_is_in_seconds(unit: str, command: Callable[[str], str]) -> None:
    x = pd.DataFrame({"x": np.arange(30) * 7 % 11})
    y = pd.to_timedelta(x["x"], unit="min").astype(f"m8[{unit}]").rename("y")
    model = sgd.LinearRegressor(l2=1e-12).fit(x, y)
    assert (model.coef_[0], model.score(x, y)) == pytest.approx((60, 1))
    model.save("m")
    x.assign(y=y).to_parquet("t.parquet")
    assert json.loads(command("eval m t.parquet --json"))["r2"] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore::sgd.SgdWarning")
def test_masked_cells_are_missing() -> None:
    x = np.arange(30.0)[:, None] * 7 % 11
    masked = np.ma.masked_equal(np.where(x == 5, 1e36, x), 1e36)
    assert sgd.LinearRegressor().fit(masked, 2 * x[:, 0]).coef_[0] == pytest.approx(2)
    with pytest.raises(ValueError, match="NaN"):
        sgd.LinearRegressor().fit(x, masked[:, 0])


@pytest.mark.filterwarnings("ignore::sgd.SgdWarning")
@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "W", "D", "h"])
def test_periods_are_their_first_days(frequency: str, command: Callable[[str], str]) -> None:
    x = pd.DataFrame({"when": pd.period_range("1961-01-02", periods=40, freq=frequency)})
    model = sgd.LinearRegressor().fit(x, np.arange(40.0))
    model.save("m")
    x.to_parquet("t.parquet")
    np.testing.assert_allclose(model.predict(x), np.arange(40), atol=0.1)
    np.testing.assert_allclose(predictions(command("predict m t.parquet")), model.predict(x))


def test_a_workbook_of_two_currencies_is_refused(command: Callable[[str], str]) -> None:
    def write(formats: list[str]) -> None:
        with pd.ExcelWriter("t.xlsx", engine="openpyxl") as book:
            pd.DataFrame({"price": np.arange(9) * 4 % 9, "y": range(9)}).to_excel(book, index=False)
            for cell in book.book.active["A"][1:]:
                cell.number_format = formats[cell.row % len(formats)]

    write(['"$"#,##0.00', "[$$-409]0.00", "General"])
    command("train linear t.xlsx --target y")
    write(['"$"#,##0.00', "[$€-407]0.00"])
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        command("train linear t.xlsx --target y")
    assert "is not in $" in refusal.value.stderr
