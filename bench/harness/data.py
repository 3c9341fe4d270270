"""A case's data and its right results, in memory that every contender maps."""

import ctypes
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np

from harness.cases import COMPOSED, FULL, Case, Segments
from harness.elements import Array, encode, get_storage
from harness.oracle import (
    SCAN_UNIT,
    compute_expected,
    count_touched_bytes,
    find_error,
    get_result_type,
    in_chunks,
)

# Random numbers are slow to make, so they repeat. The period is a prime, so that no
# wrong stride or dropped block finds the same ones.
PERIOD = 1_048_573


@dataclass(frozen=True)
class Shared:
    """A flat array, in a file that only memory backs."""

    path: str
    type: str

    def map(self) -> Array:
        """It may be written, as PyTorch wants, which changes only this mapping."""
        return np.asarray(np.memmap(self.path, get_storage(self.type), "c"))


@dataclass(frozen=True)
class Dataset:
    case: Case
    # The array, and then any labels, weights, mask, offsets or ids.
    inputs: list[Shared]
    expected: list[Shared]

    def arrange(self, flat: Array) -> Array:
        """The array, before its view, from any library's copy of the first input."""
        return flat[self.case.offset :].reshape(self.case.shape)

    def locate(self) -> tuple[Array, int]:
        """The view, and how many bytes into the first input it starts."""
        flat = self.inputs[0].map()
        view = self.case.view(self.arrange(flat))
        return view, view.ctypes.data - flat.ctypes.data

    def count_bytes(self, line: int) -> int:
        """What must be read and written, by a device with such cache lines."""
        others: int = sum(
            shared.map().nbytes for shared in [*self.inputs[1:], *self.expected]
        )
        view, start = self.locate()
        if self.case.is_view:
            return others + count_touched_bytes(view, start, line)
        return others + int(view.nbytes)

    @property
    def writes_as_much(self) -> bool:
        return self.case.kind in FULL

    @property
    def slack_of_peers(self) -> float:
        """They have no exact scan, and add in `f64`."""
        return 2**-8 if self.case.exact else 0

    def check(self, found: Sequence[Array], slack: float = 0) -> None:
        expected = [shared.map() for shared in self.expected]
        if problem := find_error(self.case, expected, found, slack):
            raise ArithmeticError(f"wrong result: {problem}")


def _spread(dice: np.random.Generator, lowest: int) -> Array:
    """Exponents from `lowest` to 100. With random signs, the sum stays finite."""
    fractions = dice.uniform(1, 2, PERIOD) * dice.choice([-1, 1], PERIOD)
    return np.ldexp(fractions, dice.integers(lowest, 101, PERIOD))


def _make_period(case: Case, dice: np.random.Generator) -> Array:
    if case.type == "i1":
        return np.zeros(PERIOD)
    if case.terms == "wide-range":
        return _spread(dice, -126)
    if case.exact and case.kind == "cumsum":
        return np.round(dice.standard_normal(PERIOD) / SCAN_UNIT) * SCAN_UNIT
    if case.terms != "integers":
        return dice.standard_normal(PERIOD)
    if case.kind in ("sum", "cumsum"):
        # They add up to 1, so partial sums stay far below 2^24 and any order is
        # exact. A check then needs no tolerance in which a lost element could hide.
        half = dice.integers(-63, 64, PERIOD // 2)
        return dice.permutation(np.concatenate([half, -half, [1]]))
    bell = np.clip(30 * dice.standard_normal(PERIOD), -120, 120)
    if case.skip_nan:
        bell[dice.random(PERIOD) < 0.1] = np.nan
    if case.type == "u8":
        return bell + 128
    return bell / 20 + 1 if case.kind in COMPOSED else bell


def _fill(case: Case, flat: Array, dice: np.random.Generator) -> None:
    period = encode(_make_period(case, dice), case.type)

    def repeat(part: slice) -> None:
        flat[part] = period[: flat[part].size]

    in_chunks(flat.size, PERIOD, repeat)
    if case.type == "i1":
        flat[9] = True
    elif case.terms == "cancelling":
        # A quarter are huge, and each cancels another half the array away.
        places = np.flatnonzero(dice.random(PERIOD) < 0.25)
        huge, half = encode(_spread(dice, 60)[places], case.type), flat.size // 2
        for start in range(0, half, PERIOD):
            count = np.searchsorted(places, half - start)
            flat[start + places[:count]] = huge[:count]
            flat[half + start + places[:count]] = -huge[:count]
    elif case.kind in ("max", "argmax"):
        # Otherwise the largest would be in the first period.
        view = case.view(flat[case.offset :].reshape(case.shape))
        peak = encode(np.array([255 if case.type == "u8" else 127]), case.type)
        view.flat[view.size - 1 - view.size // 1000] = peak[0]


def make_indices(segments: Segments, rows: int, dice: np.random.Generator) -> Array:
    number = segments.number
    if segments.spread == "sorted":
        counts = dice.multinomial(rows, np.full(number, 1 / number))
        return np.repeat(np.arange(number), counts)
    if segments.by == "ids":
        return dice.integers(0, number, rows)
    count = 2 * rows // number
    if segments.spread == "power-law":
        # Of exponent 2.1: half have under a tenth of the mean, and a few have most.
        lengths = (number / 10 * dice.pareto(1.1, count) + 1).astype("int64")
    elif segments.spread == "near":
        lengths = dice.poisson(number, count)
    else:
        lengths = dice.integers(0, 2 * number + 1, count)
    ends = lengths.cumsum()
    return np.concatenate([[0], ends[ends < rows], [rows]])


@contextmanager
def make_dataset(case: Case) -> Iterator[Dataset]:
    """The same on each call. Other processes can map it until the context ends."""
    with ExitStack() as files:

        def create(type: str, count: int) -> tuple[Shared, Array]:
            # Conda's Python has no `os.memfd_create`.
            descriptor = ctypes.CDLL(None).memfd_create(b"data", 0)
            files.callback(os.close, descriptor)
            shared = Shared(f"/proc/{os.getpid()}/fd/{descriptor}", type)
            mapped = np.memmap(shared.path, get_storage(type), "r+", shape=count)
            return shared, np.asarray(mapped)

        def share(type: str, values: Array) -> Shared:
            shared, flat = create(type, values.size)
            flat[:] = values
            return shared

        dice = np.random.default_rng(list(case.name.encode()))
        first, flat = create(case.type, case.offset + math.prod(case.shape))
        _fill(case, flat, dice)
        inputs = [first]
        if case.kind == "cross_entropy":
            inputs.append(share("i64", dice.integers(0, case.shape[1], case.shape[0])))
        elif case.kind == "rms_norm":
            inputs.append(share(case.type, dice.uniform(0.5, 1.5, case.shape[1])))
        elif case.segments:
            inputs.append(
                share("i64", make_indices(case.segments, case.shape[0], dice))
            )
        elif case.is_masked:
            inputs.append(share("i1", np.resize(dice.random(PERIOD) < 0.5, flat.size)))
        view = case.view(flat[case.offset :].reshape(case.shape))
        results = compute_expected(case, [view, *(one.map() for one in inputs[1:])])
        expected = [share(get_result_type(case), result) for result in results]
        del results
        yield Dataset(case, inputs, expected)
