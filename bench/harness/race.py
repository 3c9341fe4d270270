"""Times a case in rounds, in which Tile, the ceiling and the peers take turns."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from harness.cases import EVERYDAY, Case
from harness.data import Dataset, make_dataset
from harness.devices import Device
from harness.entrants import FIRST, Entrant
from harness.libraries import Setup, Variant
from harness.method import MOST_COPIES, count_copies
from harness.outcomes import Json, Outcome, Status
from harness.processes import OUT_OF_TIME, Deadline, Worker

# A buffer that is smaller than a huge page only lies in one if it comes from a heap
# that grows in large steps. Keeping what is freed spares a new result its page faults.
MALLOC = {"hugetlb": 1, "mmap_max": 0, "top_pad": 64 << 20, "trim_threshold": 2 << 30}
ENVIRONMENT = {
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{k}={v}" for k, v in MALLOC.items()),
    "TILEREDUCE_CACHE": "",
    # A pool of compilers would still be starting during the first timings.
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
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

    def _make_worker(self, module: str, device: Device | None, **more: str) -> Worker:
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
        environment = self._environment | (device.environment if device else {}) | more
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
        return runs | self._time_first_calls(field, deadline)

    def _describe(self, entrant: Entrant, field: Field) -> Json:
        device, data = entrant.device or self._devices[0], field.get_data(entrant.case)
        size = data.inputs[0].map().nbytes
        return {
            "bytes": data.count_bytes(device.line_bytes),
            "in_cache": count_copies(device.cache_bytes, size) == MOST_COPIES,
        }

    def _time_first_calls(self, field: Field, deadline: Deadline) -> Json:
        """In a new process, and in a second one that has the first one's caches."""
        runs: Json = {}
        if field.case.group not in EVERYDAY or FIRST in self._options.skip:
            return runs
        data = field.get_data(field.case)
        for device in self._devices:
            if field.case.type == "f64" and "f64" not in device.info["features"]:
                continue
            name, seconds, outcome = f"{device.name} {FIRST}", [], OUT_OF_TIME
            with TemporaryDirectory() as cache:
                for _ in range(2):
                    worker = self._make_worker("python", device, TILEREDUCE_CACHE=cache)
                    with closing(worker):
                        worker.start()
                        outcome = worker.ask(deadline, "prepare", name, data, Variant())
                        if outcome.is_ok:
                            outcome = worker.ask(deadline, "choose", name, 1)
                    if not outcome.is_ok:
                        break
                    seconds.append(outcome.facts["first_call_seconds"])
            whole = Outcome(Status.OK, facts={"by_process": seconds})
            runs[name] = (whole if outcome.is_ok else outcome).to_json()
        return runs
