"""Holds `tensor.insert_slice` and `tensor.pad` to NumPy.

usage: slice_oracle.py FOLDER DEVICE...
"""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np


def spell(shape, dynamic):
    extents = ["?" if axis in dynamic else str(n) for axis, n in enumerate(shape)]
    return f"tensor<{'x'.join([*extents, 'i16'])}>"


def fill(shape, first):
    return np.arange(first, first + np.prod(shape), dtype="int16").reshape(shape)


def numbers(name, values, dynamic):
    """Those of the dynamic axes are values, and the others attributes."""
    lines = [f"%{name}{a} = arith.constant {values[a]} : index" for a in dynamic]
    items = [f"%{name}{a}" if a in dynamic else str(n) for a, n in enumerate(values)]
    return lines, f"[{', '.join(items)}]"


def make_insertion(dice, shape, dynamic):
    steps = [
        1 if len(dynamic) > 1 else dice.choice([1, 1, 2, 3, -1, -2]) for _ in shape
    ]
    firsts = [dice.randrange(n) for n in shape]
    places = [
        list(range(n))[first::step] for n, first, step in zip(shape, firsts, steps)
    ]
    places = [own[: dice.randint(1, len(own))] for own in places]
    sizes = [len(own) for own in places]
    whole, part = fill(shape, 0), fill(sizes, 1000)
    expected = whole.copy()
    expected[np.ix_(*places)] = part
    lines, offsets = numbers("first", firsts, dynamic)
    lines += numbers("axis", range(len(shape)), dynamic)[0]
    small, large = spell(sizes, dynamic), spell(shape, dynamic)
    lines += [f"%size{a} = tensor.dim %y, %axis{a} : {small}" for a in dynamic]
    lines.append(
        f"%r = tensor.insert_slice %y into %x{offsets} "
        f"{numbers('size', sizes, dynamic)[1]} {steps} : {small} into {large}"
    )
    return [whole, part], lines, expected


def make_padding(dice, shape, dynamic):
    low, high = ([dice.randrange(3) for _ in shape] for _ in range(2))
    inputs = [fill(shape, 0), np.array(-7, "int16")]
    expected = np.pad(inputs[0], list(zip(low, high)), constant_values=-7)
    lines, before = numbers("low", low, dynamic)
    indices = ", ".join(f"%i{axis}: index" for axis in range(len(shape)))
    lines += [
        "%value = tensor.extract %y[] : tensor<i16>",
        f"%r = tensor.pad %x low{before} high{high} {{",
        f"^bb0({indices}): tensor.yield %value : i16",
        f"}} : {spell(shape, dynamic)} to {spell(expected.shape, dynamic)}",
    ]
    return inputs, lines, expected


folder, *devices = Path(sys.argv[1]), *sys.argv[2:]
folder.mkdir(exist_ok=True)
failures = []
for seed in range(60):
    dice = random.Random(seed)
    shape = [dice.randint(1, 7) for _ in range(dice.randint(1, 3))]
    dynamic = [axis for axis in range(len(shape)) if dice.random() < 0.4]
    make = make_padding if seed % 4 == 0 else make_insertion
    (x, y), lines, expected = make(dice, shape, dynamic)
    a, b, result = (spell(array.shape, dynamic) for array in (x, y, expected))
    lines = [f"func.func @f(%x: {a}, %y: {b}) -> {result} {{", *lines]
    (folder / f"{seed}.mlir").write_text(
        "\n".join([*lines, f"return %r : {result} }}"])
    )
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    device = devices[seed % len(devices)]
    command = ["tile-run", f"{seed}.mlir", f"--device={device}"]
    command += ["--input=x.npy", "--input=y.npy", "--output=r.npy"]
    if subprocess.call(command, cwd=folder) != 0 or not np.array_equal(
        np.load(folder / "r.npy"), expected
    ):
        failures.append(f"{seed} on {device}")
assert not failures, failures
