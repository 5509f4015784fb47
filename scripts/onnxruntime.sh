#!/usr/bin/env bash
# Usage: scripts/onnxruntime.sh DIR
#
# Puts ONNX Runtime's library and licence into DIR, unless they are there. The
# library comes from its makers' npm package, and is kept in the user's cache.
# GOARCH picks another architecture than this machine's.
set -euo pipefail

version=1.24.3
library=libonnxruntime.so.1

die() {
	echo "onnxruntime: $1" >&2
	echo "hint: $2" >&2
	exit 1
}

(($# == 1)) || die "expected one folder" "run $0 bin"
dir=$1

case ${GOARCH:-$(uname -m)} in
amd64 | x86_64) arch=x64 sum=92ba8e44d31b80a34f5e805076a044122c3be1fffe0d88ed790de7267b0b2682 ;;
arm64 | aarch64) arch=arm64 sum=33032cb5b91c12edbf028d7c69fa40a31848d66c0095448758af237d5e0b07db ;;
*) die "there is no build for ${GOARCH:-$(uname -m)}" "build ONNX Runtime $version, and name it in the setting swipe.runtime" ;;
esac

is_pinned() { [[ -f $1 && $(sha256sum <"$1") == "$sum  -" ]]; }

# place copies standard input to a file in one step, as a running plugin may have it mapped.
place() {
	mkdir -p "$(dirname "$1")"
	cat >"$1.$$"
	mv "$1.$$" "$1"
}

is_pinned "$dir/$library" && [[ -s $dir/LICENSE.onnxruntime ]] && exit 0

cached=${XDG_CACHE_HOME:-$HOME/.cache}/tacit/onnxruntime-$version-$arch/$library
if ! is_pinned "$cached"; then
	command -v npm >/dev/null || die "npm is missing" "install npm, which fetches ONNX Runtime"
	echo "onnxruntime: fetching $version (86 MB) with npm" >&2
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	(cd "$work" && npm pack --loglevel=error "onnxruntime-node@$version" >/dev/null) ||
		die "npm could not fetch onnxruntime-node@$version" "check npm's access to its registry, then try again"
	tar -xzOf "$work"/*.tgz "package/bin/napi-v6/linux/$arch/$library" >"$work/$library"
	is_pinned "$work/$library" ||
		die "the library in onnxruntime-node@$version does not have the pinned checksum" "do not use it; check which registry npm is set to"
	place "$cached" <"$work/$library"
fi
place "$dir/$library" <"$cached"

# The package declares this licence, but does not hold its text.
place "$dir/LICENSE.onnxruntime" <<'END'
MIT License

Copyright (c) Microsoft Corporation

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
END
