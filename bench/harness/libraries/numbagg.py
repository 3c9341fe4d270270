"""Numbagg's moments, which always skip NaNs. It shares the lines among threads."""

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
        if case.kind not in ("mean", "var", "std") or case.is_masked:
            raise UnsupportedError("no such call")
        name, options = f"nan{case.kind}", {} if case.kind == "mean" else {"ddof": 0}
        return {name: partial(getattr(numbagg, name), axis=case.axis, **options)}
