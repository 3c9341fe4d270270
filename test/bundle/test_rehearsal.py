"""Builds a reduced bundle, and runs a copy of it in an empty folder."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILDER = Path(__file__).resolve().parents[2] / "bench" / "build_bundle.py"
TOOLS = Path(os.environ["TILE_TOOLS"])
DRIVER = os.environ["VK_DRIVER_FILES"]
WGPU = BUILDER.parents[1] / ".deps" / "lib" / "libwgpu_native.so"
CASES = [5, 6, 11, 102, 202, 210]


def build(folder, *options):
    command = [sys.executable, "-B", BUILDER, folder, f"--tools={TOOLS}", "--sweep="]
    return subprocess.run(
        [*command, "--conformance=^stated/", *options],
        capture_output=True,
        text=True,
        check=False,
    )


class Rehearsal(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cases = ",".join(map(str, CASES))
        built = build(cls.root / "built", f"--cases={cases}", "--rehearsal-sweep=6")
        assert built.returncode == 0, built.stderr
        cls.bundle = shutil.copytree(cls.root / "built", cls.root / "a copy")
        shutil.rmtree(cls.root / "built")

        # This stands for a machine with no Vulkan loader and no PyTorch.
        lacking = cls.root / "lacking"
        lacking.mkdir()
        (lacking / "libvulkan.so.1").touch()
        (lacking / "torch.py").write_text("raise ImportError('no PyTorch here')")
        cls.environment = {
            "PATH": os.defpath,
            "VK_DRIVER_FILES": DRIVER,
            "LD_LIBRARY_PATH": str(lacking),
            "PYTHONPATH": str(lacking),
        }

    def start(self, *options, **environment):
        self.output = self.root / self.id()
        return subprocess.Popen(
            ["./run", f"--output={self.output}", *options],
            cwd=self.bundle,
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def finish(self, process, status):
        printed = "".join(process.communicate())
        self.assertEqual(process.returncode, status, printed)
        results = json.loads((self.output / "results.json").read_text())
        self.assertIn(f"## Run: {results['verdict']}\n", printed)
        return results, (self.output / "report.md").read_text(encoding="utf-8")

    def test_whole_run(self):
        trace = self.root / "trace"
        process = self.start("--rehearse", LD_DEBUG="files", LD_DEBUG_OUTPUT=trace)
        results, report = self.finish(process, 3)

        loaded = "".join(file.read_text() for file in self.root.glob("trace.*"))
        for name in ("tile-time", "tile-replay", "cub-time-sim"):
            self.assertRegex(loaded, rf"needed by \S*/bin/{name} ")
        self.assertIn(f"calling init: {self.bundle}/loaders/libvulkan.so.1", loaded)
        self.assertRegex(loaded, r"calling init: \S*/wgpu-native/libwgpu_native.so")
        self.assertEqual(re.findall(r"lib(?:LLVM|MLIR)\S*", loaded), [])

        problems = [(p["who"], p["status"]) for p in results["problems"]]
        self.assertEqual(
            problems, [("torch-eager", "absent"), ("torch-compile", "absent")]
        )
        self.assertEqual(list(results["devices"]), ["cuda-sim", "vulkan", "webgpu"])
        for device in results["devices"].values():
            self.assertGreater(device["conformance"]["passed"], 50)
            self.assertGreater(device["ceiling"]["gb_per_second"], 0)
        self.assertEqual([case["number"] for case in results["cases"]], CASES)
        for case in results["cases"]:
            has_cub = case["number"] != 210
            for timing in case["tile"].values():
                self.assertGreater(timing["share_of_ceiling"], 0)
                self.assertEqual(timing.get("best_peer"), "cub" if has_cub else None)
            for name in ("vulkan", "webgpu"):
                self.assertGreater(case["tile"][name]["over_cuda"], 0)
        self.assertEqual({t["verdict"] for t in results["targets"]}, {"not judged"})

        self.assertIn("say nothing about a GPU", report)
        self.assertIn("no PyTorch here", report)
        figure = r" [\d.e,-]+ \|"
        start = r"\| 5 \| `sum 131072xf32` \| [a-z]+ \|"
        self.assertRegex(report, rf"{start}{figure * 4} absent \| absent \|{figure}\n")
        self.assertRegex(report, r"\| 210 \|.*\| no such call \|")

    def test_sweep(self):
        process = self.start("--rehearse", "--sweep", "--devices=vulkan")
        results, report = self.finish(process, 0)
        (case,) = results["sweep"]
        variants = case["tile"]["vulkan"]["variants"]
        for name in ("thread", "block", "split"):
            self.assertEqual(variants[f"schedule={name}"]["schedule"], name)
        tuned = [variants[name] for name in variants if "bytes_in_flight" in name]
        self.assertEqual({v["is_default_program"] for v in tuned}, {False, True})
        self.assertIn(f"| `{case['tile']['vulkan']['best']}` |", report)

    def test_software_is_no_gpu(self):
        process = self.start("--devices=vulkan,cuda-sim:1", "--peers=")
        results, _ = self.finish(process, 3)
        self.assertIn("is software", results["devices"]["vulkan"]["reason"])
        self.assertIn("only 1 device", results["devices"]["cuda-sim:1"]["reason"])
        self.assertEqual({t["verdict"] for t in results["targets"]}, {"unknown"})

    def test_interruption_keeps_what_was_done(self):
        process = self.start("--rehearse", "--devices=cuda-sim")
        for line in process.stderr:
            if line.startswith("conformance"):
                break
        early = json.loads((self.output / "results.json").read_text())
        process.terminate()
        results, _ = self.finish(process, 3)
        self.assertEqual((early["verdict"], early["finished"]), ("incomplete", False))
        for found in (early, results):
            self.assertEqual(
                found["devices"]["cuda-sim"]["conformance"]["status"], "ok"
            )
        self.assertIn("interrupted", [p["reason"] for p in results["problems"]])

    def test_mistakes_are_refused_at_once(self):
        for option, message in [
            ("--cases=4", "there is no case 4"),
            ("--peers=numpy", "there is no peer numpy"),
            ("--samples=0", "invalid positive value"),
            ("--sweep", "no sweep at the gpu size"),
        ]:
            process = self.start(option)
            self.assertIn(message, process.communicate()[1])
            self.assertEqual(process.returncode, 2)

    def test_the_default_cases_include_the_fused_ones(self):
        groups = runpy.run_path(str(BUILDER))["CASES"]
        listed = subprocess.check_output(
            [TOOLS / "tile-bench", "--list", f"--cases={groups}"]
        )
        numbers = {case["number"] for case in json.loads(listed)["cases"]}
        self.assertEqual(set(range(1, 25)) - numbers, {23})

    def test_size_is_limited(self):
        folder = self.root / "large"
        built = build(folder, "--cases=6", "--rehearsal-sweep=", "--most-bytes=1000000")
        self.assertEqual(built.returncode, 1)
        self.assertIn("the limit is 1,000,000", built.stderr)
        self.assertFalse(folder.exists())

    def test_other_folders_are_kept(self):
        built = build(self.root / "lacking")
        self.assertEqual(built.returncode, 1)
        self.assertIn("neither empty nor a bundle", built.stderr)


if __name__ == "__main__":
    for needed in (Path(DRIVER), TOOLS / "cub-time-sim", WGPU):
        if not needed.exists():
            print(f"it needs SwiftShader, cub-time-sim and wgpu, but lacks {needed}")
            sys.exit(1 if os.environ.get("TILE_REQUIRE_DEVICES") == "1" else 77)
    unittest.main()
