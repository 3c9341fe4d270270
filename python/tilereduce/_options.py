"""NumPy's options, as the extension takes them."""

import sys
from importlib import import_module
from typing import Any, TypeVar

from tilereduce._arrays import Foreign, is_from, is_numpy, to_array

KINDS = (
    *("sum", "prod", "min", "max", "argmin", "argmax", "any", "all"),
    *("mean", "var", "std", "norm", "logsumexp"),
)
Array = TypeVar("Array")

# Tile's element types, by the names that the array libraries share, and the reverse.
TYPES = {"bool": "i1", "bfloat16": "bf16"}
TYPES |= {f"float{bits}": f"f{bits}" for bits in (16, 32, 64)}
TYPES |= {f"{u}int{bits}": f"{u}i{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}
NAMES = {type: name for name, type in TYPES.items()}


def _broadcast(mask: Any, shape: tuple[int, ...]) -> Any:
    """It copies nothing, unless the mask's library has no views."""
    if tuple(mask.shape) == shape:
        return mask
    library = type(mask).__module__.partition(".")[0]
    if hasattr(mask, "__array_namespace__"):
        return mask.__array_namespace__().broadcast_to(mask, shape)
    return sys.modules[
        library if library in ("torch", "cupy") else "numpy"
    ].broadcast_to(mask, shape)


def split_mask(x: Any, where: Any) -> tuple[Any, Any]:
    """The plain data, and which of its elements count, or None for all."""
    if where is True:
        where = None
    if is_from(where, "numpy.ma", "MaskedArray"):
        where = where.filled(False)
    if is_from(x, "numpy.ma", "MaskedArray"):
        numpy = import_module("numpy")
        if (hidden := numpy.ma.getmask(x)) is not numpy.ma.nomask:
            where = ~hidden if where is None else ~hidden & where
        x = x.view(numpy.ndarray)
    if where is None or not hasattr(x, "shape"):
        return x, None
    where = to_array(where)
    if not hasattr(where, "shape"):
        raise TypeError(f"where must be an array, got {type(where).__name__}")
    return x, _broadcast(where, tuple(x.shape))


def export_beside(data: Foreign | None, other: Any, name: str) -> Any:
    """Another array, which must be where the data is. None is NumPy's data."""
    foreign = None if is_numpy(type(other)) else Foreign(other)
    place = data.device if data else "cpu"
    if (own := foreign.device if foreign else "cpu") != place:
        raise ValueError(f"the array is on {place}, and {name} on {own}")
    return foreign.export() if foreign else other


def name_type(dtype: Any) -> str | None:
    """Such as "f32", from a name or from any library's type."""
    if dtype is None:
        return None
    name = str(dtype).removeprefix("torch.")
    if name not in TYPES and not str(dtype).startswith("torch."):
        name = import_module("numpy").dtype(dtype).name
    if name not in TYPES:
        raise TypeError(f"dtype must be a boolean, an integer or a float, got {name}")
    return TYPES[name]


def get_correction(ddof: float | None, correction: float | None) -> int:
    if ddof is not None and correction is not None:
        raise ValueError("ddof and correction are the same, so give only one")
    given = ddof or correction or 0
    if not 0 <= given < 2**63 or given != int(given):
        raise ValueError(f"expected a whole correction of at least 0, got {given}")
    return int(given)


def write_out(result: Array, out: Any) -> Array:
    shape = tuple(getattr(result, "shape", ()))
    if not hasattr(out, "shape") or is_from(out, "jax", "Array"):
        raise TypeError(f"out must be a writable array, got {type(out).__name__}")
    if tuple(out.shape) != shape:
        raise ValueError(f"expected out of shape {shape}, got {tuple(out.shape)}")
    if is_from(out, "numpy", "ndarray"):
        import_module("numpy").copyto(out, result)
    else:
        out[...] = result
    written: Array = out
    return written


def check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}; expected one of {', '.join(KINDS)}")
