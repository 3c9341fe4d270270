"""PyTorch's calls under `torch.compile`, in its default mode with static shapes."""

import ctypes
import os
import sys
from pathlib import Path

import torch
from torch._dynamo.utils import counters
from torch._inductor.cpu_vec_isa import pick_vec_isa

from harness.data import Dataset
from harness.libraries import AbsentError, Call, Setup, Variant
from harness.libraries import torch as eager


class Library(eager.Library):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if self._is_on_gpu:
            return
        # Conda's PyTorch has SLEEF apart, and doesn't link its own kernels to it. It
        # then falls back to scalar code in silence, which would be no fair peer.
        if (sleef := Path(sys.prefix, "lib/libsleef.so")).exists():
            ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
            os.environ["LD_PRELOAD"] = str(sleef)
        if not pick_vec_isa():
            raise AbsentError("torch.compile can't build vector code here")

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        name, function = next(iter(eager.get_functions(data.case).items()))
        copies = self.place(data)
        # Dynamo would otherwise give up on a function that has had many shapes.
        torch.compiler.reset()
        counters.clear()
        compiled = torch.compile(function, fullgraph=True, dynamic=False)
        compiled(*copies[0])
        if not counters["stats"]["unique_graphs"]:
            raise RuntimeError("torch.compile compiled nothing")
        call = self.bind(data, compiled, copies)
        call.slack += data.slack_of_peers
        return {name: call}
