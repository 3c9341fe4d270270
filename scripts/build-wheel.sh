#!/usr/bin/env bash
# Builds the wheel into FOLDER/dist, from the checkout's root. `./dev wheel` installs
# what it needs. With BUILD, it links that build's objects, assertions and all.
# usage: build-wheel.sh EXTRAS FOLDER [BUILD]
set -euo pipefail
readonly extras=$1 dist=$2/dist work=$2/wheel
readonly python=$extras/envs/python/bin/python

"$python" scripts/carry.py "$extras" "$work/carried"
rm -rf "$dist" "$work/plain"
export CCACHE_BASEDIR=$PWD LDFLAGS=-fuse-ld=lld
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
if (($# > 2)); then
  export CMAKE_CXX_COMPILER_LAUNCHER="$PWD/scripts/reuse-object.sh;$3"
  setting=CMAKE_DISABLE_PRECOMPILE_HEADERS=ON
else
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache
  setting=TILE_PCH_DIR=$HOME/.cache/tile/wheel-pch
fi
"$python" -m pip wheel . --no-build-isolation --no-deps --no-index --verbose \
  --wheel-dir="$work/plain" --config-settings=build-dir="$work/cmake" \
  --config-settings=cmake.define.TILE_CARRIED="$work/carried" \
  --config-settings=cmake.define.TILE_EXTRAS="$extras" \
  --config-settings=cmake.define."$setting"

# This adds oneTBB and zstd under names of their own, and refuses a wheel that asks
# more of a machine than its tag says.
PATH=$extras/envs/wheel/bin:$PATH auditwheel repair --wheel-dir="$dist" "$work"/plain/*.whl
