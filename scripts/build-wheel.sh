#!/usr/bin/env bash
# Builds the wheel into build/dist, from the checkout's root. `./dev wheel` installs
# what it needs.
# usage: build-wheel.sh EXTRAS
set -euo pipefail
readonly extras=$1 work=$PWD/build/wheel
readonly python=$extras/envs/python/bin/python

"$python" scripts/carry.py "$extras" "$work/carried"
rm -rf build/dist "$work/plain"
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD LDFLAGS=-fuse-ld=lld
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
"$python" -m pip wheel . --no-build-isolation --no-deps --no-index --verbose \
  --wheel-dir="$work/plain" --config-settings=build-dir="$work/cmake" \
  --config-settings=cmake.define.TILE_CARRIED="$work/carried" \
  --config-settings=cmake.define.TILE_EXTRAS="$extras" \
  --config-settings=cmake.define.TILE_PCH_DIR="$HOME/.cache/tile/wheel-pch"

# This adds oneTBB and zstd under names of their own, and refuses a wheel that asks
# more of a machine than its tag says.
PATH=$extras/envs/wheel/bin:$PATH auditwheel repair --wheel-dir=build/dist "$work"/plain/*.whl
