#!/usr/bin/env bash
# Unpacks Debian's packages into the cache. The machine's own packages and package lists stay as they are.
#
#   host/     what the node needs and this machine lacks; sandbox.sh lays it over /usr and /etc
#   builder/  a whole C toolchain, from which images.sh makes the builder image
set -euo pipefail
# shellcheck source=e2e/node/lib.sh
source "$(dirname "$0")/lib.sh"

readonly HOST=(buildah busybox-static containerd containernetworking-plugins iproute2 iptables openssl runc)
readonly BUILDER=(coreutils dash findutils gcc libc6-dev)

# What is missing depends on what is installed, so a change to either starts afresh.
command -v apt-get >/dev/null || fail "the node is made of Debian's packages, and apt-get is missing; try 'make e2e-kind'"
stamp=$(cat "$0" /var/lib/dpkg/status | sha256sum)
[[ $(cat "$NODE_CACHE/packages.stamp" 2>/dev/null) != "$stamp" ]] || exit 0

step "Unpacking Debian's packages"
mkdir -p "$NODE_CACHE"
work=$(mktemp -d "$NODE_CACHE/apt.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial"

private_apt() {
  apt-get -qq -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o Debug::NoLocking=true \
    -o APT::Sandbox::User=root "$@"
}

# unpack NAME STATUS PACKAGE...: the packages, and those of their dependencies that dpkg's STATUS file does not list.
unpack() {
  local root=$NODE_CACHE/$1 archives=$work/$1 status=$2 directory package
  mkdir -p "$archives/partial"
  private_apt -o "Dir::Cache::archives=$archives" -o "Dir::State::status=$status" \
    install --yes --download-only --reinstall --no-install-recommends "${@:3}"
  rm -rf "$root"
  for directory in bin lib lib64 sbin; do
    mkdir -p "$root/usr/$directory"
    ln -s "usr/$directory" "$root/$directory"
  done
  for package in "$archives"/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --directory "$root"
  done
}

rm -f "$NODE_CACHE/packages.stamp"
# One unreachable third-party source must not stop us. If Debian's own is unreachable, the download says so.
private_apt update || true
unpack host /var/lib/dpkg/status "${HOST[@]}"
unpack builder /dev/null "${BUILDER[@]}"

# The links that the packages' installation scripts would have made.
for tool in ip{,6}tables{,-save,-restore}; do
  ln -sf xtables-nft-multi "$NODE_CACHE/host/usr/sbin/$tool"
done
ln -s gcc "$NODE_CACHE/builder/usr/bin/cc"
echo "$stamp" >"$NODE_CACHE/packages.stamp"
