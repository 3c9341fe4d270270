"""What the tests of the wheel and of the harness share."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUNDLE, EXTRAS = Path(os.environ["TILE_BUNDLE"]), Path(os.environ["TILE_EXTRAS"])
IS_REQUIRED = os.environ.get("TILE_REQUIRE_DEVICES") == "1"

# What a user's machine may lack, and all that the build made.
HIDDEN = [
    *Path("/usr/lib").glob("llvm-*"),
    *(
        f
        for n in ("LLVM", "MLIR", "tbb", "vulkan")
        for f in Path("/usr/lib").glob(f"*/lib{n}*.so*")
    ),
    *Path("/usr/local").glob("cuda*"),
    *(EXTRAS / name for name in ("lib", "envs/cuda")),
    ROOT / "build",
]
HIDE = """
while [ "$1" != -- ]; do
  if [ -d "$1" ]; then mount -t tmpfs none "$1"; elif [ -f "$1" ]; then mount --bind /dev/null "$1"; fi
  shift
done
shift
exec "$@"
"""


def skip(reason):
    if IS_REQUIRED:
        raise AssertionError(reason)
    raise unittest.SkipTest(reason)


def get_python(environment):
    python = EXTRAS / "envs" / environment / "bin/python"
    return python if python.exists() else skip(f"there is no {python}")


def run(*command, status=0, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, (
        f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
    )
    return done


def run_bare(*command, keeps=(), **options):
    """Runs it with those files out of reach, but for the ones whose names it `keeps`."""
    enter = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*enter, "true"], check=False).returncode != 0:
        skip("this machine doesn't let a process have mounts of its own")
    hidden = {p.resolve() for p in HIDDEN if not any(word in p.name for word in keeps)}
    return run(
        *enter, "sh", "-ec", HIDE, "sh", *sorted(hidden), "--", *command, **options
    )


def main():
    if not BUNDLE.exists():
        print("there is no bundle; `./dev test` builds it")
        sys.exit(1 if IS_REQUIRED else 77)
    unittest.main("__main__")
