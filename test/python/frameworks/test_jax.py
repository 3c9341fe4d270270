"""Tile under JAX's transforms, on JAX's default device."""

import unittest

import jax
import numpy as np
import tilereduce
from functions import CALLS, IDS, X, cross_entropy, layer_norm
from jax import numpy as jnp
from jax.test_util import check_grads
from numpy.testing import assert_allclose


class JaxTest(unittest.TestCase):
    def test_gradients_of_every_function(self):
        with jax.enable_x64():
            for name, f in CALLS.items():
                with self.subTest(name):
                    traced = jax.jit(lambda x, f=f: f(x, jnp.array(IDS)))
                    assert_allclose(traced(X), f(X, IDS), 1e-12, strict=True)
                    check_grads(traced, (X,), order=2, modes=["rev"])

    def test_vmap(self):
        batch = jnp.stack([X, X * 2, X + 1], 1)
        for name in [
            "var",
            "flat scan",
            "mean by ids",
            "layer norm",
            "cross-entropy",
            "views",
        ]:
            with self.subTest(name):

                def f(x, name=name):
                    return jnp.sin(CALLS[name](x, IDS)).sum()

                each = np.stack([jax.grad(f)(batch[:, i]) for i in range(3)])
                assert_allclose(jax.vmap(jax.grad(f), 1)(batch), each, 1e-4, 1e-5)
                whole = jax.grad(lambda x, f=f: jax.vmap(f, 1)(x).sum())(batch)
                assert_allclose(whole.swapaxes(0, 1), each, 1e-4, 1e-5)

    def test_it_is_one_call_with_no_callback(self):
        text = jax.jit(cross_entropy).lower(X, IDS).as_text()
        self.assertEqual(text.count("stablehlo.custom_call"), 1)
        self.assertIn("@tilereduce", text)

    def test_types(self):
        x = jnp.array(X, "bfloat16")
        self.assertEqual(layer_norm(x, x[0], 0.01).dtype, x.dtype)
        self.assertEqual(jax.jit(tilereduce.argmax)(x).dtype, "int32")
        assert_allclose(jax.jit(tilereduce.sum)(jnp.zeros((0, 2))), 0)

    def test_a_partial_result_keeps_64_bits(self):
        x = jnp.array(X)
        state = tilereduce.partial("sum", x, exact=True)
        self.assertEqual(state.finish(), tilereduce.sum(x, exact=True))

    def test_errors(self):
        def add(**by):
            return jax.jit(lambda x, by: tilereduce.segment_reduce("sum", x, **by))(
                X, by
            )

        with self.assertRaisesRegex(ValueError, "give segments"):
            add(ids=IDS)
        if jax.default_backend() == "cpu":
            with self.assertRaisesRegex(Exception, "offset 1 to be from 0 to 4, got 9"):
                add(offsets=np.array([0, 9])).block_until_ready()
