"""Tile's element types, as NumPy holds them. It lacks `bf16`, so that is its bits."""

from typing import Any

import numpy as np

Array = Any

# The names that NumPy, PyTorch and JAX share.
NAMES = {
    "i1": "bool",
    "i8": "int8",
    "u8": "uint8",
    "i32": "int32",
    "i64": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
}


def get_storage(type: str) -> Any:
    return np.dtype("uint16" if type == "bf16" else NAMES[type])


def encode(values: Array, type: str) -> Array:
    """Rounds finite values to nearest."""
    if type != "bf16":
        return np.asarray(values).astype(get_storage(type), copy=False)
    bits = np.asarray(values, "float32").view("uint32")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("uint16")


def decode(stored: Array, type: str) -> Array:
    """Halves become `f32`, on which NumPy is quick."""
    if type == "bf16":
        return (stored.astype("uint32") << 16).view("float32")
    return stored.astype("float32") if type == "f16" else stored
