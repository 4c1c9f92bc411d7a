"""Saving replaces only a file of the same kind, and a name can ask for ONNX."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import sgd

X = np.arange(60.0).reshape(30, 2) % 7
Y = X @ [2, -1] + np.arange(30) % 3


def test_a_name_that_ends_in_onnx_gets_onnx(tmp_path: Path) -> None:
    model = sgd.LinearRegressor().fit(X, Y)
    model.save(tmp_path / "x.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "x.onnx")
    (predicted,) = session.run(None, {"input": X.astype(np.float32)})
    np.testing.assert_allclose(predicted[:, 0], model.predict(X), atol=1e-5)


def test_a_file_of_another_kind_is_replaced_only_by_force(tmp_path: Path) -> None:
    model = sgd.LinearRegressor().fit(X, Y)
    page = tmp_path / "index.html"
    saves: list[tuple[Callable[..., None], Path]] = [
        (model.save, page),
        (model.report(X, Y).save, tmp_path),
    ]
    for save, path in saves:
        page.write_text("mine")
        with pytest.raises(OSError, match="force=True"):
            save(path)
        assert page.read_text() == "mine"
        save(path, force=True)
        assert page.read_bytes() != b"mine"
        save(path)
