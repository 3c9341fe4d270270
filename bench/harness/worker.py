"""The process of one library, which does what `processes.Worker` asks of it.

Each request is a method's name and its arguments, and each answer an `Outcome`.
"""

import ctypes
import gc
import sys
import time
import traceback
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from harness.data import Dataset
from harness.libraries import (
    AbsentError,
    Call,
    Contender,
    Setup,
    UnsupportedError,
    Variant,
)
from harness.method import Sampler
from harness.outcomes import Outcome, Status


class Server:
    def __init__(self) -> None:
        self._library: Contender
        self._calls: dict[str, dict[str, Call]] = {}
        self._samplers: dict[str, Sampler] = {}

    def open(self, module: str, setup: Setup) -> dict[str, Any]:
        try:
            library = import_module(f"harness.libraries.{module}").Library
            self._library = library(setup)
        except ModuleNotFoundError as error:
            raise AbsentError(f"{sys.executable}: {error}") from error
        return {"name": self._library.name}

    def prepare(self, entrant: str, data: Dataset, variant: Variant) -> dict[str, Any]:
        """Keeps the calls that give the right result. It times none."""
        calls, wrong = self._library.get_calls(data, variant), {}
        for name, call in calls.items():
            try:
                if (results := call.run()) is not None:
                    data.check(results, call.slack)
            except ArithmeticError as error:
                wrong[name] = str(error)
        if len(wrong) == len(calls):
            raise ArithmeticError(next(iter(wrong.values())))
        self._calls[entrant] = {k: call for k, call in calls.items() if k not in wrong}
        return {"wrong_calls": wrong} if wrong else {}

    def time_first_call(self, data: Dataset) -> dict[str, Any]:
        """For a new process. The library is imported, and has its data."""
        (call,) = self._library.get_calls(data, Variant()).values()
        start = time.perf_counter()
        call.time_batch(0, 1)
        seconds = time.perf_counter() - start
        data.check(call.run() or [], call.slack)
        return {"seconds": seconds}

    def choose(self, entrant: str, samples: int) -> dict[str, Any]:
        """Takes the fastest call, which needs the machine to itself."""
        calls = self._calls.pop(entrant)
        samplers = {name: Sampler(call.time_batch) for name, call in calls.items()}
        name = next(iter(calls))
        if len(calls) > 1:
            name = min(calls, key=lambda one: samplers[one].take(samples))
        self._samplers[entrant] = samplers[name]
        return {"call": name} | calls[name].facts

    def time(self, entrant: str, samples: int) -> dict[str, Any]:
        return {"seconds": self._samplers[entrant].take(samples)}

    def clear(self) -> dict[str, Any]:
        self._calls.clear()
        self._samplers.clear()
        gc.collect()
        self._library.clear()
        # Or else every worker would hold on to the memory of its largest case.
        ctypes.CDLL(None).malloc_trim(ctypes.c_size_t(0))
        return {}


def answer(server: Server, method: str, arguments: tuple[Any, ...]) -> Outcome:
    try:
        return Outcome(Status.OK, facts=getattr(server, method)(*arguments))
    except AbsentError as error:
        return Outcome(Status.ABSENT, str(error))
    except UnsupportedError as error:
        return Outcome(Status.UNSUPPORTED, str(error))
    except Exception as error:  # noqa: BLE001, as the peers raise many sorts.
        traceback.print_exc()
        first_line = str(error).strip().partition("\n")[0]
        return Outcome(Status.FAILED, first_line or type(error).__name__)


def main() -> None:
    connection, server = Connection(int(sys.argv[1])), Server()
    try:
        while True:
            method, *arguments = connection.recv()
            connection.send(answer(server, method, tuple(arguments)))
    except (EOFError, ConnectionError):
        pass


if __name__ == "__main__":
    main()
