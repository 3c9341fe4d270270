"""`tilereduce.jit` on NumPy's arrays, against the function itself."""

import inspect
import math
import pickle
import unittest

import numpy as np
import tilereduce
from numpy.testing import assert_allclose, assert_array_equal
from test_views import take_view
from tilereduce import _core, _numpy, jit


@jit
def rms_norm(x, weights, eps=1e-5):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weights


def compare(f, *args, device=None, rtol=1e-5, **kwargs):
    with np.errstate(all="ignore"):
        expected = f(*args, **kwargs)
    found = jit(f, device=device)(*args, **kwargs)
    if not isinstance(expected, dict):
        expected, found = {"": expected}, {"": found}
    for name, right in expected.items():
        assert_allclose(found[name], right, rtol, rtol / 100, err_msg=name, strict=True)


def apply_each_ufunc(x, y):
    results = {}
    logical = ["logical_and", "logical_or", "logical_xor", "logical_not"]
    refused = {"reciprocal", "power"} if x.dtype.kind != "f" else set()
    for name in {*_numpy.OPS, *_numpy.FORMULAS, *logical} - refused:
        ufunc = getattr(np, name)
        try:
            *_, result = ufunc.resolve_dtypes((*[x.dtype, y.dtype][: ufunc.nin], None))
        except TypeError:
            continue
        # Floats have these functions' own tests.
        if x.dtype.kind == "f" or result.kind != "f" or name in ("divide", "exp"):
            results[name] = ufunc(*[x, y][: ufunc.nin])
    return dict(sorted(results.items()))


class ArithmeticTest(unittest.TestCase):
    def test_every_ufunc(self):
        reals = [0, -0.0, 0.3, -0.7, 1, 2.5, -3, np.inf, -np.inf, np.nan]
        for first, second, values in [
            ("f4", "f4", reals),
            ("i2", "u1", [0, 1, -1, 7, -8, 50, -128]),
            ("u4", "u4", [0, 1, 3, -1, -5]),
            ("?", "?", [0, 1]),
        ]:
            with self.subTest(first):
                x, y = np.array(values).astype(first), np.array(values).astype(second)
                compare(
                    apply_each_ufunc, x[:, None], y, rtol=1e-3 if first == "?" else 1e-5
                )

    def test_types_are_numpys(self):
        def mix(half, byte, flag, scale, count):
            return {
                "weak": half * scale + count,
                "widened": byte * scale,
                "wrapped": byte + count,
                "strong": half * np.float32(2),
                "chosen": np.where(flag, half, 0),
                "numbers": np.where(flag, 1, 2.5),
                "powers": half**2 + half**0.5 + half**3 + 2**half + half**scale,
                "rounded": half.round(1) + byte**3,
                "clipped": np.clip(byte, 2, count),
                "converted": half.astype("i2").astype(bool).astype(byte.dtype),
                "filled": np.full_like(half, -np.inf),
            }

        arrays = (
            np.array([0.5, 3], "f2"),
            np.array([1, 250], "u1"),
            np.array([True, False]),
        )
        compare(mix, *arrays, 1.5, count=9, rtol=2e-3)
        with self.assertRaisesRegex(OverflowError, "300 is out of bounds"):
            jit(mix)(*arrays, 1.5, 300)


class ShapesTest(unittest.TestCase):
    def test_random_slices(self):
        dice = np.random.default_rng(25)

        def draw():
            bounds = (dice.choice([None, int(dice.integers(-9, 9))]) for _ in range(2))
            cut = slice(*bounds, dice.choice([None, -1, 2, -3]))
            return cut if dice.random() < 0.8 else int(dice.integers(-2, 2))

        indices = [(draw(), None, ..., draw()) for _ in range(12)]
        f = jit(lambda x: [x[index] + 1 for index in indices])
        for shape in [(7, 2, 8), (2, 3, 5)]:
            x = dice.integers(0, 99, shape)
            for found, index in zip(f(x), indices, strict=True):
                assert_array_equal(found, x[index] + 1, str(index), strict=True)

    def test_views_and_reductions(self):
        def f(x, labels, groups):
            rows = x.reshape(len(x), groups, -1)
            return {
                "grouped": (rows - rows.mean(2, keepdims=True)).reshape(x.shape),
                "turned": x.T.ravel().cumsum(),
                "swapped": np.swapaxes(np.expand_dims(x, 0), 0, 2).squeeze(-1) / x.size,
                "steps": np.linalg.norm(x[:, 1:] - x[:, :-1], axis=1),
                "flat": x.argmax(keepdims=True),
                "spread": np.nanstd(x, 0, ddof=1) * x.shape[1] ** -0.5,
                "masked": np.sum(x, 1, where=x[0] > 0),
                "picked": np.take_along_axis(x, labels[:, None], 1),
                "same": x,
            }

        x = np.random.default_rng(26).standard_normal((5, 12))
        compare(f, x, np.array([0, 11, -1, 3, 3], "i4"), 3)

    def test_new_extents_and_numbers_are_not_traced(self):
        traces = []

        @jit
        def f(x, scale, first):
            traces.append(x.ndim)
            return x[first:].sum(0) * scale / x.shape[0]

        dice = np.random.default_rng(27)
        for rows in range(5, 9):
            x = take_view(dice, np.ones((4 * rows, 40), "f4"))
            if min(x.shape) > 3:
                expected = x[rows % 2 :].sum(0) * (rows / 2) / len(x)
                assert_allclose(f(x, rows / 2, rows % 2), expected, 1e-6)
        self.assertEqual(traces, [2])

    def test_what_python_decides_is_traced_again(self):
        f = jit(lambda x, axis: x.max(axis) if x.shape[0] > 2 else x.min(axis))
        x = np.arange(9).reshape(3, 3)
        assert_array_equal([f(x, 0), f(x, 1), f(x[:2], 0)], [x[2], x[:, 2], x[0]])
        assert_array_equal(jit(np.add)(x, x[:1]), x + x[:1])

    def test_a_number_acts_as_pythons_own(self):
        x = np.arange(6, dtype="f4").reshape(2, 3)
        compare(lambda x, a: x.sum(a if isinstance(a, int) else None), x, 0)
        compare(lambda x, n: x * (round(n / 2) + (n << 1) + (3 & n) + +n), x, 5)
        compare(lambda x, n: x * divmod(7, n)[1] * len(f"{n:.1f}"), x, 5)
        compare(lambda x: x.transpose(None) * len(x).bit_length(), x)
        signed = jit(lambda x, n: x * math.copysign(1, n))
        assert_array_equal([signed(x, 0.0), signed(x, -0.0)], [x, -x])

    def test_a_comparison_takes_any_whole_number(self):
        def f(x, n):
            return {"a": x > -1, "b": x == n, "c": n >= x, "d": np.clip(x, -300, n)}

        for type in "u1", "i1", "u8":
            compare(f, np.arange(4, dtype=type), 1000)


class UseTest(unittest.TestCase):
    x, weights = np.arange(24, dtype="f4").reshape(3, 8), np.ones(8, "f4")

    def test_it_shows_and_explains(self):
        self.assertIn("tile.reduce mean", rms_norm.mlir(self.x, self.weights))
        text = rms_norm.explain(self.x, self.weights)
        self.assertEqual(text.count("step:"), 1)
        self.assertRegex(text, "fused:.*math.sqrt")

    def test_other_devices(self):
        for device in ["cuda-sim", "vulkan"]:
            compare(rms_norm.__wrapped__, self.x, self.weights, 0.1, device=device)

    def test_it_nests_and_pickles(self):
        def f(x, ids, count):
            y = tilereduce.softmax(rms_norm(x, 2.0), -1)
            return tilereduce.segment_reduce("mean", y, ids=ids, segments=count)

        ids = np.array([1, 0, 1])
        y = tilereduce.softmax(rms_norm(self.x, 2.0), -1)
        assert_allclose(jit(f)(self.x, ids, 2), [y[1], y[::2].mean(0)], 1e-5)
        self.assertIs(pickle.loads(pickle.dumps(rms_norm)), rms_norm)

    def test_a_method(self):
        class Scaled:
            factor = 3

            @jit
            def total(self, x):
                return x.sum() * self.factor

        self.assertEqual(Scaled().total(self.x), 3 * self.x.sum())

    def test_a_second_call_compiles_nothing(self):
        rms_norm(self.x, self.weights, 0.5)
        before = _core.count_compilations()
        rms_norm(self.x + 1, self.weights, 0.25)
        self.assertEqual(_core.count_compilations(), before)

    def test_a_later_mismatch_names_the_users_line(self):
        rms_norm(self.x, self.weights)
        line = inspect.getsourcelines(rms_norm)[1] + 2
        with self.assertRaisesRegex(ValueError, f"test_jit.py:{line}: .* 8 and 7"):
            rms_norm(self.x, self.weights[1:])

    def test_the_rest_is_refused_by_name(self):
        for f, message in [
            (lambda x: x @ x.T, "numpy.matmul"),
            (np.sort, "numpy.sort"),
            (np.add.reduce, "numpy.add.reduce"),
            (lambda x: x.tolist(), "'tolist'"),
            (lambda x: x[x > 0], "an index that is an array"),
            (lambda x: x if x.sum() > 0 else -x, "values"),
            (lambda x: x * self.weights, "ndarray that isn't an argument"),
            (lambda x: np.exp(x, out=x), "in place"),
            (lambda x: x.sum(2), "axis 2 is out of range"),
            (lambda x: x.reshape(5, -1), "24 and 20"),
            (lambda x: x[3], "index 3"),
            (lambda x: 1, "must return arrays"),
        ]:
            errors = TypeError, ValueError, AttributeError, IndexError
            with self.subTest(message), self.assertRaisesRegex(errors, message):
                jit(f)(self.x)

    def test_a_file_name_stays_text(self):
        f = eval(compile("lambda x: -x", 'a"\\\n) é.py', "eval"))
        assert_array_equal(jit(f)(self.x), -self.x)
