"""`jit`. `torch.compile` reads this file's code, so it leaves the work to others."""

import itertools
import sys
from collections.abc import Callable, Sequence
from functools import cached_property, partial, update_wrapper
from types import MethodType
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from tilereduce._arrays import Traced, is_from

if TYPE_CHECKING:
    from tilereduce._traces import Traces

# A PyTorch graph can hold a string, but no object.
by_token: WeakValueDictionary[str, "Jitted"] = WeakValueDictionary()
_tokens = itertools.count()


def is_recorded(x: Any) -> bool:
    """Whether something is watching what happens to an array, which may have no values."""
    if not is_from(x, "torch", "Tensor"):
        return isinstance(x, Traced) or is_from(x, "jax.core", "Tracer")
    torch = sys.modules["torch"]
    return bool(
        torch.compiler.is_compiling()
        or (x.requires_grad and torch.is_grad_enabled())
        or x.is_meta
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
        or is_transformed(torch)
    )


def is_transformed(torch: Any) -> bool:
    """Under `torch.func`, or forward-mode differentiation."""
    return bool(
        torch._C._are_functorch_transforms_active()
        or torch.autograd.forward_ad._current_level >= 0
    )


class Jitted:
    """What `jit` gives."""

    def __init__(self, python: Callable[..., Any], device: str | None = None) -> None:
        update_wrapper(self, python)
        self._python, self._device = python, device
        self._token = str(next(_tokens))
        by_token[self._token] = self

    @cached_property
    def traces(self) -> "Traces":
        from tilereduce._traces import Traces

        return Traces(self._python)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.call(args, kwargs, self._device)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def call(
        self, args: Sequence[Any], kwargs: dict[str, Any], device: str | None
    ) -> Any:
        given = [*args, *kwargs.values()]
        if any(is_from(x, "torch", "Tensor") for x in given):
            from tilereduce import _torch

            return _torch.call_jitted(self._token, args, kwargs, device)
        if any(isinstance(x, Traced) for x in given):
            return self._python(*args, **kwargs)
        if any(is_from(x, "jax", "Array") for x in given):
            from tilereduce import _jax

            return _jax.call_jitted(self.traces, args, kwargs, device)
        function, arrays, numbers, pack = self.traces.bind(args, kwargs, device)
        return pack(function.run(arrays, numbers, sys.modules["numpy"]))

    def mlir(self, /, *args: Any, **kwargs: Any) -> str:
        """The function that a call with these arguments compiles."""
        return self.traces.bind(args, kwargs, self._device).function.source

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """The passes over memory of such a call on dense arrays, and what fused in each."""
        function, arrays, numbers, _ = self.traces.bind(args, kwargs, self._device)
        is_on_gpu = "cuda" in str(getattr(arrays[0], "device", "")).lower()
        return function.explain(
            arrays, numbers, self._device or ("cuda" if is_on_gpu else "cpu")
        )

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By its name, as a function is, if it was decorated where it was defined."""
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return Jitted, (self._python, self._device)


def jit(f: Callable[..., Any] | None = None, *, device: str | None = None) -> Any:
    """Traces a function in NumPy's style into one Tile function, and so fuses it.

    Extents and numbers stay open, so new ones aren't traced again. Without `f`, it
    gives a decorator.
    """
    return partial(Jitted, device=device) if f is None else Jitted(f, device)
