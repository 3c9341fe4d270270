"""Times a case in rounds, in which Tile, the ceiling and the peers take turns."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from harness.cases import EVERYDAY, Case
from harness.data import Dataset, make_dataset
from harness.devices import Device
from harness.entrants import FIRST, JAX_FIRST, SECOND, Entrant
from harness.libraries import Setup
from harness.method import LEAST_ROUNDS, MOST_COPIES, count_copies
from harness.outcomes import Json, Outcome, Status
from harness.processes import Deadline, Worker

# A buffer that is smaller than a huge page only lies in one if it comes from a heap
# that grows in large steps. Keeping what is freed spares a new result its page faults.
MALLOC = {"hugetlb": 1, "mmap_max": 0, "top_pad": 64 << 20, "trim_threshold": 2 << 30}
ENVIRONMENT = {
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{k}={v}" for k, v in MALLOC.items()),
    "TILEREDUCE_CACHE": "",
    # A pool of compilers would still be starting during the first timings.
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "JAX_ENABLE_COMPILATION_CACHE": "false",
    # It would otherwise take most of the GPU's memory.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


class Field:
    """A case's entrants, and their data."""

    def __init__(self, case: Case, entrants: Sequence[Entrant]) -> None:
        self.case, self.entrants = case, entrants
        self._files = ExitStack()
        self._datasets: list[Dataset] = []

    def close(self) -> None:
        self._files.close()

    def get_data(self, case: Case) -> Dataset:
        if all(data.case != case for data in self._datasets):
            self._datasets.append(self._files.enter_context(make_dataset(case)))
        return next(data for data in self._datasets if data.case == case)

    def make_all_data(self) -> None:
        for entrant in self.entrants:
            self.get_data(entrant.case)


class Race:
    """It keeps each library's process from one case to the next."""

    def __init__(
        self, options: Namespace, devices: Sequence[Device], scratch: Path, log: TextIO
    ) -> None:
        self._options, self._devices, self._log = options, devices, log
        self._environment = ENVIRONMENT | {
            "TMPDIR": str(scratch),
            "TORCHINDUCTOR_CACHE_DIR": str(scratch / "inductor"),
        }
        self._workers: dict[tuple[str, str], Worker] = {}

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def get_opened(self, module: str) -> Outcome | None:
        """What came of starting a peer, if anything has."""
        worker = self._workers.get((module, ""))
        return worker.opened if worker else None

    def _make_worker(
        self, module: str, device: Device | None, cache: str | None = None
    ) -> Worker:
        """With `cache`, which is Tile's folder for programs, it is for one call."""
        options, first = self._options, self._devices[0]
        if device:
            # A user's CUDA arrays are PyTorch's.
            needs_torch = module == "python" and device.is_gpu
            name, python = (
                device.name,
                options.python if needs_torch else sys.executable,
            )
        else:
            name = (
                "cuda" if first.is_gpu else "cuda-sim" if first.is_simulator else "cpu"
            )
            python = options.warp_python if module == "warp" else options.python
        cache_bytes = (device or first).cache_bytes
        setup = Setup(name, options.size, options.threads, cache_bytes, options.native)
        environment = self._environment | (device.environment if device else {})
        if cache is not None:
            # One copy of the data will do.
            setup = replace(setup, cache_bytes=0)
            environment |= {"TILEREDUCE_CACHE": cache}
        return Worker(module, setup, python, environment, self._log, options.patience)

    def _get_worker(self, entrant: Entrant) -> Worker:
        key = entrant.module, entrant.device.name if entrant.device else ""
        if key not in self._workers:
            self._workers[key] = self._make_worker(entrant.module, entrant.device)
        return self._workers[key]

    def run(
        self, fields: Sequence[Field], deadline: Deadline
    ) -> Iterator[tuple[Case, Json]]:
        """Gives each case's results as they come, until the time is up."""
        with ExitStack() as stack:
            for field in fields:
                stack.enter_context(closing(field))
            for field, following in zip(fields, [*fields[1:], None], strict=True):
                if not deadline.seconds_left:
                    return
                with closing(field):
                    runs = self._time_field(field, following, deadline)
                if any(run["status"] == Status.NOT_RUN for run in runs.values()):
                    return
                yield field.case, runs

    def _time_field(
        self, field: Field, following: Field | None, deadline: Deadline
    ) -> Json:
        workers = {
            entrant.name: self._get_worker(entrant) for entrant in field.entrants
        }
        for worker in workers.values():
            worker.start()
        for entrant in field.entrants:
            data = field.get_data(entrant.case)
            workers[entrant.name].send("prepare", entrant.name, data, entrant.variant)
        # Nothing is being timed while they compile and check.
        if following:
            following.make_all_data()
        runs = {
            name: worker.receive(deadline).to_json() for name, worker in workers.items()
        }

        def ask(name: str, method: str) -> Json:
            if runs[name]["status"] != Status.OK:
                return {}
            outcome = workers[name].ask(deadline, method, name, self._options.samples)
            if not outcome.is_ok:
                runs[name] = outcome.to_json()
            return outcome.facts

        for entrant in field.entrants:
            if facts := ask(entrant.name, "choose"):
                runs[entrant.name] |= self._describe(entrant, field) | facts
        names = list(workers)
        for turn in range(self._options.rounds):
            # Nobody always follows the same other, or is always far from another.
            for name in names[::-1] if turn % 2 else names:
                if facts := ask(name, "time"):
                    runs[name].setdefault("seconds", []).append(facts["seconds"])

        for name, worker in workers.items():
            # After some faults, CUDA fails every call until the process ends.
            if runs[name]["status"] == Status.FAILED:
                worker.close()
        for worker in set(workers.values()):
            worker.ask(deadline, "clear")
        has_jax = runs.get("jax", {}).get("status") == Status.OK
        return runs | self._time_first_calls(field, has_jax, deadline)

    def _describe(self, entrant: Entrant, field: Field) -> Json:
        device, data = entrant.device or self._devices[0], field.get_data(entrant.case)
        size = data.inputs[0].map().nbytes
        return {
            "bytes": data.count_bytes(device.line_bytes),
            "in_cache": count_copies(device.cache_bytes, size) == MOST_COPIES,
        }

    def _time_first_calls(
        self, field: Field, has_jax: bool, deadline: Deadline
    ) -> Json:
        """Each is in a new process. Tile's second has the first one's cache."""
        case, options = field.case, self._options
        if case.group not in EVERYDAY or FIRST in options.skip or options.sweep:
            return {}
        runs: Json = {}

        def ask(name: str, module: str, device: Device | None, cache: str) -> None:
            run = runs.setdefault(name, Outcome(Status.OK).to_json())
            if run["status"] != Status.OK:
                return
            with closing(self._make_worker(module, device, cache)) as worker:
                worker.start()
                outcome = worker.ask(deadline, "time_first_call", field.get_data(case))
            if outcome.is_ok:
                run.setdefault("seconds", []).append(outcome.facts["seconds"])
            else:
                runs[name] = outcome.to_json()

        # Processes are slow to start, so there are only the rounds that a verdict needs.
        for _ in range(min(options.rounds, LEAST_ROUNDS) if has_jax else 1):
            for device in self._devices:
                if case.type == "f64" and "f64" not in device.info["features"]:
                    continue
                with TemporaryDirectory() as cache:
                    for role in FIRST, SECOND:
                        ask(f"{device.name} {role}", "python", device, cache)
            if has_jax:
                ask(JAX_FIRST, "jax", None, "")
        return runs
