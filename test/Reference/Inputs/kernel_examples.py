"""Compares the kernels of examples/kernels, and their adjoints, with NumPy.

Usage: kernel_examples.py DEVICE, with that folder on PYTHONPATH.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import fit
import numpy as np
from fit import Array

EXAMPLES = Path(fit.__file__).parent
random = np.random.default_rng(0)


def normal(*shape: int) -> Array:
    return random.normal(size=shape).astype(np.float32)


def check(
    program: Path, entry: str, grid: str, arguments: list[Array], expected: list[Array]
) -> None:
    outputs = fit.launch(program, entry, sys.argv[1], grid, arguments)
    for output, right in zip(outputs, expected, strict=True):
        tolerance = 2e-5 * np.abs(right).max()
        np.testing.assert_allclose(output, right, 0, tolerance, err_msg=entry)


def check_sums(program: Path) -> None:
    x = normal(21, 150)
    rows, columns = normal(21), normal(150)
    check(program, "row_sums", "6", [x, rows], [x.sum(1)])
    check(program, "column_sums", "5,2", [x, 0 * columns], [x.sum(0)])
    arguments = [x, columns, x, columns]
    check(program, "column_sums_vjp", "5,2", arguments, [x + columns])


def check_softmax(program: Path) -> None:
    x, dy = normal(3, 300) - 100, normal(3, 300)
    e = np.exp(x - x.max(1, keepdims=True))
    y = e / e.sum(1, keepdims=True)
    check(program, "softmax", "3", [x, x], [y])
    dx = y * (dy - (dy * y).sum(1, keepdims=True))
    check(program, "softmax_vjp", "3", [x, y, 0 * x, dy], [dx, 0 * dy])


def check_layer_norm(program: Path) -> None:
    x, dy, scale, shift = normal(6, 96), normal(6, 96), normal(96), normal(96)
    # Without an epsilon, the two rows of padding are NaN inside the kernel.
    for epsilon in (0.25, 0):
        deviation = np.sqrt(x.var(1, keepdims=True) + epsilon)
        z = (x - x.mean(1, keepdims=True)) / deviation
        arguments = [x, scale, shift, np.array(epsilon, np.float32), x]
        check(program, "layer_norm", "2", arguments, [z * scale + shift])

    dz = dy * scale
    dx = dz - dz.mean(1, keepdims=True) - z * (dz * z).mean(1, keepdims=True)
    gradients = [dx / deviation, (dy * z).sum(0), dy.sum(0), 0 * dy]
    arguments += [0 * x, 0 * scale, 0 * shift, dy]
    check(program, "layer_norm_vjp", "2", arguments, gradients)


def check_welford(program: Path) -> None:
    # In f32, the mean of the squares less the squared mean is off by 1e-3.
    x, out = normal(2, 333) + 100, normal(2)
    wide = x.astype(np.float64)
    expected = [wide.mean(1).astype(np.float32), wide.var(1).astype(np.float32)]
    check(program, "welford", "2", [x, out, out], expected)


with TemporaryDirectory() as folder:
    check_sums(fit.differentiate(EXAMPLES / "sums.mlir", folder))
    check_softmax(fit.differentiate(EXAMPLES / "softmax.mlir", folder))
    check_layer_norm(fit.differentiate(EXAMPLES / "layer-norm.mlir", folder))
check_welford(EXAMPLES / "welford.mlir")
