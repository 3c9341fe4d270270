#!/usr/bin/env bash
# Runs clang-tidy on all that the build compiles, from the checkout's root and after a
# build. A clean verdict is remembered under a hash of all that it depends on.
set -euo pipefail

readonly cache=${XDG_CACHE_HOME:-$HOME/.cache}/tile/tidy
mkdir -p "$cache"
common=$({ clang-tidy-22 --version && cat .clang-tidy; } | sha256sum)
export cache common

check() {
  local source=$1 object=$2 key output
  key=$({
    echo "$common"
    ninja -C build -t commands -s "$object" | sed "s|$PWD||g"
    cd build && ninja -t deps "$object" | awk 'NR > 1 && NF && $1 !~ "^/usr/" { print $1 }' |
      xargs cat | sed "s|$OLDPWD||g"
  } | sha256sum | cut -c 1-64)
  [[ ! -e $cache/$key ]] || return 0
  if ! output=$(clang-tidy-22 -p build --quiet "$source" 2>&1); then
    echo "$output"
    return 1
  fi
  touch "$cache/$key"
}
export -f check

python3 - <<'PYTHON' | xargs -d '\n' -P "$(nproc)" -n 2 bash -o pipefail -c 'check "$@"' check
import json, re
for unit in json.load(open("build/compile_commands.json")):
    output = re.search(r" -o (\S+)", unit["command"])[1]
    if not re.search("nanobind-|TilePrecompiled", output):
        print(unit["file"], output, sep="\n")
PYTHON
echo "clang-tidy: clean"
