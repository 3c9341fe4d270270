#!/usr/bin/env bash
# Runs each fuzzer of a build for some seconds. Inputs that it finds stay in the
# build's corpus, and one that fails is saved beside that.
# usage: fuzz.sh BUILD SECONDS PYTHON_WITH_NUMPY
set -euo pipefail
export seconds=$2
"$3" -B "$(dirname "${BASH_SOURCE[0]}")/../test/fuzz/seeds.py" "$1/corpus"
cd "$1"

fuzz() {
  local status=0
  "bin/fuzz-$1" "corpus/$1" -max_total_time="$seconds" -timeout=10 -max_len=32768 \
    -artifact_prefix="$1-" 2>"$1.log" || status=$?
  echo "$1: $(tail -n 1 "$1.log")"
  ((status == 0)) || { echo "$1 failed; see $PWD/$1.log" && false; }
}
export -f fuzz

ls corpus | xargs -P "$(nproc)" -n 1 bash -c 'fuzz "$1"' fuzz
