#!/usr/bin/env bash
# Runs every test, and fetches what they need. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

e2e/fetch.sh ibsim >/dev/null
e2e/fetch.sh opensm >/dev/null
e2e/fetch.sh ibutils >/dev/null
e2e/fetch.sh browser >/dev/null
e2e/fetch.sh promtool >/dev/null
e2e/fetch.sh verbs >/dev/null

race=(-race)
if [[ $(go env CGO_ENABLED) != 1 && -z ${CI-} ]]; then
  echo "no C compiler, so the tests run WITHOUT the race detector" >&2
  race=()
fi
if ((EUID != 0)); then # go test hides what a package that passes says
  echo "not root, so the RoCE tests in network namespaces are SKIPPED" >&2
fi
# The cache cannot see that e2e depends on the binary that it builds.
go test "${race[@]}" -count 1 -timeout 18m "$@" ./...
