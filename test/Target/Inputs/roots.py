"""Holds `math.sqrt` on cuda-sim to the correctly rounded root.

usage: roots.py FOLDER
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
np.seterr(all="ignore")
for bits in (16, 32, 64):
    words = np.random.default_rng(bits).integers(0, 2**bits, 20_000, f"uint{bits}")
    x = np.append(words.view(f"float{bits}"), np.arange(100, dtype=f"float{bits}") ** 2)
    np.save(folder / "x.npy", x)
    tensor = f"tensor<?xf{bits}>"
    (folder / "f.mlir").write_text(
        f"func.func @f(%x: {tensor}) -> {tensor} {{\n"
        f"  %y = math.sqrt %x : {tensor}\n  return %y : {tensor}\n}}"
    )
    command = ["tile-run", "f.mlir", "--input=x.npy", "--output=y.npy"]
    subprocess.run([*command, "--device=cuda-sim"], cwd=folder, check=True)
    np.testing.assert_array_equal(np.load(folder / "y.npy"), np.sqrt(x))
