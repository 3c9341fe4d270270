"""Reductions whose results are known, by Python's own arithmetic."""

import math
import random
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tilereduce import _core

# The letter that `struct` has for each type.
LETTERS = {"i8": "b", "i32": "i", "i64": "q", "f16": "e", "f32": "f", "f64": "d"}


@dataclass(frozen=True)
class Check:
    name: str
    kind: str
    # A matrix, by rows, which is reduced along `axes`.
    rows: Sequence[Sequence[float]]
    axes: Sequence[int]
    right: Sequence[float]
    type: str = "f32"
    result_type: str = "f32"
    rounding: str = ""
    exact: bool = False
    tolerance: float = 0

    def run(self, device: _core.Device) -> str | None:
        """Says what is wrong, if anything is."""
        shape = len(self.rows), len(self.rows[0])
        source = _core.write_reduction(
            *(self.kind, self.type, shape, self.axes),
            rounding=self.rounding,
            exact=self.exact,
            result_type=self.result_type,
        )
        values = [value for row in self.rows for value in row]
        data = struct.pack(f"{len(values)}{LETTERS[self.type]}", *values)
        x = device.upload(data, self.type, shape, (shape[1], 1), 0)
        launch = device.load(source.encode()).record([x], (1, 1, 1))
        device.run(launch)
        found = struct.iter_unpack(LETTERS[self.result_type], launch.results[0].read())
        for index, ((got,), right) in enumerate(zip(found, self.right, strict=True)):
            if not self.accepts(got, right):
                return f"element {index} is {got!r}, and should be {right!r}"
        return None

    def accepts(self, got: float, right: float) -> bool:
        if self.tolerance:
            return math.isclose(got, right, rel_tol=self.tolerance)
        # This tells the zeros apart, and takes all NaNs for one.
        return repr(float(got)) == repr(float(right))


def _make_matrix(rows: int, columns: int) -> list[list[float]]:
    """Small integers, whose sum is the same in any order."""
    dice = random.Random(rows)
    return [dice.choices(range(-100, 101), k=columns) for _ in range(rows)]


def _first_largest(line: Sequence[float]) -> int:
    return line.index(max(line))


def _deviation(line: Sequence[float]) -> float:
    mean = math.fsum(line) / len(line)
    return math.sqrt(math.fsum((x - mean) ** 2 for x in line) / len(line))


def _softmax(line: Sequence[float]) -> list[float]:
    total = math.fsum(map(math.exp, line))
    return [math.exp(x) / total for x in line]


def list_checks() -> Iterator[Check]:
    """Between them they take each schedule, and each thing that a device emulates."""

    def along(
        name: str,
        kind: str,
        rows: list[list[float]],
        axis: int,
        function: Callable[[Sequence[float]], float],
        **options: Any,
    ) -> Check:
        lines = rows if axis == 1 else zip(*rows, strict=True)
        return Check(name, kind, rows, [axis], list(map(function, lines)), **options)

    long, wide = _make_matrix(1, 300_001), _make_matrix(37, 4100)
    odd, short = _make_matrix(1500, 127), _make_matrix(20_000, 3)
    yield along("a long sum", "sum", long, 1, sum)
    yield along("sums of long rows", "sum", wide, 1, sum)
    yield along("sums of odd rows", "sum", odd, 1, sum)
    yield along("sums of short rows", "sum", short, 1, sum)
    yield along("sums of columns", "sum", odd, 0, sum)
    yield along("minima of f16", "min", short, 0, min, type="f16", result_type="f16")
    yield along("sums of bytes", "sum", odd, 1, sum, type="i8", result_type="i64")
    yield along("sums of f64", "sum", wide, 1, sum, type="f64", result_type="f64")
    yield along(
        "argmax, with ties", "argmax", wide, 1, _first_largest, result_type="i64"
    )
    yield along("standard deviations", "std", odd, 1, _deviation, tolerance=1e-5)
    scores = [[x / 16 for x in row] for row in odd[:64]]
    right = [y for row in scores for y in _softmax(row)]
    yield Check("softmax", "softmax", scores, [1], right, tolerance=1e-4)

    inf, nan, tiny = math.inf, math.nan, 2.0**-149
    special = [[nan, 1], [inf, 1], [inf, -inf], [-0.0, -0.0], [tiny, tiny]]
    sums = [nan, inf, nan, -0.0, 2 * tiny]
    yield Check("sums of special values", "sum", special, [1], sums)
    yield Check("maxima of the same", "max", special, [1], [nan, inf, inf, -0.0, tiny])
    near = [[1, 2.0**-30]]
    yield Check("rounding upward", "sum", near, [1], [1 + 2.0**-23], rounding="upward")
    cancelling = [[2.0**100, *long[0][:5000], -(2.0**100)]]
    total = [math.fsum(cancelling[0])]
    yield Check("an exact sum", "sum", cancelling, [1], total, exact=True)
