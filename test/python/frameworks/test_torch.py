"""Tile under PyTorch's autograd and transforms, on CUDA if there is one."""

import subprocess
import sys
import unittest

import tilereduce
import torch
from functions import CALLS, IDS, X, cross_entropy, layer_norm, rearrange
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def get_inputs():
    return torch.tensor(X, device=DEVICE, requires_grad=True), torch.tensor(
        IDS, device=DEVICE
    )


class Recorder(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op.namespace == "tilereduce":
            self.call = op, args
        return op(*args, **(kwargs or {}))


class TorchTest(unittest.TestCase):
    def test_gradients_of_every_function(self):
        for name, f in CALLS.items():
            with self.subTest(name):
                torch.autograd.gradcheck(f, get_inputs(), fast_mode=True)
                torch.autograd.gradgradcheck(f, get_inputs(), fast_mode=True)

    def test_opcheck_of_every_function(self):
        for name, f in CALLS.items():
            with self.subTest(name):
                with Recorder() as recorder:
                    f(*get_inputs())
                op, (key, arrays, numbers) = recorder.call
                leaves = [
                    x.detach().requires_grad_(x.is_floating_point()) for x in arrays
                ]
                torch.library.opcheck(op, (key, leaves, numbers))

    def test_second_derivatives_at_zeros(self):
        x = torch.tensor([[2.0, 0, 3], [0, 0, 5]], dtype=torch.float64, device=DEVICE)
        hessian, jvp = torch.autograd.functional.hessian, torch.autograd.functional.jvp
        assert_close(
            hessian(lambda x: tilereduce.prod(x, 1).sum(), x),
            hessian(lambda x: (x[:, 0] * x[:, 1] * x[:, 2]).sum(), x),
        )
        # It differentiates the adjoint at a gradient of zero.
        assert_close(
            jvp(tilereduce.softmax, x[0], x[1]), jvp(lambda x: x.softmax(0), x[0], x[1])
        )

    def test_vmap_and_grad(self):
        x, ids = get_inputs()
        batch = torch.stack([x, x * 2, x + 1], 1).detach()
        for name in [
            "var",
            "flat scan",
            "mean by ids",
            "layer norm",
            "cross-entropy",
            "views",
        ]:
            with self.subTest(name):
                f = torch.func.grad_and_value(
                    lambda x, n=name: CALLS[n](x, ids).sin().sum()
                )
                each = [
                    torch.stack(one)
                    for one in zip(*map(f, batch.unbind(1)), strict=True)
                ]
                assert_close(list(torch.vmap(f, 1)(batch)), each)
        assert_close(torch.vmap(torch.vmap(tilereduce.argmax))(batch), batch.argmax(2))

    def test_compile_has_no_break(self):
        def model(x, ids):
            y = layer_norm(x.sin(), x[0], 0.01) + tilereduce.cumsum(x, -1)
            means = tilereduce.segment_reduce("mean", y, ids=ids, segments=2)
            return (
                cross_entropy(y, ids) + tilereduce.std(means, ddof=1) + rearrange(x)[2]
            )

        compiled = torch.compile(model, fullgraph=True)
        for repeats in (1, 2, 3):
            x, ids = get_inputs()
            inputs = x.repeat(repeats, 1), ids.repeat(repeats)
            ours, theirs = compiled(*inputs), model(*inputs)
            assert_close(ours, theirs)
            assert_close(*(torch.autograd.grad(y, inputs[0]) for y in (ours, theirs)))

    def test_compile_may_be_the_first_use(self):
        program = """
import sys, tilereduce
assert not {"torch", "jax", "numpy"} & set(sys.modules)
import torch
f = torch.compile(lambda x: tilereduce.sum(x * 2, 0), fullgraph=True, backend="aot_eager")
assert f(torch.ones(3)) == 6
"""
        subprocess.run([sys.executable, "-c", program], check=True)

    def test_types(self):
        x = get_inputs()[0].bfloat16()
        y = layer_norm(x, x[0], 0.01)
        assert_close(y, torch.layer_norm(x, [3], x[0], eps=0.01), rtol=0.05, atol=0.05)
        self.assertEqual(torch.autograd.grad(y.sum(), x)[0].dtype, torch.bfloat16)
        self.assertEqual(tilereduce.sum(x, dtype=torch.float32).dtype, torch.float32)
        self.assertEqual(
            tilereduce.jit(lambda x: x + 1)(x.to(torch.uint8)).dtype, torch.uint8
        )
        self.assertEqual(tilereduce.max(x.to("meta"), 0).shape, (3,))

    def test_nothing_is_dropped_in_silence(self):
        x = get_inputs()[0]
        with self.assertRaisesRegex(TypeError, "out is only"):
            tilereduce.sum(x, out=torch.empty(()))
        with self.assertRaisesRegex(NotImplementedError, "reverse mode"):
            torch.func.jvp(tilereduce.sum, (x,), (x,))
        with self.assertRaisesRegex(TypeError, "isn't an argument"):
            tilereduce.jit(lambda y: y * x)(x)

    @unittest.skipUnless(DEVICE == "cuda", "it needs a GPU")
    def test_cuda_graph(self):
        x, ids = get_inputs()
        graphed = torch.cuda.make_graphed_callables(
            cross_entropy, (x.detach().clone().requires_grad_(), ids)
        )
        y = x * 3
        assert_close(
            *(torch.autograd.grad(f(y, ids), y) for f in (graphed, cross_entropy))
        )
