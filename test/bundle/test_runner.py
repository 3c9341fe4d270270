"""The bundle's runner, on timers that misbehave and on figures that are made up."""

import io
import json
import math
import os
import struct
import tempfile
import unittest
from contextlib import closing, redirect_stderr
from pathlib import Path

from conformance import replay
from contenders import PEERS, Settings
from figures import summarise
from processes import Deadline, Log
from report import to_markdown
from results import UNREACHED, Outcome, Results, Status, Suite
from stages import Run
from timers import Timer, run_jobs
from workloads import Workload, WorkloadError, load_library, take_median

# Each job's name says what it does.
TIMER = r"""
echo '{"job": "device", "status": "ok"}'
for job; do
  case $job in
  crash) echo 'last words' >&2; kill -SEGV $$ ;;
  quit) exit 0 ;;
  hang) sleep 1000 ;;
  orphan) sleep 1000 & exit 5 ;;
  chatter) printf '[1]\n{"job": 3\n\377\n{"job": "other", "status": "ok"}\n' ;;
  wrong) echo '{"job": "wrong", "status": "failed", "reason": "wrong result"}'; continue ;;
  esac
  echo "{\"job\": \"$job\", \"status\": \"ok\", \"process\": $$}"
done
"""


def run(jobs, script=TIMER, patience=100, on_outcome=lambda deadline: None):
    timer = Timer("fake", ["sh", "-c", script, "sh"], {}, patience)
    deadline = Deadline(math.inf)
    outcomes = {}
    for job, outcome in run_jobs(timer, jobs, deadline, Log(io.StringIO())):
        if job != "device":
            outcomes[job] = outcome
            on_outcome(deadline)
    return outcomes


class Timers(unittest.TestCase):
    def check_loses_only(self, job, reason, **options):
        outcomes = run(["before", job, "after"], **options)
        self.assertEqual(outcomes[job].status, Status.FAILED)
        self.assertRegex(outcomes[job].reason, reason)
        self.assertTrue(outcomes["before"].is_ok and outcomes["after"].is_ok)
        self.assertNotEqual(outcomes["before"].facts, outcomes["after"].facts)

    def test_crash(self):
        self.check_loses_only("crash", "died of signal 11.*last words")

    def test_silent_exit(self):
        self.check_loses_only("quit", "exited with status 0")

    def test_hang(self):
        self.check_loses_only("hang", "hung", patience=3)

    def test_descendant_that_keeps_the_pipe(self):
        self.check_loses_only("orphan", "exited with status 5")

    def test_failure_takes_a_new_process(self):
        self.check_loses_only("wrong", "wrong result")

    def test_other_output_is_ignored(self):
        self.assertTrue(run(["chatter"])["chatter"].is_ok)

    def test_deadline_keeps_what_came_before(self):
        outcomes = run(
            ["before", "hang", "after"], on_outcome=lambda d: d.interrupted.set()
        )
        self.assertTrue(outcomes.pop("before").is_ok)
        stopped = Outcome(Status.NOT_RUN, "interrupted")
        self.assertEqual(outcomes, {"hang": stopped, "after": stopped})

    def test_absent_device_is_each_jobs_reason(self):
        script = """echo '{"job": "device", "status": "absent", "reason": "no card"}'"""
        absent = Outcome(Status.ABSENT, "no card")
        self.assertEqual(run(["a", "b"], script), {"a": absent, "b": absent})


class Conformance(unittest.TestCase):
    def replay(self, report, ending, seconds=math.inf):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            tool = folder / "bin" / "tile-replay"
            tool.parent.mkdir()
            write = f"echo '{json.dumps(report)}' > ${{3#--json=}}" if report else ""
            tool.write_text(f"#!/bin/sh\n{write}\n{ending}\n")
            tool.chmod(0o755)
            settings = Settings(folder, folder, False, 1, "python3", 1)
            deadline = Deadline(math.inf).within(seconds)
            return replay(settings, "cuda", {}, [], deadline, Log(io.StringIO())).status

    def test_only_a_clean_run_passes(self):
        failures = {"passed": 3, "failed": 1, "failures": [{"name": "a"}]}
        self.assertEqual(self.replay({"passed": 3}, "exit 0"), Status.OK)
        self.assertEqual(self.replay(failures, "exit 1"), Status.FAILED)
        self.assertEqual(self.replay({"passed": 3}, "kill -SEGV $$"), Status.FAILED)
        self.assertEqual(self.replay(None, "exit 0"), Status.FAILED)
        self.assertEqual(self.replay(None, "exit 77"), Status.ABSENT)
        self.assertEqual(self.replay(None, "sleep 1000", seconds=0.2), Status.NOT_RUN)


def timed(seconds):
    facts = {"seconds": seconds, "bytes": 1e9, "schedule": "split", "in_cache": False}
    return Outcome(Status.OK, facts=facts)


def make_results():
    """Two large cases that meet every target, a small one, and an exact sum."""
    cases = [
        {"number": n, "group": "main", "description": "sum", "large": n != 3}
        for n in (1, 2, 3)
    ]
    cases.append(cases[2] | {"number": 24, "group": "exact", "label": "normal"})
    setup = {"command": "./run", "date": "today", "revision": "abc"}
    results = Results(Suite("gpu", cases, {}), cases, setup, is_finished=True)
    for name in ("cuda", "vulkan"):
        facts = {"name": "a card", "target": name, "software": False}
        results.devices[name] = Outcome(Status.OK, facts=facts)
        results.timings[name, "ceiling"] = timed(0.9)
    results.peers = dict.fromkeys(PEERS, Outcome(Status.OK))
    for name, times in {
        "cuda": [1, 1, 50, 1.1],
        "vulkan": [1, 1.21, 50, 50],
        "cub": [1, 5, 1, 1.32],
        "torch-eager": [2, 6, 1, 9],
        "torch-compile": [3, 4, 1, 9],
    }.items():
        for case, seconds in zip(cases, times, strict=True):
            results.timings[name, f"{case['number']}:default"] = timed(seconds)
    return results


def get_verdicts(results, chosen=slice(4)):
    """By default, those on the large cases."""
    return [target["verdict"] for target in summarise(results)["targets"][chosen]]


class Figures(unittest.TestCase):
    def test_figures(self):
        summary = summarise(make_results())
        self.assertEqual(summary["verdict"], "passed")
        values = [0.9, 1, 2, 1 / 1.1, 1.1, 1.2]
        for target, value in zip(summary["targets"], values, strict=True):
            self.assertAlmostEqual(target["value"], value)
            self.assertEqual(target["verdict"], "met")
        best = [case["tile"]["cuda"]["best_peer"] for case in summary["cases"][:2]]
        self.assertEqual(best, ["cub", "torch-compile"])
        report = to_markdown(summary)
        row = "| 2 | `sum` | split | 1000000.0 | 1 | 0.90 | 0.2 | 0.167 | 0.25 | 4.00 |"
        self.assertIn(row, report)
        self.assertNotIn("software", report)

    def test_slow_case_misses(self):
        results = make_results()
        results.timings["cuda", "1:default"] = timed(1.1)
        self.assertEqual(get_verdicts(results), ["missed", "missed", "met", "met"])
        self.assertEqual(summarise(results)["targets"][0]["cases_missing_it"], [1])

    def test_exact_sum(self):
        results = make_results()
        for seconds, verdicts in [(1.2, ["missed", "met"]), (1.4, ["missed"] * 2)]:
            results.timings["cuda", "24:default"] = timed(seconds)
            self.assertEqual(get_verdicts(results, slice(4, 6)), verdicts)
        del results.timings["cuda", "1:default"]
        self.assertEqual(get_verdicts(results, slice(4, 6)), ["unknown", "missed"])

    def test_lost_peer_leaves_its_targets_unknown(self):
        results = make_results()
        results.timings["cub", "2:default"] = Outcome(Status.FAILED, "a|b\nc")
        self.assertEqual(get_verdicts(results), ["met", "unknown", "unknown", "met"])
        summary = summarise(results)
        self.assertEqual(summary["verdict"], "failed")
        self.assertIn(r"| cub | 2 | failed | a\|b c |", to_markdown(summary))

    def test_only_a_peer_may_lack_a_case(self):
        results = make_results()
        results.timings["cub", "2:default"] = Outcome(Status.UNSUPPORTED)
        self.assertEqual(get_verdicts(results), ["met"] * 4)
        self.assertEqual(summarise(results)["verdict"], "passed")
        results.timings["vulkan", "2:default"] = Outcome(Status.UNSUPPORTED)
        self.assertEqual(get_verdicts(results), ["met"] * 3 + ["unknown"])
        self.assertEqual(summarise(results)["verdict"], "incomplete")

    def test_cases_left_out_meet_nothing(self):
        results = make_results()
        results.cases = results.cases[:1]
        self.assertEqual(get_verdicts(results), ["unknown"] * 4)

    def test_sweep_takes_no_noise_for_a_gain(self):
        results = make_results()
        results.is_sweep = True
        variants = {"default": ("a", 1), "same": ("a", 0.5), "other": ("b", 0.8)}
        results.suite.programs["cuda"] = {}
        for name, (file, seconds) in variants.items():
            results.suite.programs["cuda"][f"1:{name}"] = {"file": file}
            results.timings["cuda", f"1:{name}"] = timed(seconds)
        sweep = summarise(results)["sweep"][0]["tile"]["cuda"]
        self.assertEqual((sweep["best"], sweep["noise"]), ("other", 1))
        self.assertEqual(sweep["variants"]["other"]["over_default"], 1.25)

    def test_fault_in_a_stage_fails_only_the_verdict(self):
        results = make_results()
        results.conformance["cuda"] = UNREACHED
        settings = Settings(Path(), Path(), False, 1, "python3", 1)
        run = Run(settings, results, Deadline(math.inf), Log(io.StringIO()))
        with redirect_stderr(io.StringIO()), run.stage("one", 1):
            raise KeyError("typo")
        statuses = {p["who"]: p["status"] for p in summarise(results)["problems"]}
        self.assertEqual(statuses, {"cuda": "not run", "the runner": "failed"})


class Workloads(unittest.TestCase):
    def setUp(self):
        self.library = load_library(f"{os.environ['TILE_TOOLS']}/libtile-workloads.so")

    def test_check(self):
        with closing(Workload(self.library, "gpu", 6)) as workload:
            rows = struct.iter_unpack("128f", workload.get_input())
            sums = [sum(row) for row in rows]
            self.assertGreater(len(set(sums)), 16)
            workload.check_result(struct.pack("32f", *sums), 128)
            with self.assertRaisesRegex(WorkloadError, "expected 128 bytes, got 124"):
                workload.check_result(struct.pack("32f", *sums), 124)
            sums[31] += 1
            with self.assertRaisesRegex(WorkloadError, "wrong result at element 31"):
                workload.check_result(struct.pack("32f", *sums), 128)
            self.assertEqual(workload.count_copies(1 << 20), (128, False))
            self.assertEqual(workload.count_copies(50 << 20), (512, True))

    def test_method(self):
        batches = []
        # Two warm-ups and three samples, by the time of one launch.
        times = iter([2**-11, 2**-3, 5, 1, 2])

        def time_batch(first, count):
            batches.append((first, count))
            return next(times) * count

        self.assertEqual(take_median(self.library, time_batch, 3), 2)
        self.assertEqual(batches, [(1, 1), (2, 4), (6, 1), (7, 1), (8, 1)])
        with self.assertRaises(ZeroDivisionError):
            take_median(self.library, lambda first, count: 1 / 0, 3)


if __name__ == "__main__":
    unittest.main()
