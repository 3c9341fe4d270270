"""Holds tile-run's composed kinds to NumPy, on the device that is named."""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

device, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(exist_ok=True)
warnings.simplefilter("ignore")


def logsumexp(x, axis, keepdims=False):
    return np.logaddexp.reduce(x, axis, keepdims=keepdims)


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)


KINDS = {
    "mean": np.mean,
    "var": np.var,
    "std": np.std,
    "norm": lambda x, axis: np.sqrt(np.sum(x * x, axis)),
    "logsumexp": logsumexp,
    "softmax": softmax,
}


def check(kind, x, axis, tolerance=2e-5):
    np.save(folder / "x.npy", x)
    command = ["tile-run", kind, folder / "x.npy", f"--device={device}"]
    command += [] if axis is None else [f"--axis={axis}"]
    subprocess.run([*command, f"--output={folder / 'y.npy'}"], check=True)
    result, right = np.load(folder / "y.npy"), KINDS[kind](x.astype("f8"), axis)
    assert result.dtype == (x.dtype if x.dtype.kind == "f" else "f8"), result.dtype
    assert result.shape == right.shape, (kind, result.shape)
    np.testing.assert_allclose(result, right, tolerance, 1e-30, err_msg=kind)


random = np.random.default_rng(8)
data = (random.normal(size=(7, 301)) + 1).astype("f4")
for place, kind in enumerate(KINDS):
    check(kind, data, [1, 0, None][place % 3])
    check(kind, np.zeros((2, 0), "f4"), 1)

check("var", data + 1e6, 1, 1e-4)
masked = data * 5 + 1e4
masked[:, ::3] = -np.inf
check("softmax", masked, 1)
masked[0], masked[1, 4], masked[2, 4] = -np.inf, np.inf, np.nan
check("logsumexp", masked, 1)
check("softmax", np.asfortranarray(data), 1)
check("std", data.astype("f2"), 1, 1e-3)
if device == "cpu":
    check("mean", np.array([250, 251], "u1"), None, 0)
    check("softmax", data.astype("f8"), 0, 1e-14)
