#!/usr/bin/env bash
# Usage: fetch.sh ibsim|opensm|ibutils|browser|promtool|linters|qemu|kernel|verbs|cross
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
ibutils)
  programs=(ibdmchk)
  packages=(ibutils libibdm1)
  ;;
browser)
  programs=(chromium)
  packages=(chromium chromium-common fonts-dejavu-core)
  ;;
promtool)
  programs=(promtool)
  packages=('?exact-name(prometheus)' '?exact-name(promtool)') # later releases give it a package of its own
  ;;
linters)
  programs=(shellcheck clang-format)
  packages=(shellcheck clang-format)
  ;;
qemu)
  programs=(qemu-system-x86_64)
  packages=(qemu-system-x86 qemu-system-common qemu-system-data seabios)
  ;;
kernel)
  programs=() # these are for a guest, so the machine's own will not do
  packages=(linux-image-amd64 linux-headers-amd64 busybox-static libelf1)
  ;;
verbs)
  programs=() # for the guest too
  packages=(perftest rdmacm-utils ibverbs-utils ibverbs-providers libibverbs1 libibverbs-dev librdmacm1 iproute2)
  ;;
cross) # gcc for the other architecture of the packages
  [[ $(uname -m) == x86_64 ]] && other=(aarch64 arm64) || other=(x86_64 amd64)
  programs=("${other[0]}-linux-gnu-gcc")
  packages=("gcc-${other[0]/_/-}-linux-gnu" "libc6-dev-${other[1]}-cross")
  ;;
*) echo "usage: $0 ibsim|opensm|ibutils|browser|promtool|linters|qemu|kernel|verbs|cross" >&2 && exit 2 ;;
esac

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fabricctl
root=$cache/$1
if [[ -d $root ]] || PATH=$PATH:/usr/sbin type -P "${programs[@]:-}" >/dev/null; then
  echo "$root" && exit
fi
if ! type -P apt-get dpkg >/dev/null; then
  echo "$0: without Debian's apt, install these yourself: ${programs[*]:-${packages[*]}}" >&2 && exit 1
fi

echo "unpacking ${packages[*]} into $root" >&2
mkdir -p "$cache"
work=$(mktemp -d "$cache/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial archives/partial root/usr/bin
options=(-o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
apt=(apt-get -qq "${options[@]}" -o Debug::NoLocking=1)
"${apt[@]}" update >&2 || true # one source that is down need not be the one with our packages

needed_by() { apt-cache "${options[@]}" depends "$@" | sed -n 's/^ *Depends: //p'; }

# Unpacks the packages, and nothing that they depend on.
unpack() {
  "${apt[@]}" download "$@" >&2
  for package in *.deb; do dpkg -x "$package" root; done
}

# Unpacks the packages with whatever libraries this machine lacks, kept apart so that only the programs see them.
unpack_apart() {
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "$@" >&2
  for package in archives/*.deb; do dpkg -x "$package" root/own; done
}

# wrap NAME PROGRAM [VARIABLE=VALUE...] writes the script that runs a program which was unpacked apart.
wrap() {
  local libraries
  libraries=$(cd root/own && find . -name 'lib*.so*' -printf "\$own/%h\n" | sort -u | paste -sd:)
  cat >"root/usr/bin/$1" <<END
#!/usr/bin/env bash
own=\$(dirname "\$0")/../../own
LD_LIBRARY_PATH=$libraries ${*:3} exec "\$own/$2" "\$@"
END
  chmod +x "root/usr/bin/$1"
}

case $1 in
ibsim)
  unpack "${packages[@]}"
  sed -i "s|^sim_so=\(.*\)|sim_so='$root\1'|" root/usr/bin/ibsim-run
  ;;
opensm | ibutils | promtool) unpack "${packages[@]}" ;;
browser)
  unpack_apart "${packages[@]}"
  fonts="<dir>$root/own/usr/share/fonts</dir><cachedir>$root/fonts</cachedir>"
  echo "<fontconfig>$fonts</fontconfig>" >root/own/fonts.conf
  wrap chromium usr/lib/chromium/chromium "FONTCONFIG_FILE=\$own/fonts.conf"
  ;;
linters)
  mapfile -t versioned < <(needed_by clang-format | grep '^clang-format-')
  unpack_apart "${packages[@]}" "${versioned[@]}"
  wrap shellcheck usr/bin/shellcheck
  wrap clang-format usr/bin/clang-format
  ;;
qemu)
  unpack_apart "${packages[@]}"
  wrap qemu-system-x86_64 usr/bin/qemu-system-x86_64
  ;;
kernel)
  # The two kernel packages are empty. They name the current image and headers, which name the build tools.
  mapfile -t current < <(needed_by linux-image-amd64 linux-headers-amd64)
  mapfile -t tools < <(needed_by "${current[@]}" | grep -E '^linux-(headers|kbuild)-')
  unpack "${packages[@]}" "${current[@]}" "${tools[@]}"
  ;;
verbs) unpack_apart "${packages[@]}" ;;
cross)
  unpack_apart "${packages[@]}"
  wrap "${programs[0]}" "usr/bin/${programs[0]}"
  sed -i "s/\"\$@\"/--sysroot=\"\$own\" &/" "root/usr/bin/${programs[0]}"
  ;;
esac
mv -T root "$root" || [[ -d $root ]]
echo "$root"
