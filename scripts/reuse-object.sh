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
[[ -e $build/$object ]] || exec "${command[@]}"
cp "$build/$object" "$object"
echo "$object: ${build// /\\ }/$object" >"$dependencies"
