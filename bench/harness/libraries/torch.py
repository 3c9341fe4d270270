"""PyTorch's usual eager calls."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from harness.cases import WALKS, Case
from harness.data import PERIOD, Dataset
from harness.elements import NAMES, Array
from harness.libraries import AbsentError, Call, Setup, Variant
from harness.method import BatchTimer, time_on_host
from harness.oracle import EPSILON

Function = Callable[..., Any]

# About 0.1 ms, which is more than Python takes over one call.
CYCLES_PER_CALL = 200_000


def _get_walks(case: Case) -> dict[str, Function]:
    def scan(x: Array) -> Array:
        dtype = torch.float64 if case.exact else x.dtype
        sums = x.cumsum(case.axes[0], dtype=dtype).to(x.dtype)
        return sums.sub_(x) if case.exclusive else sums

    def zeros(x: Array) -> Array:
        return x.new_zeros((*case.counts, *x.shape[1:]))

    if not case.segments:
        return {"cumsum": scan}
    if case.by == "ids":
        return {"index_add_": lambda x, ids: zeros(x).index_add_(0, ids, x)}
    functions: dict[str, Function] = {
        "segment_reduce": lambda x, offsets: torch.segment_reduce(
            x, "sum", offsets=offsets, unsafe=True
        )
    }
    if len(case.shape) == 2:
        functions["embedding_bag"] = lambda x, offsets: functional.embedding_bag(
            torch.arange(len(x), device=x.device), x, offsets[:-1], mode="sum"
        )
    return functions


def get_functions(case: Case) -> dict[str, Function]:
    """The first suits `torch.compile` best."""
    if case.group in WALKS:
        return _get_walks(case)
    axes, axis, keep = case.axes, case.axis, case.keepdims
    # It has no reversed views, and copies.
    flipped = [
        d for d, i in enumerate(case.index) if isinstance(i, slice) and i.step == -1
    ]
    table: dict[str, dict[str, Function]] = {
        "sum": {"sum": lambda x, **out: torch.sum(x, axes, keep, **out)},
        "max": {"amax": lambda x, **out: torch.amax(x, axes, keep, **out)},
        "argmax": {"argmax": lambda x, **out: torch.argmax(x, axis, keep, **out)},
        "any": {"any": torch.any},
        "mean": {"mean": lambda x: x.mean(axes, dtype=torch.float32)},
        "std": {"std": lambda x: x.float().std(axes, correction=0)},
        "var": {"var": lambda x: x.var(axes, correction=0)},
        "min_max_squares": {
            "amin, amax, sum": lambda x: (x.amin(), x.amax(), (x * x).sum()),
            "aminmax, dot": lambda x: (*torch.aminmax(x), torch.dot(x, x)),
        },
        "mean_var": {
            "var_mean": lambda x: torch.var_mean(x, axes, correction=0)[::-1],
            "mean, mean": lambda x: (
                mean := x.mean(axes, keepdim=True),
                (x - mean).square().mean(axes),
            ),
        },
        "layer_norm": {"layer_norm": lambda x: torch.layer_norm(x, x.shape[1:])},
        "rms_norm": {
            "rms_norm": lambda x, w: functional.rms_norm(x, w.shape, w, EPSILON)
        },
        "softmax": {"softmax": lambda x: torch.softmax(x, axis)},
        "logsumexp": {"logsumexp": lambda x: torch.logsumexp(x, axes)},
        "cross_entropy": {
            "cross_entropy": lambda x, labels: functional.cross_entropy(
                x.float(), labels, reduction="none"
            )
        },
    }
    functions = table[case.kind]
    if case.skip_nan:
        functions = {"nanmean": lambda x: x.nanmean(axes)}
    if case.is_masked:
        functions = {
            "where, sum": lambda x, m: torch.where(m, x, 0).sum() / m.sum(),
            "masked.mean": lambda x, m: torch.masked.mean(x, mask=m),
        }
    if case.kind in ("max", "argmax") and isinstance(axis, int):
        functions["max"] = lambda x: x.max(axis, keep)[case.kind == "argmax"]
    if flipped:
        return {
            f"flip, {name}": partial(_flip, f, flipped) for name, f in functions.items()
        }
    return functions


def _flip(function: Function, axes: list[int], x: Array) -> Any:
    return function(x.flip(axes))


def _time_on_gpu(calls: Sequence[Function]) -> BatchTimer:
    """The GPU spins until the batch is queued, so Python's time isn't counted."""
    enqueue = time_on_host(calls)

    def time_batch(first: int, count: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        for slack in (1, 4, 16):
            torch.cuda._sleep(slack * (count + 2) * CYCLES_PER_CALL)
            start.record()
            enqueue(first, count)
            end.record()
            was_ahead = not start.query()
            end.synchronize()
            if was_ahead:
                break
        return float(start.elapsed_time(end)) * 1e-3

    return time_batch


def _read(call: Function) -> list[Array]:
    results = call()
    results = results if isinstance(results, tuple) else [results]
    return [
        (x.float() if x.dtype == torch.bfloat16 else x).cpu().numpy() for x in results
    ]


class Library:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._is_on_gpu = setup.device.partition(":")[0] == "cuda"
        self.name = f"PyTorch {torch.__version__}"
        torch.set_num_threads(setup.threads)
        if self._is_on_gpu and not torch.cuda.is_available():
            raise AbsentError(f"{self.name} finds no CUDA device")

    def clear(self) -> None:
        if self._is_on_gpu:
            torch.cuda.empty_cache()

    def place(self, data: Dataset) -> list[list[Array]]:
        """The inputs of each copy. A reversed axis is left as it is."""
        case, device = data.case, self._setup.device if self._is_on_gpu else "cpu"
        is_reversed = any(isinstance(i, slice) and i.step == -1 for i in case.index)
        copies = []
        for _ in range(self._setup.count_copies(data)):
            x, *others = (
                torch.from_numpy(one.map().view("uint8"))
                .to(device, copy=True)
                .view(getattr(torch, NAMES[one.type]))
                for one in data.inputs
            )
            x = data.arrange(x)
            copies.append([x if is_reversed else case.view(x), *others])
        return copies

    def _make_call(self, case: Case, calls: Sequence[Function]) -> Call:
        if not self._is_on_gpu:
            timer = time_on_host(calls)
        elif case.group == "latency":
            timer = time_on_host(calls, torch.cuda.synchronize)
        else:
            timer = _time_on_gpu(calls)
        # It rounds each thread's part of a whole sum to bf16.
        rounds_parts = (case.kind, case.type, case.axis) == ("sum", "bf16", None)
        slack = 2**-7 * 63 * PERIOD**0.5 if rounds_parts else 0
        return Call(partial(_read, calls[0]), timer, slack)

    def bind(
        self, data: Dataset, function: Function, copies: list[list[Array]]
    ) -> Call:
        return self._make_call(data.case, [partial(function, *x) for x in copies])

    def get_calls(self, data: Dataset, variant: Variant) -> dict[str, Call]:
        copies, functions = self.place(data), get_functions(data.case)
        # Otherwise a GPU would add by ids with float atomics.
        torch.use_deterministic_algorithms(self._is_on_gpu and data.case.by == "ids")
        calls = {name: self.bind(data, f, copies) for name, f in functions.items()}
        for call in calls.values():
            call.slack += data.slack_of_peers
        if data.case.group == "main":
            # This saves it an allocation, as Tile's recorded launches have none.
            name, first = next(iter(functions.items()))
            in_place = [partial(first, *x, out=first(*x)) for x in copies]
            calls[f"{name} with out"] = self._make_call(data.case, in_place)
        return calls
