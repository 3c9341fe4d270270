"""Where an array is, and how to make another of its type."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from numbers import Number
from typing import Any

from tilereduce import _core
from tilereduce._cuda import CudaArray, CuPyArray, TorchArray

# DLPack's numbers for CUDA's own and managed memory, and its legacy default stream.
CUDA_MEMORY = (2, 13)
LEGACY_STREAM = 1


# Those that are open, by name.
devices: dict[str, _core.Device] = {}
# Those that `is_numpy` has accepted, as this is quicker to ask.
numpy_types: set[type] = set()


class Traced:
    """The base of what stands for an array while `jit` traces."""


def open_device(name: str) -> _core.Device:
    return devices.get(name) or devices.setdefault(name, _core.Device(str(name)))


def forget_device(device: _core.Device) -> None:
    """After a failure, as it may be lost. The next call opens it again."""
    for name, known in list(devices.items()):
        if known is device:
            devices.pop(name, None)


def _derives_from_ndarray(kind: type) -> bool:
    """False for a NumPy whose C API is too new, which leaves it to DLPack."""
    bases = {(base.__module__, base.__name__) for base in kind.__mro__}
    if bases & {("numpy.ma", "MaskedArray"), ("numpy.ma.core", "MaskedArray")}:
        raise TypeError("a masked array would lose its mask")
    if ("numpy", "ndarray") in bases and _core.load_numpy():
        numpy_types.add(kind)
    return kind in numpy_types


is_numpy: Callable[[type], bool] = cache(_derives_from_ndarray)


def to_array(x: Any) -> Any:
    """Converts what NumPy takes for an array, but isn't one."""
    if isinstance(x, list | tuple | Number) or is_from(x, "numpy", "generic"):
        return import_module("numpy").asarray(x)
    return x


def is_from(x: Any, module: str, name: str) -> bool:
    # Another thread may be half-way through importing it.
    return module in sys.modules and isinstance(
        x, getattr(sys.modules[module], name, ())
    )


def _resolve_tensor(x: Any, is_written: bool) -> Any:
    """One whose memory holds the values that PyTorch sees in it."""
    torch = sys.modules["torch"]
    if x.requires_grad and torch.is_grad_enabled():
        raise BufferError(
            "the tensor requires a gradient, which a compiled program doesn't record; "
            "use tilereduce.jit, torch.no_grad() or detach()"
        )
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"a {type(x).__name__} would lose its meaning")
    if is_written and x.is_neg():
        raise TypeError("the kernel writes a tensor whose sign is a flag")
    # So autograd refuses to use what it saved of it.
    if is_written and not x.is_inference():
        torch.autograd.graph.increment_version(x)
    return (x.detach() if x.requires_grad else x).resolve_neg()


class Foreign:
    """An array that comes through DLPack."""

    def __init__(self, x: Any, is_written: bool = False) -> None:
        if not hasattr(x, "__dlpack__"):
            raise TypeError(f"expected an array, got {type(x).__name__}")
        if is_from(x, "torch", "Tensor"):
            x = _resolve_tensor(x, is_written)
        elif is_written and is_from(x, "jax", "Array"):
            raise TypeError("the kernel writes a JAX array, which is immutable")
        kind, ordinal = x.__dlpack_device__()
        self.x = x
        self.device = f"cuda:{ordinal}" if kind in CUDA_MEMORY else "cpu"
        # Without one, Tile uses its own memory and stream, and waits.
        self.library: CudaArray | None = None
        if kind in CUDA_MEMORY and is_from(x, "torch", "Tensor"):
            self.library = TorchArray(x)
        elif kind in CUDA_MEMORY and is_from(x, "cupy", "ndarray"):
            self.library = CuPyArray(x)

    def export(self) -> Any:
        if self.library:
            return self.library.export()
        if self.device == "cpu":
            return self.x.__dlpack__()
        if not hasattr(self.x, "block_until_ready"):
            raise TypeError("a CUDA array must be PyTorch's, CuPy's or JAX's")
        return self.x.block_until_ready().__dlpack__(stream=LEGACY_STREAM)

    def open(self, device: str | None) -> _core.Device:
        if self.device != "cpu" and device not in (None, "cuda", self.device):
            raise ValueError(f"the array is on {self.device}, not on {device}")
        return open_device((device or "cpu") if self.device == "cpu" else self.device)

    def make_alike(self, result: Any) -> Any:
        """Gives a result the type of this array."""
        if self.library:
            return result
        if is_from(self.x, "torch", "Tensor"):
            return sys.modules["torch"].from_dlpack(result)
        if hasattr(self.x, "__array_namespace__"):
            return self.x.__array_namespace__().from_dlpack(result)
        return result
