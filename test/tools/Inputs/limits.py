"""Gives the tools input at and past each limit, with little memory and time.

Usage: limits.py FOLDER [--any-memory]
"""

import resource
import struct
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
source, output = folder / "source", folder / "output"


def confine():
    if "--any-memory" not in sys.argv:
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def run(content, *command):
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    return subprocess.run(
        command, capture_output=True, text=True, preexec_fn=confine, check=False
    )


def expect(message, content, *command):
    """A refusal names the limit, and leaves the output as it was."""
    output.write_text("kept")
    ended = run(content, *command)
    assert ended.returncode == int(bool(message)), (command, ended.stderr[:300])
    assert message in ended.stderr, (command, ended.stderr[:300])
    assert (output.read_bytes() == b"kept") == bool(message), command


def compile_it(message, text, targets=("cpu", "webgpu")):
    for target in targets:
        expect(
            message, text, "tile-compile", source, f"--target={target}", "-o", output
        )


def read_it(message, text):
    compile_it(message, text, ["cpu"])
    expect(message, text, "tile-opt", source, "-o", output)


def chain(op, kind, length, ending):
    lines = [f"%v{i + 1} = {op} %v{i}, %v0 : {kind}" for i in range(length)]
    return "\n".join(
        [
            f"func.func @f(%v0: {kind}) -> tensor<?xf32> {{",
            "%one = arith.constant 1.0 : f32",
            "%two = arith.constant 2 : index",
            *lines,
            f"%r = tensor.splat {ending.format(f'%v{length}')} : tensor<?xf32>",
            "return %r : tensor<?xf32> }",
        ]
    )


def kernel(depth, extent):
    return (
        "tile.kernel @f(%c: i1, %out: memref<?xf32>) {"
        "%zero = arith.constant 0 : index\n"
        f"%t = arith.constant dense<1.0> : tensor<{extent}xf32>\n"
        + "scf.if %c {\n" * depth
        + f"tile.store %t, %out[%zero] : tensor<{extent}xf32>, memref<?xf32>\n"
        + "}\n" * depth
        + "tile.return }"
    )


many, nests = 100_000, "nests beyond the limit of 100"
compile_it("", kernel(98, 4))
read_it("line 102 " + nests, kernel(many, 4))
read_it(nests, "module attributes {a.b = " + "[" * many)
read_it(nests, "#m = affine_map<(d) -> (" + "- " * many + "d)>")
read_it(nests, "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(many)))
# Only brackets that the parser sees count, and aliases that are used.
aliases = "".join(f"#a{i} = [[1]]\n" for i in range(1000))
read_it("", f'// {"(" * 200}\n#s = "\\"{"[" * 200}"\n{aliases}' + kernel(2, 4))

for length, message in [(4090, ""), (many, "chain of ops that is beyond the limit")]:
    compile_it(message, chain("arith.addi", "index", length, "%one[{}]"), ["cpu"])
    compile_it(message, chain("arith.addf", "f32", length, "{}[%two]"), ["cpu"])
compile_it("beyond the limit of 1048576", kernel(0, 1 << 40))
compile_it("beyond the limit of 1024", kernel(0, 1 << 20), ["webgpu"])


def npy(shape, padding=0):
    header = f"{{'descr':'<f4','fortran_order':False,'shape':{shape}}}" + " " * padding
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode()


for message, content in [
    ("above the limit of 1048576", npy((1,), 1 << 20)),
    ("truncated: expected 4398046511104 bytes", npy((1 << 20, 1 << 20))),
    ("too large", npy((1 << 40, 1 << 40))),
    ("rank", npy((1,) * 9) + bytes(4)),
]:
    expect(message, content, "tile-run", "sum", source, f"--output={output}")
program = b"\x89TILE\r\n\x1a" + struct.pack("<4I", 1, 0, 1 << 31, 0)
expect("limit", program, "tile-run", source, f"--output={output}")
