"""Partial results, against one reduction of all the data."""

import pickle
import unittest
from functools import reduce
from itertools import pairwise
from pathlib import Path

import numpy as np
import tilereduce
from numpy.testing import assert_allclose, assert_array_equal
from tilereduce import Partial, partial


def cut(dice, count):
    """Some of the slices are empty."""
    bounds = [0, *np.sort(dice.integers(0, count + 1, dice.integers(1, 6))), count]
    return [slice(*pair) for pair in pairwise(bounds)]


def finish(states):
    return reduce(Partial.merge, pickle.loads(pickle.dumps(states))).finish()


class PartialTest(unittest.TestCase):
    def test_every_kind(self):
        dice = np.random.default_rng(28)
        for turn, kind in enumerate(tilereduce._options.KINDS):
            x = (
                dice.uniform(0.5, 1.5, (40, 6))
                .round(1)
                .astype(["f4", "f8", "f2"][turn % 3])
            )
            mask = dice.random(x.shape) < 0.6
            x[3, 1], x[:, 2], mask[:, 3] = np.nan, np.nan, False
            options = {"keepdims": turn % 2 == 0} | (
                {"ddof": 1} if kind == "std" else {}
            )
            options |= (
                {"skip_nan": True} if turn % 4 and kind not in ("any", "all") else {}
            )
            for where in [None, mask]:
                states = [
                    partial(
                        kind,
                        x[rows],
                        0,
                        where=None if where is None else where[rows],
                        **options,
                    )
                    for rows in [slice(0), *cut(dice, len(x))]
                ]
                expected = getattr(tilereduce, kind)(x, 0, where=where, **options)
                rtol = 8 * np.finfo(x.dtype).eps
                assert_allclose(
                    finish(states), expected, rtol, err_msg=kind, strict=True
                )

    def test_integers(self):
        x = np.arange(250, dtype="u1")
        for kind in ["sum", "max", "mean", "argmax"]:
            found = finish([partial(kind, x[:99]), partial(kind, x[99:])])
            assert_allclose(found, getattr(x, kind)(), 1e-15, strict=True)

    def test_exact_bits_do_not_depend_on_the_cuts(self):
        dice = np.random.default_rng(29)
        x = np.ldexp(dice.standard_normal((500, 3)), dice.integers(-60, 60, (500, 3)))
        for kind, data in [("sum", x), ("mean", x.astype("f4"))]:
            expected = getattr(tilereduce, kind)(data, 0, exact=True)
            for _ in range(4):
                rows = dice.permutation(data)
                states = [partial(kind, rows[s], 0, exact=True) for s in cut(dice, 500)]
                assert_array_equal(finish(states), expected, strict=True)
        huge = partial("mean", np.full(3, 2.0**127, "f4"), exact=True)
        self.assertEqual(huge.merge(huge).finish(), 2.0**127)

    def test_moments_keep_their_range(self):
        def find(kind, x):
            return finish([partial(kind, piece) for piece in np.split(x, [3, 10])])

        self.assertEqual(find("var", np.full(99, 0.1)), 0)
        assert_allclose(find("var", 1e15 + np.arange(99.0)), np.arange(99).var(), 1e-12)
        assert_allclose(
            find("std", 1e300 * np.arange(99.0)), 1e300 * np.arange(99).std()
        )

    def test_the_states_of_release_0_2_still_merge(self):
        file = Path(__file__).parents[1] / "Frozen/Inputs/0.2/states.pickle"
        states = pickle.loads(file.read_bytes())
        self.assertEqual(len(states), 15)
        x = np.float32([[1, -2, 3], [4, 5, 0.5], [2, 7, 0]])
        own = {"norm": np.linalg.norm, "logsumexp": np.logaddexp.reduce}
        for (kind, exact), state in states.items():
            later = partial(kind, x[2:], 0, exact=exact)
            right = (own.get(kind) or getattr(np, kind))(x, axis=0)
            assert_allclose(state.merge(later).finish(), right, 1e-6, err_msg=kind)

    def test_bad_input(self):
        state = partial("sum", np.ones((2, 3)), 0)
        for other, message in [
            (partial("max", np.ones((2, 3)), 0), "kind sum and max"),
            (partial("sum", np.ones((2, 4)), 0), "shape"),
            (partial("sum", np.ones((2, 3)), 0, exact=True), "exact"),
        ]:
            with self.assertRaisesRegex(ValueError, message):
                state.merge(other)
        with self.assertRaisesRegex(ValueError, "only a partial sum or mean"):
            partial("var", np.ones(2), exact=True)
        with self.assertRaisesRegex(ValueError, "format 2"):
            state.__setstate__(state.__getstate__() | {"format": 2})
