"""Tile in someone's process: forks, exits, signals, shared memory and lost devices."""

import os
import signal
import subprocess
import sys
import textwrap
import unittest

import numpy as np
import tilereduce
from numpy.testing import assert_array_equal
from tilereduce import _arrays, _core

PRELUDE = """
import os, signal, sys, threading, time, warnings
import numpy as np, tilereduce
warnings.simplefilter("ignore")
x = np.ones(1 << 22, "f4")

def in_child(work):
    child = os.fork()
    if child == 0:
        signal.alarm(60)
        work()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0

def start_daemon(work):
    def repeat():
        while True:
            work()
    threading.Thread(target=repeat, daemon=True).start()
"""

# It takes days.
ENDLESS = """
tile.kernel @endless(%x: memref<?xf32>, %trips: index) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  scf.for %i = %first to %trips step %step {
    %t = tile.load %x[%first] : memref<?xf32> -> tensor<1xf32>
    %u = math.tanh %t : tensor<1xf32>
    tile.atomic_add %u, %x[%first] : tensor<1xf32>, memref<?xf32>
  }
  tile.return
}"""

FILL_TWO = """
tile.kernel @fill(%a: memref<?xi32>, %b: memref<?xi32>, %from: index) {
  %first = arith.constant 0 : index
  %ones = arith.constant dense<1> : tensor<2xi32>
  %twos = arith.constant dense<2> : tensor<2xi32>
  tile.store %ones, %a[%first] : tensor<2xi32>, memref<?xi32>
  tile.store %twos, %b[%from] : tensor<2xi32>, memref<?xi32>
  tile.return
}"""


def start(script, **options):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.Popen(command, text=True, **options)


class Guest(unittest.TestCase):
    def run_script(self, script, status=0):
        with start(script, stderr=subprocess.PIPE) as process:
            self.addCleanup(process.kill)
            try:
                errors = process.communicate(timeout=120)[1]
            finally:
                process.kill()
        self.assertEqual(process.returncode, status, errors)

    def require(self, device):
        try:
            _arrays.open_device(device)
        except _core.Unavailable as error:
            if os.environ.get("TILE_REQUIRE_DEVICES") == "1":
                raise
            self.skipTest(str(error))

    def test_a_child_has_the_cpu_whatever_other_threads_did(self):
        self.run_script("""
            def check():
                assert tilereduce.sum(x) == x.size
            start_daemon(lambda: tilereduce.sum(x))
            for _ in range(20):
                in_child(check)
            in_child(lambda: tilereduce.max(x))
        """)

    def test_a_child_is_told_that_it_has_no_gpu(self):
        for device in ["vulkan", "webgpu"]:
            with self.subTest(device):
                self.require(device)
                self.run_script(f"""
                    def check():
                        for device in "vulkan", "webgpu":
                            try:
                                tilereduce.sum(x, device=device)
                                sys.exit(1)
                            except RuntimeError as error:
                                assert "fork" in str(error), error
                        assert tilereduce.sum(x) == x.size
                    tilereduce.sum(x[:9], device="{device}")
                    in_child(check)
                    assert tilereduce.sum(x[:9], device="{device}") == 9
                """)

    def test_python_exits_with_daemons_in_calls(self):
        for work in [
            "tilereduce.sum(x)",
            "tilereduce.compile(source + f'// {time.time()}')",
            "tilereduce.compile(source)(x, 1 << 50)",
        ]:
            with self.subTest(work):
                self.run_script(
                    f"""
                    source = {ENDLESS!r}
                    start_daemon(lambda: {work})
                    time.sleep(1)
                    sys.exit(7)
                    """,
                    status=7,
                )

    def interrupt(self, call, afterwards=""):
        script = f"""
            endless = tilereduce.compile({ENDLESS!r})
            tilereduce.sum(x)
            try:
                print(flush=True)
                {call}
            except KeyboardInterrupt:
                {afterwards}
                sys.exit(7)
        """
        with start(script, stdout=subprocess.PIPE) as process:
            try:
                process.stdout.readline()
                with self.assertRaises(subprocess.TimeoutExpired):
                    process.wait(0.5)
                process.send_signal(signal.SIGINT)
                self.assertEqual(process.wait(60), 7)
            finally:
                process.kill()

    def test_ctrl_c_stops_a_call(self):
        still_works = "assert tilereduce.sum(np.ones(3, 'f4')) == 3"
        self.interrupt("endless(x, 1000, grid=1 << 30)", still_works)
        self.interrupt("tilereduce.sum(np.broadcast_to(x, (1 << 20, x.size)))")

    def test_ctrl_c_leaves_what_cannot_stop(self):
        self.interrupt("endless(x, 1 << 50)")
        many = (
            f"''.join({ENDLESS!r}.replace('endless', f'f{{i}}') for i in range(9999))"
        )
        self.interrupt(f"tilereduce.compile({many})")

    def test_a_numpy_with_a_newer_abi_goes_through_dlpack(self):
        self.run_script("""
            tilereduce._core.load_numpy = lambda: False
            sums = tilereduce.sum(x.reshape(2, -1), 1)
            assert type(sums) is np.ndarray and sums.tolist() == [1 << 21] * 2
        """)

    def test_writes_to_views_of_one_array_all_land(self):
        for device in ["cpu", "cuda-sim", "vulkan", "webgpu"]:
            with self.subTest(device):
                self.require(device)
                fill = tilereduce.compile(FILL_TWO, device=device)
                y = np.full((2, 3), 9, "i4")
                fill(y[:, 0], y[::-1, 1], 0)
                assert_array_equal(y, [[1, 2, 9], [1, 2, 9]])
                line = np.full(5, 9, "i4")
                fill(line, line, 3)
                assert_array_equal(line, [1, 1, 9, 2, 2])

    def test_two_copies_of_an_element_cannot_both_be_written(self):
        line = np.full(3, 9, "i4")
        with self.assertRaisesRegex(RuntimeError, "one element through two arguments"):
            tilereduce.compile(FILL_TWO, device="cuda-sim")(line, line, 1)
        assert_array_equal(line, [9, 9, 9])

    def test_a_device_that_failed_is_opened_again(self):
        before = _arrays.open_device("cuda-sim")
        # Its workgroups race, which the simulator takes for a fault.
        race = FILL_TWO.replace("%a[%first]", "%b[%first]").replace(
            "%twos, %b[%from]", "%twos, %b[%first]"
        )
        with self.assertRaises(_core.DeviceFailure):
            tilereduce.compile(race, device="cuda-sim")(
                np.ones(2, "i4"), np.ones(2, "i4"), 0, grid=2
            )
        self.assertIsNot(_arrays.open_device("cuda-sim"), before)
        self.assertEqual(tilereduce.sum(np.ones(3, "f4"), device="cuda-sim"), 3)
