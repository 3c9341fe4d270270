"""Dask's arrays and PyTorch's sharded tensors, and the examples."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import dask.array as da
import numpy as np
import tilereduce
from numpy.testing import assert_allclose, assert_array_equal

EXAMPLES = Path(__file__).parents[3] / "examples/python"
DICE = np.random.default_rng(32)
X = np.ldexp(DICE.standard_normal((23, 10)), DICE.integers(-40, 40, (23, 10)))


def run_sharded(rank, count, folder):
    import torch
    from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh

    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/store", rank=rank, world_size=count
    )
    mesh = init_device_mesh("cpu", (count,))
    for cut in (0, 1):
        x = distribute_tensor(torch.from_numpy(X), mesh, [Shard(cut)])
        for kind, axis, options in [
            ("sum", None, {"exact": True}),
            ("mean", 0, {"exact": True}),
            ("argmax", 0, {"keepdims": True}),
        ]:
            f = getattr(tilereduce, kind)
            assert_array_equal(
                f(x, axis, **options).full_tensor(), f(X, axis, **options)
            )
    # The mesh keeps gloo's threads alive, which can abort Python as it shuts down.
    torch.distributed.barrier()
    os._exit(0)


class EnginesTest(unittest.TestCase):
    def test_dask(self):
        for chunks in [(5, 3), (23, 4), (1, 10)]:
            x = da.from_array(X, chunks)
            for kind, axis, options in [
                ("sum", None, {"exact": True}),
                ("mean", 0, {"exact": True, "where": X[:1] > 0}),
                ("argmin", None, {}),
                ("argmax", 0, {"keepdims": True}),
            ]:
                f = getattr(tilereduce, kind)
                lazy, expected = f(x, axis, **options), f(X, axis, **options)
                self.assertEqual(
                    (lazy.shape, lazy.dtype), (expected.shape, expected.dtype)
                )
                assert_array_equal(lazy.compute(), expected)
            assert_allclose(tilereduce.std(x, 1, ddof=1), X.std(1, ddof=1))
        with self.assertRaisesRegex(TypeError, "only reductions along axes"):
            tilereduce.cumsum(x)

    def test_sharded_tensors(self):
        import torch

        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.spawn(run_sharded, (3, folder), 3)

    def test_examples(self):
        """Each holds its results to the plain library's."""
        for name, word in [
            ("train.py", "step 39"),
            ("dask_statistics.py", "same bits"),
        ]:
            printed = subprocess.check_output(
                [sys.executable, EXAMPLES / name], text=True
            )
            self.assertIn(word, printed)
