"""Times PyTorch on benchmark cases, as the timer that timers.py describes."""

import argparse
import json
import math
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from fused_torch import get_fused_calls, join_results
from results import Json, Outcome, Status, Suite, get_job
from workloads import Workload, load_library, take_median


def report(job: str, outcome: Outcome) -> None:
    print(json.dumps({"job": job} | outcome.to_json()), flush=True)


try:
    import torch
except ImportError as missing:
    report("device", Outcome(Status.ABSENT, f"{sys.executable}: {missing}"))
    sys.exit(1)

Function = Callable[[torch.Tensor], torch.Tensor | tuple[torch.Tensor, ...]]

TYPES = {
    "i8": torch.int8,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
# About 0.1 ms, which is more than Python takes over one call.
CYCLES_PER_CALL = 200_000


def get_function(case: Json) -> Function | None:
    axes, keep = tuple(case["axes"]), case["keepdims"]
    if case["group"] == "fused":
        return next(iter(get_fused_calls(case).values()))
    if case["kind"] == "sum":
        return lambda x: torch.sum(x, axes, keepdim=keep)
    if case["kind"] == "max":
        return lambda x: torch.amax(x, axes, keepdim=keep)
    if case["kind"] == "argmax" and len(axes) == 1:
        return lambda x: torch.argmax(x, axes[0], keepdim=keep)
    return None


def compile_afresh(function: Function, example: torch.Tensor) -> Function:
    """Dynamo would otherwise give up on a function that has had many shapes."""
    from torch._dynamo.utils import counters

    torch.compiler.reset()
    counters.clear()
    # --prepare runs on a busy GPU, so its choice of a kernel's shape isn't kept.
    options: Json = {"autotune_local_cache": False}
    compiled: Function = torch.compile(
        function, fullgraph=True, dynamic=False, options=options
    )
    compiled(example)
    if not counters["stats"]["unique_graphs"]:
        raise RuntimeError("torch.compile compiled nothing")
    return compiled


def time_on_host(enqueue: Callable[[], None]) -> float:
    start = time.perf_counter()
    enqueue()
    return time.perf_counter() - start


def time_on_gpu(enqueue: Callable[[], None], calls: int) -> float:
    """The GPU spins until the batch is queued, so Python's time isn't counted."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for slack in (1, 4, 16):
        torch.cuda._sleep(slack * (calls + 2) * CYCLES_PER_CALL)
        start.record()
        enqueue()
        end.record()
        was_ahead = not start.query()
        end.synchronize()
        if was_ahead:
            break
    return float(start.elapsed_time(end)) * 1e-3


def describe_device(device: str) -> Outcome:
    version = f"PyTorch {torch.__version__}"
    if device == "cpu":
        facts = {"name": f"the CPU, {version}", "software": True, "cache_bytes": 0}
        return Outcome(Status.OK, facts=facts)
    if not torch.cuda.is_available():
        return Outcome(Status.ABSENT, f"{version} finds no CUDA device")
    gpu = torch.cuda.get_device_properties(0)
    facts = {
        "name": f"{gpu.name}, {version}",
        "software": False,
        "cache_bytes": gpu.L2_cache_size,
    }
    return Outcome(Status.OK, facts=facts)


class Session:
    def __init__(self, options: argparse.Namespace, cache_bytes: int) -> None:
        self.options = options
        self.cache_bytes = cache_bytes
        self.suite = Suite.read(options.suite)
        self.library = load_library(options.library)

    def place(self, case: Json, buffer: torch.Tensor) -> torch.Tensor:
        copy = buffer.to(self.options.device, copy=True)
        return copy[case["offset"] :].view(case["shape"])

    def prepare(self, case: Json, function: Function) -> None:
        count = case["offset"] + math.prod(case["shape"])
        zeros = torch.zeros(
            count, dtype=TYPES[case["type"]], device=self.options.device
        )
        compile_afresh(function, self.place(case, zeros))

    def measure(self, case: Json, function: Function, workload: Workload) -> Json:
        buffer = torch.frombuffer(workload.get_input(), dtype=TYPES[case["type"]])
        copies, in_cache = workload.count_copies(self.cache_bytes)
        inputs = [self.place(case, buffer) for _ in range(copies)]
        if self.options.mode == "compile":
            function = compile_afresh(function, inputs[0])
        # Each copy keeps its result, so that results rotate too.
        outputs = [function(x) for x in inputs]
        result = join_results(outputs[0]).cpu()
        workload.check_result(result.data_ptr(), result.nbytes)

        def time_batch(first: int, count: int) -> float:
            def enqueue() -> None:
                for i in range(first, first + count):
                    outputs[i % copies] = function(inputs[i % copies])

            if self.options.device == "cpu":
                return time_on_host(enqueue)
            return time_on_gpu(enqueue, count)

        return {
            "seconds": take_median(self.library, time_batch, self.options.samples),
            "bytes": case["bytes"],
            "schedule": self.options.mode,
            "in_cache": in_cache,
        }

    def run(self, job: str) -> Outcome:
        case = {get_job(case): case for case in self.suite.cases}[job]
        if case["exact"]:
            return Outcome(Status.UNSUPPORTED, "no such call")
        function = get_function(case)
        if function is None:
            return Outcome(Status.ABSENT, f"torch_time.py lacks this {case['kind']}")
        if self.options.prepare:
            self.prepare(case, function)
            return Outcome(Status.OK)
        with closing(Workload(self.library, self.suite.size, case["number"])) as data:
            return Outcome(Status.OK, facts=self.measure(case, function, data))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", type=Path, required=True)
    parser.add_argument("--library", required=True)
    parser.add_argument("--device", choices=["cuda", "cpu"], required=True)
    parser.add_argument("--mode", choices=["eager", "compile"], required=True)
    parser.add_argument("--samples", type=int, default=15)
    parser.add_argument("--prepare", action="store_true", help="only fill the cache")
    parser.add_argument("jobs", nargs="*")
    options = parser.parse_args()

    device = describe_device(options.device)
    report("device", device)
    if not device.is_ok:
        return 1
    session = Session(options, device.facts["cache_bytes"])
    for job in options.jobs:
        try:
            report(job, session.run(job))
        except Exception as error:  # noqa: BLE001, as PyTorch raises many sorts.
            traceback.print_exc()
            report(job, Outcome(Status.FAILED, f"{type(error).__name__}: {error}"))
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
