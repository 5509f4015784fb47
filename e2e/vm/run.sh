#!/usr/bin/env bash
# Usage: e2e/vm/run.sh DATA DEB
#
# Boots Debian under qemu, with no network, and runs this folder's test in it.
set -euo pipefail

die() {
	echo "test-vm: $1" >&2
	echo "hint: $2" >&2
	exit 1
}

recordings=$1/balabit deb=$2 guest=.build/vm
[[ -d $recordings ]] || die "$recordings is missing" "name the folder of the recordings in DATA"
[[ $(uname -m) == x86_64 ]] || die "the guest is amd64, and this machine is not" "run this on amd64"
if ! cmp -s e2e/vm/image.sh "$guest/recipe"; then
	((EUID == 0)) || die "building the guest needs root" "run sudo e2e/vm/image.sh $guest once"
	echo "test-vm: building the guest in $guest" >&2
	e2e/vm/image.sh "$guest"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/payload"/{owner,stranger}
cp "$deb" "$work/payload/tacit.deb"
cp "$recordings"/user15/work-* "$work/payload/owner/"
cp "$recordings"/user21/work-* "$work/payload/stranger/"
go test -c -o "$work/payload/test" ./e2e/vm
printf '#!/bin/sh\nexec ./test -test.v\n' >"$work/payload/run"
chmod +x "$work/payload/run"
(cd "$work" && find payload | cpio --quiet -o -H newc -R 0:0) | cat "$guest/root.cpio" - >"$work/initrd"

# The guest's clock counts instructions and skips idle time. So an hour's work replays
# in minutes, with its timing intact however busy this machine is. A disk would spoil
# that, as waiting for one looks idle.
timeout --foreground 1h qemu-system-x86_64 -nodefaults -display none -no-reboot -m 2G -cpu Nehalem -icount shift=0,sleep=off \
	-kernel "$guest/kernel" -initrd "$work/initrd" -append "rdinit=/sbin/init console=ttyS0 mitigations=off tacit.test" \
	-serial "file:$work/console" -serial stdio </dev/null | sed -u 's/\r$//' | tee "$work/output"

grep -q '^--- PASS' "$work/output" && exit
[[ -s $work/output ]] || tail -n 40 "$work/console"
exit 1
