#!/usr/bin/env bash
# Runs every fuzz target, each for the time given.
set -euo pipefail
cd "$(dirname "$0")/.."

grep -rEo --include '*_test.go' '^func Fuzz\w+' . | sort | while IFS=: read -r file target; do
  echo "${target#func }"
  go test "$(dirname "$file")" -run '^$' -fuzz "^${target#func }\$" -fuzztime "${1:-30s}" </dev/null
done
