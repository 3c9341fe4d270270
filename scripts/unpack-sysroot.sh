#!/usr/bin/env bash
# usage: unpack-sysroot.sh FOLDER PACKAGE...
#
# Unpacks Debian's arm64 packages, and all that they depend on, into FOLDER.
# apt keeps its state in a folder of its own, so this needs no root, and the
# machine's architectures stay as they are.
set -euo pipefail

readonly sysroot=$1
shift
[[ $(cat "$sysroot/packages" 2>/dev/null) != "$*" ]] || exit 0
echo "unpacking from Debian, for arm64: $*" >&2

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
# As root, apt downloads as another user.
chmod a+rx "$state"
mkdir -p "$state"/{lists,archives}/partial
touch "$state/status"
options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
  -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")
apt-get "${options[@]}" update
apt-get "${options[@]}" install -y --download-only --no-install-recommends "$@" >/dev/null

mkdir -p "$sysroot"
for package in "$state"/archives/*.deb; do
  dpkg-deb --extract "$package" "$sysroot"
done
# An absolute link would lead out, to this machine's own files.
find "$sysroot" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$sysroot$(readlink "$link")" "$link"
done
echo "$*" >"$sysroot/packages"
