#!/usr/bin/env bash
# Usage: fetch.sh ibsim|opensm|browser
# Makes sure that a set of programs can be run, and prints the folder into which Debian's packages were
# unpacked for that. Nothing is installed, so this needs no root, and OpenSM's service never starts.
set -euo pipefail

case ${1-} in
ibsim)
  programs=(ibsim ibsim-run ibnetdiscover dump_fts)
  packages=(ibsim-utils libumad2sim0 infiniband-diags libibumad3 libibmad5 libibnetdisc5)
  ;;
opensm)
  programs=(opensm)
  packages=(opensm libopensm9 libosmcomp5 libosmvendor5 libwrap0)
  ;;
browser)
  programs=(chromium)
  packages=(chromium chromium-common fonts-dejavu-core)
  ;;
*) echo "usage: $0 ibsim|opensm|browser" >&2 && exit 2 ;;
esac

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fabricctl
root=$cache/$1
if [[ -d $root ]] || PATH=$PATH:/usr/sbin type -P "${programs[@]}" >/dev/null; then
  echo "$root" && exit
fi
if ! type -P apt-get dpkg >/dev/null; then
  echo "$0: without Debian's apt, install these programs yourself: ${programs[*]}" >&2 && exit 1
fi

echo "unpacking ${packages[*]} into $root" >&2
mkdir -p "$cache"
work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial archives/partial root/usr/bin
apt=(apt-get -qq -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
"${apt[@]}" update >&2 || true # one source that is down need not be the one with our packages

if [[ $1 == browser ]]; then
  # With whatever libraries this machine lacks, kept apart so that only the browser sees them.
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "${packages[@]}" >&2
  for package in archives/*.deb; do dpkg -x "$package" root/own; done
  echo "<fontconfig><dir>$root/own/usr/share/fonts</dir><cachedir>$root/fonts</cachedir></fontconfig>" >root/own/fonts.conf
  cat >root/usr/bin/chromium <<'END'
#!/usr/bin/env bash
own=$(dirname "$0")/../../own
libraries=$(printf '%s:' "$own"/{usr/,}lib/*-linux-*{,/pulseaudio})
LD_LIBRARY_PATH=$libraries$own/usr/lib/chromium FONTCONFIG_FILE=$own/fonts.conf exec "$own/usr/lib/chromium/chromium" "$@"
END
  chmod +x root/usr/bin/chromium
else
  "${apt[@]}" download "${packages[@]}" >&2
  for package in *.deb; do dpkg -x "$package" root; done
fi
if [[ $1 == ibsim ]]; then
  sed -i "s|^sim_so=\(.*\)|sim_so='$root\1'|" root/usr/bin/ibsim-run
fi
mv -T root "$root" || [[ -d $root ]]
echo "$root"
