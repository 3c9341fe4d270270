"""Calls on CUDA arrays, by the trace of what they ask of the driver."""

import contextlib
import gc
import io
import unittest
from ctypes import c_void_p

import numpy as np
import tilereduce
from libraries import (
    CuPyArray,
    JaxArray,
    Memory,
    State,
    Stream,
    Tensor,
    call,
    driver,
    take_calls,
)
from numpy.testing import assert_allclose, assert_array_equal

# A whole sum of it is split, and so needs scratch memory.
DATA = np.random.default_rng(9).integers(-9, 10, (40, 50, 60)).astype("f4")

TOTAL = """
func.func @total(%x: tensor<?x?x?xf32>) -> tensor<f32> {
  %s = tile.reduce sum %x : tensor<?x?x?xf32> -> tensor<f32>
  return %s : tensor<f32>
}"""
COPY = """
tile.kernel @copy(%x: memref<?xi32>, %y: memref<?xi32>) {
  %block = tile.block_id x
  %t = tile.load %x[%block] : memref<?xi32> -> tensor<1xi32>
  PRINT
  tile.store %t, %y[%block] : tensor<1xi32>, memref<?xi32>
  tile.return
}"""


class Calls:
    """The tests that PyTorch and CuPy share."""

    def setUp(self):
        State.stream, State.device = Stream(0), 0
        Memory.warm_up()
        self.x = self.array.of(DATA)

    def trace(self, function):
        """A warm call's result, its driver calls, and its allocations' devices."""
        function()
        take_calls()
        State.allocations.clear()
        return function(), take_calls(), list(State.allocations)

    def test_a_warm_call_only_launches(self):
        result, calls, allocations = self.trace(lambda: tilereduce.max(self.x, 2))
        self.assertEqual((calls, allocations), (["cuLaunchKernel"], [0]))
        self.assertIs(type(result), self.array)
        assert_array_equal(result.get(), DATA.max(2))

    def test_scratch_memory_is_the_librarys(self):
        for total in [tilereduce.sum, tilereduce.compile(TOTAL)]:
            result, calls, allocations = self.trace(lambda f=total: f(self.x))
            self.assertEqual(calls, ["cuMemsetD8Async", "cuLaunchKernel"])
            self.assertEqual(allocations, [0, 0])
            self.assertEqual(result.get(), DATA.sum())

    def test_a_call_is_warm_on_every_stream(self):
        tilereduce.sum(self.x)
        for State.stream in [Stream(), Stream(2)]:
            take_calls()
            tilereduce.sum(self.x)
            self.assertEqual(take_calls(), ["cuMemsetD8Async", "cuLaunchKernel"])

    def test_results_have_the_right_types_and_order(self):
        turned = self.array.of(DATA)
        turned.shape, turned.strides = DATA.T.shape, DATA.T.strides
        result = tilereduce.sum(turned, 1, keepdims=True)
        assert_array_equal(result.get(), DATA.T.sum(1, keepdims=True), strict=True)
        assert_array_equal(
            tilereduce.argmin(turned, 0).get(), DATA.T.argmin(0), strict=True
        )
        assert_array_equal(tilereduce.any(self.x, 0).get(), DATA.any(0), strict=True)
        bytes = self.array.of(np.uint8([200, 200]))
        assert_array_equal(tilereduce.sum(bytes).get(), np.uint64(400), strict=True)
        empty = self.array.of(np.zeros((0, 3), "f4"))
        assert_array_equal(tilereduce.sum(empty, 0).get(), [0, 0, 0])
        self.assertEqual(tilereduce.sum(empty, 1).shape, (0,))

    def test_a_graph_replays_after_larger_calls_and_without_the_program(self):
        small, total = self.array.of(DATA[:20]), tilereduce.compile(TOTAL)
        State.stream = Stream()
        call("mockBeginCapture", c_void_p(State.stream.ptr))
        # Even a first call, which compiles and loads, may be captured.
        results = total(small), tilereduce.std(small)
        call("mockEndCapture", c_void_p(State.stream.ptr))
        self.assertTrue(np.isnan(results[0].get()))

        self.assertEqual(total(self.x).get(), DATA.sum())
        del total
        gc.collect()
        for values in [DATA[20:], DATA[:20]]:
            small.set(values)
            call("mockLaunchGraph")
            self.assertEqual(results[0].get(), values.sum())
            assert_allclose(results[1].get(), values.std(), 1e-5)

    def test_an_array_on_another_device(self):
        x = self.array.of(DATA, device=1)
        result, _, allocations = self.trace(lambda: tilereduce.sum(x))
        self.assertEqual((result.device.id, allocations, State.device), (1, [1, 1], 0))
        self.assertEqual(driver.mockGetLastOrdinal(), 1)
        self.assertEqual(result.get(), DATA.sum())
        with self.assertRaisesRegex(ValueError, "different devices"):
            tilereduce.compile(COPY.replace("PRINT", ""))(x, self.x)

    def test_prints_and_host_arrays_wait_for_the_stream_first(self):
        x, before_wait = self.array.of(np.int32([4, 5])), []
        State.stream.synchronize = lambda: before_wait.append(take_calls())
        for line, y in [
            ('tile.print "t", %t : tensor<1xi32>', self.array.of(np.int32([0, 0]))),
            ("", np.int32([0, 0])),
        ]:
            copy = tilereduce.compile(COPY.replace("PRINT", line))
            take_calls()
            before_wait.clear()
            with contextlib.redirect_stdout(io.StringIO()) as output:
                copy(x, y, grid=2)
            self.assertEqual(len(before_wait), 1)
            self.assertNotIn("cuLaunchKernel", before_wait[0])
            self.assertEqual(output.getvalue(), "t [4]\nt [5]\n" if line else "")
            assert_array_equal(y.get() if line else y, [4, 5])

    def test_the_allocators_error_is_the_callers(self):
        tilereduce.sum(self.x)
        for left in (1, 0):
            del Memory.spare[left:]
            with self.assertRaises(IndexError):
                tilereduce.sum(self.x)


class PyTorch(Calls, unittest.TestCase):
    array = Tensor


class CuPy(Calls, unittest.TestCase):
    array = CuPyArray

    def test_managed_memory(self):
        self.x.kind = 13
        self.assertEqual(tilereduce.sum(self.x).get(), DATA.sum())

    def test_a_reversed_view(self):
        self.x.address += 39 * DATA.strides[0]
        self.x.strides = DATA[::-1].strides
        assert_array_equal(tilereduce.argmax(self.x, 0).get(), DATA[::-1].argmax(0))


class Jax(unittest.TestCase):
    def test_a_result_is_from_the_pool_and_outlasts_its_readers(self):
        Memory.warm_up()
        x = JaxArray.of(DATA)
        tilereduce.sum(x, 1)
        take_calls()
        result = tilereduce.sum(x, 1)
        calls = take_calls()
        self.assertEqual(result.__dlpack_device__(), (2, 0))
        self.assertIn("cuMemAllocFromPoolAsync", calls)
        self.assertIn("cuEventSynchronize", calls)
        del result
        self.assertEqual(take_calls()[:2], ["cuCtxSynchronize", "cuMemFreeAsync"])
