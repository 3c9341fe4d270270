"""The row-sum kernel of Cases.cpp in Warp, in each spelling that might be fastest."""

from collections.abc import Callable
from typing import Any

import warp as wp

Kernel = Callable[[Any, Any], None]


def make_matrix_kernel(rows: int, columns: int, checks: bool) -> Kernel:
    def sum_rows(x: wp.array2d[float], out: wp.array[float]) -> None:
        row = wp.tid() * rows
        tile = wp.tile_load(x, (rows, columns), (row, 0), bounds_check=checks)
        wp.tile_store(out, wp.tile_sum(tile, axis=1), row, bounds_check=checks)

    return sum_rows


def make_line_kernel(columns: int, checks: bool, is_shared: bool) -> Kernel:
    def sum_row(x: wp.array2d[float], out: wp.array[float]) -> None:
        row = wp.tid()
        if wp.static(is_shared):
            tile = wp.tile_load(x[row], columns, storage="shared", bounds_check=checks)
        else:
            tile = wp.tile_load(x[row], columns, bounds_check=checks)
        wp.tile_store(out, wp.tile_sum(tile), row, bounds_check=checks)

    return sum_row


def make_kernels(rows: int, columns: int) -> dict[str, Any]:
    """Each is compiled at its first launch."""
    functions = {}
    for checks, suffix in [(True, ""), (False, ", unchecked")]:
        functions[f"2-D tile{suffix}"] = make_matrix_kernel(rows, columns, checks)
        for storage in ("register", "shared") if rows == 1 else ():
            name = f"1-D {storage} tile{suffix}"
            functions[name] = make_line_kernel(columns, checks, storage == "shared")
    return {
        f"{name}, O{level}": wp.kernel(
            function,
            module="unique",
            module_options={"enable_backward": False, "optimization_level": level},
        )
        for name, function in functions.items()
        for level in (2, 3)
    }
