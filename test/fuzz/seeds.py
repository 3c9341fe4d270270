"""Writes a few valid inputs for each fuzzer to start from.

Usage: seeds.py FOLDER
"""

import io
import json
import sys
from pathlib import Path

import numpy as np

TESTS = Path(__file__).parents[1]


def save(array, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def split(name):
    """A frozen program's manifest, for the 64 bytes of code that it gets, and code."""
    file = (TESTS / "Frozen/Inputs" / name).read_bytes()
    end = 24 + int.from_bytes(file[16:20], "little")
    manifest = json.loads(file[24:end])
    code = []
    for module in manifest["modules"]:
        offset, size = module["code"]
        code.append(file[end + offset :][:size])
        module.update(features=[], minSubgroupSize=1, computeCapability=0)
    for i, module in enumerate(manifest["modules"]):
        module["code"] = [4 * i, 4]
    for constant in manifest.get("constants", []):
        constant[0] = 0
    texts = [
        json.dumps({**manifest, "entries": [{**entry, "plans": entry["plans"][:1]}]})
        for entry in manifest["entries"]
    ]
    return [text.replace(", ", ",").encode() for text in texts], code


data = np.arange(6).reshape(2, 3)
manifests, ptx = split("0.1/cuda.tile")
kernels = [part for text in ptx for part in text.split(b".visible ")]
seeds = {
    "inlinedata": [
        b"2x3xf32=1, -2.5e-3,inf,nan,0x1p-149,6",
        b"4xbf16=0.1",
        b"f16=65504",
        b"2x0xi32=",
        b"2xui64=18446744073709551615,0",
        b"2xi1=1,0",
    ],
    "npy": [
        save(data.astype("<f4"), (1, 0)),
        save(np.asfortranarray(data.astype(">i2")), (2, 0)),
        save(np.array(True), (3, 0)),
        save(data.astype("u2").view("V2"), (1, 0)),
    ],
    "program": manifests + split("0.1/webgpu.tile")[0] + split("0.2/cuda.tile")[0],
    "ptx": [
        (TESTS / "unit/runtime/Add.ptx").read_bytes(),
        *(kernels[0] + kernel for kernel in kernels[1:]),
    ],
}
for parser, inputs in seeds.items():
    folder = Path(sys.argv[1], parser)
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(content)
