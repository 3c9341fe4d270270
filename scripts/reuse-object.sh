#!/usr/bin/env bash
# Stands before a compiler, and takes the object from another build of the same sources.
# usage: reuse-object.sh BUILD COMPILER ARGUMENT...
set -euo pipefail
readonly build=$1 command=("${@:2}")
while (($#)); do
  case $1 in
  -o) object=$2 ;;
  -MF) dependencies=$2 ;;
  esac
  shift
done
# The extension is compiled anew, as only the wheel's is sure to have Python's stable ABI.
[[ -e $build/$object && $object != python/* ]] || exec "${command[@]}"
cp "$build/$object" "$object"
echo "$object: ${build// /\\ }/$object" >"$dependencies"
