"""Flox's grouped sums, by each engine that it has without numbagg, which races apart."""

from functools import partial

import flox
import numpy as np

from harness.cases import Case
from harness.elements import Array
from harness.libraries import UnsupportedError, Variant, numpy


class Library(numpy.Library):
    name = f"flox {flox.__version__}"

    def get_functions(self, case: Case, variant: Variant) -> dict[str, numpy.Function]:
        if case.by != "ids":
            raise UnsupportedError("no such call")
        groups = np.arange(*case.counts)

        def add(engine: str, x: Array, ids: Array) -> Array:
            return flox.groupby_reduce(
                x.T,
                ids,
                func="sum",
                expected_groups=groups,
                fill_value=0,
                engine=engine,
            )[0].T

        return {engine: partial(add, engine) for engine in ("numpy", "flox")}
