#!/bin/sh
# Takes Tacit out of every PAM stack. If that fails the removal stops, since a
# stack that names a missing module refuses everybody.
set -eu

# dpkg says "remove" and rpm counts the versions that will be left. Anything else is an upgrade.
case $1 in
remove | 0) ;;
*) exit 0 ;;
esac

"${TACIT_PREFIX:-/usr}/bin/tacit" pam disable --all --yes
if [ -d /run/systemd/system ]; then
	systemctl disable --now --quiet tacit-host.service tacit.service
fi
