"""Tile as a user calls it: on NumPy's arrays, or on a GPU on PyTorch's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tilereduce
from tilereduce import _core

from harness.cases import Case
from harness.data import Dataset
from harness.elements import NAMES, Array
from harness.libraries import Call, Setup, UnsupportedError, Variant
from harness.libraries.tile import upload_inputs
from harness.method import time_on_host
from harness.programs import FORMULAS, write_case


def _make_function(case: Case, device: str) -> Callable[..., Any]:
    """The package's own function, or else a program that is compiled when called."""
    if case.segments:
        count = case.counts[0] if case.counts else None
        return lambda x, indices: tilereduce.segment_reduce(
            case.kind, x, **{case.by: indices}, segments=count, device=device
        )
    if case.kind not in FORMULAS:
        function = getattr(tilereduce, case.kind)
        options: dict[str, Any] = {"axis": case.axis, "device": device}
        options |= {"dtype": NAMES[case.result_type]} if case.result_type else {}
        flags = ("skip_nan", "exclusive", "exact")
        options |= {flag: True for flag in flags if getattr(case, flag)}
        if case.is_masked:
            return lambda x, mask: function(x, where=mask, **options)
        return partial(function, **options)
    programs: list[tilereduce.Program] = []

    def call(*inputs: Array) -> Any:
        if not programs:
            programs.append(tilereduce.compile(write_case(case, True), device=device))
        return programs[0](*inputs)

    return call


class Library:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.name = f"tilereduce {tilereduce.__version__}"
        self._torch = None
        if setup.device.partition(":")[0] == "cuda":
            from harness.libraries import torch

            self._torch = torch.Library(setup)

    def clear(self) -> None:
        pass

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        function = _make_function(data.case, self._setup.device)
        if self._torch is None:
            call = self._bind_to_numpy(data, function)
        elif any(isinstance(i, slice) and (i.step or 1) < 0 for i in data.case.index):
            raise UnsupportedError("PyTorch has no reversed views")
        else:
            call = self._torch.bind(data, function, self._torch.place(data))
        return {data.case.kind: call}

    def _place(self, data: Dataset) -> list[Array]:
        if data.case.type == "bf16":
            # NumPy lacks the type, so these are plain DLPack objects.
            return [x.share() for x in upload_inputs(_core.Device("cpu"), data)]
        first, *others = (shared.map().copy() for shared in data.inputs)
        return [data.case.view(data.arrange(first)), *others]

    def _bind_to_numpy(self, data: Dataset, function: Callable[..., Any]) -> Call:
        count = self._setup.count_copies(data)
        calls = [partial(function, *self._place(data)) for _ in range(count)]
        return Call(lambda: [np.from_dlpack(calls[0]())], time_on_host(calls))
