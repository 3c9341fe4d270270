"""The hand-written row sum in Warp, in each spelling that might be fastest."""

from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import warp as wp

from harness.data import Dataset
from harness.libraries import AbsentError, Call, Setup, Variant
from harness.method import time_on_host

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


class Library:
    name = f"Warp {wp.__version__}"

    def __init__(self, setup: Setup) -> None:
        """On a CPU it takes one thread, and ignores `block_dim`."""
        self._setup, self._cache = setup, TemporaryDirectory()
        self._device = "cuda" if setup.device == "cuda" else "cpu"
        wp.config.kernel_cache_dir = self._cache.name
        if self._device == "cuda" and not wp.is_cuda_available():
            raise AbsentError(f"{self.name} finds no CUDA device")

    def clear(self) -> None:
        pass

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        (rows, columns), tile_rows = data.case.shape, data.case.tile_rows
        inputs = [
            wp.array(data.arrange(data.inputs[0].map()), device=self._device)
            for _ in range(self._setup.count_copies(data))
        ]

        def make_call(kernel: Any, threads: int) -> Call:
            outputs = [wp.full(rows, float("nan"), device=self._device) for _ in inputs]
            launch = partial(wp.launch_tiled, kernel, dim=[rows // tile_rows])
            options = {"block_dim": threads, "device": self._device, "record_cmd": True}
            calls = [
                launch(inputs=[x, out], **options).launch
                for x, out in zip(inputs, outputs, strict=True)
            ]

            def run() -> list[Any]:
                calls[0]()
                return [outputs[0].numpy()]

            return Call(
                run, time_on_host(calls, partial(wp.synchronize_device, self._device))
            )

        return {
            f"{name}, block of {threads}": make_call(kernel, threads)
            for name, kernel in make_kernels(tile_rows, columns).items()
            for threads in ((64, 256) if self._device == "cuda" else (1,))
        }
