"""CUB's calls, through the bundle's library."""

import ctypes
import math
from ctypes import byref, c_char_p, c_double, c_int64
from functools import partial
from typing import Any

import numpy as np

from harness.cases import Case
from harness.data import Dataset
from harness.elements import Array, decode
from harness.libraries import AbsentError, Call, Setup, UnsupportedError, Variant


def _as_matrix(case: Case) -> tuple[int, int, bool]:
    """The rows and columns, and whether each row gives a result."""
    rank, count = len(case.shape), len(case.axes)
    is_by_row = case.axes == tuple(range(rank - count, rank))
    # Its reproducible sum would lose every small one of the cancelling terms.
    is_plain = not (case.is_view or case.terms == "cancelling" or case.rounding)
    if not is_plain or not (is_by_row or case.axes == tuple(range(count))):
        raise UnsupportedError("no such call")
    length, lines = case.line_length, math.prod(case.shape) // case.line_length
    return (lines, length, True) if is_by_row or lines == 1 else (length, lines, False)


class Library:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        file = "libcub.so" if setup.device == "cuda" else "libcub-sim.so"
        if not (setup.native / file).exists():
            raise AbsentError("the bundle was built without the CUDA Toolkit")
        self._native = ctypes.CDLL(str(setup.native / file))
        for name in ("Describe", "GetName", "Upload", "Time", "SwapResult"):
            getattr(self._native, f"cub{name}").restype = c_char_p
        version = c_char_p()
        if problem := self._native.cubDescribe(byref(version)):
            raise AbsentError(problem.decode())
        self.name = f"CUB {(version.value or b'').decode()}"

    def _call(self, name: str, *arguments: Any) -> None:
        if problem := getattr(self._native, f"cub{name}")(*arguments):
            raise RuntimeError(problem.decode())

    def clear(self) -> None:
        self._native.cubFindCalls(b"", c_int64(0), c_int64(0), 0)

    def _time(self, call: int, first: int, count: int) -> float:
        seconds = c_double()
        self._call("Time", call, c_int64(first), c_int64(count), byref(seconds))
        return seconds.value

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        case, expected = data.case, data.expected[0]
        rows, columns, is_by_row = _as_matrix(case)
        modes = "exact " * case.exact + "exclusive " * case.exclusive
        operation = f"{modes}{case.kind} {case.type}".encode()
        if case.segments:
            operation += f" by {case.by}".encode()
            rows = expected.map().size
        count = self._native.cubFindCalls(
            operation, c_int64(rows), c_int64(columns), int(is_by_row)
        )
        if not count:
            raise UnsupportedError("no such call")
        flat, right = data.inputs[0].map(), expected.map()
        if case.segments:
            offsets = data.inputs[1].map().astype("int32")
            flat = np.concatenate([flat, offsets.view(flat.dtype)])
        sizes = flat.nbytes, case.offset * flat.itemsize, right.nbytes
        copies = self._setup.count_copies(data)
        self._call("Upload", flat.ctypes, *map(c_int64, sizes), c_int64(copies))

        def run(call: int) -> list[Array]:
            self._time(call, 0, 1)
            # NaN or -1 is left in its place, for the next call to write over.
            result = np.full(right.nbytes, 255, "uint8")
            self._call("SwapResult", result.ctypes, c_int64(result.nbytes))
            return [decode(result.view(right.dtype), expected.type)]

        # Its reproducible sum drops what lies 26 to 39 bits below the largest term.
        slack = 1e-4 * abs(float(right[0])) if case.exact else 0
        return {
            self._native.cubGetName(call).decode(): Call(
                partial(run, call), partial(self._time, call), slack
            )
            for call in range(count)
        }
