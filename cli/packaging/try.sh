#!/usr/bin/env bash
# Usage: [OUT=dist] try.sh
# Unpacks this machine's archive and Debian package outside the checkout, and runs the README's first job with each.
# Each must also find its own library, and preload it.
set -euo pipefail
out=$(realpath "${OUT:-$(dirname "$0")/../../dist}")
arch=$(go env GOHOSTARCH)
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"

# first_job FOLDER runs the program that is there, in an empty home.
first_job() {
  local program=(env -i "HOME=$(mktemp -d -p "$work")" FABRICCTL_CONFIG=/dev/null "$1/fabricctl")
  "${program[@]}" --version
  : >log
  # Without --foreground a signal is passed on twice, and the second ends the server at once.
  timeout --foreground 60 "${program[@]}" serve --sim --listen 127.0.0.1:0 2>log &
  server=$!
  until grep -q 'SUBNET UP' log; do
    kill -0 "$server" 2>/dev/null || { cat log >&2 && server= && exit 1; }
    sleep 0.1
  done
  "${program[@]}" sim cut leaf0:5 --wait
  "${program[@]}" dump now
  "${program[@]}" verify now.topo now.lfts
  kill "$server"
  wait "$server"
  server=

  local library
  library=$("${program[@]}" roce library)
  [[ $library == "${1%/bin}"/* ]]
  "${program[@]}" roce run --socket "$work/no-bridge" -- "$(type -P grep)" -qF "$library" /proc/self/maps
}

tar -xzf "$out"/fabricctl-*-linux-"$arch".tar.gz
first_job "$work"/fabricctl-*-linux-"$arch"

if ! type -P dpkg-deb >/dev/null; then
  echo "$0: the Debian package was not tried, for lack of dpkg-deb" >&2 && exit
fi
dpkg-deb --raw-extract "$out"/fabricctl_*_"$arch".deb debian
if compgen -G 'debian/DEBIAN/p*' || [[ -e debian/etc/systemd ]]; then
  echo "$0: installing must run and enable nothing" >&2 && exit 1
fi
ls debian/usr/lib/systemd/system/fabricctl{,-roce-host,-roce-tables}.service
first_job "$work/debian/usr/bin"
