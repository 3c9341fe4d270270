"""Runs the checks on each case, static and dynamic, and reports them."""

import json
import os
import sys
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from tilereduce import _core

from harness.cases import Case, list_cases, select_cases
from harness.checks.measure import MULTIPROCESSORS, get_bounds, measure
from harness.data import make_dataset
from harness.markdown import fold, list_names, make_section, make_table
from harness.outcomes import Json
from harness.session import describe_setup, write_files

# Each figure's title in the summary, its column, and its format.
CHECKS = {
    "traffic": ("Bytes from memory over bytes needed, at most 1.1", "Bytes", ".2f"),
    "in_flight": (
        "KiB in flight on a multiprocessor, at least 32",
        "KiB in flight",
        ".0f",
    ),
    "registers": ("", "Registers", "d"),
    "spills": ("Bytes spilled, none", "", "d"),
    "sass": ("SASS for each `f32`, at most 8, 16 or 24", "SASS", ".1f"),
    "over_triton": (
        "SASS of a fused row over Triton's, at most 1.25",
        "Over Triton",
        ".2f",
    ),
    "amd": ("AMD vector instructions for each `f32` of a sum, at most 2", "AMD", ".1f"),
    "amd_portable": ("The same in a portable program", "AMD, portable", ".1f"),
    "costly_calls": (
        "Allocations, frees, events and waits in a warm call, none",
        "",
        "d",
    ),
    "calls": ("", "Driver calls", "d"),
}
SHAPES = ("static", "dynamic")


@cache
def _open_simulator() -> _core.Device:
    os.environ["TILE_SIM_MULTIPROCESSORS"] = str(MULTIPROCESSORS)
    return _core.Device("cuda-sim")


def _check_case(triton: str, case: Case) -> Json:
    with make_dataset(case) as data:
        try:
            return {
                shapes: measure(_open_simulator(), data, shapes == "dynamic", triton)
                # A hand-written kernel has only the one form.
                for shapes in SHAPES[: 1 if case.tile_rows else 2]
            }
        except (ArithmeticError, RuntimeError, ValueError) as error:
            return {"failure": str(error)}


class Session:
    def __init__(self, options: Namespace) -> None:
        self._options, self._start = options, time.monotonic()
        options.size = "scaled"
        self._cases = select_cases(options.size, options.cases or "all")
        self._rows = {
            case.name: {
                "name": case.name,
                "is_chosen": case in self._cases,
                "bounds": get_bounds(case),
            }
            for case in list_cases(options.size)
        }

    def run(self) -> None:
        check = partial(_check_case, self._options.triton_python)
        pool = ProcessPoolExecutor(self._options.threads)
        try:
            for done, figures in enumerate(pool.map(check, self._cases)):
                name = self._cases[done].name
                self._rows[name] |= figures
                self.save()
                print(f"[{done + 1}/{len(self._cases)}] {name}", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)

    def save(self) -> None:
        rows: list[Json] = list(self._rows.values())
        failures = [
            f"`{row['name']}`: {row['failure']}" for row in rows if "failure" in row
        ]
        absent = {
            why
            for row in rows
            for s in SHAPES
            for why in row.get(s, {}).get("absent", [])
        }
        is_whole = not absent and all(
            "static" in row for row in rows if row["is_chosen"]
        )
        results = {
            "setup": describe_setup(self._options)
            | {"seconds": time.monotonic() - self._start},
            "verdict": "failed" if failures else "passed" if is_whole else "incomplete",
            "problems": failures + sorted(absent),
            "cases": rows,
        }
        text = json.dumps(results, indent=1) + "\n"
        write_files(self._options.output, {"results.json": text} | render(results))


def _misses(case: Json, shapes: str, check: str) -> bool | None:
    """None if the case has no such figure, or no bound for it."""
    value, bound = case.get(shapes, {}).get(check), case["bounds"].get(check)
    if value is None or bound is None:
        return None
    return bool(value < bound if check == "in_flight" else value > bound)


def _summarize(cases: list[Json], check: str) -> dict[str, str]:
    row = {"Check": CHECKS[check][0]}
    for shapes in SHAPES:
        judged = [
            miss for case in cases if (miss := _misses(case, shapes, check)) is not None
        ]
        row[f"Met, {shapes}"] = f"{judged.count(False)} of {len(judged)}"
    return row


def _make_row(case: Json) -> dict[str, str]:
    row = {"Case": list_names([case["name"]])}
    for check, (_, column, style) in CHECKS.items():
        values = [(case.get(s, {}).get(check), _misses(case, s, check)) for s in SHAPES]
        cells = [
            f"**{value:{style}}**" if misses else f"{value:{style}}"
            for value, misses in values
            if value is not None
        ]
        if column or any(misses for _, misses in values):
            row[column or check.replace("_", " ").capitalize()] = ", ".join(cells)
    return row


def render(results: Json) -> dict[str, str]:
    setup = results["setup"]
    cases = [case for case in results["cases"] if "static" in case]
    summary = make_table(
        _summarize(cases, check) for check in CHECKS if CHECKS[check][0]
    )
    each = make_table(map(_make_row, cases))
    report = (
        f"Counted on {setup['date']} at {setup['revision']}, in {setup['seconds']:.0f} s. "
        f"**These don't measure a GPU.**\n\n{summary}\n"
        f"{fold('Each case: static, then dynamic, with misses in bold', each)}\n"
    )
    problems = "\n".join(f"- {problem}" for problem in results["problems"])
    return {"report.md": report + make_section("What didn't run", problems)}
