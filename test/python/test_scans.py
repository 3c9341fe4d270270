"""Scans and segments, against NumPy."""

import unittest
from functools import partial

import numpy as np
import tilereduce
from numpy.testing import assert_allclose, assert_array_equal
from test_views import take_view

SCANS = {
    "cumsum": np.cumsum,
    "cumprod": np.cumprod,
    "cummin": np.minimum.accumulate,
    "cummax": np.maximum.accumulate,
}


class ScansTest(unittest.TestCase):
    def test_views(self):
        dice = np.random.default_rng(22)
        for (name, scan), type in zip(
            SCANS.items(), ["f4", "i1", "u1", "f8"], strict=True
        ):
            for _ in range(40):
                shape = dice.choice([1, 2, 7, 33, 70], 3)
                x = take_view(dice, dice.integers(1, 200, shape).astype(type))
                axis = [None, -1][dice.integers(2)]
                expected = scan(x.ravel()) if axis is None else scan(x, axis)
                found = getattr(tilereduce, name)(x, axis)
                assert_array_equal(found, expected, strict=True)

    def test_options(self):
        x = np.array([[1, np.nan], [2, 5], [4, 6]], "f4")
        out = np.empty((2, 3), "f8").T
        found = tilereduce.cumsum(
            x, 0, exclusive=True, reverse=True, skip_nan=True, dtype="f8", out=out
        )
        self.assertIs(found, out)
        assert_array_equal(out, [[6, 11], [4, 6], [0, 0]])
        terms = np.array([2.0**60, 1, -(2.0**60)])
        assert_array_equal(tilereduce.cumsum(terms, exact=True), [2.0**60, 2.0**60, 1])
        terms = np.array([-np.inf, 1000, 1001, -5])
        assert_allclose(tilereduce.logcumsumexp(terms), np.logaddexp.accumulate(terms))
        assert_array_equal(tilereduce.cumsum(np.float32(3)), [3])
        self.assertEqual(tilereduce.cumsum(np.ones((0, 3)), 1).shape, (0, 3))

    def test_in_place(self):
        x = np.arange(300_000.0)
        expected = x.cumsum()
        assert_array_equal(tilereduce.cumsum(x, out=x), expected)


class SegmentsTest(unittest.TestCase):
    def test_each_kind(self):
        dice = np.random.default_rng(23)
        offsets = np.array([1, 4, 5, 90, 130])
        ids = dice.integers(-1, 4, 131).astype("i4")
        x = dice.uniform(0.5, 1.5, (131, 3))
        others = {
            "norm": np.linalg.norm,
            "logsumexp": np.logaddexp.reduce,
        }
        for kind in tilereduce._options.KINDS:
            reduce = partial(others.get(kind) or getattr(np, kind), axis=0)
            data = x > 0.51 if kind in ("any", "all") else x
            for by, groups in [
                ({"offsets": offsets}, np.split(np.arange(131), offsets)[1:-1]),
                ({"ids": ids}, [np.flatnonzero(ids == i) for i in range(4)]),
            ]:
                expected = [reduce(data[rows]) for rows in groups]
                if kind.startswith("arg"):
                    expected = [
                        rows[i] for rows, i in zip(groups, expected, strict=True)
                    ]
                found = tilereduce.segment_reduce(kind, data, **by)
                assert_allclose(
                    found, expected, 1e-12, 1e-15, err_msg=kind, strict=True
                )

    def test_shuffling_changes_no_bit_of_an_exact_sum(self):
        dice = np.random.default_rng(24)
        x = np.ldexp(dice.standard_normal(50_000), dice.integers(-40, 40, 50_000))
        ids, order = dice.integers(0, 7, x.size), dice.permutation(x.size)
        add = partial(tilereduce.segment_reduce, "sum", exact=True)
        expected = [tilereduce.sum(x[ids == i], exact=True) for i in range(7)]
        assert_array_equal(add(x, ids=ids), expected)
        assert_array_equal(add(x[order], ids=ids[order]), expected)

    def test_empty(self):
        reduce = tilereduce.segment_reduce
        assert_array_equal(reduce("max", [1.0], offsets=[0, 0, 1]), [-np.inf, 1])
        assert_array_equal(reduce("argmin", [1.0], ids=[1], segments=3), [-1, 0, -1])
        self.assertEqual(reduce("sum", np.ones((0, 2)), ids=[]).shape, (0, 2))

    def test_bad_input(self):
        for options, error, message in [
            ({"offsets": [0, 2, 1]}, ValueError, "offset 2 to be from 2 to 3, got 1"),
            ({"offsets": [0, 4]}, ValueError, "offset 1 to be from 0 to 3, got 4"),
            ({"offsets": []}, ValueError, "at least one offset"),
            ({"offsets": [0.0, 3.0]}, TypeError, "int32 or int64"),
            ({"ids": [0, 1]}, ValueError, "3 ids"),
            ({"ids": [[0, 1, 2]]}, ValueError, "one axis"),
            ({"ids": [0, 1, 2], "segments": -1}, ValueError, "at least 0 segments"),
            ({"ids": [0, 1, 2], "offsets": [0]}, TypeError, "either offsets or ids"),
        ]:
            with self.subTest(options), self.assertRaisesRegex(error, message):
                tilereduce.segment_reduce("sum", np.ones(3), **options)
