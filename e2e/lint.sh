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
find e2e hwbridge -name '*.[ch]' -print0 | xargs -0 clang-format --dry-run --Werror
for file in hwbridge/ethernet/preload/c/*.c; do
  gcc -std=gnu11 -O2 -fanalyzer -Wall -Wextra -Wshadow -Wformat=2 -Werror -c -o /dev/null "$file"
done

# Only this needs Node.
(cd cli/internal/web && npm ci --silent --no-audit && npx --no biome ci --error-on-warnings && npx --no tsc)

go vet ./...
go tool staticcheck ./...
