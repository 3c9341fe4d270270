"""Bottleneck's moments, which always skip NaNs. They take one thread."""

from functools import partial

import bottleneck

from harness.cases import Case
from harness.libraries import UnsupportedError, Variant, numpy


class Library(numpy.Library):
    name = f"Bottleneck {bottleneck.__version__}"

    def get_functions(self, case: Case, variant: Variant) -> dict[str, numpy.Function]:
        if case.kind not in ("mean", "var", "std") or case.is_masked:
            raise UnsupportedError("no such call")
        name = f"nan{case.kind}"
        function = getattr(bottleneck, name)
        if isinstance(case.axis, tuple):
            # It takes one axis. These are the leading ones.
            return {name: lambda x: function(x.reshape(case.line_length, -1), axis=0)}
        return {name: partial(function, axis=case.axis)}
