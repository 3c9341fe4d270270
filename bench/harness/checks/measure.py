"""The figures of one case on the simulator, and the bounds that they are held to."""

import json
import math
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tilereduce import _core

from harness.cases import COMPOSED, FULL, WALKS, Case
from harness.checks import amd, sass
from harness.data import Dataset
from harness.elements import get_storage
from harness.libraries import AbsentError, tile
from harness.oracle import count_elements
from harness.outcomes import Json
from harness.programs import write_case

# With the `scaled` shapes, each has the work that an H100's has with the `gpu` ones.
MULTIPROCESSORS = 4
SECTOR_BYTES = 32
# The shared memory of a cluster of 16 blocks.
ON_CHIP_BYTES = 16 * (227 << 10)
WITH_EXP = ("softmax", "logsumexp", "cross_entropy")
# Triton holds a row in one block's registers.
LONGEST_FUSED_ROW = 16384
COSTLY_CALLS = ("cuMemAlloc", "cuMemFree", "cuEvent", "Synchronize")


class CachingAllocator:
    """Stands in for PyTorch's when it is warm, and so has the memory at hand."""

    stream = 0

    def __init__(self, tensors: Sequence[_core.Tensor]) -> None:
        self._free = list(tensors)

    def allocate(
        self, shape: list[int], strides: list[int], dtype: str
    ) -> tuple[Any, int]:
        tensor = self._free.pop(0)
        return tensor, tensor.address

    def export(self) -> Any:
        raise NotImplementedError("the arrays are exported already")

    def is_capturing(self) -> bool:
        return False

    def wait(self) -> None:
        raise RuntimeError("a warm call waited for its stream")


def _call_warm(device: _core.Device, data: Dataset, is_dynamic: bool) -> Json:
    """Runs the case once, as a call on PyTorch's arrays does, and checks its result."""
    case, inputs = data.case, tile.upload_inputs(device, data)
    entry = device.load(write_case(case, is_dynamic).encode())
    launch, results = tile.record(device, entry, data, inputs)
    # Each of its buffers may be padded.
    workspace = np.full(launch.scratch_bytes + (64 << 10), 255, "uint8")
    spare = [*launch.results, tile.upload_flat(device, workspace, "i8")]
    arrays = [x.share() for x in [*inputs, *(results if case.tile_rows else [])]]
    grid = case.shape[0] // case.tile_rows if case.tile_rows else 1, 1, 1
    _core.take_simulator_calls()
    _core.take_simulator_counters()
    entry.call([*arrays, *case.counts], grid, CachingAllocator(spare), False)
    calls, counters = _core.take_simulator_calls(), _core.take_simulator_counters()
    data.check(tile.read_results(data, results))
    return {
        "calls": calls,
        "launches": list(zip(launch.dispatches, counters, strict=True)),
    }


def _count_needed_bytes(data: Dataset) -> int:
    case = data.case
    width: int = get_storage(case.type).itemsize
    reads_twice = case.kind == "softmax" and case.line_length * width > ON_CHIP_BYTES
    return data.count_bytes(SECTOR_BYTES) + reads_twice * count_elements(case) * width


def _measure_machine_code(case: Case, launches: list[Any]) -> Json:
    kernels = [sass.assemble(d["code"], d["kernel"]) for d, _ in launches]
    issues = sum(
        kernel.count_issues(counters["issues_by_line"])
        for kernel, (_, counters) in zip(kernels, launches, strict=True)
    )
    main = max(range(len(launches)), key=lambda i: launches[i][1]["memory_bytes"])
    kernel, (dispatch, counters) = kernels[main], launches[main]
    # `ptxas` doesn't know of dynamic shared memory.
    kernel = replace(kernel, shared_bytes=dispatch["workgroup_memory"])
    blocks = min(
        kernel.count_resident_blocks(dispatch["threads"]),
        math.prod(dispatch["grid"]) / MULTIPROCESSORS,
    )
    each = kernel.count_bytes_in_flight(counters["issues_by_line"])
    return {
        "registers": kernel.registers,
        "in_flight": blocks * dispatch["threads"] * each / 1024,
        "spills": sum(one.spilled_bytes for one in kernels),
        "sass": 32 * issues / count_elements(case),
    }


@cache
def _count_triton(python: str, kind: str, type: str, length: int) -> float:
    """The fewest SASS instructions for each element. Its kernels have no loops."""
    script = Path(__file__).with_name("triton_rows.py")
    command = [python, "-I", str(script), kind, type, str(length)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    last = done.stderr.strip().rpartition("\n")[2]
    if last.startswith("ModuleNotFoundError"):
        raise AbsentError(f"{python} has no Triton")
    if done.returncode != 0:
        raise RuntimeError(f"Triton failed: {last}")
    kernels = [
        (sass.assemble(k["ptx"].encode(), "fuse"), k) for k in json.loads(done.stdout)
    ]
    return min(
        float(len(kernel.code) * facts["threads"] / facts["elements"])
        for kernel, facts in kernels
        if not kernel.spilled_bytes
    )


def _is_fused_row(case: Case) -> bool:
    is_last = case.axes == (len(case.shape) - 1,)
    is_short = case.line_length <= LONGEST_FUSED_ROW
    return case.kind in {*FULL, "logsumexp"} - {"cumsum"} and is_last and is_short


def _is_default_sum(case: Case) -> bool:
    return (case.kind, case.type, case.group) == (
        "sum",
        "f32",
        "main",
    ) and case.is_large


def measure(device: _core.Device, data: Dataset, is_dynamic: bool, triton: str) -> Json:
    """A figure that needs an absent tool is left out, and "absent" says why."""
    case, absent = data.case, []
    warm = _call_warm(device, data, is_dynamic)
    moved = sum(counters["memory_bytes"] for _, counters in warm["launches"])
    figures: Json = {
        "traffic": moved / _count_needed_bytes(data),
        "calls": len(warm["calls"]),
        "costly_calls": sum(
            any(word in c for word in COSTLY_CALLS) for c in warm["calls"]
        ),
    }
    try:
        if missing := sass.list_missing_tools():
            raise AbsentError(f"{' and '.join(missing)} must be on PATH")
        figures |= _measure_machine_code(case, warm["launches"])
        if _is_fused_row(case):
            theirs = _count_triton(triton, case.kind, case.type, case.line_length)
            figures["over_triton"] = figures["sass"] / theirs
    except AbsentError as error:
        absent.append(str(error))
    try:
        if _is_default_sum(case):
            figures["amd"] = amd.count_instructions(case, is_dynamic, "fitted")
            figures["amd_portable"] = amd.count_instructions(
                case, is_dynamic, "portable"
            )
    except AbsentError as error:
        absent.append(str(error))
    return figures | {"absent": absent}


def get_bounds(case: Case) -> dict[str, float]:
    """The most that each figure may be, or for "in_flight" the least."""
    if case.exact or (case.segments and case.segments.spread == "random"):
        return {}
    bounds: dict[str, float] = {"spills": 0, "costly_calls": 0}
    if not case.is_large:
        return bounds
    bounds |= {
        "traffic": 1.1,
        "in_flight": 32,
        "over_triton": 1.25,
    }
    bounds |= {"amd": 2, "amd_portable": 2}
    if case.type == "f32":
        is_short = case.axes == (len(case.view_shape) - 1,) and case.line_length < 16
        is_dearer = (
            case.kind in ("argmax", *COMPOSED) or is_short or case.group in WALKS
        )
        bounds["sass"] = 24 if case.kind in WITH_EXP else 16 if is_dearer else 8
    return bounds
