"""Times cached calls of tilereduce beside numpy.sum and tile-bench.

usage: python_calls.py PATH_OF_TILE_BENCH
"""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import cycle
from statistics import median
from timeit import timeit
from typing import Any

import numpy as np
import tilereduce

ROUNDS = 21
# The shape and the axis of some benchmark cases.
LARGE = {1: ((1 << 24,), None), 10: ((4096, 4096), 1), 16: ((64, 512, 512), 1)}


def report(name: str, ours: Callable[[], float], other: Callable[[], float]) -> None:
    """Each ratio is of two timings in a row, as the machine's speed drifts."""
    ours(), other()
    pairs = [(ours(), other()) for _ in range(ROUNDS)]
    mine, theirs = (median(side) * 1e6 for side in zip(*pairs, strict=True))
    ratio = median(a / b for a, b in pairs)
    print(f"{name}: {mine:.2f} us against {theirs:.2f} us, a ratio of {ratio:.2f}")


def time_calls(call: Callable[[], Any], count: int) -> float:
    return timeit(call, number=count) / count


def time_small(axis: int | None) -> None:
    x = np.ones((32, 128), "f4")
    report(
        f"32x128, axis {axis}, against numpy.sum",
        partial(time_calls, partial(tilereduce.sum, x, axis), 5000),
        partial(time_calls, partial(np.sum, x, axis), 5000),
    )


def time_large(server: "subprocess.Popen[str]", number: int) -> None:
    shape, axis = LARGE[number]
    # As many copies as tile-bench has, to overflow the cache.
    copies = cycle([np.ones(shape, "f4") for _ in range(4)])

    def ask() -> float:
        assert server.stdin and server.stdout
        print(f"{number}:default", file=server.stdin, flush=True)
        return float(json.loads(server.stdout.readline())["seconds"])

    def call() -> float:
        def reduce() -> None:
            tilereduce.sum(next(copies), axis)

        # As tile-bench warms up.
        time_calls(reduce, 50)
        return median(time_calls(reduce, 1) for _ in range(9))

    report(f"case {number}, against tile-bench", call, ask)


def main() -> None:
    time_small(None)
    time_small(1)
    command = [sys.argv[1], "--serve", "--size=small", "--samples=9"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout
        server.stdout.readline()
        for number in LARGE:
            time_large(server, number)


if __name__ == "__main__":
    main()
