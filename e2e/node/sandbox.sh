#!/usr/bin/env bash
# Runs a command as the first process of new namespaces, with the unpacked packages in view and no route out.
# When it ends, or this script is killed, the kernel removes every process, mount and network device that it made.
#
# Usage: sandbox.sh COMMAND [ARGUMENT]...
set -euo pipefail
# shellcheck source=e2e/node/lib.sh
source "$(dirname "$0")/lib.sh"

if (($$ != 1)); then
  exec setpriv --pdeathsig KILL \
    unshare --net --mount --pid --uts --ipc --cgroup --mount-proc --fork --kill-child "$0" "$@"
fi

for directory in /run /var/lib /var/log; do
  mount -t tmpfs tmpfs "$directory"
done
[[ -d $REPOSITORY && -d $NODE_CACHE ]] || fail "the node hides /run, /var/lib and /var/log: move the clone and NODE_CACHE"

for directory in /usr /etc; do
  mkdir -p "/run/overlay$directory"/{changes,work}
  mount -t overlay overlay "$directory" -o "lowerdir=$NODE_CACHE/host$directory:$directory" \
    -o "upperdir=/run/overlay$directory/changes,workdir=/run/overlay$directory/work"
done

export PATH=$PATH:/usr/sbin
hostname node
rm -f /etc/hosts /etc/resolv.conf
echo "127.0.0.1 localhost node" >/etc/hosts
echo "nameserver 127.0.0.1" >/etc/resolv.conf
ip link set lo up
exec "$@"
