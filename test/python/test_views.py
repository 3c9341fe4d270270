"""Views of arrays, against NumPy."""

import re
import unittest

import numpy as np
import tilereduce
from numpy.testing import assert_array_equal
from tilereduce import _core


def take_view(dice, x):
    def cut(extent):
        if dice.random() < 0.4:
            return slice(None)
        first, last = dice.integers(0, 1 + extent // 3, 2)
        step = dice.choice([1, 1, 1, -1, 2, 3, 4, -2, 5])
        if step > 0:
            return slice(first, extent - last, step)
        return slice(extent - 1 - last, None, step)

    x = x[tuple(map(cut, x.shape))]
    if dice.random() < 0.15:
        shape = list(x.shape)
        axis = dice.integers(x.ndim)
        x = np.broadcast_to(x[(slice(None),) * axis + (slice(1),)], shape)
    return x.transpose(dice.permutation(x.ndim)) if dice.random() < 0.4 else x


class ViewsTest(unittest.TestCase):
    def test_random_views(self):
        dice = np.random.default_rng(19)
        for kind, type, axes in [
            ("sum", "f4", [(1,), (0, 2), None]),
            ("max", "u1", [(0,), (0, 1), None]),
            ("argmax", "i2", [2, None]),
        ]:
            for _ in range(150):
                shape = dice.choice([1, 2, 3, 7, 33, 70], 3)
                x = take_view(dice, dice.integers(0, 200, shape).astype(type))
                axis = axes[dice.integers(len(axes))]
                with self.subTest(kind, shape=x.shape, strides=x.strides, axis=axis):
                    right = getattr(np, kind)(x.astype("f8"), axis=axis)
                    got = getattr(tilereduce, kind)(x, axis)
                    if kind == "sum" and right.max() > 2**24:
                        np.testing.assert_allclose(got, right, rtol=1e-6)
                    else:
                        assert_array_equal(got, right)

    def run_view(self, name, kind, whole, view, axes):
        """Gives the step of the schedule that ran, which is 0 for a general one."""
        type = {"f": "f32", "u": "u8", "b": "i1"}[whole.dtype.kind]
        device = _core.Device(name)
        source = _core.write_reduction(kind, type, [-1] * view.ndim, axes)
        strides = [stride // whole.itemsize for stride in view.strides]
        offset = (view.ctypes.data - whole.ctypes.data) // whole.itemsize
        x = device.upload(whole.ravel().view("u1"), type, view.shape, strides, offset)
        launch = device.load(source.encode(), lazy=True).record([x], (1, 1, 1))
        device.run(launch)
        right = getattr(np, kind)(view, None if len(axes) == view.ndim else axes[0])
        got = np.frombuffer(launch.results[0].read(), right.dtype)
        assert_array_equal(got, right.ravel())
        step = re.search(r"step = (\d)", launch.dispatches[0]["attribute"])
        return int(step[1]) if step else 0

    def test_views_take_tuned_kernels(self):
        dice = np.random.default_rng(4)
        x = dice.integers(-99, 99, (120, 400)).astype("f4")
        for name in ("cpu", "cuda-sim"):
            for view in (x[:, 3:301], x[::2], x[::-1, ::-1], x.T):
                self.assertEqual(self.run_view(name, "sum", x, view, [1]), 1)
            self.assertEqual(self.run_view(name, "sum", x, x[:, 100:164], [0]), 1)
        self.assertEqual(self.run_view("cpu", "max", x, x[5:-5, 5:-5], [0, 1]), 1)
        self.assertEqual(self.run_view("cpu", "argmax", x, x.T, [0, 1]), 1)
        image = dice.integers(0, 255, (50, 70, 3)).astype("u1")
        self.assertEqual(self.run_view("cpu", "max", image, image[..., 1], [0, 1]), 3)

    def test_any_stops_early(self):
        def count_bytes(x):
            _core.take_simulator_counters()
            self.run_view("cuda-sim", "any", x, x, [0])
            return sum(one["memory_bytes"] for one in _core.take_simulator_counters())

        x = np.zeros(1 << 22, bool)
        self.assertGreaterEqual(count_bytes(x), x.size)
        # Its workgroups start in any order.
        x[9::100_000] = True
        self.assertLess(count_bytes(x), x.size / 8)
