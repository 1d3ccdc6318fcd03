#!/usr/bin/env bash
# Checks the format, the types and the style of all code, tests too: Go, shell, C and TypeScript.
set -euo pipefail
cd "$(dirname "$0")/.."

unformatted=$(gofmt -l .)
if [[ -n $unformatted ]]; then
  printf 'run gofmt -w on:\n%s\n' "$unformatted" >&2
  exit 1
fi

PATH=$(e2e/fetch.sh linters)/usr/bin:$PATH
grep -rlIZE -m1 --exclude-dir={.git,dist,testdata,node_modules} --exclude='*.go' '^#!.*sh$' . | xargs -0 shellcheck
clang-format --dry-run --Werror e2e/kernel/simhca/*.[ch]

# Only this needs Node.
(cd cli/internal/web && npm ci --silent --no-audit && npx --no biome ci --error-on-warnings && npx --no tsc)

go vet ./...
go tool staticcheck ./...
