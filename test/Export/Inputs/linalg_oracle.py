"""Holds `--tile-to-linalg`, run by mlir-runner, to the interpreter.

usage: linalg_oracle.py FOLDER LLVM_BIN
"""

import itertools
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

SHAPE = 3, 2, 4
RANKING = ["min", "max", "argmin", "argmax"]
OF_FLOATS = ["sum", "prod", *RANKING, "mean", "var", "std", "norm", "logsumexp"]
OF_INTEGERS = ["sum", "prod", *RANKING, "and", "or", "xor"]
KINDS = {"f16": OF_FLOATS, "f32": OF_FLOATS, "f64": OF_FLOATS, "i8": OF_INTEGERS}
SCANNED = ["sum", "prod", "min", "max", "logsumexp", "and", "or", "xor"]
LOWERING = [
    *(
        "--one-shot-bufferize=bufferize-function-boundaries",
        "--convert-linalg-to-loops",
    ),
    *("--expand-strided-metadata", "--lower-affine", "--convert-scf-to-cf"),
    *("--convert-vector-to-llvm", "--convert-to-llvm", "--reconcile-unrealized-casts"),
]

folder, llvm = Path(sys.argv[1]), Path(sys.argv[2])
dice = random.Random(1)


def spell(shape, element):
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


def write(name, kind, element, form):
    """It converts an `f64` argument, and gives its result as a flat one."""
    is_float, is_arg = element != "i8", kind.startswith("arg")
    axes = dice.sample(range(3), 1 if is_arg else dice.randrange(4))
    keepdims, is_dynamic, is_masked, is_varied = (dice.random() < 0.5 for _ in range(4))
    shape = "???" if is_dynamic else SHAPE
    kept = [
        1 if d in axes else n for d, n in enumerate(shape) if keepdims or d not in axes
    ]
    result = "i64" if is_arg else element
    clauses = "where %m " * is_masked + f"axis {axes}" + " keepdims" * keepdims
    op, types = "reduce", spell(shape, element)
    if form == "scan":
        op, kept = "scan", shape
        clauses = (
            f"axis {dice.randrange(3)}"
            + " exclusive" * keepdims
            + " reverse" * is_masked
        )
    elif form != "reduce":
        op, types = "segment_reduce", f"{types}, tensor<3xi32>"
        kept = [2, *shape[1:]]
        clauses = "where %m " * is_masked + form
    if is_varied and (is_float or kind in RANKING):
        clauses += " skip_nan" if is_float else " unsigned"

    def convert(value, sizes, source, target):
        op = "truncf" if source == "f64" else "extf"
        op = "fptosi" if target[0] == "i" else "sitofp" if source[0] == "i" else op
        op = "tensor.cast" if source == target else f"arith.{op}"
        return f"{op} {value} : {spell(sizes, source)} to {spell(sizes, target)}"

    whole = spell(shape, "f64")
    return f"""
func.func @{name}(%given: {spell(SHAPE, "f64")}) -> tensor<?xf64> {{
  %wide = tensor.cast %given : {spell(SHAPE, "f64")} to {whole}
  %size = math.absf %wide : {whole}
  %m = arith.cmpf ueq, %wide, %size : {whole}
  %x = {convert("%wide", shape, "f64", element)}
  %offsets = arith.constant dense<{sorted(dice.choices(range(4), k=3))}> : tensor<3xi32>
  %ids = arith.constant dense<{dice.choices([-1, 0, 1, 1, 2], k=3)}> : tensor<3xi32>
  %n = arith.constant 2 : index
  %r = tile.{op} {kind} %x {clauses} : {types} -> {spell(kept, result)}
  %real = {convert("%r", kept, result, "f64")}
  %flat = tile.reshape %real : {spell(kept, "f64")} -> tensor<?xf64>
  return %flat : tensor<?xf64>
}}"""


folder.mkdir(exist_ok=True)
functions, calls, expected = [], [], []
for element, kinds in KINDS.items():
    groupings = itertools.cycle(["offsets %offsets", "ids %ids segments %n"])
    for kind, form in [
        *((kind, "reduce") for kind in 2 * kinds),
        *((kind, "scan") for kind in kinds if kind in SCANNED),
        *zip(kinds, groupings, strict=False),
    ]:
        name = f"f{len(functions)}"
        functions.append(write(name, kind, element, form))
        values = [-2, -1, 0, 1, 2, 3] * 2 + [np.nan, np.inf] * (element != "i8")
        x = np.array(dice.choices(values, k=np.prod(SHAPE)), "float64").reshape(SHAPE)
        np.save(folder / "x.npy", x)
        subprocess.run(
            ["tile-run", "-", "--device=reference", "--input=x.npy", "--output=y.npy"],
            input=functions[-1],
            text=True,
            cwd=folder,
            check=True,
        )
        expected.append(np.load(folder / "y.npy"))
        calls.append(f"""
  %x{name} = arith.constant dense<"0x{x.tobytes().hex()}"> : {spell(SHAPE, "f64")}
  %y{name} = call @{name}(%x{name}) : ({spell(SHAPE, "f64")}) -> tensor<?xf64>
  %n{name} = tensor.dim %y{name}, %c0 : tensor<?xf64>
  scf.for %i = %c0 to %n{name} step %c1 {{
    %value = tensor.extract %y{name}[%i] : tensor<?xf64>
    vector.print %value : f64
  }}""")

text = f"""{"".join(functions)}
func.func @main() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index{"".join(calls)}
  return
}}"""
library = f"--shared-libs={llvm.parent / 'lib/libmlir_c_runner_utils.so'}"
for command in [
    ["tile-opt", "--tile-to-linalg"],
    [llvm / "mlir-opt", *LOWERING],
    [llvm / "mlir-runner", "--entry-point-result=void", library],
]:
    text = subprocess.check_output(command, input=text, text=True)
printed = np.array(text.split(), "float64")
assert printed.size == sum(map(len, expected))
for function, right in zip(functions, expected, strict=True):
    got, printed = np.split(printed, [len(right)])
    rtol = 2e-3 if "f16" in function else 1e-5
    np.testing.assert_allclose(got, right, rtol, err_msg=function)
