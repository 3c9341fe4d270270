"""Arrays in CUDA memory. Each test is skipped without its library or a GPU."""

import importlib
import unittest

import numpy as np
import tilereduce
from numpy.testing import assert_allclose, assert_array_equal

DATA = np.random.default_rng(9).integers(-9, 10, (40, 50, 60)).astype("f4")

DOUBLE = """
tile.kernel @double(%x: memref<?xi32>) {
  %block = tile.block_id x
  %t = tile.load %x[%block] : memref<?xi32> -> tensor<1xi32>
  %twice = arith.addi %t, %t : tensor<1xi32>
  tile.store %twice, %x[%block] : tensor<1xi32>, memref<?xi32>
  tile.return
}"""


def require(name):
    try:
        tilereduce.sum(DATA[0, 0], device="cuda")
        return importlib.import_module(name)
    except (ImportError, RuntimeError) as error:
        raise unittest.SkipTest(str(error)) from error


class PyTorch(unittest.TestCase):
    def setUp(self):
        self.torch = require("torch")
        if not self.torch.cuda.is_available():
            self.skipTest("this PyTorch has no CUDA")
        self.x = self.torch.from_numpy(DATA).cuda()

    def test_views_stay_on_the_gpu(self):
        for x in [self.x, self.x.permute(2, 0, 1)[1:, ::2], self.x[1:, 1:, 1:].half()]:
            result = tilereduce.sum(x, 1)
            self.assertEqual(result.device, x.device)
            self.assertTrue(self.torch.equal(result, x.sum(1)))
        self.assertEqual(tilereduce.argmax(self.x).item(), DATA.argmax())
        self.assertEqual(tilereduce.sum(self.x[:0]).item(), 0)
        soft = tilereduce.softmax(self.x, -1)
        assert_allclose(soft.cpu(), self.x.softmax(-1).cpu(), 1e-5)

    def test_work_is_ordered_on_the_current_stream(self):
        tilereduce.sum(self.x)
        for stream in [self.torch.cuda.default_stream(), self.torch.cuda.Stream()]:
            with self.torch.cuda.stream(stream):
                totals = []
                for k in range(20):
                    self.torch.cuda._sleep(1_000_000)
                    # The input's memory is free for reuse as soon as the call returns.
                    totals.append(tilereduce.sum(self.x + k) * 2)
                right = [2 * (DATA.sum() + k * DATA.size) for k in range(20)]
                self.assertEqual(self.torch.stack(totals).tolist(), right)

    def test_a_graph_replays(self):
        tilereduce.sum(self.x)
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            total = tilereduce.sum(self.x)
        tilereduce.sum(self.x.repeat(50, 1, 1), (1, 2))
        for k in (1, 2):
            self.x += 1
            graph.replay()
            self.assertEqual(total.item(), DATA.sum() + k * DATA.size)

    def test_a_kernel_writes_in_place(self):
        x = self.torch.tensor([1, 2, 3], dtype=self.torch.int32, device="cuda")
        tilereduce.compile(DOUBLE)(x[::2], grid=2)
        self.assertEqual(x.tolist(), [2, 2, 6])

    def test_another_device_is_refused(self):
        with self.assertRaisesRegex(ValueError, "on cuda:0, not on cpu"):
            tilereduce.sum(self.x, device="cpu")


class OtherLibraries(unittest.TestCase):
    def test_cupy(self):
        cupy = require("cupy")
        for stream in [cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)]:
            with stream:
                result = tilereduce.max((cupy.asarray(DATA) + 1)[::-1, 1:], (0, 2))
                self.assertIsInstance(result, cupy.ndarray)
                assert_array_equal(result.get(), DATA[:, 1:].max((0, 2)) + 1)

    def test_cupys_managed_memory(self):
        cupy = require("cupy")
        with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
            self.assertEqual(tilereduce.sum(cupy.asarray(DATA)).item(), DATA.sum())

    def test_jax(self):
        jax = require("jax")
        if jax.default_backend() != "gpu":
            self.skipTest("this JAX has no CUDA")
        x = jax.jit(lambda x: x + 1)(DATA)
        result = tilereduce.sum(x, 1)
        self.assertEqual(result.devices(), x.devices())
        assert_array_equal(result, (DATA + 1).sum(1))
