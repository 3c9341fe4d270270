"""One custom op, which runs any traced function for PyTorch."""

from collections.abc import Sequence
from typing import Any

import torch

from tilereduce._function import load
from tilereduce._graph import is_float
from tilereduce._jit import by_token, is_transformed
from tilereduce._options import NAMES

# A tensor, whose package the type checker may not have.
Tensor = Any


def _run(key: str, arrays: Sequence[Tensor], numbers: Sequence[Any]) -> list[Tensor]:
    return load(key).run(arrays, numbers, torch)


def _make_fakes(
    key: str, arrays: Sequence[Tensor], numbers: Sequence[Any]
) -> list[Tensor]:
    function = load(key)
    shapes = function.get_shapes(arrays, numbers)
    return [
        arrays[0].new_empty(shape, dtype=getattr(torch, NAMES[type]))
        for shape, type in zip(shapes, function.result_types, strict=True)
    ]


def _save(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.key, arrays, ctx.numbers = inputs
    ctx.save_for_backward(*arrays)


def _pull_back(
    ctx: Any, gradients: Sequence[Tensor], is_wanted: Sequence[bool]
) -> list[Any]:
    """The adjoint is this op too, and so has gradients of its own."""
    places = [place for place, wanted in enumerate(is_wanted) if wanted]
    function = load(ctx.key)
    floats = [
        g for g, t in zip(gradients, function.result_types, strict=True) if is_float(t)
    ]
    arrays = [*ctx.saved_tensors, *floats]
    found = iter(_apply(function.differentiate(places).key, arrays, ctx.numbers))
    return [next(found) if wanted else None for wanted in is_wanted]


def _differentiate(ctx: Any, gradients: Sequence[Tensor]) -> tuple[Any, ...]:
    found = _pull_back(ctx, gradients, ctx.needs_input_grad[1])
    # PyTorch takes an empty list for one of tensors.
    return None, found, None if ctx.numbers else []


def _map(
    info: Any, axes: Any, key: str, arrays: Sequence[Tensor], numbers: Sequence[Any]
) -> tuple[list[Tensor], list[int]]:
    function, size = load(key), info.batch_size
    arrays = [
        x.expand(size, *x.shape) if axis is None else x.movedim(axis, 0)
        for x, axis in zip(arrays, axes[1], strict=True)
    ]
    if function.can_batch:
        results = call(function.batch(size).key, arrays, numbers)
    else:
        each = (call(key, [x[i] for x in arrays], numbers) for i in range(size))
        results = [torch.stack(column) for column in zip(*each, strict=True)]
    return results, [0] * len(results)


call = torch.library.custom_op(
    "tilereduce::call",
    _run,
    mutates_args=(),
    schema="(str key, Tensor[] arrays, Scalar[] numbers) -> Tensor[]",
)
call.register_fake(_make_fakes)
call.register_autograd(_differentiate, setup_context=_save)
call.register_vmap(_map)


class _Call(torch.autograd.Function):  # type: ignore[misc,unused-ignore]
    """`torch.func` only takes gradients from such a class. Only tensors may be in
    its arguments' lists, so the rest is in a closure."""

    generate_vmap_rule = True

    @staticmethod
    def forward(get_rest: Any, *arrays: Tensor) -> tuple[Tensor, ...]:
        key, numbers = get_rest()
        return tuple(call(key, arrays, numbers))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        key, numbers = inputs[0]()
        _save(ctx, (key, inputs[1:], numbers), output)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Any, ...]:
        return None, *_pull_back(ctx, gradients, ctx.needs_input_grad[1:])

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> None:
        raise NotImplementedError("Tile's gradients are in reverse mode only")


def _apply(key: str, arrays: list[Tensor], numbers: Sequence[Any]) -> Any:
    if is_transformed(torch):
        return _Call.apply(lambda: (key, numbers), *arrays)
    return call(key, arrays, numbers)


def call_jitted(
    token: str, args: Sequence[Any], kwargs: dict[str, Any], device: str | None
) -> Any:
    function, arrays, numbers, pack = by_token[token].traces.bind(
        args, kwargs, device, has_adjoint=True
    )
    first = next(x for x in arrays if isinstance(x, torch.Tensor))
    arrays = [
        x if isinstance(x, torch.Tensor) else torch.tensor(x, device=first.device)
        for x in arrays
    ]
    numbers = [float(x) if isinstance(x, torch.SymFloat) else x for x in numbers]
    return pack(_apply(function.key, arrays, numbers))


# Dynamo then doesn't read it. What comes next in `torch.compile` runs it, and records
# the op.
torch.compiler.allow_in_graph(call_jitted)
