"""The commands that come with the package, which are in its library."""

import os
import signal
import sys
from collections.abc import Callable

from tilereduce import _core


def _run(main: Callable[[list[bytes]], int]) -> int:
    # Python's handler would only run once the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return main(list(map(os.fsencode, sys.argv)))


def tile_compile() -> int:
    return _run(_core.tile_compile)


def tile_opt() -> int:
    return _run(_core.tile_opt)


def tile_run() -> int:
    return _run(_core.tile_run)
