"""Seeded functions in NumPy's style, traced and as NumPy runs them.

With the arguments DEVICE FIRST COUNT, it runs that many from the first seed on.
"""

import random
import sys
import unittest

import numpy as np
from numpy.testing import assert_array_equal
from test_views import take_view
from tilereduce import jit

EXTENTS = [1, 2, 3, 5, 8, 17, 33, 64, 130, 700]


def draw_index(dice, x):
    cuts = [slice(None), slice(None), slice(None, None, -1), slice(None, None, 2)]
    items = [dice.choice([*cuts, slice(-3, None), 0, -1]) for _ in range(x.ndim)]
    if dice.random() < 0.3:
        items.insert(dice.randint(0, x.ndim), None)
    return tuple(items)


def reduce(dice, x):
    """Floats hold small whole numbers, so no order of a sum rounds."""
    axis = dice.randrange(-x.ndim, x.ndim)
    keepdims = dice.random() < 0.6
    name = dice.choice(["sum", "sum", "min", "max", "argmax", "argmin", "any", "where"])
    terms = (x & 63).astype(dice.choice(["i4", "f4", "i2", "u1"]))
    if name == "where":
        result = np.sum(terms, axis, keepdims=keepdims, where=x > 2)
    else:
        result = getattr(np, name)(terms, axis, keepdims=keepdims)
    result = result.astype("i4")
    return x - result if keepdims and dice.random() < 0.6 else result


def pick_largest(dice, x):
    axis = dice.randrange(x.ndim)
    return np.take_along_axis(x, np.argmax(x & 7, axis, keepdims=True), axis)


STEPS = [
    *[reduce] * 4,
    pick_largest,
    lambda dice, x: x[draw_index(dice, x)],
    lambda dice, x: x.transpose(dice.sample(range(x.ndim), x.ndim)),
    lambda dice, x: x.reshape(-1, x.shape[-1]),
    lambda dice, x: np.cumsum(x, dice.randrange(x.ndim), dtype="i4"),
    lambda dice, x: np.where(x % 3 == 0, x[::-1], np.clip(x, -9, dice.randint(0, 50))),
    lambda dice, x: x // dice.choice([-3, 2, 7]) + abs(x) * x.shape[0],
    lambda dice, x: np.maximum(x, x[..., :1]) ^ (x >> 2),
]


def check(seed, device):
    def f(x, y, number):
        dice = random.Random(seed)
        values = [x.astype("i4") * number + y]
        for _ in range(dice.randint(1, 4)):
            source = dice.choice([one for one in values if one.ndim][-2:])
            values.append(dice.choice(STEPS)(dice, source))
        return values[-dice.randint(1, 2) :]

    dice = np.random.default_rng(seed)
    shape = [10**5]
    while np.prod(shape) > 20_000:
        shape = dice.choice(EXTENTS, dice.integers(1, 4))
    x = take_view(dice, dice.integers(-99, 99, shape, dice.choice(["i1", "i4"])))
    given = x, dice.integers(-9, 9, x.shape[-1], "i4"), int(dice.integers(1, 4))
    for found, right in zip(jit(f, device=device)(*given), f(*given), strict=True):
        assert_array_equal(found, right, f"seed {seed}", strict=True)


class RandomFunctionsTest(unittest.TestCase):
    def test_they_give_what_numpy_does(self):
        for seed in range(24):
            with self.subTest(seed=seed):
                check(seed, "cuda-sim" if seed % 4 == 0 else "cpu")


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    failed = 0
    for seed in range(first, first + count):
        try:
            check(seed, sys.argv[1])
        except (AssertionError, RuntimeError, TypeError, ValueError) as error:
            failed += 1
            print(f"FAILED traced/{seed}: {error!r}", flush=True)
    print(f"{count - failed} passed, {failed} failed, 0 skipped")
    sys.exit(failed > 0)
