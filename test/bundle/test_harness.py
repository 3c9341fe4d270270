"""A copy of the bundle, run as on a machine that has nothing else."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUNDLE, get_python, main, run, run_bare

ENVIRONMENT = os.environ | {"PYTHON": sys.executable}
# docs/performance.md says what is in their way.
MISSES = {
    ("short-rows", "static"): {"amd": 3, "amd_portable": 3},
    ("short-rows", "dynamic"): {"amd": 4.2, "amd_portable": 4.2},
    ("odd-rows", "static"): {"amd": 6.2, "amd_portable": 6.2},
    ("non-adjacent-axes", "static"): {"amd": 3.2, "amd_portable": 3.2},
    ("non-adjacent-axes", "dynamic"): {"amd": 4.8, "amd_portable": 4.8},
    ("sliced-columns", "dynamic"): {"sass": 12.8},
    ("interior", "dynamic"): {"sass": 8.9},
    ("channel", "static"): {"in_flight": 15},
    ("channel", "dynamic"): {"in_flight": 11},
    ("tiles-1x64", "static"): {"traffic": 1.12, "in_flight": 8, "sass": 20},
}


class Harness(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.bundle = shutil.copytree(BUNDLE, work / "a bundle")

    def setUp(self):
        self.output = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def read(self):
        results = json.loads((self.output / "results.json").read_text())
        self.report = (self.output / "report.md").read_text()
        self.cases = {case["name"]: case for case in results["cases"]}
        return results

    def launch(self, *options, start=run, status=0):
        command = self.bundle / "run", f"--output={self.output}", *options
        start(*command, env=ENVIRONMENT, status=status)
        return self.read()

    def list_timed(self, name):
        return {
            who for who, one in self.cases[name]["runs"].items() if one.get("seconds")
        }

    def test_the_rehearsal_needs_nothing_of_the_machine(self):
        """Not even a Vulkan loader."""
        results = self.launch(
            *("--rehearse", "--cases=mid-size,tiny,few-long-rows", "--peers=cub"),
            "--conformance=^(errors/|static/sum-f32|faults/softmax)",
            start=run_bare,
            status=3,
        )
        self.assertEqual(
            {
                (problem["what"], problem["status"])
                for problem in results["problems"]
                if "f64" not in problem["reason"]
            },
            set(),
        )
        devices = ["cuda-sim", "vulkan", "webgpu"]
        own = {
            f"{d} {role}" for d in devices for role in ("ceiling", "static", "dynamic")
        }
        self.assertEqual(self.list_timed("mid-size"), {"cub", *own})
        self.assertIn("cuda-sim static", self.list_timed("few-long-rows"))
        for name in devices:
            self.assertGreater(
                results["devices"][name]["conformance"]["chosen"]["passed"], 10
            )
        self.assertEqual(
            {target["verdict"] for target in results["targets"]}, {"not judged"}
        )
        self.assertIn("say nothing about a GPU", self.report)

    def test_the_cpu_races_every_peer(self):
        results = self.launch(
            *(
                "--cases=tiny,sliced-columns,rms-norm,tiles-8x64,exact-cancelling,nan-mean",
                "--rounds=5",
            ),
            *(f"--python={get_python('peers')}", f"--warp-python={get_python('warp')}"),
            *("--samples=1", "--size=scaled"),
        )
        self.assertEqual(list(results["devices"]), ["cpu"])
        own = {"cpu ceiling", "cpu static", "cpu dynamic"}
        peers = {"numpy", "torch-eager", "torch-compile", "jax"}
        firsts = {"cpu first-call", "cpu second-process", "jax first-call"}
        self.assertEqual(self.list_timed("tiny"), own | peers)
        self.assertEqual(
            self.list_timed("rms-norm"), own | peers | {"cpu python"} | firsts
        )
        self.assertLess({"bottleneck", "numbagg"}, self.list_timed("nan-mean"))
        self.assertIn("warp", self.list_timed("tiles-8x64"))
        self.assertIn("cpu plain", self.list_timed("exact-cancelling"))
        runs = self.cases["sliced-columns"]["runs"]
        self.assertEqual(len(runs["jax"]["seconds"]), 5)
        self.assertEqual([len(runs[name]["seconds"]) for name in firsts], [5] * 3)
        self.assertIn("first call over `jax.jit`'s", self.report)
        # Each row's 256 bytes start 16 into a cache line, and so touch five.
        self.assertEqual(runs["cpu python"]["bytes"], 2048 * 5 * 64 + 64 * 4)

        report = self.report
        (self.output / "report.md").unlink()
        self.launch("--replay")
        self.assertEqual(self.report, report)
        self.launch("--replay", "--docs", status=1)

        # A case that the charts leave out doesn't stretch their axes.
        charts = {file: file.read_text() for file in self.output.glob("images/*.svg")}
        self.assertIn(">rms-norm<", charts[self.output / "images/cpu-cases.svg"])
        (tiny,) = (case for case in results["cases"] if case["name"] == "tiny")
        tiny["runs"]["cpu static"]["seconds"] = [1e-12] * 5
        (self.output / "results.json").write_text(json.dumps(results))
        self.launch("--replay")
        self.assertEqual({file: file.read_text() for file in charts}, charts)

    def test_what_is_absent_is_reported(self):
        options = (
            "--cases=tiny",
            "--devices=cpu,cuda-sim:1",
            "--peers=jax",
            "--rounds=1",
        )
        results = self.launch(*options, status=3)
        absent = {p["what"] for p in results["problems"] if p["status"] == "absent"}
        self.assertEqual(absent, {"cuda-sim:1", "jax"})
        self.assertIn("cpu static", self.list_timed("tiny"))

    def test_the_sweep(self):
        self.launch("--rehearse", "--sweep", "--devices=cuda-sim", "--cases=tiny")
        runs = self.cases["tiny"]["runs"]
        self.assertEqual(runs["cuda-sim schedule=block"]["call"], "block")
        self.assertIn("lanes = 4,", runs["cuda-sim lanes/2"]["schedules"][0])
        self.assertEqual(runs["cuda-sim streams*2"]["status"], "unsupported")
        self.assertGreaterEqual(len(self.list_timed("tiny")), 20)
        self.assertIn("`workgroup_size=512,bytes_in_flight=32`", self.report)

    def test_the_checks(self):
        cases = "--cases=whole-tensor,mean-var,rms-norm"
        self.launch("--checks", cases, f"--triton-python={get_python('triton')}")
        for figures in map(self.cases["whole-tensor"].get, ["static", "dynamic"]):
            self.assertAlmostEqual(figures["traffic"], 1, delta=0.01)
            # An addition and a quarter of a load are the least.
            self.assertTrue(1.25 < figures["sass"] < 8 and figures["amd"] > 1, figures)
            self.assertGreater(figures["in_flight"], 32)
            self.assertEqual((figures["spills"], figures["costly_calls"]), (0, 0))
        self.assertGreater(self.cases["rms-norm"]["static"]["over_triton"], 0)
        self.assertIn("don't measure a GPU", self.report)

    def test_the_counts_hold(self):
        """A case that misses a bound is held to its own figure."""
        sweeps = "rows-1,rows-17,rows-32,rows-33,columns-16385,columns-1048576"
        self.launch("--checks", f"--cases=main,views,kernels,{sweeps}")
        held = 0
        for name, case in self.cases.items():
            for shapes in set(case) & {"static", "dynamic"}:
                bounds = case["bounds"] | MISSES.get((name, shapes), {})
                for check in set(bounds) & set(case[shapes]):
                    figure, bound = case[shapes][check], bounds[check]
                    sign = -1 if check == "in_flight" else 1
                    with self.subTest(f"{name}, {shapes}: {check}"):
                        self.assertLessEqual(sign * figure, sign * bound)
                    held += 1
        self.assertGreater(held, 250)

    def test_a_run_that_is_cut_short_keeps_what_it_has(self):
        command = (
            self.bundle / "run",
            f"--output={self.output}",
            "--devices=cpu",
            "--peers=",
        )
        options = {"env": ENVIRONMENT, "text": True, "start_new_session": True}
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(
            [*command, "--cases=rows"], **options, **pipes
        ) as harness:
            self.assertRegex(harness.stderr.readline(), r"^\[1/25\]")
            self.assertFalse(self.read()["finished"])
            self.assertIn("cpu static", self.list_timed("rows-1"))
            os.killpg(harness.pid, signal.SIGINT)
            self.assertEqual(harness.wait(60), 3)
        results = self.launch("--rehearse", "--seconds=0.001", status=3)
        self.assertEqual(
            {problem["status"] for problem in results["problems"]}, {"not run"}
        )

    def test_a_wrong_command_line(self):
        for option, text in [
            ("--cases=25", "there is no case '25'"),
            ("--peers=cupy", "got 'cupy'"),
            ("--rounds=0", "expected a positive number"),
        ]:
            done = run(self.bundle / "run", option, env=ENVIRONMENT, status=2)
            self.assertIn(text, done.stderr)


if __name__ == "__main__":
    main()
