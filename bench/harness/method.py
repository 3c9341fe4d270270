"""How anything is timed, and how far a figure can be trusted."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# Runs `count` calls, the nth on copy `first + n`, and gives their total seconds.
BatchTimer = Callable[[int, int], float]

# Vulkan may allow as few as 4,096 allocations.
MOST_COPIES = 512
# A sample spans enough calls that the clock's own cost is lost in it.
SAMPLE_SECONDS = 2e-3
MOST_CALLS = 64
# A call that is this slow is on a simulator or a software device.
SLOW_SECONDS = 0.2
# With fewer, the rounds could all lie on one side of the truth too easily.
LEAST_ROUNDS = 5


def count_copies(cache_bytes: int, input_bytes: int) -> int:
    """Calls take them in turn, so that each finds its data gone from the cache."""
    return max(1, min(MOST_COPIES, math.ceil(2 * cache_bytes / input_bytes)))


def time_on_host(
    calls: Sequence[Callable[[], Any]], wait: Callable[[], Any] = lambda: None
) -> BatchTimer:
    """There is a call for each copy. Each keeps its result, so that those rotate too."""
    results = [None] * len(calls)
    is_warm = False

    def run(first: int, count: int) -> float:
        order = [i % len(calls) for i in range(first, first + count)]
        start = time.perf_counter()
        for i in order:
            results[i] = calls[i]()
        wait()
        return time.perf_counter() - start

    def time_batch(first: int, count: int) -> float:
        nonlocal is_warm
        if first > 0 and not is_warm:
            is_warm = True
            # Until each result has replaced another, they cost page faults.
            if run(0, 1) < SLOW_SECONDS:
                run(1, 2 * len(calls))
        return run(first, count)

    return time_batch


class Sampler:
    def __init__(self, time_batch: BatchTimer) -> None:
        self._time_batch = time_batch
        self._next, self._count, self._last = 1, 1, 0.0

    def _take_one(self) -> float:
        seconds = self._time_batch(self._next, self._count) / self._count
        if seconds <= 0:
            raise RuntimeError("the device's clock didn't advance")
        self._next += self._count
        self._count = max(1, min(MOST_CALLS, int(SAMPLE_SECONDS / seconds)))
        self._last = seconds
        return seconds

    def take(self, samples: int) -> float:
        """The median seconds of a call, after a batch that wakes its threads."""
        times = [self._take_one()]
        if self._last < SLOW_SECONDS:
            times.clear()
        while len(times) < samples:
            times.append(self._take_one())
        return statistics.median(times)


@dataclass(frozen=True)
class Spread:
    """The median of a figure's rounds, and the range that the true one lies in.

    That is the narrowest pair of rounds that has it with a chance of 95%, whatever
    their distribution: of nine, the second and the eighth.
    """

    median: float
    low: float
    high: float
    rounds: int

    @staticmethod
    def of(values: Sequence[float]) -> "Spread":
        ordered, count = sorted(values), len(values)
        outside = 0
        while sum(math.comb(count, k) for k in range(outside + 2)) <= 2**count / 40:
            outside += 1
        low, high = ordered[outside], ordered[-1 - outside]
        return Spread(statistics.median(ordered), low, high, count)

    def judge(self, bound: float, is_least: bool) -> str:
        if self.rounds < LEAST_ROUNDS:
            return "undecided"
        if self.low >= bound if is_least else self.high <= bound:
            return "met"
        is_missed = self.high < bound if is_least else self.low > bound
        return "missed" if is_missed else "undecided"

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{self.median:.2f}"
        return f"{self.median:.2f} ({self.low:.2f} to {self.high:.2f})"
