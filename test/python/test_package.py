"""The package tilereduce, against NumPy."""

import contextlib
import importlib.util
import io
import runpy
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tilereduce
from numpy.testing import assert_allclose, assert_array_equal
from tilereduce._core import count_compilations

ROOT = Path(__file__).resolve().parents[2]
DATA = np.random.default_rng(9).integers(-9, 10, (4, 5, 6)).astype("f4")

SCALE = """
tile.kernel @scale(%x: memref<?xi32>, %k: i32) {
  %block = tile.block_id x
  %t = tile.load %x[%block] : memref<?xi32> -> tensor<1xi32>
  %all = tensor.splat %k : tensor<1xi32>
  %p = arith.muli %t, %all : tensor<1xi32>
  tile.print "scaled", %p : tensor<1xi32>
  tile.store %p, %x[%block] : tensor<1xi32>, memref<?xi32>
  tile.return
}"""

CLEAR = """
tile.kernel @clear(%x: memref<?xf32>) {
  %block = tile.block_id x
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  tile.store %zero, %x[%block] : tensor<1xf32>, memref<?xf32>
  tile.return
}"""


class Masked(np.ma.MaskedArray):
    pass


class Reductions(unittest.TestCase):
    def check(self, kind, x, axis=None, **options):
        result = getattr(tilereduce, kind)(x, axis, **options)
        options.pop("device", None)
        right = np.asarray(getattr(np, kind)(x, axis, **options))
        self.assertIs(type(result), np.ndarray)
        self.assertEqual((result.dtype, result.shape), (right.dtype, right.shape))
        assert_allclose(result, right, rtol=1e-5)

    def test_kinds(self):
        x = DATA[0, 0]
        for kind in ["sum", "prod", "min", "max", "argmin", "argmax", "any", "all"]:
            self.check(kind, x)
        for kind in ["mean", "var", "std"]:
            self.check(kind, x)
        assert_allclose(tilereduce.norm(x), np.linalg.norm(x), 1e-6)
        assert_allclose(tilereduce.logsumexp(x), np.logaddexp.reduce(x), 1e-6)
        assert_allclose(tilereduce.softmax(x), np.exp(x) / np.exp(x).sum(), 1e-5)

    def test_types(self):
        for dtype in ["?", "i1", "u1", "u4", "f2", "f8"]:
            self.check("sum", abs(DATA[0, 0]).astype(dtype))
        self.check("max", np.uint8([3, 200]))
        self.check("sum", np.array(3, "f4"))
        self.check("sum", np.zeros((0, 3), "f4"), 1)

    def test_what_numpy_takes(self):
        self.check("sum", DATA, 1, keepdims=1)
        self.check("sum", [[1, 2], [3, 4]], 0)
        self.check("mean", (1.5, 2))
        self.check("sum", np.float32(3))
        self.check("sum", np.array(3, "f4"), 0)
        self.check("argmax", np.array(3, "f4"), -1)
        self.check("sum", DATA.astype(">f4"), 2)
        self.check("max", np.array([(1, 2.5), (3, 4.5)], "i1, f4")["f1"])

    def test_views(self):
        shared = np.broadcast_to(DATA[0], (3, 5, 6))
        turned = DATA.transpose(2, 0, 1)
        for x in [DATA, DATA.T, turned, DATA[1:, ::-2, 1::2], shared]:
            self.check("sum", x, 1)
            self.check("sum", x, (-1, 0), keepdims=True)
            self.check("argmax", x)
        misaligned = np.frombuffer(b"\0" + DATA.tobytes(), "f4", offset=1)
        self.check("sum", misaligned[::-1])
        self.check("sum", DATA[::-1, 1:].T, 1, device="cuda-sim")

    def test_a_repeated_layout_reads_the_new_array(self):
        """There are more layouts than are remembered, and results of all sizes."""
        x = np.random.default_rng(3).integers(-9, 10, (3, 2000)).astype("f4")
        for length in [*range(1, 2000, 7)] * 2:
            for start in 0, 1:
                self.check("sum", x[:, start : start + length], 0)
        first = tilereduce.sum(x[0])
        first += tilereduce.sum(x[1])
        self.assertEqual(first, x[:2].sum())

    def test_arguments_alone_tell_calls_apart(self):
        x = np.int64([[-1, 2], [3, 4]])
        for _ in range(2):
            for view in x, x.T, x[::-1], x.view("u8"), x.view("q"):
                for axis, keepdims in (None, False), (0, False), (0, True), (1, False):
                    self.check("max", view, axis, keepdims=keepdims)

    def test_modes(self):
        x = np.float32([1, 2**-30])
        self.assertEqual(tilereduce.sum(x, rounding_mode="upward"), 1 + 2**-23)
        self.assertEqual(tilereduce.sum(np.float32([1e-40]), flush_to_zero=True), 0)
        self.assertEqual(tilereduce.max(np.float32([np.nan, 2]), skip_nan=True), 2)

    def test_missing_data(self):
        random = np.random.default_rng(3)
        x = random.normal(size=(6, 5, 40)).astype("f4")
        mask = random.random(x.shape) < 0.7
        mask[..., :2] = True
        holes = np.where(mask, x, np.nan)

        def check(got, right):
            self.assertEqual((type(got), got.dtype), (np.ndarray, right.dtype))
            np.testing.assert_allclose(got, right, 2e-5, 1e-6)

        for name in "sum", "prod", "mean", "var", "std":
            ours, right = getattr(tilereduce, name), getattr(np, name)(x, 2, where=mask)
            check(ours(holes, 2, where=mask), right)
            check(ours(holes.T, 0, skip_nan=True), right.T)
            check(ours(np.ma.array(x, mask=~mask).view(Masked), 2), right)
        row = mask[0, 0]
        check(tilereduce.std(x, 2, where=row, ddof=1), x.std(2, where=row, ddof=1))
        check(tilereduce.var(x, 0, correction=2), x.var(0, ddof=2))
        check(tilereduce.argmin(x, 2, where=mask), np.nanargmin(holes, 2))
        check(tilereduce.any(x > 2, 2, where=mask), np.any(x > 2, 2, where=mask))
        self.assertEqual(tilereduce.argmax(x, where=False), -1)
        powers = np.exp(x) * mask
        shares = powers / powers.sum(2, keepdims=True)
        check(tilereduce.softmax(x, 2, where=mask), shares)
        check(np.exp(tilereduce.log_softmax(x, 2, where=mask)), shares)
        with self.assertRaisesRegex(TypeError, "masked"):
            tilereduce.compile(SCALE)(np.ma.ones(2, "i4"), 3)

    def test_dtype_and_out(self):
        x = np.arange(200, dtype="u1").reshape(4, 50)
        for name, dtype in [
            *(("sum", "f4"), ("sum", np.int8), ("sum", np.dtype("u4"))),
            *(("mean", "float32"), ("std", "f2"), ("var", float)),
        ]:
            got = getattr(tilereduce, name)(x, 1, dtype=dtype)
            right = getattr(np, name)(x, 1).astype(dtype)
            self.assertEqual(got.dtype, right.dtype)
            np.testing.assert_allclose(got, right, 1e-6)
        out = np.zeros(8)[::2]
        self.assertIs(tilereduce.max(x, 1, out=out), out)
        self.assertEqual(out.tolist(), [49, 99, 149, 199])
        with self.assertRaisesRegex(ValueError, "whole correction"):
            tilereduce.var(x, ddof=0.5)

    def test_a_variant_is_compiled_once(self):
        def sweep():
            before = count_compilations()
            for length in range(40):
                self.check("min", np.ones((length + 2, 3 * length + 2), "i2"), 1)
            return count_compilations() - before

        self.assertIn(sweep(), range(2, 10))
        self.assertEqual(sweep(), 0)

    def test_errors(self):
        for error, text, x, options in [
            (TypeError, "got dict", {}, {}),
            (TypeError, "floats of 16 to 64 bits", np.ones(2, "c8"), {}),
            (TypeError, "floats of 16 to 64 bits", np.array(["a"]), {}),
            (TypeError, "array of booleans", DATA, {"where": 1}),
            (ValueError, "broadcast", DATA, {"where": np.ones(99, bool)}),
            (TypeError, "dtype must be", DATA, {"dtype": complex}),
            (ValueError, "out of shape", DATA, {"out": np.ones(2)}),
            (ValueError, "unknown rounding", DATA, {"rounding_mode": 1}),
            (TypeError, "axis must be", DATA, {"axis": 1.0}),
            (ValueError, "axis 3 is out of range", DATA, {"axis": 3}),
            (ValueError, "named twice", DATA, {"axis": (0, -3)}),
            (ValueError, "unknown rounding", DATA, {"rounding_mode": "up"}),
            (ValueError, "^[^:]*exact", np.ones(2, "i4"), {"exact": True}),
            (ValueError, "rank of at most 8", np.ones((1,) * 9), {}),
            (RuntimeError, "only cpu:0", DATA, {"device": "cpu:1"}),
        ]:
            with self.assertRaisesRegex(error, text):
                tilereduce.sum(x, **options)
        with self.assertRaisesRegex(ValueError, "empty axis"):
            tilereduce.argmax(np.zeros(0, "f4"))

    def test_threads(self):
        with ThreadPoolExecutor(4) as pool:
            sums = pool.map(lambda n: tilereduce.sum(np.ones(n, "i2")), range(200))
        assert_array_equal(list(sums), range(200))


class Programs(unittest.TestCase):
    def test_the_example(self):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            runpy.run_path(str(ROOT / "examples/embed/arrays.py"))
        self.assertEqual(output.getvalue(), "[ 3. 12.]\n[0 0]\n42.0\n14.0\n")

    def test_several_results(self):
        source = (ROOT / "examples/fused.mlir").read_text()
        program = tilereduce.compile(source, "range_and_norm")
        assert_array_equal(program(np.float32([[3, -4]])), [[-4], [3], [5]])

    def test_a_kernel_writes_in_place(self):
        for device in ["cpu", "cuda-sim"]:
            scale, x = tilereduce.compile(SCALE, device=device), np.int32([1, 2, 3])
            with contextlib.redirect_stdout(io.StringIO()) as output:
                self.assertIsNone(scale(x[::-2], -10, grid=2))
            assert_array_equal(x, [-10, 2, -30])
            self.assertEqual(output.getvalue(), "scaled [-30]\nscaled [-10]\n")

    def test_other_threads_run_meanwhile(self):
        """The kernel spins until this thread changes the array that it reads."""
        spin = tilereduce.compile("""
        tile.kernel @spin(%flags: memref<2xi32>) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %zero = arith.constant 0 : i32
          %one = arith.constant 1 : i32
          scf.while : () -> () {
            %a = tile.claim %one from %flags[%c0] : memref<2xi32>
            %b = tile.claim %zero from %flags[%c1] : memref<2xi32>
            %waits = arith.cmpi eq, %b, %zero : i32
            scf.condition(%waits)
          } do {
            scf.yield
          }
          tile.return
        }""")
        flags = np.zeros(2, "i4")
        thread = threading.Thread(target=spin, args=[flags])
        thread.start()
        while thread.is_alive():
            flags[1] = flags[0] != 0
        self.assertEqual(flags[1], 1)

    def test_errors(self):
        with self.assertRaisesRegex(ValueError, "2:1: custom op 'nonsense'"):
            tilereduce.compile("\nnonsense")
        scale = tilereduce.compile(SCALE)
        for error, text, arguments in [
            (TypeError, "takes 2 arguments, got 1", [1]),
            (TypeError, "expected a scalar i32", [np.int32([1]), 1.5]),
            (TypeError, "writable", [np.broadcast_to(np.int32(1), 3), 1]),
            (TypeError, "writable", [np.ones(2, ">i4"), 1]),
            (TypeError, "writable", [np.ones(2, "i1, i4")["f1"], 1]),
            (ValueError, "doesn't fit", [np.int32([1]), 2**32]),
            (ValueError, "got a tensor of 1xf32", [np.float32([1]), 1]),
        ]:
            with self.assertRaisesRegex(error, text):
                scale(*arguments)


def needs(*modules):
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    return unittest.skipIf(missing, f"there is no {' or '.join(missing)}")


class OtherLibraries(unittest.TestCase):
    @needs("torch")
    def test_pytorch(self):
        import torch

        x = torch.from_numpy(DATA).bfloat16().permute(2, 0, 1)[1:, ::2]
        self.assertTrue(torch.equal(tilereduce.sum(x, 1), x.sum(1)))
        y = torch.tensor([1, 2], dtype=torch.int32)
        with contextlib.redirect_stdout(io.StringIO()):
            tilereduce.compile(SCALE)(y, 3, grid=2)
        self.assertEqual(y.tolist(), [3, 6])
        with self.assertRaisesRegex(BufferError, "gradient"):
            tilereduce.compile(SCALE)(torch.ones(2, requires_grad=True), 3)

    @needs("torch")
    def test_what_pytorch_means_by_a_tensor(self):
        import torch

        negated = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
        self.assertEqual(tilereduce.sum(negated), -6)
        self.assertEqual(tilereduce.sum(torch.tensor(3.0), 0), 3)
        with torch.no_grad():
            self.assertEqual(tilereduce.sum(torch.nn.Parameter(torch.ones(2))), 2)
        with self.assertRaisesRegex(TypeError, "MaskedTensor would lose"):
            tilereduce.sum(torch.masked.masked_tensor(negated, negated > -3))

        clear = tilereduce.compile(CLEAR)
        with self.assertRaisesRegex(TypeError, "sign is a flag"):
            clear(negated)
        saved = torch.ones(2)
        loss = (torch.ones(2, requires_grad=True) * saved).sum()
        clear(saved)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()

    @needs("jax")
    def test_a_kernel_leaves_jax_arrays_alone(self):
        import jax

        x = jax.numpy.ones(2)
        with self.assertRaisesRegex(TypeError, "immutable"):
            tilereduce.compile(CLEAR)(x)
        assert_array_equal(x, [1, 1])

    @needs("jax")
    def test_jax(self):
        import jax

        x = jax.jit(lambda x: x + 1)(DATA)
        result = tilereduce.max(x, (0, 2), keepdims=True)
        self.assertIsInstance(result, jax.Array)
        assert_array_equal(result, jax.jit(lambda x: x.max((0, 2), keepdims=True))(x))
        assert_array_equal(tilereduce.argmax(x, 1), x.argmax(1))
