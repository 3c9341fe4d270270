"""PyTorch's usual calls for the fused cases."""

from collections.abc import Callable
from typing import Any

from results import Json

Function = Callable[[Any], tuple[Any, ...]]


def get_fused_calls(case: Json) -> dict[str, Function]:
    """Each gives the case's results. The first suits `torch.compile` best."""
    import torch

    axes = tuple(case["axes"])
    calls: dict[str, dict[str, Function]] = {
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
        "layer_norm": {"layer_norm": lambda x: (torch.layer_norm(x, x.shape[1:]),)},
        "softmax": {"softmax": lambda x: (torch.softmax(x, axes[0]),)},
        "logsumexp": {"logsumexp": lambda x: (torch.logsumexp(x, axes),)},
    }
    return calls[case["kind"]]


def join_results(results: Any) -> Any:
    """One dense tensor, as a workload checks it."""
    import torch

    if not isinstance(results, tuple):
        return results.contiguous()
    return torch.cat([result.flatten() for result in results])
