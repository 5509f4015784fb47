#!/bin/sh
# Profiles and factors outlast a removal. Only dpkg's purge erases them.
set -eu

if [ "$1" = purge ]; then
	rm -rf /var/lib/tacit /var/lib/tacit-host /var/backups/tacit /etc/tacit/tacit.toml
	rmdir /etc/tacit 2>/dev/null || true
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
