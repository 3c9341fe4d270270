"""Other processes, any of which may crash or hang without ending the run."""

import os
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TextIO

from harness.libraries import Setup
from harness.outcomes import Outcome, Status

OUT_OF_TIME = Outcome(Status.NOT_RUN, "the run's time was up")
# Python's waits take no longer a limit.
LONGEST_WAIT = 1e6


@dataclass(frozen=True)
class Deadline:
    # By `time.monotonic`.
    end: float

    @staticmethod
    def after(seconds: float) -> "Deadline":
        return Deadline(time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(0, min(LONGEST_WAIT, self.end - time.monotonic()))


class Child:
    """A process and all that it starts. What they print goes to the log."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        log: TextIO,
        keeps: Sequence[int] = (),
    ) -> None:
        print(f"$ {shlex.join(command)}", file=log, flush=True)
        self.process = subprocess.Popen(
            command,
            env=os.environ | dict(environment),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=keeps,
            # With the same session id, a stopped group is ended if the harness is killed.
            preexec_fn=os.setpgrp,  # noqa: PLW1509, as it takes no lock.
        )

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def wait(self, seconds: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(seconds)
        return None

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()

    def describe_exit(self) -> str:
        status = self.process.returncode
        if status < 0:
            return f"it was ended by {signal.Signals(-status).name}"
        return f"it exited with status {status}"


class Worker:
    """A library in a process of its own, which is replaced after a failure.

    The process is stopped between requests, so that threads which spin while they
    wait for work can't slow the next contender.
    """

    def __init__(
        self,
        module: str,
        setup: Setup,
        python: str,
        environment: Mapping[str, str],
        log: TextIO,
        patience: float,
    ) -> None:
        self._opening = "open", module, setup
        self._command = [python, "-B", "-m", "harness.worker"]
        self._environment, self._log, self._patience = environment, log, patience
        self._running: tuple[Child, Connection] | None = None
        self._pending = 0
        # Why it can't be started, or else that it was.
        self.opened: Outcome | None = None
        self._is_opening = False
        self._lost = Outcome(Status.FAILED)

    def close(self) -> None:
        if self._running:
            self._running[0].kill()
            self._running[1].close()
        self._running, self._pending = None, 0

    def start(self) -> None:
        """Does nothing if it is running, or is known to be absent."""
        if self._running or (self.opened and not self.opened.is_ok):
            return
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [*self._command, str(theirs.fileno())]
            try:
                child = Child(command, self._environment, self._log, [theirs.fileno()])
            except OSError as error:
                reason = f"{command[0]} can't be started: {error.strerror}"
                self.opened = self._lost = Outcome(Status.ABSENT, reason)
                return
            self._running = child, Connection(ours.detach())
        self._is_opening = True
        self.send(*self._opening)

    def send(self, *request: Any) -> None:
        """Requests are answered in order, each by one `receive`."""
        if self._running:
            self._pending += 1
            self._running[0].signal(signal.SIGCONT)
            with suppress(ConnectionError):
                self._running[1].send(request)

    def receive(self, deadline: Deadline) -> Outcome:
        if self._is_opening:
            self._is_opening = False
            opened = self._receive(deadline)
            if opened.status is not Status.NOT_RUN:
                self.opened = opened
            if not opened.is_ok:
                self._lose(opened)
        return self._receive(deadline)

    def ask(self, deadline: Deadline, *request: Any) -> Outcome:
        self.send(*request)
        return self.receive(deadline)

    def _lose(self, outcome: Outcome) -> Outcome:
        self.close()
        self._lost = outcome
        return outcome

    def _receive(self, deadline: Deadline) -> Outcome:
        if not self._running:
            return self._lost
        child, connection = self._running
        is_patient = self._patience < deadline.seconds_left
        try:
            if not connection.poll(min(self._patience, deadline.seconds_left)):
                hung = Outcome(Status.FAILED, f"it was silent for {self._patience:g} s")
                return self._lose(hung if is_patient else OUT_OF_TIME)
            outcome: Outcome = connection.recv()
        except (EOFError, ConnectionError):
            child.wait(1)
            child.kill()
            return self._lose(Outcome(Status.FAILED, child.describe_exit()))
        self._pending -= 1
        if not self._pending:
            child.signal(signal.SIGSTOP)
        return outcome
