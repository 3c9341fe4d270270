#!/usr/bin/env bash
# Installs a wheel or a git URL into a new environment outside the checkout, and
# runs the package's tests there. NumPy and the build tools are PYTHON's.
# usage: try-package.sh PYTHON WHEEL_OR_URL
set -euo pipefail
tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../test/python")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$1" -m venv --system-site-packages --without-pip "$work"
"$work/bin/python" -m pip install --quiet --no-build-isolation --no-index "$2"
cd "$work"
bin/python -I -B -m unittest discover -s "$tests"
