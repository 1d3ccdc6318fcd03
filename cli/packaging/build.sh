#!/usr/bin/env bash
# Usage: [ARCHES="amd64 arm64"] [OUT=dist] build.sh [VERSION]
# Builds an archive, a Debian package and an RPM for each architecture. It needs Go, GNU tar, and gcc for the library
# that RoCE jobs preload. The program itself has no C: libibumad is loaded when a port is opened.
set -euo pipefail
umask 022
out=$(realpath -m "${OUT:-$(dirname "$0")/../../dist}")
cd "$(dirname "$0")/../.."

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0 # by version, so that it stays out of go.mod

untagged() { git log -1 --format=0.0.0-%cd.g%h --date=format:%Y%m%d%H%M 2>/dev/null || echo 0.0.0; }
VERSION=${1:-$(git describe --tags --exact-match 2>/dev/null || untagged)}
VERSION=${VERSION#v}
if [[ ! $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
  echo "$0: '$VERSION' is not a version such as 1.2.0 or 1.2.0-rc1" >&2 && exit 2
fi
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export VERSION SOURCE_DATE_EPOCH CGO_ENABLED=0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
GOBIN=$work go install -trimpath "$nfpm"

# The archive is this folder, and nfpm.yaml says where the packages put each part of it.
stage=$work/stage
mkdir -p "$out" "$stage/completion"
cp -r README.md LICENSE docs cli/packaging/{*.{service,example},alerts.yaml,dashboard.json} "$stage"
go build -trimpath -o "$work" ./cli/fabricctl
fabricctl=("$work/fabricctl" --config /dev/null)
for shell in bash zsh fish; do
  "${fabricctl[@]}" completion $shell >"$stage/completion/fabricctl.$shell"
done

# compiler ARCH prints the C compiler for an architecture.
compiler() {
  local -A names=([amd64]=x86_64-linux-gnu-gcc [arm64]=aarch64-linux-gnu-gcc)
  if [[ $1 == "$(go env GOHOSTARCH)" ]]; then
    echo gcc
  else
    PATH=$(e2e/fetch.sh cross)/usr/bin:$PATH type -P "${names[$1]}"
  fi
}

recipe=$PWD/cli/packaging/nfpm.yaml
rm -f "$out"/fabricctl[-_]*.{tar.gz,deb,rpm}
for arch in ${ARCHES:-amd64 arm64}; do
  GOOS=linux GOARCH=$arch go build -trimpath -o "$stage/fabricctl" \
    -ldflags "-s -X github.com/fabricctl/fabricctl/cli.packagedVersion=$VERSION" ./cli/fabricctl
  cc=$(compiler "$arch")
  CC=$cc "${fabricctl[@]}" roce library --output "$stage/libfabricctl-roce.so" >/dev/null
  name=fabricctl-$VERSION-linux-$arch
  tar -C "$work" -czf "$out/$name.tar.gz" --transform "s/^stage/$name/" \
    --sort=name --owner=0 --group=0 --numeric-owner --mtime "@$SOURCE_DATE_EPOCH" stage
  for format in deb rpm; do
    (cd "$stage" && ARCH=$arch "$work/nfpm" package --config "$recipe" --packager $format --target "$out") >&2
  done
done
cd "$out"
sha256sum fabricctl[-_]*.{tar.gz,deb,rpm} | tee SHA256SUMS
