# The .deb and the .rpm. Paths are those of the tree that packaging/release lays out.
name: ibkit
arch: ${ARCH}
version: ${VERSION}
section: net
maintainer: The ibkit project
description: |
  InfiniBand diagnostics in one static binary
  The commands of infiniband-diags and ibv_devinfo, with fabric checks,
  snapshots and monitoring. It installs beside infiniband-diags.
rpm:
  buildhost: localhost
# Only the ping-pongs need these.
overrides:
  deb: { suggests: [libibverbs1, ibverbs-providers] }
  rpm: { suggests: [libibverbs] }
contents:
  - { src: bin/ibkit, dst: /usr/bin/ibkit }
  - { src: bin/ibkit-verbs, dst: /usr/bin/ibkit-verbs }
  - { src: share/man/man8/*, dst: /usr/share/man/man8/ }
  - { src: share/doc/ibkit, dst: /usr/share/doc/ibkit, type: tree }
  - { src: share/bash-completion/completions/ibkit, dst: /usr/share/bash-completion/completions/ibkit }
  - { src: share/fish/vendor_completions.d/ibkit.fish, dst: /usr/share/fish/vendor_completions.d/ibkit.fish }
  - { src: share/zsh/site-functions/_ibkit, dst: /usr/share/zsh/vendor-completions/_ibkit, packager: deb }
  - { src: share/zsh/site-functions/_ibkit, dst: /usr/share/zsh/site-functions/_ibkit, packager: rpm }
  - { src: lib/systemd/system/*, dst: /usr/lib/systemd/system/ }
