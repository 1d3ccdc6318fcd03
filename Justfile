# List the recipes.
default:
    @just --list

# Run the manager on the built-in fabric.
run *args:
    go run ./cli/fabricctl serve --sim {{args}}

# Run every test, and fetch what they need.
test *args:
    e2e/test.sh {{args}}

# Try the manager on Linux's own InfiniBand stack and soft RoCE, in QEMU. It takes -rounds N, -runs N, -run PATTERN and -v.
test-kernel *args:
    e2e/kernel/run.sh {{args}}

# gofmt, go vet and staticcheck; shellcheck; clang-format and gcc's analyser; Biome and tsc, which need Node.
lint:
    e2e/lint.sh

# Format the code.
fmt:
    gofmt -w .
    PATH=$(e2e/fetch.sh linters)/usr/bin:$PATH clang-format -i $(find e2e hwbridge -name '*.[ch]')
    cd cli/internal/web && npm ci --silent --no-audit && npx --no biome check --write

# Bundle the console after a change to its source.
console:
    go test ./cli/internal/web -update

# Build ./fabricctl.
build:
    CGO_ENABLED=0 go build ./cli/fabricctl

# Build archives and Debian and RPM packages in dist/, and try this machine's.
packages *version:
    cli/packaging/build.sh {{version}}
    cli/packaging/try.sh

# Measure beside OpenSM in ibsim. An argument picks cases by name.
bench *args:
    go run ./e2e/bench {{args}}

# What CI runs.
ci:
    .ci/run

# Throw many seeded failures at the bridge and the router, on all cores.
soak seeds="10000" first="0":
    go test ./e2e/simulation -run TestSeeds -v -timeout 0 -seeds {{seeds}} -first-seed {{first}}

# Kill a manager in ibsim again and again.
kills times="200" hosts="36":
    go test ./e2e -run TestKillsLoseNothing -v -timeout 0 -kills {{times}} -hosts {{hosts}}

# Change a fabric in ibsim again and again, and fail if the server's memory grows.
churn time="1h" hosts="36" pace="100ms":
    go test ./e2e -run '^$' -bench Churn -benchtime 1x -v -timeout 0 -churn {{time}} -hosts {{hosts}} -pace {{pace}}

# Fuzz each parser and decoder for so long.
fuzz time="30s":
    e2e/fuzz.sh {{time}}
