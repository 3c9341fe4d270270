"""Runs the Python of the manual, as one test for each block.

A page's blocks share their names. A `python` block only has to run, and a `pycon`
block must print what it shows, in which `...` stands for anything.
"""

import doctest
import importlib.util
import os
import re
import unittest

from pages import PAGES, read_blocks

OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


class Example(unittest.TestCase):
    def __init__(self, block, names):
        super().__init__()
        self.block, self.names = block, names

    def __str__(self):
        return self.block.place

    def runTest(self):
        place, language, text = self.block
        for library in re.findall(r"import (dask|jax|torch)\b", text):
            is_required = os.environ.get("TILE_REQUIRE_DEVICES") == "1"
            if not is_required and not importlib.util.find_spec(library):
                self.skipTest(f"there is no {library}")
        if language == "python":
            exec(compile(text, place, "exec"), self.names)  # noqa: S102
            return
        test = doctest.DocTestParser().get_doctest(text, {}, place, place, 0)
        test.globs, report = self.names, []
        runner = doctest.DocTestRunner(verbose=False, optionflags=OPTIONS)
        outcome = runner.run(test, out=report.append, clear_globs=False)
        self.assertTrue(outcome.attempted and not outcome.failed, "".join(report))


def list_examples():
    suite = unittest.TestSuite()
    for page in PAGES:
        names = {}
        for block in read_blocks(page):
            if block.language in ("python", "pycon"):
                suite.addTest(Example(block, names))
    return suite


if __name__ == "__main__":
    unittest.main(defaultTest="list_examples", verbosity=2)
