"""One run: its stages, in the order of what they tell, and its files."""

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.cases import FULL, Case, list_cases, put_most_telling_first, select_cases
from harness.charts import make_charts
from harness.conformance import run_conformance
from harness.devices import Device, find_device
from harness.entrants import PEERS, list_entrants, list_sweep
from harness.figures import list_figures
from harness.markdown import make_section, make_table
from harness.options import GPUS, fit_options
from harness.outcomes import Json, Outcome, Status
from harness.processes import Deadline
from harness.race import Field, Race
from harness.report import write_report
from harness.targets import judge_targets

# The shares of the time limit by which the first part of conformance ends, and then
# the cases. The rest of conformance comes next, and any cases that are left last.
FIRST_STAGE, SECOND_STAGE = 0.15, 0.7


def write_files(folder: Path, files: dict[str, str]) -> None:
    """Each is replaced whole, so a run that is killed leaves its last results."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{name}.draft"
        draft.write_text(text, encoding="utf-8")
        draft.replace(folder / name)


def describe_setup(options: Namespace) -> Json:
    revision = options.bundle / "REVISION"
    return {
        "date": time.strftime("%Y-%m-%d"),
        "revision": revision.read_text().strip() if revision.exists() else "unknown",
        "is_sweep": options.sweep,
    } | {
        name: getattr(options, name)
        for name in ("size", "threads", "rounds", "samples")
    }


def _list_problems(results: Json) -> Iterator[Json]:
    def note(what: str, outcome: Json) -> Iterator[Json]:
        if outcome.get("status", Status.OK) != Status.OK:
            yield {
                "what": what,
                "status": outcome["status"],
                "reason": outcome["reason"],
            }

    for name, device in results["devices"].items():
        yield from note(name, device)
        for outcome in device.get("conformance", {}).values():
            yield from note(f"conformance on {name}", outcome)
    for name, peer in results["peers"].items():
        yield from note(name, peer)
    for case in results["cases"]:
        if case["is_chosen"] and "runs" not in case:
            yield {"what": case["name"], "status": Status.NOT_RUN.value, "reason": ""}
        for name, run in case.get("runs", {}).items():
            if name.split()[0] in results["peers"]:
                is_problem = run["status"] == Status.NOT_RUN
            else:
                is_problem = not (
                    results["setup"]["is_sweep"] and run["status"] == Status.UNSUPPORTED
                )
            if is_problem:
                yield from note(f"{case['name']}, {name}", run)


def _list_peer_faults(results: Json) -> Iterator[Json]:
    """They aren't Tile's, so they leave the run's verdict as it is."""
    for case in results["cases"]:
        for name, run in case.get("runs", {}).items():
            peer = results["peers"].get(name.split()[0], {})
            if peer.get("status") == Status.OK and run["status"] == Status.FAILED:
                yield {
                    "Case": f"`{case['name']}`",
                    "Peer": name,
                    "Fault": run["reason"],
                }


def conclude(results: Json) -> None:
    results["problems"] = list(_list_problems(results))
    results["targets"] = [] if results["setup"]["is_sweep"] else judge_targets(results)
    statuses = {problem["status"] for problem in results["problems"]}
    is_whole = results["finished"] and not statuses
    results["verdict"] = (
        "failed"
        if Status.FAILED in statuses
        else "passed"
        if is_whole
        else "incomplete"
    )


def render(results: Json) -> dict[str, str]:
    """The report, and its charts."""
    problems = (
        {key.title(): text for key, text in p.items()} for p in results["problems"]
    )
    report = (
        write_report(results)
        + make_section("Where a peer failed", make_table(_list_peer_faults(results)))
        + make_section("What didn't pass", make_table(problems))
    )
    has_cpu = "cpu" in results["devices"] and not results["setup"]["is_sweep"]
    return {"report.md": report} | (
        make_charts(list_figures(results, "cpu")) if has_cpu else {}
    )


def _find_devices(options: Namespace) -> list[Device]:
    loaders = options.bundle / "loaders"
    with ThreadPoolExecutor() as pool:
        devices = list(
            pool.map(lambda n: find_device(n, loaders), options.devices or GPUS)
        )
    if any(device.is_gpu for device in devices):
        if any(device.is_host or device.is_simulator for device in devices):
            raise ValueError(
                "a GPU has other shapes and peers, so give it a run of its own"
            )
        # The shapes are too large for a software device that stands in for it.
        return [
            device
            if device.is_gpu or not device.found.is_ok
            else Device(
                device.name,
                {},
                Outcome(Status.ABSENT, f"{device.info['name']} is software"),
            )
            for device in devices
        ]
    if options.devices:
        return devices
    print("No GPU was found, so this times the CPU.", file=sys.stderr)
    return [find_device("cpu", loaders)]


class Session:
    def __init__(self, options: Namespace) -> None:
        self._start, self._options = time.monotonic(), options
        # Every contender inherits the same cores, and JAX has no other setting.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
        found = _find_devices(options)
        self._devices = [device for device in found if device.found.is_ok]
        options.devices = [device.name for device in found]
        has_gpu = any(device.is_gpu for device in found)
        fit_options(options, has_gpu or options.rehearse, has_gpu)
        self._cases = put_most_telling_first(select_cases(options.size, options.cases))
        groups = {case.group for case in self._cases}
        self._peers = [name for name in options.peers if groups & {*PEERS[name].groups}]
        self.results: Json = {
            "setup": describe_setup(options),
            "finished": False,
            "devices": {device.name: device.found.to_json() for device in found},
            "peers": {name: {} for name in self._peers},
            "cases": [self._describe(case) for case in list_cases(options.size)],
        }

    def _describe(self, case: Case) -> Json:
        facts = ("name", "number", "group", "shape", "is_large")
        return {name: getattr(case, name) for name in facts} | {
            "description": case.describe(),
            "writes_as_much": case.kind in FULL,
            "stops_early": case.kind == "any",
            "is_chosen": case in self._cases,
        }

    def save(self) -> None:
        self.results["setup"]["seconds"] = time.monotonic() - self._start
        conclude(self.results)
        text = json.dumps(self.results, indent=1) + "\n"
        write_files(self._options.output, {"results.json": text} | render(self.results))

    def _get_deadline(self, share: float) -> Deadline:
        return Deadline(self._start + share * self._options.seconds)

    def _check_conformance(self, part: str, share: float) -> None:
        deadline = self._get_deadline(share)
        for name, outcome in run_conformance(
            self._options, self._devices, part, deadline
        ).items():
            parts = self.results["devices"][name].setdefault("conformance", {})
            parts[part] = outcome.to_json()
            passed = outcome.facts.get("passed", 0)
            print(
                f"conformance on {name}: {passed} passed {outcome.reason}",
                file=sys.stderr,
            )
        self.save()

    def _time_cases(self, race: Race, share: float) -> None:
        options = self._options
        rows = {case["name"]: case for case in self.results["cases"]}

        def enter(case: Case) -> Field:
            if options.sweep:
                return Field(case, list_sweep(case, self._devices))
            return Field(
                case, list_entrants(case, self._devices, self._peers, options.skip)
            )

        left: Sequence[Field] = [
            enter(c) for c in self._cases if "runs" not in rows[c.name]
        ]
        for case, runs in race.run(left, self._get_deadline(share)) if left else ():
            rows[case.name]["runs"] = runs
            for name in self._peers:
                if opened := race.get_opened(PEERS[name].module):
                    self.results["peers"][name] = opened.to_json()
            self.save()
            done = sum("runs" in row for row in rows.values())
            print(f"[{done}/{len(self._cases)}] {case.name}", file=sys.stderr)

    def run(self) -> None:
        options = self._options
        self.save()
        for old in options.output.glob("conformance-*.txt"):
            old.unlink()
        with (
            TemporaryDirectory() as scratch,
            (options.output / "log.txt").open("w") as log,
            closing(Race(options, self._devices, Path(scratch), log)) as race,
        ):
            is_whole_table = options.conformance == "."
            if self._devices and options.conformance:
                part, share = (
                    ("first", FIRST_STAGE) if is_whole_table else ("chosen", 0.5)
                )
                self._check_conformance(part, share)
            if self._devices and is_whole_table:
                self._time_cases(race, SECOND_STAGE)
                self._check_conformance("rest", 1)
            if self._devices:
                self._time_cases(race, 1)
        self.results["finished"] = True
