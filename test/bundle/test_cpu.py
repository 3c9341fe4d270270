"""`./dev bench`, on figures that are made up and on its smallest case."""

import io
import json
import math
import os
import subprocess
import sys
import tempfile
import unittest
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy
from cpu.contenders import CONTENDERS, takes
from cpu.figures import describe_case
from cpu.libraries import NumPy
from cpu.peer_time import Trial
from cpu.report import BEGIN, END, make_charts, to_markdown
from cpu.rounds import time_case
from cpu.servers import Server
from cpu.targets import judge
from processes import Deadline, Log
from results import Status
from timers import Timer
from workloads import Workload, WorkloadError, load_library

TOOLS = Path(os.environ["TILE_TOOLS"])
SUITE = subprocess.check_output(
    [TOOLS / "tile-bench", "--list", "--size=small", "--cases=all"]
)
SHARES = {"tile": 0.9, "dynamic": 0.7, "numpy": 0.1, "torch": 0.3, "jax": 0.2}
SHARES |= {"plain": 0.9, "serial": 0.6, "warp": 0.2}
ABSENT = {"status": "absent", "reason": "No module named 'jax'"}
WRONG = {"status": "failed", "reason": "wrong result at element 3"}


def make_timing(case, share, growth=1, **facts):
    size = case["bytes"] * growth
    return {
        "status": "ok",
        "seconds": size / (share * 30e9),
        "bytes": size,
        "compile_seconds": 0.1,
        "code_bytes": 2048,
        "resident_bytes": 4096,
        "scratch_bytes": 0,
    } | facts


def make_run():
    """A whole run that meets every target."""
    cases = json.loads(SUITE)["cases"]
    for case in cases:
        timings = {name: make_timing(case, share) for name, share in SHARES.items()}
        timings["ceiling"] = make_timing(case, 1)
        timings["tenfold"] = make_timing(case, SHARES["tile"], 10)
        case["rounds"] = {n: [t] * 3 for n, t in timings.items() if takes(n, case)}
    setup = {"date": "today", "revision": "r", "seconds": 1}
    return {
        "setup": setup | {"threads": 2, "rounds": 3, "samples": 5},
        "contenders": {name: {"status": "ok", "name": name} for name in CONTENDERS},
        "cases": cases,
    }


def find(run, number):
    return next(case for case in run["cases"] if case["number"] == number)


class Judging(unittest.TestCase):
    def setUp(self):
        self.made = make_run()

    def change(self, number, contender, *arguments, **facts):
        case = find(self.made, number)
        case["rounds"][contender] = [make_timing(case, *arguments, **facts)] * 3

    def describe(self):
        return list(map(describe_case, self.made["cases"]))

    def expect(self, *unmet):
        """Each is a verdict and a part of its target's text. The rest are met."""
        found = [t for t in judge(self.describe()) if t["verdict"] != "met"]
        self.assertEqual([t["verdict"] for t in found], [v for v, _ in unmet], found)
        for target, (_, text) in zip(found, unmet, strict=True):
            self.assertIn(text, target["target"])

    def test_all_met(self):
        self.expect()

    def test_only_large_cases_are_held_to_the_ceiling(self):
        self.change(5, "tile", 0.5)
        self.expect()
        self.change(7, "tile", 0.79)
        self.expect(("missed", "large cases"))
        self.assertIn("missed, by 7 |", to_markdown(self.made, self.describe()))

    def test_best_peer_counts(self):
        self.change(11, "jax", 0.96)
        self.expect(("missed", "best peer"))

    def test_mean(self):
        for case in self.made["cases"]:
            if case["group"] == "main":
                self.change(case["number"], "torch", 0.46)
        self.expect(("missed", "mean"))

    def test_sweeps(self):
        self.change(121, "tile", 0.59)
        self.change(220, "dynamic", 0.59)
        self.expect(("missed", "row lengths"), ("missed", "counts, dynamic"))

    def test_launch(self):
        self.change(6, "numpy", 0.91)
        self.expect(("missed", "launch"))

    def test_scaling(self):
        self.change(1, "tenfold", 0.8, 10)
        self.change(
            3, "tenfold", 0.9, 10, resident_bytes=16 << 20, scratch_bytes=16 << 20
        )
        self.expect(("missed", "growth in time"), ("missed", "memory"))

    def test_modes_are_held_to_a_plain_sum(self):
        for number, share in [(304, 0.5), (24, 0.46), (311, 0.12), (312, 0.01)]:
            self.change(number, "tile", share)
        self.expect()
        for number, share in [(302, 0.81), (24, 0.44), (311, 0.11)]:
            self.change(number, "tile", share)
        self.expect(*(("missed", t) for t in ("directed", "normal", "wide-range")))

    def test_warp(self):
        self.assertIn("| 4.50 | 3.00 |", to_markdown(self.made, self.describe()))
        find(self.made, 402)["rounds"]["warp"] = [ABSENT]
        self.expect(("unknown", "Warp"))
        self.change(401, "warp", 0.31)
        self.expect(("missed", "Warp"))

    def test_drift_between_rounds_cancels(self):
        case = find(self.made, 1)
        case["rounds"] = {
            "ceiling": [make_timing(case, share) for share in (1, 0.5, 0.8)],
            "tile": [make_timing(case, share) for share in (0.9, 0.45, 0.1)],
        }
        self.assertAlmostEqual(describe_case(case)["timings"]["tile"]["share"], 0.9)

    def test_absent_peer_is_reported_and_not_counted(self):
        find(self.made, 1)["rounds"]["jax"] = [ABSENT]
        self.expect(("unknown", "best peer"), ("unknown", "mean"))
        report = to_markdown(self.made, self.describe())
        self.assertIn("| jax | 1 | absent | No module named 'jax' |", report)
        self.assertIn("| 0.10 | 0.30 | absent | 3.00 |", report)
        self.change(1, "torch", 1)
        self.expect(("missed", "best peer"), ("unknown", "mean"))

    def test_wrong_result_in_a_late_round_leaves_no_figure(self):
        find(self.made, 101)["rounds"]["tile"][2] = WRONG
        self.expect(("unknown", "row lengths"))

    def test_case_that_was_not_chosen(self):
        del find(self.made, 201)["rounds"]
        self.expect(("unknown", "column counts"), ("unknown", "counts, dynamic"))

    def test_charts_hold_every_figure(self):
        self.change(5, "jax", 2.5)
        find(self.made, 1)["rounds"]["jax"] = [ABSENT]
        charts = map(ElementTree.fromstring, make_charts(self.describe()).values())
        # The legends have marks too.
        for chart, count in zip(charts, [3 * 17 - 1 + 4, 4 * 25 + 2], strict=True):
            marks = [path.get("d") for path in chart.findall("{*}path")]
            self.assertEqual(len(marks), count)
            _, _, width, height = map(float, chart.get("viewBox").split())
            for mark in marks:
                x, y = map(float, mark[1 : mark.index("m")].split())
                self.assertTrue(0 < x < width and 0 < y < height, mark)


class Servers(unittest.TestCase):
    SCRIPT = r"""
    echo '{"job": "device", "status": "ok"}'
    while read job; do
      [ $job = 1:default ] && exit 5
      echo "{\"job\": \"$job\", \"status\": \"ok\", \"seconds\": $$}"
      [ $job = spin ] && while :; do :; done
    done
    """

    def setUp(self):
        timer = Timer("fake", ["sh", "-c", self.SCRIPT], {}, 100)
        self.server = Server(timer, Deadline(math.inf), Log(io.StringIO()))
        self.addCleanup(self.server.close)

    def test_failure_loses_one_case(self):
        first, failed, last = (
            time_case({"tile": self.server}, {"number": number}, 2)["tile"]
            for number in range(3)
        )
        self.assertEqual([one["status"] for one in failed], ["failed"])
        self.assertEqual(first, [first[0]] * 2)
        self.assertEqual([one["status"] for one in last], ["ok"] * 2)

    def test_threads_must_go_idle(self):
        self.assertEqual(self.server.run("spin").status, Status.FAILED)
        self.assertTrue(self.server.run("next").is_ok)


class Peers(unittest.TestCase):
    def test_wrong_call_is_not_timed(self):
        class Wrong(NumPy):
            def get_calls(self, case):
                return super().get_calls(case) | {"max": lambda x: lambda: x.max(1)}

        method = load_library(str(TOOLS / "libtile-workloads.so"))
        with (
            closing(Workload(method, "small", 6)) as data,
            self.assertRaisesRegex(WorkloadError, "wrong result"),
        ):
            Trial(Wrong(1), method, find(make_run(), 6), data, 0)


class ExactSums(unittest.TestCase):
    def test_only_the_nearest_value_passes(self):
        method = load_library(str(TOOLS / "libtile-workloads.so"))
        for number, dtype in [(24, "f4"), (305, "f8"), (311, "f4"), (312, "f4")]:
            with closing(Workload(method, "scaled", number)) as data:
                terms = numpy.frombuffer(data.get_input(), dtype)
                total = terms.dtype.type(math.fsum(terms.tolist()))
                data.check_result(total.tobytes(), total.nbytes)
                wrong = numpy.nextafter(total, -total)
                with self.assertRaisesRegex(WorkloadError, "wrong result"):
                    data.check_result(wrong.tobytes(), wrong.nbytes)
                error = abs(terms.sum(dtype="f8") / total - 1)
                self.assertEqual(error > 0.5, number == 312)


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.page = self.folder / "docs" / "page.md"
        self.page.parent.mkdir()
        self.page.write_text(f"before\n{BEGIN}\nstale\n{END}\nafter\n")

    def call(self, status, *arguments):
        command = [sys.executable, "-B", "-m", "cpu", f"--tools={TOOLS}"]
        command += [f"--output={self.folder}", f"--page={self.page}", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def publish(self, status, run):
        (self.folder / "results.json").write_text(json.dumps(run))
        self.call(status, "--replay", "--docs")
        return self.page.read_text()

    def test_page_is_filled_in(self):
        page = self.publish(0, make_run())
        self.assertRegex(page, rf"(?s)^before\n{BEGIN}\n.*\| met \|.*{END}\nafter\n$")
        self.assertNotIn("stale", page)
        for chart in ("images/cpu-cases.svg", "images/cpu-sweeps.svg"):
            self.assertIn(chart, page)
            self.assertTrue((self.page.parent / chart).exists())
        self.assertEqual(self.publish(0, make_run()), page)

    def test_failed_or_partial_run_leaves_the_page(self):
        run = make_run()
        find(run, 7)["rounds"]["tile"] = [WRONG]
        self.assertIn("stale", self.publish(1, run))
        del find(run, 7)["rounds"]
        self.assertIn("stale", self.publish(1, run))

    def test_bad_options(self):
        self.assertIn("there is no case 25", self.call(1, "--cases=25"))
        self.assertIn("unknown name 'tile'", self.call(2, "--skip=tile"))
        self.assertIn("whole run", self.call(2, "--docs", "--cases=1"))
        self.call(2, "--threads=0")

    def test_real_run(self):
        quick = ["--cases=6", "--rounds=1", "--samples=1"]
        report = self.call(0, *quick, "--skip=torch,jax")
        self.assertRegex(report, r"case 6 takes [\d.]+ µs, and NumPy's `sum` [\d.]+ µs")
        report = self.call(3, *quick, "--skip=dynamic", f"--python={self.page}.none")
        self.assertRegex(report, r"\| 6 \|.*\| absent \| absent \| absent \|  \|")

    def test_real_run_of_a_mode_and_a_kernel(self):
        options = ["--cases=24,402", "--rounds=1", "--samples=1", "--skip=peers"]
        report = self.call(0, *options)
        self.assertRegex(report, r"\| 24 \|.*\| exact, normal \|( [\d.]+ \|){4}\n")
        self.assertRegex(report, r"\| 402 \|.*\| 8x64 \|( [\d.]+ \|){2}")


if __name__ == "__main__":
    unittest.main()
