"""Numbagg's moments and grouped sums, which skip NaNs. Threads share the lines."""

from functools import partial

import numba
import numbagg

from harness.cases import Case
from harness.libraries import Setup, UnsupportedError, Variant, numpy


class Library(numpy.Library):
    name = f"numbagg {numbagg.__version__}"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        numba.set_num_threads(setup.threads)

    def get_functions(self, case: Case, variant: Variant) -> dict[str, numpy.Function]:
        if case.by == "ids":
            add = partial(numbagg.group_nansum, axis=0, num_labels=case.counts[0])
            return {"group_nansum": lambda x, ids: add(x, ids).T}
        if case.kind not in ("mean", "var", "std") or case.is_masked:
            raise UnsupportedError("no such call")
        name, options = f"nan{case.kind}", {} if case.kind == "mean" else {"ddof": 0}
        return {name: partial(getattr(numbagg, name), axis=case.axis, **options)}
