"""Each case's right result, by NumPy in `f64` or by long integers."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from harness.cases import COMPOSED, Case
from harness.elements import Array, decode, encode

# What the norms add to the variance.
EPSILON = 1e-5
CHUNK = 1 << 22
# `tile.unrounded_sum` of `f32`: five counters, and then digits in base 2^32.
COUNTERS, STATE_WORDS, SMALLEST = 5, 16, Fraction(1, 2**149)
# An exact scan's terms are multiples of this, so 64-bit integers hold its prefixes.
SCAN_UNIT = 2.0**-42

T = TypeVar("T")


def in_chunks(count: int, step: int, work: Callable[[slice], T]) -> list[T]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, (slice(i, i + step) for i in range(0, count, step))))


def get_result_type(case: Case) -> str:
    if case.kind in ("argmax", "unrounded_sum"):
        return "i64"
    return case.result_type or case.type


def _compute(case: Case, x: Array, extra: Array) -> list[Array]:
    """Each result keeps the reduced axes."""
    along: dict[str, Any] = {"axis": case.axes, "keepdims": True}
    if case.kind == "sum":
        return [x.sum(**along, dtype="float64")]
    if case.kind == "cumsum" and case.exact:
        return [(x / SCAN_UNIT).astype("int64").cumsum().astype(x.dtype) * SCAN_UNIT]
    if case.kind == "cumsum":
        sums = x.cumsum(case.axis, dtype="float64")
        return [sums - x if case.exclusive else sums]
    if case.kind in ("max", "any"):
        return [getattr(x, case.kind)(**along)]
    if case.kind == "argmax":
        return [x.argmax(axis=case.axis, keepdims=True)]

    # The data is too small to overflow.
    x = x.astype("float64")
    if case.skip_nan or case.is_masked:
        along["where"] = ~np.isnan(x) if case.skip_nan else extra
    if case.kind in ("mean", "var", "std"):
        return [getattr(x, case.kind)(**along)]
    if case.kind == "min_max_squares":
        return [x.min(**along), x.max(**along), (x * x).sum(**along)]
    if case.kind == "mean_var":
        return [x.mean(**along), x.var(**along)]
    if case.kind == "layer_norm":
        return [(x - x.mean(**along)) / np.sqrt(x.var(**along) + EPSILON)]
    if case.kind == "rms_norm":
        return [x / np.sqrt((x * x).mean(**along) + EPSILON) * extra]
    total = np.exp(x).sum(**along)
    if case.kind == "softmax":
        return [np.exp(x) / total]
    if case.kind == "logsumexp":
        return [np.log(total)]
    return [np.log(total) - np.take_along_axis(x, extra[:, None], 1)]


def sum_exactly(x: Array) -> Fraction:
    """Terms of one exponent are added in parts of 18 bits, which `f64` holds."""
    lowest = -1100

    def add(chunk: slice) -> int:
        rest, exponents = np.frexp(x[chunk].astype("float64"))
        total = 0
        for part in range(3):
            rest, whole = np.modf(rest * 2.0**18)
            sums = np.bincount(exponents - lowest, whole)
            for exponent in np.flatnonzero(sums):
                total += int(sums[exponent]) << (int(exponent) + 18 * (2 - part))
        return total

    return sum(in_chunks(x.size, CHUNK, add)) * Fraction(2) ** (lowest - 54)


def _round_once(total: Fraction, type: str) -> Array:
    near = encode(np.array([float(total)]), type)
    around = [near, np.nextafter(near, -np.inf), np.nextafter(near, np.inf)]
    return min(around, key=lambda value: abs(Fraction(float(value[0])) - total))


def _add_segments(case: Case, x: Array, indices: Array) -> Array:
    ids, (count,) = indices, case.counts or [indices.size - 1]
    if case.by == "offsets":
        ids = np.repeat(np.arange(count), np.diff(indices))
    sums = np.zeros((count, *x.shape[1:]), x.dtype)
    # Every order of these terms gives the same.
    np.add.at(sums, ids, x)
    return sums.ravel()


def compute_expected(case: Case, inputs: Sequence[Array]) -> list[Array]:
    """`inputs` starts with the view. The results are flat, and as they are stored."""
    x, extra = inputs[0], inputs[-1]
    type = get_result_type(case)
    if case.kind == "unrounded_sum":
        units = int(sum_exactly(x) / SMALLEST)
        digits = [units >> 32 * i for i in range(STATE_WORDS - COUNTERS)]
        low = [digit % 2**32 for digit in digits[:-1]]
        return [np.array([1, 1, 0, 0, 0, *low, digits[-1]], "int64")]
    if case.segments:
        return [_add_segments(case, x, extra)]
    if case.exact and case.kind == "sum":
        return [_round_once(sum_exactly(x), type)]

    def compute(at: tuple[slice, ...]) -> list[Array]:
        given = extra[at] if case.kind == "cross_entropy" else extra
        return [
            encode(r, type) for r in _compute(case, decode(x[at], case.type), given)
        ]

    kept = [axis for axis in range(x.ndim) if axis not in case.axes]
    if not kept:
        return [result.ravel() for result in compute(())]
    axis, before = kept[0], (slice(None),) * kept[0]
    # Narrow chunks of a last axis would each read every cache line.
    least = 16 if axis == x.ndim - 1 else 1
    step = max(least, x.shape[axis] * CHUNK // x.size)
    chunks = in_chunks(x.shape[axis], step, lambda part: compute((*before, part)))
    return [np.concatenate(parts, axis).ravel() for parts in zip(*chunks, strict=True)]


def find_error(
    case: Case, expected: Sequence[Array], found: Sequence[Array], slack: float = 0
) -> str | None:
    """`found` is values, and `slack` a further absolute error to allow them."""
    type = get_result_type(case)
    relative = 0.0
    if case.kind in COMPOSED:
        # PyTorch's `dot` needs this much.
        relative = 2**-7 if type == "bf16" else 1e-3
    if case.kind in ("layer_norm", "rms_norm"):
        # An element may be as near its mean as that is to being right.
        slack += 1e-4
    if len(found) != len(expected):
        return f"expected {len(expected)} results, got {len(found)}"
    for stored, values in zip(expected, found, strict=True):
        flat = np.ravel(values)
        if flat.size != stored.size:
            return f"expected {stored.size} elements, got {flat.size}"
        for start in range(0, flat.size, CHUNK):
            right = decode(stored[start : start + CHUNK], type).astype("float64")
            got = flat[start : start + CHUNK]
            is_near = abs(got - right) <= relative * abs(right) + slack
            if not is_near.all():
                at = int(is_near.argmin())
                return f"element {start + at} is {got[at]}, and should be {right[at]}"
    return None


def count_touched_bytes(view: Array, start: int, line: int) -> int:
    """Those of the cache lines that hold part of `view`, `start` bytes into one."""
    dims = sorted(zip(map(abs, view.strides), view.shape, strict=True))
    start += sum(
        min(0, s) * (n - 1) for s, n in zip(view.strides, view.shape, strict=True)
    )
    run = view.itemsize
    while dims and dims[0][0] - run < line:
        stride, count = dims.pop(0)
        run += stride * (count - 1)
    starts = np.array([start])
    for stride, count in dims:
        starts = np.add.outer(starts, stride * np.arange(count)).ravel()
    starts.sort()
    first, last = starts // line, (starts + run - 1) // line
    return line * int((last - first + 1).sum() - (first[1:] == last[:-1]).sum())


def count_elements(case: Case) -> int:
    return math.prod(case.view_shape)
