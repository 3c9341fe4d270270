"""Holds JAX's functions, as StableHLO lowers them to linalg, to JAX's own results.

usage: jax_oracle.py FOLDER DEVICE...
"""

import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
from jax import nn
from jax import numpy as jnp
from jax.interpreters import mlir
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

LOWERING = "func.func(chlo-legalize-to-stablehlo), stablehlo-legalize-to-linalg"


def pick_losses(x):
    labels = (abs(x[:, :1]) * 9).astype("int32") % x.shape[1]
    return -jnp.take_along_axis(nn.log_softmax(x), labels, 1)


def hide(x):
    return jnp.where(x > 1, jnp.nan, x)


FUNCTIONS = {
    "sum": lambda x: x.sum(1),
    "prod": lambda x: x.prod(0),
    "mean": lambda x: x.mean(0),
    "var": lambda x: x.var(1),
    "std": lambda x: x.std(1, ddof=1),
    "max": lambda x: x.max(),
    "ptp": lambda x: jnp.ptp(x, 1),
    "argmax": lambda x: hide(x).argmax(1),
    "argmin": lambda x: x.round().argmin(),
    "any": lambda x: (x > 1).any(1),
    "all": lambda x: (x < 1).all(0),
    "count": lambda x: jnp.count_nonzero(x > 0),
    "nansum": lambda x: jnp.nansum(hide(x), 1),
    "nanmax": lambda x: jnp.nanmax(hide(x), 1),
    "nanmean": lambda x: jnp.nanmean(hide(x), 1),
    "nanvar": lambda x: jnp.nanvar(hide(x), 1),
    "nanargmax": lambda x: jnp.nanargmax(hide(x), 1),
    "masked": lambda x: x.mean(1, where=x > -1),
    "bytes": lambda x: (abs(x) * 60).astype("uint8").sum(1),
    "norm": lambda x: jnp.linalg.norm(x, axis=1),
    "norm1": lambda x: jnp.linalg.norm(x, 1),
    "trace": jnp.trace,
    "triangle": lambda x: jnp.tril(x).sum(),
    "variation": lambda x: abs(jnp.diff(x)).sum(),
    "reversed": lambda x: (x[:, ::-1] * x).sum(1),
    "pool": lambda x: x.reshape(5, 6, 2).max(2),
    "dot": lambda x: x[0] @ x[1],
    "logsumexp": lambda x: nn.logsumexp(x, 1),
    "softmax": nn.softmax,
    "log_softmax": nn.log_softmax,
    "standardize": nn.standardize,
    "rms_norm": lambda x: x * jax.lax.rsqrt((x * x).mean(1, keepdims=True) + 1e-5),
    "cross_entropy": lambda x: pick_losses(x).mean(),
    "huber": lambda x: jnp.where(abs(x) < 1, x * x / 2, abs(x) - 0.5).mean(),
    "softplus": lambda x: nn.softplus(x).mean(),
    "gelu": lambda x: nn.gelu(x).sum(1),
    "weighted": lambda x: jnp.average(x, 1, np.arange(12, dtype="float32") ** 2),
    "joined": lambda x: jnp.concatenate([x, x[:, :3] * 2, x[:, :2]], 1).var(1),
    "stacked": lambda x: jnp.stack([x.min(0), x.max(0)]),
    "padded": lambda x: jnp.pad(x, 1, constant_values=2).sum(0),
    "updated": lambda x: jax.lax.dynamic_update_slice(x, -x[:2, :3], (1, 2)).sum(1),
    "stepped": lambda x: (x[1:, 1::2] ** 2).sum(1),
}
for name in [
    *("mean", "var", "max", "norm", "reversed", "pool", "logsumexp", "softmax"),
    *("standardize", "rms_norm", "huber", "variation", "joined", "stepped"),
]:
    FUNCTIONS[f"{name}_gradient"] = jax.grad(
        lambda x, f=FUNCTIONS[name]: jnp.sin(f(x)).sum()
    )

folder, *devices = Path(sys.argv[1]), *sys.argv[2:]
folder.mkdir(exist_ok=True)
stablehlo.register_stablehlo_passes()
x = np.random.default_rng(1).normal(size=(5, 12)).astype("float32")
np.save(folder / "x.npy", x)
failures = []
for number, (name, function) in enumerate(FUNCTIONS.items()):
    jitted = jax.jit(function)
    with mlir.make_ir_context():
        module = ir.Module.parse(jitted.lower(x).as_text())
        passes = passmanager.PassManager.parse(f"builtin.module({LOWERING})")
        passes.run(module.operation)
        (folder / f"{name}.mlir").write_text(str(module))
    # The interpreter runs each, and the devices take turns.
    turn = [devices[0], devices[1 + number % (len(devices) - 1)]]
    for device in devices if os.environ.get("TILE_WHOLE_TABLE") == "1" else turn:
        command = ["tile-run", f"{name}.mlir", f"--device={device}"]
        command += ["--input=x.npy", "--output=y.npy"]
        if subprocess.call(command, cwd=folder) != 0 or not np.allclose(
            np.load(folder / "y.npy"), jitted(x), rtol=1e-4, atol=1e-5, equal_nan=True
        ):
            failures.append(f"{name} on {device}")
assert not failures, failures
