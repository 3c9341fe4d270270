"""Every function with seeded options, types and views, against NumPy."""

import itertools
import unittest
import warnings

import numpy as np
import tilereduce
from numpy.testing import assert_allclose
from test_views import take_view

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
SUMS = ["where", "dtype", "skip_nan", "exact"]
SCANS = ["exclusive", "reverse", "skip_nan"]
# Each function's options. A case has every other one.
OPTIONS = {
    "sum": [*SUMS, "flush_to_zero", "rounding_mode"],
    "prod": ["where", "dtype", "skip_nan", "flush_to_zero", "rounding_mode"],
    **{kind: ["where", "skip_nan", "flush_to_zero"] for kind in ["min", "max"]},
    **{kind: ["where", "skip_nan"] for kind in ["argmin", "argmax"]},
    **{kind: ["where"] for kind in ["any", "all"]},
    **{kind: SUMS for kind in ["mean", "norm", "logsumexp"]},
    **{kind: [*SUMS, "ddof"] for kind in ["var", "std"]},
    **{kind: ["where", "dtype", "exact"] for kind in ["softmax", "log_softmax"]},
    "cumsum": [*SCANS, "dtype", "exact", "flush_to_zero", "rounding_mode"],
    **{kind: [*SCANS, "dtype"] for kind in ["cumprod", "logcumsumexp"]},
    **{kind: [*SCANS, "flush_to_zero"] for kind in ["cummin", "cummax"]},
}
FOR_FLOATS = {"skip_nan", "exact", "flush_to_zero", "rounding_mode"}


def reduce_line(kind, x, is_kept, options):
    """The elements are `f64`, and few of them are anything but 1."""
    if "softmax" in kind:
        logs = np.where(is_kept, x - np.logaddexp.reduce(x[is_kept]), -np.inf)
        return logs if kind == "log_softmax" else np.exp(logs)
    if "cum" in kind:
        order = slice(None, None, -1 if options.get("reverse") else 1)
        ends = np.arange(len(x)) + (not options.get("exclusive"))
        plain = kind.replace("cum", "")
        found = [reduce_line(plain, x[order][:n], is_kept[:n], options) for n in ends]
        return np.array(found)[order]
    places = np.flatnonzero(is_kept)
    if options.get("skip_nan") and not np.isnan(x[places]).all():
        places = places[~np.isnan(x[places])]
    elif options.get("skip_nan") and kind not in ["min", "max", "argmin", "argmax"]:
        places = places[:0]
    if kind.startswith("arg"):
        return places[getattr(np, kind)(x[places])] if places.size else -1
    if kind in ["min", "max"]:
        return getattr(np, kind)(x[places], initial=options["limits"][kind == "min"])
    own = {"norm": np.linalg.norm, "logsumexp": np.logaddexp.reduce}.get(kind)
    more = {"ddof": options.get("ddof", 0)} if kind in ["var", "std"] else {}
    return (own or getattr(np, kind))(x[places], **more)


def get_type(kind, dtype):
    plain = kind.replace("cum", "")
    if plain in ["norm", "logsumexp", "softmax", "log_softmax"]:
        plain = "mean"
    return getattr(np, plain)(np.ones(1, dtype)).dtype


def get_limits(dtype):
    if dtype.kind in "iu":
        return float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)
    return (-np.inf, np.inf) if dtype.kind == "f" else (0, 1)


class PropertiesTest(unittest.TestCase):
    def check(self, dice, kind, dtype, names):
        x = dice.choice([1, 1, 1, 1, 1, 1, 2, 0], dice.choice([2, 3, 7], 3)).astype(
            dtype
        )
        if dtype.kind == "f":
            x[dice.random(x.shape) < 0.05] = np.nan
        x = take_view(dice, x)
        axis = int(dice.integers(-3, 3))
        mask = dice.random(x.shape) < 0.7
        values = {"where": mask, "dtype": "f8", "rounding_mode": "upward", "ddof": 1}
        options = {
            name: values.get(name, True)
            for name in names
            if dtype.kind == "f" or name not in FOR_FLOATS
        }
        lines = np.moveaxis(x, axis, -1).astype("f8")
        kept = np.moveaxis(mask | ("where" not in options), axis, -1)
        given = options | {"limits": get_limits(dtype)}
        with warnings.catch_warnings(action="ignore"):
            found = [
                reduce_line(kind, lines[i], kept[i], given)
                for i in np.ndindex(lines.shape[:2])
            ]
        expected = np.moveaxis(np.reshape(found, (*lines.shape[:2], -1)), -1, axis)
        if "cum" not in kind and "softmax" not in kind:
            options["keepdims"] = bool(dice.integers(2))
            expected = expected if options["keepdims"] else expected.squeeze(axis)
        result = np.dtype(options.get("dtype", get_type(kind, dtype)))
        out = np.empty(expected.shape, result) if dice.integers(2) else None
        y = getattr(tilereduce, kind)(x, axis, out=out, **options)
        self.assertEqual((y.dtype, y.shape), (result, expected.shape))
        close = 16 * np.finfo(result).eps if result.kind == "f" else 0
        assert_allclose(y.astype("f8"), expected, close, close)

    def test_each_function(self):
        dice, types = np.random.default_rng(30), itertools.cycle(TYPES)
        for kind, names in OPTIONS.items():
            floats = dice.choice(TYPES[-3:], 2)
            for dtype, own in [
                (floats[0], names[::2]),
                (floats[1], names[1::2]),
                (next(types), dice.permutation(names)[:1]),
                (next(types), []),
            ]:
                with self.subTest(kind=kind, dtype=dtype, options=own):
                    self.check(dice, kind, np.dtype(dtype), list(map(str, own)))
