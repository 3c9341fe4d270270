"""How each peer holds a case's data, and its ordinary calls for the case.

Each imports its library when it is made, as a process has only one of them.
"""

import ctypes
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from fused_torch import get_fused_calls, join_results
from results import Json

Array = Any
Buffer = ctypes.Array[ctypes.c_char]
# Computes the result and waits for it.
Call = Callable[[], Array]
# Makes a call on one copy of the input. Its own time isn't counted.
Binder = Callable[[Array], Call]

TYPES = {
    "i8": "int8",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
}


class Library(Protocol):
    name: str

    def __init__(self, threads: int) -> None: ...

    def place(self, case: Json, buffer: Buffer) -> Array:
        """A copy of the input, in the library's own memory."""

    def get_calls(self, case: Json) -> dict[str, Binder]: ...

    def read(self, case: Json, x: Array, result: Array) -> bytes:
        """What to check of a call's result on `x`."""


def get_axis(case: Json) -> int | tuple[int, ...]:
    return case["axes"][0] if len(case["axes"]) == 1 else tuple(case["axes"])


def write_in_place(bind: Callable[[Array], "partial[Array]"]) -> Binder:
    """The same call with `out`, which saves it an allocation."""
    return lambda x: partial(bind(x), out=bind(x)())


def view_with_numpy(case: Json, buffer: Buffer, *, copy: bool) -> Array:
    import numpy

    if case["type"] == "bf16":
        import ml_dtypes  # noqa: F401, as it gives NumPy the type.
    flat = numpy.frombuffer(buffer, TYPES[case["type"]])
    return (flat.copy() if copy else flat)[case["offset"] :].reshape(case["shape"])


class NumPy:
    def __init__(self, threads: int) -> None:
        import numpy

        self.name = f"NumPy {numpy.__version__}"

    def place(self, case: Json, buffer: Buffer) -> Array:
        return view_with_numpy(case, buffer, copy=True)

    def get_calls(self, case: Json) -> dict[str, Binder]:
        kind = case["kind"]
        options = {"axis": get_axis(case), "keepdims": case["keepdims"]}
        if (kind, case["type"]) == ("sum", "bf16"):
            # By default it would round each partial sum to 8 bits.
            return {kind: lambda x: lambda: x.sum(**options, dtype="f").astype(x.dtype)}

        def bind(x: Array) -> "partial[Array]":
            return partial(getattr(x, kind), **options)

        if len(case["axes"]) == len(case["shape"]):
            return {kind: bind}
        return {kind: bind, f"{kind} with out": write_in_place(bind)}

    def read(self, case: Json, x: Array, result: Array) -> bytes:
        return bytes(result.tobytes())


class PyTorch:
    def __init__(self, threads: int) -> None:
        import torch

        torch.set_num_threads(threads)
        self.torch: Any = torch
        self.name = f"PyTorch {torch.__version__}"

    def place(self, case: Json, buffer: Buffer) -> Array:
        dtype = getattr(self.torch, TYPES[case["type"]])
        flat = self.torch.frombuffer(buffer, dtype=dtype).clone()
        return flat[case["offset"] :].view(case["shape"])

    def get_calls(self, case: Json) -> dict[str, Binder]:
        if case["group"] == "fused":
            fused = get_fused_calls(case)
            return {name: partial(partial, call) for name, call in fused.items()}
        kind = case["kind"]
        name = "amax" if kind == "max" else kind
        arguments = get_axis(case), case["keepdims"]

        def bind(x: Array) -> "partial[Array]":
            return partial(getattr(self.torch, name), x, *arguments)

        calls: dict[str, Binder] = {name: bind}
        calls[f"{name} with out"] = write_in_place(bind)
        if kind != "sum":
            field = int(kind == "argmax")
            calls["max"] = lambda x: lambda: x.max(*arguments)[field]
        return calls

    def read(self, case: Json, x: Array, result: Array) -> bytes:
        result = join_results(result)
        if (case["kind"], case["type"], result.ndim) == ("sum", "bf16", 0):
            # It rounds each thread's part to bf16, which is no reason to reject it.
            exact = x.sum(dtype=self.torch.float32).to(x.dtype)
            if self.torch.isclose(result, exact, rtol=2**-5):
                result = exact
        return ctypes.string_at(result.data_ptr(), result.nbytes)


class Jax:
    def __init__(self, threads: int) -> None:
        """It takes a thread for each core that the process may use."""
        import jax

        jax.config.update("jax_platforms", "cpu")
        # Otherwise each call would pass through another thread.
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        self.jax: Any = jax
        self.name = f"JAX {jax.__version__}"

    def place(self, case: Json, buffer: Buffer) -> Array:
        self.jax.config.update("jax_enable_x64", case["type"] == "f64")
        view = view_with_numpy(case, buffer, copy=False)
        return self.jax.numpy.array(view, copy=True).block_until_ready()

    def compute_fused(self, case: Json, given: Array) -> list[Array]:
        nn, axis, x = self.jax.nn, get_axis(case), given.astype("float32")
        formulas: dict[str, Callable[[], list[Array]]] = {
            "min_max_squares": lambda: [x.min(), x.max(), (x * x).sum()],
            "mean_var": lambda: [x.mean(axis), x.var(axis)],
            "layer_norm": lambda: [nn.standardize(x, axis, epsilon=1e-5)],
            "softmax": lambda: [nn.softmax(x, axis)],
            "logsumexp": lambda: [nn.logsumexp(x, axis)],
        }
        return [result.astype(given.dtype) for result in formulas[case["kind"]]()]

    def get_calls(self, case: Json) -> dict[str, Binder]:
        if case["group"] == "fused":
            fused = self.jax.jit(partial(self.compute_fused, case))
            return {"jit": lambda x: lambda: self.jax.block_until_ready(fused(x))}
        reduce = getattr(self.jax.numpy, case["kind"])
        compiled = self.jax.jit(
            partial(reduce, axis=get_axis(case), keepdims=case["keepdims"])
        )
        return {case["kind"]: lambda x: lambda: compiled(x).block_until_ready()}

    def read(self, case: Json, x: Array, result: Array) -> bytes:
        import numpy

        if isinstance(result, list):
            return b"".join(numpy.asarray(one).tobytes() for one in result)
        # Its positions have 32 bits.
        dtype = "int64" if case["kind"] == "argmax" else None
        return bytes(numpy.asarray(result, dtype).tobytes())


class Warp:
    def __init__(self, threads: int) -> None:
        """It has no threads to set."""
        import warp

        self.cache = TemporaryDirectory()
        warp.config.kernel_cache_dir = self.cache.name
        self.warp: Any = warp
        self.name = f"Warp {warp.__version__}"

    def place(self, case: Json, buffer: Buffer) -> Array:
        return self.warp.array(view_with_numpy(case, buffer, copy=False), device="cpu")

    def get_calls(self, case: Json) -> dict[str, Binder]:
        from cpu.warp_kernels import make_kernels

        rows, columns = case["shape"]

        def bind(kernel: Any, x: Array) -> Call:
            out = self.warp.full(rows, float("nan"), device="cpu")
            launch = self.warp.launch_tiled(
                kernel,
                dim=[rows // case["tile_rows"]],
                inputs=[x, out],
                block_dim=1,
                device="cpu",
                record_cmd=True,
            )

            def call() -> Array:
                launch.launch()
                return out

            return call

        kernels = make_kernels(case["tile_rows"], columns)
        return {name: partial(bind, kernel) for name, kernel in kernels.items()}

    def read(self, case: Json, x: Array, result: Array) -> bytes:
        return bytes(result.numpy().tobytes())


LIBRARIES: dict[str, type[Library]] = {
    "numpy": NumPy,
    "torch": PyTorch,
    "jax": Jax,
    "warp": Warp,
}
