"""Reduces a file that no binding holds, and compares with NumPy.

Usage: large.py DEVICE FOLDER MEBIBYTES
"""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

device, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(exist_ok=True)
source, result = folder / "large.npy", folder / "result.npy"
shape = (int(sys.argv[3]) // 64, 4099, 4095)
x = np.lib.format.open_memmap(source, "w+", "f4", shape)
random = np.random.default_rng(0)
for matrix in x:
    matrix[:] = random.integers(-3, 4, matrix.shape, "i1")
x[-1, -2, -3] = x[-1, -1, -1] = 9
x.flush()


def check(kind, axis, **streams):
    command = ["tile-run", kind, source, f"--device={device}", f"--output={result}"]
    axes = [] if axis is None else [f"--axis={axis}"]
    subprocess.run(command + axes, check=True, **streams)
    np.testing.assert_array_equal(np.load(result), getattr(x, kind)(axis), str(axis))


try:
    for axis in range(3):
        check("sum", axis)
    screen, terminal = pty.openpty()
    check("argmax", None, stderr=terminal)
    shown = [int(n) for n in re.findall(rb"\r *(\d+)% of", os.read(screen, 4096))]
    assert shown == sorted(shown) and len(shown) > 3, shown
    assert (shown[0], shown[-1]) == (0, 100), shown
finally:
    source.unlink()
    result.unlink(missing_ok=True)
