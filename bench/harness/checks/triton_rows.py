"""Prints the PTX that Triton makes of a fused row for an H100, as JSON.

usage: triton_rows.py KIND TYPE LENGTH

It runs alone, in the Python that has Triton, and needs no card.
"""

import json
import sys

import triton
from triton import language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.language.extra import libdevice

TYPES = {"f32": "fp32", "bf16": "bf16"}
# Short rows share a program.
LEAST_ELEMENTS = 1024


def fuse(
    source: tl.tensor,
    target: tl.tensor,
    weights: tl.tensor,
    kind: tl.constexpr,
    length: tl.constexpr,
    width: tl.constexpr,
    rows: tl.constexpr,
) -> None:
    row = tl.program_id(0) * rows + tl.arange(0, rows)[:, None]
    column = tl.arange(0, width)[None, :]
    is_inside = column < length
    if kind == "softmax" or kind == "logsumexp":
        x = tl.load(source + row * length + column, is_inside, -float("inf")).to(
            tl.float32
        )
        largest = tl.max(x, 1, keep_dims=True)
        # Its own `exp` is the hardware's approximation, and Tile's is libdevice's.
        powers = libdevice.exp(x - largest)
        total = tl.sum(powers, 1, keep_dims=True)
        y = powers / total if kind == "softmax" else libdevice.log(total) + largest
    else:
        x = tl.load(source + row * length + column, is_inside, 0).to(tl.float32)
        if kind == "layer_norm":
            x = tl.where(is_inside, x - tl.sum(x, 1, keep_dims=True) / length, 0)
        y = x * libdevice.rsqrt(tl.sum(x * x, 1, keep_dims=True) / length + 1e-5)
        if kind == "rms_norm":
            y *= tl.load(weights + column, is_inside)
    if kind == "logsumexp":
        tl.store(target + row, y)
    else:
        tl.store(target + row * length + column, y, is_inside)


def main() -> None:
    kind, type, length = sys.argv[1], sys.argv[2], int(sys.argv[3])
    width = triton.next_power_of_2(length)
    rows = max(1, LEAST_ELEMENTS // width)
    constants = {"kind": kind, "length": length, "width": width, "rows": rows}
    signature = dict.fromkeys(["source", "target", "weights"], f"*{TYPES[type]}")
    signature |= dict.fromkeys(constants, "constexpr")
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(3)}
    source = ASTSource(triton.jit(fuse), signature, constants, aligned)
    kernels = []
    for warps in (1, 2, 4, 8):
        options = {"num_warps": warps}
        compiled = triton.compile(source, GPUTarget("cuda", 90, 32), options)
        ptx = compiled.asm["ptx"]
        kernels.append({"ptx": ptx, "threads": 32 * warps, "elements": rows * length})
    json.dump(kernels, sys.stdout)


if __name__ == "__main__":
    main()
