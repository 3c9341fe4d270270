"""Tile's programs, on tensors that stay on the device."""

import hashlib
import re
from pathlib import Path

import numpy as np
from tilereduce import _core

from harness.data import Dataset
from harness.elements import Array, decode, get_storage
from harness.libraries import AbsentError, Call, Setup, UnsupportedError, Variant
from harness.method import BatchTimer
from harness.oracle import COUNTERS, get_result_type
from harness.programs import write_case


def open_device(name: str, threads: int) -> _core.Device:
    try:
        return _core.Device(name, threads)
    except _core.Unavailable as error:
        raise AbsentError(str(error)) from error


def upload_flat(device: _core.Device, flat: Array, type: str) -> _core.Tensor:
    return device.upload(flat.view("uint8"), type, flat.shape, [1], 0)


def upload_inputs(device: _core.Device, data: Dataset) -> list[_core.Tensor]:
    view, start = data.locate()
    strides = [stride // view.itemsize for stride in view.strides]
    whole = data.inputs[0].map().view("uint8")
    x = device.upload(
        whole, data.case.type, view.shape, strides, start // view.itemsize
    )
    return [x, *(upload_flat(device, one.map(), one.type) for one in data.inputs[1:])]


def record(
    device: _core.Device, entry: _core.Entry, data: Dataset, inputs: list[_core.Tensor]
) -> tuple[_core.Launch, list[_core.Tensor]]:
    """Gives the results too, which a kernel takes as arguments."""
    case = data.case
    if not case.tile_rows:
        launch = entry.record([*inputs, *case.counts], (1, 1, 1))
        return launch, launch.results
    sums = upload_flat(device, np.full(case.shape[0], np.nan, "float32"), "f32")
    return entry.record([*inputs, sums], (case.shape[0] // case.tile_rows, 1, 1)), [
        sums
    ]


def scale_parameter(schedule: str, name: str, factor: float) -> str:
    """It then applies to every launch that its reader can take."""
    old = re.search(rf", {name} = (\d+)", schedule)
    value = (int(old[1]) if old else 1) * factor
    if value < 1:
        raise UnsupportedError(f"{name} is already 1")
    rest = re.sub(rf', ({name} = \d+|(when|why) = "[^"]*")', "", schedule)
    return f"{rest.removesuffix('>')}, {name} = {int(value)}>"


def read_results(data: Dataset, tensors: list[_core.Tensor]) -> list[Array]:
    type = get_result_type(data.case)
    results = [
        decode(np.frombuffer(t.read(), get_storage(type)), type) for t in tensors
    ]
    if data.case.kind == "unrounded_sum":
        # Of the counters, it only matters which are zero.
        counters, digits = np.split(results[0], [COUNTERS])
        return [np.concatenate([counters != 0, digits])]
    return results


def time_launches(device: _core.Device, launches: list[_core.Launch]) -> BatchTimer:
    return lambda first, count: device.time(
        [launches[i % len(launches)] for i in range(first, first + count)]
    )


def _read_peak_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


class Library:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._device = open_device(setup.device, setup.threads)
        self._copies: dict[tuple[str, bool], list[list[_core.Tensor]]] = {}
        self._serial = open_device("cpu", 1)
        self.name = self._device.info["name"]

    def clear(self) -> None:
        self._copies.clear()

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        device = self._serial if variant.is_serial else self._device
        if data.case.type == "f64" and "f64" not in device.info["features"]:
            raise UnsupportedError("the device has no f64")
        try:
            return self._make_call(device, data, variant)
        except _core.Unsupported as error:
            raise UnsupportedError(str(error)) from error

    def _scale(
        self, device: _core.Device, data: Dataset, name: str, factor: float
    ) -> str:
        """The schedule that would run, with another value for one of its numbers."""
        entry = device.load(write_case(data.case, False).encode())
        launch, _ = record(device, entry, data, upload_inputs(device, data))
        schedules = {dispatch["attribute"] for dispatch in launch.dispatches}
        if len(schedules) != 1:
            raise UnsupportedError("its steps have several schedules")
        return scale_parameter(schedules.pop(), name, factor)

    def _make_call(
        self, device: _core.Device, data: Dataset, variant: Variant
    ) -> dict[str, Call]:
        schedule = variant.schedule
        if variant.scaled:
            schedule = self._scale(device, data, *variant.scaled)
        source = write_case(data.case, variant.is_dynamic)
        try:
            entry = device.load(source.encode(), "", schedule, variant.tuning)
        except ValueError as error:
            if not variant.scaled:
                raise
            raise UnsupportedError(str(error)) from error
        key = data.inputs[0].path, variant.is_serial
        if key not in self._copies:
            count = self._setup.count_copies(data)
            self._copies[key] = [upload_inputs(device, data) for _ in range(count)]
        recorded = [record(device, entry, data, inputs) for inputs in self._copies[key]]
        launch, results = recorded[0]
        dispatches = launch.dispatches
        launched = [(d["code"], d["kernel"], d["grid"]) for d in dispatches]
        facts = {
            "code_bytes": sum(map(len, {dispatch["code"] for dispatch in dispatches})),
            # Variants that launch the same have the same.
            "digest": hashlib.sha256(repr(launched).encode()).hexdigest(),
            "schedules": list(dict.fromkeys(d["attribute"] for d in dispatches)),
        }

        def run() -> list[Array]:
            if device.info["target"] != "cpu":
                device.run(launch)
                return read_results(data, results)
            # This starts the peak of the resident set afresh.
            Path("/proc/self/clear_refs").write_text("5")
            before = _read_peak_bytes()
            device.run(launch)
            facts["extra_bytes"] = _read_peak_bytes() - before + launch.scratch_bytes
            return read_results(data, results)

        name = "+".join(dict.fromkeys(dispatch["schedule"] for dispatch in dispatches))
        timer = time_launches(device, [launch for launch, _ in recorded])
        return {name: Call(run, timer, facts=facts)}
