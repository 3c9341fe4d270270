"""How fast a device can read at all, or copy for a case that writes as much."""

import ctypes
import math
from functools import cache, partial

import numpy as np

from harness.cases import SIZES
from harness.data import Dataset
from harness.elements import Array
from harness.libraries import Call, Setup, UnsupportedError, Variant
from harness.libraries.tile import open_device, time_launches, upload_flat
from harness.method import count_copies
from harness.programs import STREAMS, Stream

STREAM_BYTES = 1 << 30, 64 << 20, 32 << 20
# One core can't fill the memory system from one stream, and too many defeat its
# prefetcher.
HOST_STREAMS = 1, 2, 3, 4, 8


def _make_words(size: int) -> Array:
    """They start at a multiple of 64 bytes."""
    words = np.random.PCG64(0).random_raw(size // 8 + 8)
    return words[-words.ctypes.data % 64 // 8 :][: size // 8]


def _expect(is_right: bool) -> None:
    if not is_right:
        raise ArithmeticError("wrong result: the ceiling didn't take all of its data")


class HostCeiling:
    def __init__(self, setup: Setup) -> None:
        self._native = ctypes.CDLL(str(setup.native / "libceiling.so"))
        self._native.ceilingGetPieceBytes.restype = ctypes.c_int64
        self._threads, self._pieces = setup.threads, 16 * max(setup.threads, 2)
        self._size = self._pieces * self._native.ceilingGetPieceBytes()
        count = max(2, count_copies(setup.cache_bytes, self._size))
        self._windows = _make_words(count * self._size).reshape(count, -1)
        self._sums = self._windows.sum(axis=1)
        self._targets = np.empty_like(self._windows)

    def _time(self, streams: int, first: int, count: int) -> float:
        """With no streams it copies. An untimed window lets the threads spread out."""
        order = [
            i % len(self._windows) for i in range(2 * first, 2 * first + count + 1)
        ]
        sources, targets = (
            (ctypes.c_void_p * len(order))(*(array[i].ctypes.data for i in order))
            for array in (self._windows, self._targets)
        )
        seconds, sums = np.zeros(len(order)), np.zeros(len(order), "uint64")
        self._native.ceilingRun(
            *(sources, None if streams else targets, len(order)),
            *(ctypes.c_int64(self._pieces), self._threads, streams),
            *(seconds.ctypes, sums.ctypes),
        )
        _expect(not streams or (sums == self._sums[order]).all())
        return float(seconds[1:].sum())

    def _check_copy(self) -> None:
        self._time(0, 0, len(self._windows))
        _expect((self._targets == self._windows).all())

    def get_calls(self, copies: bool) -> dict[str, Call]:
        if copies:
            facts = {"bytes": 2 * self._size}
            return {
                "memcpy": Call(self._check_copy, partial(self._time, 0), facts=facts)
            }
        return {
            f"{streams} streams": Call(
                lambda: None, partial(self._time, streams), facts={"bytes": self._size}
            )
            for streams in HOST_STREAMS
        }


class DeviceCeiling:
    def __init__(self, setup: Setup) -> None:
        self._device = open_device(setup.device, setup.threads)
        binding = 1 << int(math.log2(self._device.info["max_binding_bytes"]))
        self._size = min(STREAM_BYTES[SIZES.index(setup.size)], binding)
        self._words = _make_words(self._size).view("int32")
        self._inputs = [
            upload_flat(self._device, self._words, "i32")
            for _ in range(count_copies(setup.cache_bytes, self._size))
        ]

    def _make_call(self, stream: Stream, copies: bool, blank: Array) -> Call:
        device, workgroups = self._device, stream.count_workgroups(self._size)
        entry = device.load(stream.write(self._size, copies).encode())
        output = upload_flat(device, blank if copies else blank[:workgroups], "i32")
        launches = [entry.record([x, output], (workgroups, 1, 1)) for x in self._inputs]
        device.run(launches[0])
        found = np.frombuffer(output.read(), "int32")
        _expect(found.sum(dtype="int32") == self._words.sum(dtype="int32"))
        facts = {"bytes": self._size * (1 + copies)}
        return Call(lambda: None, time_launches(device, launches), facts=facts)

    def get_calls(self, copies: bool) -> dict[str, Call]:
        info, blank = self._device.info, np.zeros_like(self._words)
        streams = [s for s in STREAMS if s.threads <= info["max_workgroup_size"]]
        if info["is_software"] and info["target"] == "cuda":
            # The simulator's speed means nothing, and one shape shows that it runs.
            streams = streams[:1]
        if not streams:
            raise UnsupportedError("the device's workgroups are too small")
        return {s.describe(): self._make_call(s, copies, blank) for s in streams}


class Library:
    name = "the ceiling"

    def __init__(self, setup: Setup) -> None:
        is_host = setup.device.partition(":")[0] == "cpu"
        ceiling = HostCeiling(setup) if is_host else DeviceCeiling(setup)
        self._get_calls = cache(ceiling.get_calls)

    def clear(self) -> None:
        pass

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        return self._get_calls(data.writes_as_much)
