"""Fits a linear model by gradient descent, with the adjoint of least-squares.mlir.

Usage: fit.py [DEVICE], with tile-opt and tile-run on PATH.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
SAMPLES, STEPS, RATE = 100, 8, 0.45


def launch(
    program: Path, entry: str, device: str, grid: str, arguments: list[Array]
) -> list[Array]:
    """Runs a kernel, and returns the memrefs that it writes."""
    command = ["tile-run", str(program), f"--entry={entry}"]
    command += [f"--device={device}", f"--grid={grid}"]
    with TemporaryDirectory() as folder:
        for index, argument in enumerate(arguments):
            np.save(f"{folder}/{index}.npy", argument)
            command.append(f"--input={folder}/{index}.npy")
        printed = subprocess.check_output(command, text=True)
    outputs = []
    for line in printed.splitlines():
        # Such as 2x3xf32=1,2,3,4,5,6.
        kind, values = line.split("=")
        shape = [int(extent) for extent in kind.split("x")[:-1]]
        outputs.append(np.array(values.split(","), np.float32).reshape(shape))
    return outputs


def differentiate(source: Path, folder: str) -> Path:
    """Writes a file with the kernels of `source` and their adjoints."""
    program = Path(folder) / source.name
    subprocess.check_call(["tile-opt", "--tile-differentiate", source, "-o", program])
    return program


def fit(program: Path, device: str, x: Array, y: Array) -> Array:
    grid = str((len(x) + 31) // 32)
    w, zero = np.zeros(3, np.float32), np.zeros((), np.float32)
    # The adjoint adds to the inputs' gradients, so they start at zero. That of
    # the loss scales them all, here to make the sum a mean.
    gradients = [np.zeros_like(x), np.zeros_like(y), np.zeros_like(w)]
    gradients.append(np.full_like(zero, 1 / len(x)))
    for _ in range(STEPS):
        arguments = [x, y, w, zero, *gradients]
        _dx, _dy, dw = launch(program, "loss_vjp", device, grid, arguments)
        w -= RATE * dw
    (loss,) = launch(program, "loss", device, grid, [x, y, w, zero])
    print(f"mean squared error: {loss / len(x):.4f}")
    return w


def main() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=(SAMPLES, 3)).astype(np.float32)
    y = (x @ [2, -3, 0.5] + random.normal(0, 0.1, SAMPLES)).astype(np.float32)
    with TemporaryDirectory() as folder:
        program = differentiate(Path(__file__).with_name("least-squares.mlir"), folder)
        w = fit(program, sys.argv[1] if len(sys.argv) > 1 else "cpu", x, y)

    best = np.linalg.lstsq(x, y, rcond=None)[0]
    print("weights:", *(f"{weight:.3f}" for weight in w))
    print("optimum:", *(f"{weight:.3f}" for weight in best))
    if not np.allclose(w, best, rtol=0, atol=1e-3):
        sys.exit("the fit did not converge")


if __name__ == "__main__":
    main()
