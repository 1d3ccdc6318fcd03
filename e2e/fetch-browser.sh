#!/usr/bin/env bash
# Makes sure that chromium can be run, and prints the folder to add to PATH for that.
# If it is not installed, Debian's packages are unpacked into a cache, which needs no root.
set -euo pipefail

if found=$(type -P chromium); then
  dirname "$found" && exit
fi
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fabricctl
root=$cache/browser
if [[ -d $root ]]; then
  echo "$root/launcher" && exit
fi
if ! type -P apt-get dpkg >/dev/null; then
  echo "$0: without Debian's apt, install chromium yourself" >&2 && exit 1
fi

echo "unpacking chromium, and what it needs that is not installed, into $root" >&2
mkdir -p "$cache"
work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial archives/partial root/launcher
apt=(apt-get -qq -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
"${apt[@]}" update >&2 || true # one source that is down need not be the one with our packages
"${apt[@]}" install --download-only --reinstall --no-install-recommends chromium chromium-common fonts-dejavu-core >&2
for package in archives/*.deb; do dpkg -x "$package" root; done

# Debian's own launcher expects to be installed.
echo "<fontconfig><dir>$root/usr/share/fonts</dir><cachedir>$root/fonts</cachedir></fontconfig>" >root/fonts.conf
cat >root/launcher/chromium <<'END'
#!/usr/bin/env bash
root=$(dirname "$0")/..
libraries=$(printf '%s:' "$root"/{usr/,}lib/*-linux-*{,/pulseaudio})
LD_LIBRARY_PATH=$libraries$root/usr/lib/chromium FONTCONFIG_FILE=$root/fonts.conf exec "$root/usr/lib/chromium/chromium" "$@"
END
chmod +x root/launcher/chromium
mv -T root "$root" || [[ -d $root ]]
echo "$root/launcher"
