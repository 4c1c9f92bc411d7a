"""Check that safetensors opens our models, and that onnxruntime predicts what we do.

Usage: python interop.py PATH_TO_SGD
"""

import csv
import hashlib
import io
import json
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from safetensors import safe_open

SGD = Path(sys.argv[1]).resolve()
IMAGES = Path(__file__).resolve().parent / "fixtures" / "images"

TABLE_RUNS = [
    "linear --target y --ignore kind",
    "linear --target y --ignore kind --degree 3 --no-intercept",
    "linear --target y --ignore kind --loss huber",
    "linear --target kind --ignore y --l2 0.01",
    "linear --target high --ignore y,kind --l2 0.01",
    "net --target y --ignore kind --epochs 20 --activation tanh --dropout 0.2",
    "net --target kind --ignore y --epochs 20",
    "net --target high --ignore y,kind --epochs 20 --loss logistic",
    "net --target kind --ignore y --recipe thesis --epochs 2",
    "boost --target y --ignore kind",
    "linear --target y --ignore kind --loss poisson",
    "net --target y --ignore kind --epochs 20 --loss poisson",
    "boost --target y --ignore kind --trees 20 --loss poisson",
    "linear --target y --ignore kind,b --loss gamma",
    "net --target y --ignore kind --epochs 20 --loss tweedie",
]
CATEGORY_RUNS = [
    "linear --target y --ignore kind,high --degree 2",
    "net --target kind --ignore y,high --epochs 5",
    "boost --target y --ignore kind,high --min-leaf 2",
    "boost --target y --ignore kind,high --min-leaf 2 --bins 20 --loss absolute",
    "boost --target kind --ignore y,high --min-leaf 3 --trees 30",
    "boost --target high --ignore y,kind",
    "boost --target town --ignore kind,high --trees 5",
]
WIDE_RUNS = [
    "linear --target y --ignore kind,high",
    "linear --target high --features town --no-intercept",
    "linear --target kind --ignore y,high --l1 0.001",
    "net --target kind --ignore y,high --epochs 2",
    "net --target y --features town --epochs 2",
]
EXPOSURE_RUNS = ["linear --exposure e", "boost --exposure e --trees 5", "linear --offset e"]
MARKED_RUNS = ["linear", "net --epochs 5", "boost --trees 20", "boost --bins 4 --trees 20"]
IMAGE_RUNS = [
    "linear",
    "linear --transpose",
    "net",
    "boost --trees 3",
    "net --layers conv8@2,local2@3/s2/p1",
    "net --layers conv3@3/p1,pool2,conv4@2,7",
    "net --layers conv2@3/s2/p1/unit-bias/tanh,local3@2/p1/sigmoid",
]


def sgd(*words: str | Path) -> str:
    """Run the command and return what it prints."""
    return subprocess.run([SGD, *words], check=True, capture_output=True, text=True).stdout


def coded(data: Path, metadata: dict[str, str]) -> NDArray[np.float32]:
    """A table's features, from nothing but what an ONNX file says of them."""
    categories = json.loads(metadata["categories"])

    def number(name: str, cell: str) -> float:
        if name in categories:
            return categories[name].index(cell) if cell in categories[name] else np.nan
        return float(cell)

    names = json.loads(metadata["features"])
    rows = csv.DictReader(io.StringIO(data.read_text()))
    return np.array([[number(name, row[name]) for name in names] for row in rows], np.float32)


def pixels(data: Path, metadata: dict[str, str]) -> NDArray[np.float32]:
    """The same for images."""
    stored = np.fromfile(data / "train-images-idx3-ubyte", np.uint8, offset=16)
    height, width = json.loads(metadata["size"])
    if json.loads(metadata["transposed"]):
        stored = stored.reshape(-1, width, height).transpose(0, 2, 1)
    return stored.reshape(-1, height * width) / np.float32(metadata["divisor"])


def check(run: str, data: Path, new: Path) -> None:
    """Train a model on some data, and compare both programs' predictions for new data."""
    sgd("train", *run.split(), data, "--out", "model")
    with safe_open("model", "numpy") as file:
        about = json.loads(file.metadata()["sgd"])
        assert all(file.get_tensor(name) is not None for name in list(file.keys()))
    blanked = Path("model").read_bytes().replace(about["sha256"].encode(), b"0" * 64)
    assert hashlib.sha256(blanked).hexdigest() == about["sha256"]

    has_classes = "--target y" not in run
    printed = sgd("predict", "model", new, *["--probabilities"] * has_classes)
    ours = [row[has_classes:] for row in csv.reader(io.StringIO(printed))][1:]
    sgd("export", "model", "--onnx", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    assert Path("model.onnx").stat().st_size < 4000 + 10 * Path("model").stat().st_size, run
    session = onnxruntime.InferenceSession("model.onnx")
    read = pixels if new.is_dir() else coded
    (theirs,) = session.run(None, {"input": read(new, session.get_modelmeta().custom_metadata_map)})
    np.testing.assert_allclose(theirs, np.array(ours, float), rtol=1e-4, atol=1e-5, err_msg=run)


def write_categories(path: Path, seed: int, towns: int, decimals: int) -> None:
    """A table with many and few categories, some missing, and a number in short decimals."""
    rng = np.random.default_rng(seed)
    lines = ["town,tint,a,y,kind,high"]
    for _ in range(max(600, 5 * towns)):
        town, tint, a = rng.integers(towns), rng.integers(4), round(rng.random(), decimals)
        y = town % 7 + 2 * (tint == 0) + 5 * a + rng.normal()
        tints = ["", "red", "green", "blue"]
        lines.append(f"t{town},{tints[tint]},{a},{y},k{np.digitize(y, [4, 7])},{y > 6}")
    path.write_text("\n".join(lines))


def write_marks(path: Path) -> None:
    """A table in which -999 and 2 mean missing, though 2 is also the place of a category."""
    rng = np.random.default_rng(3)
    lines = ["a,b,town,y"]
    for row in range(300):
        a, b, town = rng.normal(), rng.normal(), rng.integers(8)
        cells = f"{a if row % 7 else -999},{b if row % 5 else 2},t{town}"
        lines.append(f"{cells},${30 + 3 * a - b + town:.3f}")
    path.write_text("\n".join(lines))


def main() -> None:
    """Check every run, on tables with missing cells and categories, and on images."""
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(150, 3)) * [1, 50, 0.01] + [0, 2000, 0]).astype(np.float32)
    y = x @ [1, 0.02, 100] + rng.normal(size=150)
    x[::11, 1] = np.nan
    rows = zip(x.tolist(), y.tolist(), np.digitize(y, [39, 41]), y > 40, strict=True)
    lines = [f"{a},{b},{c},{value},k{kind},{high}" for (a, b, c), value, kind, high in rows]
    table, new = Path("t.csv"), Path("new.csv")
    table.write_text("\n".join(["a,b,c,y,kind,high", *lines]))
    for run in TABLE_RUNS:
        ignored = "" if "--target high" in run else " --ignore high"
        check(run + ignored, table, table)
    # The new rows have unseen towns, and values that lie on the thresholds.
    write_categories(table, seed=1, towns=50, decimals=1)
    write_categories(new, seed=2, towns=55, decimals=2)
    for run in CATEGORY_RUNS:
        check(run, table, new)
    write_categories(table, seed=3, towns=1500, decimals=1)
    write_categories(new, seed=4, towns=1600, decimals=1)
    for run in WIDE_RUNS:
        check(run, table, new)
    table.write_text("x,e,y\n" + "".join(f"{i % 7},{1 + i % 4},{1 + i % 9}\n" for i in range(90)))
    for run in EXPOSURE_RUNS:
        check(f"{run} --target y --loss tweedie", table, table)
    write_marks(table)
    for run in MARKED_RUNS:
        check(f"{run} --target y --missing=-999 --missing 2", table, table)
    metadata = onnxruntime.InferenceSession("model.onnx").get_modelmeta().custom_metadata_map
    assert json.loads(metadata["units"]) == {"y": "$"}
    for run in IMAGE_RUNS:
        check(run, IMAGES, IMAGES)
    runs = TABLE_RUNS + CATEGORY_RUNS + WIDE_RUNS + EXPOSURE_RUNS + MARKED_RUNS + IMAGE_RUNS
    print(f"onnxruntime agrees on {len(runs)} models")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
