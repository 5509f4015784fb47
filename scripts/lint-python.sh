#!/usr/bin/env bash
# Runs ruff and mypy on the tracked Python files. With none, neither is installed.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t files < <(git ls-files '*.py')
((${#files[@]})) || exit 0

scripts/setup.sh ruff mypy
.build/bin/ruff check --cache-dir .build/ruff "${files[@]}"
.build/bin/ruff format --cache-dir .build/ruff --check "${files[@]}"
.build/bin/mypy --cache-dir .build/mypy --strict --ignore-missing-imports "${files[@]}"
