"""The harness's oracle, statistics and processes, each alone."""

import math
import os
import signal
import sys
import tempfile
import unittest
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from harness.cases import list_cases, select_cases
from harness.checks import amd, sass
from harness.data import make_dataset
from harness.elements import decode, encode
from harness.libraries import Call, Setup, Variant
from harness.method import Spread
from harness.oracle import count_touched_bytes, sum_exactly
from harness.outcomes import Status
from harness.processes import Deadline, Worker
from harness.session import conclude
from harness.targets import judge_targets
from harness.worker import Server, answer

(TINY,) = select_cases("small", "tiny")


class Oracle(unittest.TestCase):
    def test_an_exact_sum(self):
        dice = np.random.default_rng(1)
        for dtype, lowest, highest in [("f4", -149, 120), ("f8", -1074, 1000)]:
            x = np.ldexp(
                dice.uniform(-1, 1, 3000), dice.integers(lowest, highest, 3000)
            ).astype(dtype)
            self.assertEqual(sum_exactly(x), sum(map(Fraction, x.tolist())))

    def test_bf16_rounds_to_even(self):
        values = np.float32([257, 259, 258.5, -3])
        self.assertEqual(
            decode(encode(values, "bf16"), "bf16").tolist(), [256, 260, 258, -3]
        )

    def test_touched_bytes(self):
        places = np.arange(40 * 130).reshape(40, 130).astype("i4")
        at = np.index_exp
        for index in [
            at[:, :70],
            at[::2],
            at[:, ::2],
            at[::-3, 50:2:-1],
            at[1:, ::40],
            at[:, 7],
        ]:
            view = places[index]
            lines = np.unique(view * 4 // 64).size
            self.assertEqual(
                count_touched_bytes(view, 4 * int(view.flat[0]), 64), 64 * lines
            )

    def test_a_wrong_result_is_found(self):
        with make_dataset(TINY) as data:
            right = data.locate()[0].sum(1)
            data.check([right])
            for wrong in [
                right + (np.arange(32) == 31),
                np.full(32, np.nan),
                right[1:],
            ]:
                self.assertRaises(ArithmeticError, data.check, [wrong])

    def test_cancelling_terms_hide_the_others(self):
        (case,) = select_cases("small", "exact-cancelling")
        with make_dataset(replace(case, shape=(50_000,))) as data:
            x = data.locate()[0]
            self.assertGreater(abs(x).max(), 2.0**60)
            self.assertEqual(data.expected[0].map(), np.float32(math.fsum(x)))
            self.assertLess(abs(math.fsum(x)), 2000)

    def test_cases_have_names_of_their_own(self):
        cases = list_cases("gpu")
        labels = [c.name for c in cases] + [c.number for c in cases if c.number]
        labels += {case.group for case in cases}
        self.assertEqual(len(labels), len(set(labels)))


class Verdicts(unittest.TestCase):
    def test_the_spread(self):
        self.assertEqual(Spread.of([5, 1, 9, 2, 8, 3, 7, 4, 6]), Spread(5, 2, 8, 9))
        self.assertEqual(Spread.of([3, 1, 2]), Spread(2, 1, 3, 3))
        draws = np.random.default_rng(2).lognormal(size=(2000, 9))
        holds = [Spread.of(row).low < 1 < Spread.of(row).high for row in draws]
        self.assertGreater(np.mean(holds), 0.95)

    def test_a_bound_inside_it_is_undecided(self):
        spread = Spread(1, 0.9, 1.1, 9)
        for is_least, verdicts in [
            (True, ["met", "undecided", "missed"]),
            (False, ["missed", "undecided", "met"]),
        ]:
            self.assertEqual(
                [spread.judge(b, is_least) for b in (0.8, 1.05, 1.2)], verdicts
            )
        self.assertEqual(replace(spread, rounds=4).judge(0.1, True), "undecided")

    def judge(self, *cases):
        """Each case is Tile's times and a peer's. Gives the lowest's and the mean's."""

        def describe(name, ours, theirs):
            runs = {"cpu static": {"status": "ok", "seconds": ours, "bytes": 1}}
            runs["jax"] = {"status": "ok" if theirs else "failed", "seconds": theirs}
            runs["numpy"] = {"status": "ok", "seconds": [100 * one for one in ours]}
            return {"name": name, "group": "main", "is_large": False, "runs": runs}

        results = {
            "devices": {"cpu": {"target": "cpu"}},
            "peers": {"numpy": {}, "jax": {}},
            "cases": [
                describe(name, *case) for name, case in zip("abc", cases, strict=False)
            ],
        }
        return judge_targets(results)[1:3]

    def test_drift_cancels_within_a_round(self):
        drift = [1, 3, 1, 2, 4]
        each, mean = self.judge(
            (drift, [1.5 * t for t in drift]), (drift, [6 * t for t in drift])
        )
        self.assertEqual((each["verdict"], mean["verdict"]), ("met", "met"))
        self.assertAlmostEqual(mean["measured"]["low"], 3)

    def test_cases_are_named_by_their_verdicts(self):
        ones, noisy = [1] * 5, [0.8, 1, 1, 1, 1.2]
        each, _ = self.judge((ones, noisy), (ones, [2] * 5))
        self.assertEqual((each["verdict"], each["undecided"]), ("undecided", ["a"]))
        each, _ = self.judge((ones, noisy), (ones, [0.5] * 5))
        self.assertEqual((each["verdict"], each["missed"]), ("missed", ["b"]))

    def test_a_lacking_figure_meets_nothing(self):
        ones = [1] * 5
        for lacking in [(ones, []), ([], ones)]:
            verdicts = [t["verdict"] for t in self.judge((ones, [9] * 5), lacking)]
            self.assertEqual(verdicts, ["unknown", "unknown"])

    def test_latency_is_held_against_numpy_sum_and_jit(self):
        times = {"cpu python": 2, "numpy": 1, "numpy function": 3}
        times |= {"cpu first-call": 25, "cpu second-process": 6, "jax first-call": 10}
        runs = {who: {"status": "ok", "seconds": [t] * 5} for who, t in times.items()}
        case = {"name": "warm-call", "group": "latency", "is_large": False}
        results = {
            "devices": {"cpu": {"target": "cpu"}},
            "peers": {"numpy": {}, "jax": {}},
            "cases": [case | {"runs": runs}],
        }
        self.assertEqual(
            [
                (t["measured"]["median"], t["verdict"])
                for t in judge_targets(results)[-3:]
            ],
            [(1.5, "met"), (2.5, "met"), (0.6, "missed")],
        )


class Processes(unittest.TestCase):
    def setUp(self):
        log = self.enterContext(tempfile.TemporaryFile("w"))
        setup = Setup("cpu", "small", 1, 0, Path())
        self.worker = Worker("tile", setup, sys.executable, {}, log, patience=60)
        self.addCleanup(self.worker.close)
        self.data = self.enterContext(make_dataset(TINY))

    def prepare(self, seconds=60):
        self.worker.start()
        return self.worker.ask(
            Deadline.after(seconds), "prepare", "a", self.data, Variant()
        )

    def test_a_crash_loses_one_case(self):
        self.assertTrue(self.prepare().is_ok)
        os.kill(self.worker._running[0].process.pid, signal.SIGKILL)
        outcome = self.worker.ask(Deadline.after(60), "choose", "a", 1)
        self.assertEqual(outcome.reason, "it was ended by SIGKILL")
        self.assertTrue(self.prepare().is_ok)

    def test_a_hang_is_a_failure_and_a_deadline_is_not(self):
        self.assertIs(self.prepare(seconds=0).status, Status.NOT_RUN)
        self.worker._patience = 1e-3
        self.assertIn("silent", self.prepare().reason)

    def test_a_wrong_call_is_never_timed(self):
        right = self.data.locate()[0].sum(1)
        calls = {
            "quick": Call(lambda: [right + 1], lambda first, count: 1e-9),
            "slow": Call(lambda: [right], lambda first, count: count * 2.0),
            "slower": Call(lambda: [right], lambda first, count: count * 3.0),
        }
        server = Server()
        server._library = type("Peer", (), {"get_calls": lambda *_: calls})()
        arguments = "a", self.data, Variant()
        self.assertEqual(
            list(answer(server, "prepare", arguments).facts["wrong_calls"]), ["quick"]
        )
        self.assertEqual(server.choose("a", 1), {"call": "slow"})
        del calls["slow"], calls["slower"]
        self.assertIs(
            answer(server, "time_first_call", (self.data,)).status, Status.FAILED
        )
        self.assertIs(answer(server, "prepare", arguments).status, Status.FAILED)


class MachineCode(unittest.TestCase):
    def test_sass(self):
        code = sass.parse_listing("""
        //## File ".nv_debug_ptx_txt", line 7
        /*0000*/       LDG.E.128 R4, desc[UR4][R2.64] ;
        /*0010*/  @!P0 LDG.E.128 R8, desc[UR4][R2.64+0x10] ;
        /*0020*/       FADD R0, R0, R7 ;
        //## File ".nv_debug_ptx_txt", line 9
        /*0030*/       LDG.E R4, desc[UR4][R2.64] ;
        /*0040*/       NOP;
$__internal_0_$__cuda_sm3x_div_rn_noftz_f32_slowpath:
        /*0050*/       FADD R0, R0, R7 ;""")
        kernel = sass.Kernel(registers=109, shared_bytes=0, spilled_bytes=0, code=code)
        self.assertEqual(kernel.count_issues({7: 10, 9: 1}), 31)
        self.assertEqual(kernel.count_bytes_in_flight({7: 10}), 32)
        self.assertEqual(kernel.count_bytes_in_flight({7: 1, 9: 8}), 18)
        self.assertEqual(kernel.count_resident_blocks(256), 2)
        self.assertEqual(replace(kernel, registers=24).count_resident_blocks(256), 8)
        self.assertEqual(
            replace(kernel, shared_bytes=48 << 10).count_resident_blocks(32), 4
        )

    def test_amd(self):
        lines = [
            "s_mov_b32 s0, 0",
            "BB1:",
            "buffer_load_dwordx4 v[0:3]",
            "v_add_f32 v4",
        ]
        lines += ["s_cbranch_scc1 BB1", "buffer_load_dword v0", "s_endpgm"]
        listing = "\n".join(s if s[-1] == ":" else f"\t{s} ; 0123abcd" for s in lines)
        self.assertEqual(amd.count_per_word(listing), 1 / 4)


class Conclusions(unittest.TestCase):
    def test_only_tiles_faults_fail_a_run(self):
        for entrant, verdict in [
            ("jax", "passed"),
            ("jax first-call", "passed"),
            ("cpu static", "failed"),
        ]:
            runs = {entrant: {"status": "failed", "reason": "wrong result"}}
            results = {
                "setup": {"is_sweep": False},
                "finished": True,
                "devices": {},
                "peers": {"jax": {"status": "ok"}},
                "cases": [{"name": "tiny", "is_chosen": True, "runs": runs}],
            }
            conclude(results)
            self.assertEqual(results["verdict"], verdict)


if __name__ == "__main__":
    unittest.main()
