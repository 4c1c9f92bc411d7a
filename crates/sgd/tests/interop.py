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
]
IMAGE_RUNS = [
    "linear",
    "net",
    "net --layers conv3@3/p1,pool2,conv4@2,7",
    "net --layers conv2@3/s2/p1/unit-bias/tanh,local3@2/p1/sigmoid",
]


def sgd(*words: str | Path) -> str:
    """Run the command and return what it prints."""
    return subprocess.run([SGD, *words], check=True, capture_output=True, text=True).stdout


def check(run: str, data: Path, inputs: NDArray[np.float32]) -> None:
    """Train a model, and compare both programs' predictions for the same rows."""
    sgd("train", *run.split(), data, "--out", "model")
    with safe_open("model", "numpy") as file:
        about = json.loads(file.metadata()["sgd"])
        assert all(file.get_tensor(name) is not None for name in list(file.keys()))
    blanked = Path("model").read_bytes().replace(about["sha256"].encode(), b"0" * 64)
    assert hashlib.sha256(blanked).hexdigest() == about["sha256"]

    has_classes = "--target y" not in run
    printed = sgd("predict", "model", data, *["--probabilities"] * has_classes)
    ours = [row[has_classes:] for row in csv.reader(io.StringIO(printed))][1:]
    sgd("export", "model", "--onnx", "model.onnx")
    (theirs,) = onnxruntime.InferenceSession("model.onnx").run(None, {"input": inputs})
    np.testing.assert_allclose(theirs, np.array(ours, float), rtol=1e-4, atol=1e-5, err_msg=run)


def main() -> None:
    """Check every run, on a table with missing cells and on images."""
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(150, 3)) * [1, 50, 0.01] + [0, 2000, 0]).astype(np.float32)
    y = x @ [1, 0.02, 100] + rng.normal(size=150)
    x[::11, 1] = np.nan
    rows = zip(x.tolist(), y.tolist(), np.digitize(y, [39, 41]), y > 40, strict=True)
    lines = [f"{a},{b},{c},{value},k{kind},{high}" for (a, b, c), value, kind, high in rows]
    Path("t.csv").write_text("\n".join(["a,b,c,y,kind,high", *lines]))
    for run in TABLE_RUNS:
        ignored = "" if "--target high" in run else " --ignore high"
        check(run + ignored, Path("t.csv"), x)
    pixels = np.fromfile(IMAGES / "train-images-idx3-ubyte", np.uint8, offset=16)
    for run in IMAGE_RUNS:
        check(run, IMAGES, pixels.reshape(-1, 48) / np.float32(255))
    print(f"onnxruntime agrees on {len(TABLE_RUNS) + len(IMAGE_RUNS)} models")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
