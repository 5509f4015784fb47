#!/usr/bin/env bash
# Usage: models/swipe/python.sh ARGUMENT...
#
# Runs Python in the training environment, which it installs in .build/ if need be.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
environment=${here%/models/swipe}/.build/swipe-env

if ! cmp -s "$here/environment.yml" "$environment/environment.yml"; then
	if ! command -v micromamba >/dev/null; then
		echo "swipe: micromamba is missing" >&2
		echo "hint: install micromamba, which fetches PyTorch from conda-forge" >&2
		exit 1
	fi
	echo "swipe: installing PyTorch from conda-forge into $environment" >&2
	micromamba create -q -y -p "$environment" --override-channels -c conda-forge -f "$here/environment.yml" >&2
	cp "$here/environment.yml" "$environment/"
fi
OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$here exec "$environment/bin/python" "$@"
