#!/usr/bin/env bash
# Usage: scripts/fuzz.sh DURATION
#
# Runs each fuzz target for DURATION. Go fuzzes one target at a time.
set -euo pipefail
cd "$(dirname "$0")/.."

for package in $(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...); do
	targets=$(go test -list '^Fuzz' "$package")
	for target in $targets; do
		[[ $target == Fuzz* ]] || continue
		echo "fuzz: $package $target"
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 1s "$package"
	done
done
