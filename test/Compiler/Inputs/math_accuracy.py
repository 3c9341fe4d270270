"""Prints the largest error of exp and its kin, in units in the last place.

usage: math_accuracy.py FOLDER DEVICE f32|f64 [BOUND]

With a bound it fails beyond that, or on a wrong infinity, NaN or zero. Without
one it leaves out the results that aren't normal numbers.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

FUNCTIONS = ["exp", "exp2", "expm1", "log", "log2", "log1p", "tanh"]
folder, device, element = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
bound = float(sys.argv[4]) if len(sys.argv) > 4 else None
dtype = np.dtype("float" + element[1:])
info = np.finfo(dtype)
np.seterr(all="ignore")

random = np.random.default_rng(3)
count = 30000
edge = np.log(info.max)
specials = [0, np.inf, np.nan, 1, info.max, info.tiny, info.tiny / 8, edge]
x = np.concatenate(
    [
        random.uniform(-2, 2, count),
        random.uniform(-1.2 * edge, 1.2 * edge, count),
        np.ldexp(
            random.uniform(-1, 1, count),
            random.integers(info.minexp - info.nmant, info.maxexp, count),
        ),
        specials,
        np.negative(specials),
    ]
).astype(dtype)
folder.mkdir(exist_ok=True)
np.save(folder / "x.npy", x)

for name in FUNCTIONS:
    tensor = f"tensor<{x.size}x{element}>"
    (folder / "f.mlir").write_text(
        f"func.func @f(%x: {tensor}) -> {tensor} {{\n"
        f"  %y = math.{name} %x : {tensor}\n  return %y : {tensor}\n}}"
    )
    command = ["tile-run", "f.mlir", "--input=x.npy", "--output=y.npy"]
    if subprocess.call([*command, f"--device={device}"], cwd=folder):
        assert bound is None
        continue
    y, right = np.load(folder / "y.npy"), getattr(np, name)(x.astype(np.longdouble))
    rounded = right.astype(dtype)
    usual = np.isfinite(rounded) & (rounded != 0)
    if bound is None:
        usual &= (abs(rounded) >= info.tiny) & (abs(x) >= info.tiny)
    spacing = np.spacing(np.minimum(abs(rounded), info.max * dtype.type(0.75)))
    error = (abs(y - right) / spacing)[usual].max()
    print(f"{name}: {float(error):.3g}")
    if bound is not None:
        assert error <= bound, name
        np.testing.assert_array_equal(y[~usual], rounded[~usual], name)
        zeros = rounded == 0
        assert (np.signbit(y) == np.signbit(rounded))[zeros].all(), name
