# Sources are relative to the folder that build.sh stages. There are no scripts, so installing starts nothing.
name: fabricctl
version: ${VERSION}
arch: ${ARCH}
section: net
priority: optional
maintainer: The fabricctl authors
homepage: https://github.com/fabricctl/fabricctl
license: Apache-2.0
description: |-
  Event-sourced InfiniBand subnet manager
  It repairs routes after a failure, proves every table free of deadlock before
  it is sent, and can show the fabric as it was at any moment.

# Only --umad needs libibumad.
overrides:
  deb:
    depends: [libc6]
    recommends: [libibumad3]
  rpm:
    depends: [glibc]
    recommends: [libibumad]

contents:
  - {src: fabricctl, dst: /usr/bin/fabricctl}
  - {src: fabricctl.service, dst: /usr/lib/systemd/system/fabricctl.service}
  - {src: fabricctl-roce-host.service, dst: /usr/lib/systemd/system/fabricctl-roce-host.service}
  - {src: fabricctl-roce-tables.service, dst: /usr/lib/systemd/system/fabricctl-roce-tables.service}
  - {dst: /usr/lib/fabricctl, type: dir}
  - {src: libfabricctl-roce.so, dst: /usr/lib/fabricctl/libfabricctl-roce.so}
  - {dst: /etc/fabricctl, type: dir}
  - {src: fabricctl.toml.example, dst: /etc/fabricctl/fabricctl.toml.example, type: config}
  - {src: completion/fabricctl.bash, dst: /usr/share/bash-completion/completions/fabricctl}
  - {src: completion/fabricctl.fish, dst: /usr/share/fish/vendor_completions.d/fabricctl.fish}
  - {dst: /usr/share/fabricctl, type: dir}
  - {src: alerts.yaml, dst: /usr/share/fabricctl/alerts.yaml}
  - {src: dashboard.json, dst: /usr/share/fabricctl/dashboard.json}
  - {dst: /usr/share/doc/fabricctl, type: dir}
  - {src: README.md, dst: /usr/share/doc/fabricctl/README.md}
  - {src: docs, dst: /usr/share/doc/fabricctl/docs, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/fabricctl/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/fabricctl/LICENSE, type: license, packager: rpm}
