#!/usr/bin/env bash
# Usage: run.sh [-rounds N] [-runs N] [-run PATTERN] [-v]
# Boots Debian's kernel in QEMU, and runs scenarios/ against its RDMA stack. With FABRICCTL set, it tries that
# binary and not this source. It needs apt, Go, gcc, make and xz on x86-64, but no root or KVM.
# The guest has no network.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$here"

kernel=$(../fetch.sh kernel)
PATH=$(../fetch.sh qemu)/usr/bin:$PATH:/usr/sbin
libraries=$kernel/usr/lib/x86_64-linux-gnu
for tools in ibsim opensm; do
  folder=$(../fetch.sh $tools)
  PATH=$folder/usr/bin:$folder/usr/sbin:$PATH
  libraries+=:$folder/usr/lib/x86_64-linux-gnu
done
verbs=$(../fetch.sh verbs)/own
PATH=$verbs/usr/bin:$PATH
libraries+=:$verbs/usr/lib/x86_64-linux-gnu:$verbs/lib/x86_64-linux-gnu
image=$(echo "$kernel"/boot/vmlinuz-*)
version=${image##*/vmlinuz-}
busybox=$(find "$kernel" -type f -path '*/bin/busybox')

# What the guest has. The modules are loaded in this order.
programs=(opensm osmtest saquery sminfo smpquery rdma ib_write_bw ibv_rc_pingpong rping)
modules=(ib_core ib_umad ib_cm ib_ipoib)
roce_modules=(veth crc32_generic udp_tunnel ip6_udp_tunnel ib_uverbs rdma_rxe configfs iw_cm rdma_cm rdma_ucm)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
guest=$work/guest
mkdir -p "$guest"/{bin,dev,etc/libibverbs.d,lib,lib64,modules,proc,roce-modules,sys,tmp,usr/bin}

# copy_modules FOLDER MODULE...
copy_modules() {
  local module order=10
  for module in "${@:2}"; do
    find "$kernel" -name "$module.ko*" -exec xz -dcf {} + >"$guest/$1/$order-$module"
    order=$((order + 1))
  done
}

add_modules() {
  copy_modules modules "${modules[@]}"
  copy_modules roce-modules "${roce_modules[@]}"
  cp -r simhca "$work"
  # The headers' own Makefile expects them to be installed, so name both of their halves.
  LD_LIBRARY_PATH=$libraries make -s -j2 -C "$kernel"/usr/src/linux-headers-*-common \
    O="$kernel/usr/src/linux-headers-$version" M="$work/simhca" W=1 CONFIG_DEBUG_INFO_BTF_MODULES= modules
  cp "$work/simhca/simhca.ko" "$guest/modules/99-simhca"
}

add_programs() {
  local program
  CGO_ENABLED=0 go build -o "$guest/usr/bin/scenarios" .
  if [[ -n ${FABRICCTL-} ]]; then
    cp "$FABRICCTL" "$guest/usr/bin/fabricctl"
  else
    CGO_ENABLED=0 go build -o "$guest/usr/bin" ../../cli/fabricctl
  fi
  "$guest/usr/bin/fabricctl" roce library --output "$guest/usr/bin/libfabricctl-roce.so" >/dev/null
  for program in "${programs[@]}"; do
    cp "$(type -P "$program")" "$guest/usr/bin"
  done
  gcc -O2 -Wall -Wextra -Werror -isystem "$verbs/usr/include" -pthread -o "$guest/usr/bin/dlverbs" dlverbs/dlverbs.c
  cp "$verbs"/usr/lib/x86_64-linux-gnu/libibverbs/librxe-*.so "$guest/lib"
  cp "$verbs/etc/libibverbs.d/rxe.driver" "$guest/etc/libibverbs.d"
  # ldd fails for a program that is static. libgcc_s is loaded late, when a thread of OpenSM's ends.
  { LD_LIBRARY_PATH=$libraries ldd "$guest"/usr/bin/* 2>/dev/null || true; } |
    awk '$2 == "=>" { print $3 }' | sort -u | xargs cp -t "$guest/lib" "$(gcc -print-file-name=libgcc_s.so.1)"
  cp /lib64/ld-linux-x86-64.so.2 "$guest/lib64"
  cp "$busybox" "$guest/bin"
}

add_modules
add_programs
cp -r init scenarios "$guest"
for argument; do printf '%s\0' "$argument"; done >"$guest/arguments"
(cd "$guest" && find . | "$busybox" cpio -o -H newc >"$work/initrd" 2>/dev/null)

# A warning or an oops in the kernel ends the guest, and so fails the run. The rest spares the emulator: it is slow at
# clearing pages, and translates a library again at each new address.
options='panic=-1 oops=panic panic_on_warn=1 mitigations=off init_on_alloc=0 transparent_hugepage=never norandmaps'
qemu-system-x86_64 -accel tcg -cpu qemu64 -smp 2 -m 1536 -nodefaults -nic none -display none -no-reboot \
  -serial stdio -serial "file:$work/status" -kernel "$image" -initrd "$work/initrd" \
  -append "console=ttyS0 quiet debugfs=off $options" </dev/null
[[ $(tr -d '\r' <"$work/status") == 0 ]]
