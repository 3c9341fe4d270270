"""The programs that the package keeps on disk."""

import os
import stat
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SCRIPT = """
import numpy, tilereduce
assert tilereduce.sum(numpy.arange(9)) == 36
print(tilereduce._core.count_compilations())
"""
# The sketch, and the one variant.
COLD = 2


class CacheTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.root / "tilereduce"

    def count_compilations(self, **variables):
        environment = os.environ | {"XDG_CACHE_HOME": str(self.root)}
        environment.pop("TILEREDUCE_CACHE", None)
        command = [sys.executable, "-c", SCRIPT]
        return int(
            subprocess.check_output(command, env=environment | variables, cwd=self.root)
        )

    def test_a_second_process_compiles_nothing(self):
        with ThreadPoolExecutor() as pool:
            first = [pool.submit(self.count_compilations) for _ in range(3)]
        self.assertEqual(max(count.result() for count in first), COLD)
        self.assertEqual(self.count_compilations(), 0)
        self.assertEqual(stat.S_IMODE(self.folder.stat().st_mode), 0o700)
        self.assertEqual(len(list(self.folder.iterdir())), COLD)

    def test_the_variable_names_the_folder_or_turns_it_off(self):
        self.count_compilations(TILEREDUCE_CACHE="")
        self.assertEqual(list(self.root.iterdir()), [])
        self.count_compilations(TILEREDUCE_CACHE="own")
        self.assertEqual(list(self.root.iterdir()), [self.root / "own"])

    def test_a_folder_that_others_can_write_is_not_read(self):
        self.count_compilations()
        self.folder.chmod(0o777)
        self.assertEqual(self.count_compilations(), COLD)

    def test_a_folder_that_cannot_be_made_is_skipped(self):
        self.assertEqual(self.count_compilations(XDG_CACHE_HOME="/dev/null/x"), COLD)

    def test_a_relative_cache_home_is_ignored(self):
        self.count_compilations(XDG_CACHE_HOME="here", HOME=str(self.root))
        self.assertEqual(list(self.root.iterdir()), [self.root / ".cache"])
