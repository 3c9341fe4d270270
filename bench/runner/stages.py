"""The stages of a run, in order, and the time that each may take.

What matters most comes first, and the run's own deadline cuts off the rest.
"""

import os
import sys
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from conformance import replay
from contenders import PEERS, Settings, find_device
from processes import Deadline, Log
from results import CEILING, FIRST_GROUPS, UNREACHED, Json, Results, get_job
from timers import DEVICE, Timer, run_jobs

RUN_SECONDS = 460
PROBE_SECONDS = 45
CONFORMANCE_SECONDS = 200
DEVICE_SECONDS = 60


@dataclass
class Run:
    settings: Settings
    results: Results
    deadline: Deadline
    log: Log
    timers: dict[str, Timer] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str, seconds: float) -> Iterator[Deadline]:
        start = time.monotonic()
        try:
            yield self.deadline.within(seconds * self.settings.slowness)
        except Exception as error:  # noqa: BLE001, as later stages must still run.
            self.log.write(name, traceback.format_exc())
            self.results.errors.append(f"{name}: {error!r}")
        spent = time.monotonic() - start
        with self.results.change():
            self.results.stages.append({"name": name, "seconds": round(spent, 1)})
        with suppress(OSError):
            print(f"{name}: {spent:.1f} s", file=sys.stderr)

    def find_devices(self) -> None:
        for name in self.results.devices:
            with self.stage(f"finding {name}", PROBE_SECONDS) as deadline:
                timer, found = find_device(self.settings, name, deadline, self.log)
                self.results.devices[name] = found
                if found.is_ok:
                    self.timers[name] = timer

    def check_device(self, name: str, options: list[str], deadline: Deadline) -> None:
        outcome = self.results.devices[name]
        if outcome.is_ok:
            environment = self.timers[name].environment
            outcome = replay(
                self.settings, name, environment, options, deadline, self.log
            )
        with self.results.change():
            self.results.conformance[name] = outcome

    def prepare_peer(self, name: str, cases: list[Json], deadline: Deadline) -> None:
        """Only fills a cache, so a failure comes up again when the peer is timed."""
        timer = self.timers[name]
        timer = replace(
            timer,
            name=f"preparing {name}",
            command=[*timer.command, "--prepare"],
            # The machine is busy, and its disk is cold.
            patience=2 * timer.patience,
        )
        for _ in run_jobs(timer, list(map(get_job, cases)), deadline, self.log):
            pass

    def check_and_prepare(self, pattern: str) -> None:
        """All that may share the GPU, since none of it is timed."""
        cores = len(os.sched_getaffinity(0))
        jobs = max(1, cores // max(1, len(self.results.conformance)))
        options = [f"--filter={pattern}", f"--jobs={jobs}"]
        shares = max(1, cores // 3)
        with (
            self.stage("conformance and compiling", CONFORMANCE_SECONDS) as deadline,
            ThreadPoolExecutor(max_workers=64) as pool,
        ):
            tasks = [
                pool.submit(self.check_device, name, options, deadline)
                for name in self.results.conformance
            ] + [
                pool.submit(
                    self.prepare_peer, name, self.results.cases[i::shares], deadline
                )
                for name in self.results.peers
                if PEERS[name].prepares
                for i in range(shares)
            ]
            for task in tasks:
                task.result()

    def time_jobs(self, name: str, what: str, jobs: list[str], seconds: float) -> None:
        results = self.results
        if not jobs:
            return
        with self.stage(f"{what} on {name}", seconds) as deadline:
            outcomes = (
                run_jobs(self.timers[name], jobs, deadline, self.log)
                if name in self.timers
                else ((job, results.devices[name]) for job in jobs)
            )
            for job, outcome in outcomes:
                with results.change():
                    if job != DEVICE:
                        results.timings[name, job] = outcome
                    elif name in results.peers and not results.peers[name].is_ok:
                        results.peers[name] = outcome

    def plan(self, name: str, jobs: list[str]) -> None:
        self.results.timings.update({(name, job): UNREACHED for job in jobs})

    def compare(self, conformance_pattern: str) -> None:
        """Conformance, and then each contender in turn, alone on the GPU."""
        results = self.results
        main = [get_job(c) for c in results.cases if c["group"] in FIRST_GROUPS]
        others = [get_job(c) for c in results.cases if c["group"] not in FIRST_GROUPS]
        for name in results.devices:
            self.plan(name, [CEILING, *main, *others])
            if conformance_pattern:
                results.conformance[name] = UNREACHED
        for name in results.peers:
            self.plan(name, [*main, *others])
            self.timers[name] = PEERS[name].make_timer(self.settings, name)

        self.find_devices()
        self.check_and_prepare(conformance_pattern)
        for what, first, jobs in [("main", [CEILING], main), ("lengths", [], others)]:
            for name in results.devices:
                self.time_jobs(name, what, first + jobs, DEVICE_SECONDS)
            for name in results.peers:
                self.time_jobs(name, what, jobs, PEERS[name].seconds)

    def sweep(self) -> None:
        results = self.results
        self.find_devices()
        jobs = {}
        for name, device in results.devices.items():
            target = device.facts.get("target", "")
            jobs[name] = [CEILING] + [
                get_job(case, variant)
                for case in results.cases
                for variant in results.suite.get_variants(target, case)
            ]
            self.plan(name, jobs[name])
        for name in results.devices:
            seconds = RUN_SECONDS / max(1, len(self.timers))
            self.time_jobs(name, "sweep", jobs[name], seconds)
