"""The wheel, in a new environment, with no LLVM, MLIR, TBB or CUDA Toolkit in reach."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import zipfile
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from support import BUNDLE, ROOT, get_python, main, run, run_bare

DEVICES = ["cpu", "vulkan", "webgpu", "cuda-sim"]
# The README's own bytes, as rows of 64.
TEXT = np.frombuffer((ROOT / "README.md").read_bytes()[:4096], "u1").reshape(-1, 64)

REDUCE = """
import json, sys, numpy, tilereduce
x, device = numpy.load("text.npy"), sys.argv[1]
results = [
    tilereduce.sum(x, 1, device=device),
    tilereduce.argmax(x.T, 0, device=device),
    tilereduce.std(x, 0, device=device),
    tilereduce.logsumexp(x, 1, device=device),
]
print(json.dumps([result.tolist() for result in results]))
"""
USES = {
    "tilereduce": "assert tilereduce.sum(numpy.ones(9, 'f4')) == 9",
    "torch": "assert tilereduce.sum(torch.ones(9) * 2) == 18",
    "jax": "assert tilereduce.sum(jax.jit(lambda x: x * 3)(numpy.ones(9, 'f4'))) == 27",
}


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        (cls.wheel,) = BUNDLE.glob("*.whl")
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.bin = cls.work / "bin"
        # NumPy and pip are this Python's.
        run(
            sys.executable,
            "-m",
            "venv",
            "--system-site-packages",
            "--without-pip",
            cls.work,
        )
        run(cls.bin / "python", "-m", "pip", "install", "--no-index", cls.wheel)
        (cls.package,) = cls.work.glob("lib/python3.*/site-packages/tilereduce")
        np.save(cls.work / "text.npy", TEXT.astype("f4"))
        shutil.copy(ROOT / "examples/fused.mlir", cls.work)

    def run_bare(self, name, *arguments, **options):
        """The Vulkan loader is part of a device's driver."""
        command = self.bin / name, *arguments
        return run_bare(*command, keeps=["vulkan"], cwd=self.work, **options).stdout

    def test_its_tag_and_size(self):
        self.assertRegex(self.wheel.name, r"-cp312-abi3-manylinux_2_\d+_\w+\.whl$")
        self.assertLessEqual(self.wheel.stat().st_size, 50_000_000)

    def test_each_binary_has_its_licence(self):
        names = zipfile.ZipFile(self.wheel).namelist()
        binaries = {
            Path(n).name.split(".")[0].split("-")[0]
            for n in names
            if re.search(r"\.(so|bc)\b", n)
        }
        parts = {"libwgpu_native": "wgpu-native", "libtbb": "onetbb", "libzstd": "zstd"}
        parts |= {"libdevice": "libdevice", "libtile": "llvm", "_core": "nanobind"}
        self.assertEqual(binaries, set(parts))
        for part in parts.values():
            self.assertTrue(any(f"/licenses/{part}/" in name for name in names), part)

    def test_it_exports_only_its_own_symbols(self):
        for file, own in [
            ("lib/libtile.so.0", "tile"),
            ("_core.abi3.so", "PyInit__core"),
        ]:
            listing = run("nm", "-DCj", "--defined-only", self.package / file).stdout
            self.assertEqual(
                [s for s in listing.splitlines() if not s.startswith(own)], []
            )

    def test_the_build_is_really_out_of_reach(self):
        run_bare(BUNDLE.parent / "bin/tile-run", "--version", status=127)
        run_bare("cat", "/usr/local/cuda/nvvm/libdevice/libdevice.10.bc", status=1)

    def test_it_reduces_on_each_device(self):
        x = TEXT.astype("f8")
        right = [x.sum(1), x.argmax(1), x.std(0), np.logaddexp.reduce(x, 1)]
        for device in DEVICES:
            with self.subTest(device):
                results = json.loads(
                    self.run_bare("python", "-I", "-c", REDUCE, device)
                )
                for result, expected in zip(results, right, strict=True):
                    assert_allclose(result, expected, 1e-5)

    def test_the_packages_own_tests(self):
        """The build's own package runs them all, from the same objects."""
        pattern = "test_*" if os.getenv("TILE_WHOLE_TABLE") == "1" else "test_jit.py"
        options = "discover", "-s", ROOT / "test/python", "-p", pattern
        self.run_bare("python", "-IB", "-m", "unittest", *options)

    def test_the_commands(self):
        self.assertIn(
            "tile.kernel",
            self.run_bare(
                "tile-opt",
                "fused.mlir",
                "--tile-attach-target=backend=cuda",
                "--tile-schedule",
            ),
        )
        compile = "fused.mlir", "--entry=softmax", "--target=cuda", "-o", "a.tile"
        self.run_bare("tile-compile", *compile)
        output = self.run_bare(
            "tile-run", "a.tile", "--input=1x2xf32=3", "--device=cuda-sim"
        )
        self.assertEqual(output, "1x2xf32=0.5,0.5\n")
        self.assertEqual(
            self.run_bare("tile-run", "max", "text.npy"), f"f32={TEXT.max()}\n"
        )
        self.run_bare("tile-run", "--nonsense", status=2)
        failure = run(self.bin / "tile-run", "sum", "absent.npy", status=1)
        self.assertRegex(failure.stderr, r"^tile-run: error: .*absent.npy.*\n$")

    def test_a_command_ends_at_an_interrupt(self):
        with subprocess.Popen(
            [self.bin / "tile-run", "sum", "-"], stdin=subprocess.PIPE
        ) as tool:
            status = Path(f"/proc/{tool.pid}/status")
            # Until it has loaded the library, and given the signal back.
            while tool.poll() is None and (
                "libtile" not in status.with_name("maps").read_text()
                or int(re.findall(r"SigCgt:\s*(\w+)", status.read_text())[0], 16) & 2
            ):
                time.sleep(0.01)
            tool.send_signal(signal.SIGINT)
            self.assertEqual(tool.wait(30), -signal.SIGINT)

    def test_it_checks_the_devices(self):
        output = self.run_bare("python", "-I", "-m", "tilereduce")
        for device in DEVICES:
            self.assertRegex(
                output, rf"\n{device}:0: .*\n(  skipped.*\n)?  1\d passed, 0 failed"
            )
        output = self.run_bare("python", "-I", "-m", "tilereduce", "cpu:7", status=1)
        self.assertIn("there is no device 'cpu:7'", output)

    def test_it_reports_a_device_that_fails(self):
        environment = os.environ | {"TILE_SIM_MAX_INSTRUCTIONS": "1"}
        command = "python", "-I", "-m", "tilereduce", "cuda-sim"
        output = self.run_bare(*command, env=environment, status=1)
        self.assertRegex(output, r"FAILED a long sum: .*still running")

    def run_beside(self, environment, *lines):
        script = "\n".join(
            [f"import sys; sys.path.append('{self.package.parent}')", *lines]
        )
        run(get_python(environment), "-I", "-c", script)

    def test_it_imports_before_or_after_pytorch_and_jax(self):
        for first, second in itertools.permutations(["tilereduce", "torch, jax"]):
            with self.subTest(first):
                self.run_beside(
                    "peers", f"import {first}, {second}, numpy", *USES.values()
                )
        discover = f"unittest.main(None, argv=['', 'discover', '-s', '{ROOT}/test/python', '-k', 'OtherLibraries'])"
        self.run_beside(
            "peers", "sys.dont_write_bytecode = True", "import unittest", discover
        )

    def test_it_imports_before_or_after_triton(self):
        """Both then compile, each with its own LLVM."""
        script = ROOT / "bench/harness/checks/triton_rows.py"
        for first, second in itertools.permutations(["tilereduce", "triton"]):
            self.run_beside(
                "triton",
                f"import {first}, {second}, os, runpy, tilereduce.__main__ as own",
                f"os.environ['TRITON_CACHE_DIR'] = '{self.work / first}'",
                "sys.argv[1:] = 'softmax', 'f32', '8'",
                f"runpy.run_path('{script}', run_name='__main__')",
                "assert own.check_here('cuda-sim')",
            )


if __name__ == "__main__":
    main()
