#!/usr/bin/env bash
# Runs a command beside a one-node cluster that holds build.sh's images, with KUBECONFIG set, and removes the cluster.
#
# Usage: run.sh COMMAND [ARGUMENT]...        `run.sh bash` is a way to look around.
set -euo pipefail
# shellcheck source=e2e/node/lib.sh
source "$(dirname "$0")/lib.sh"

# Cgroups are all that outlives the sandbox. The list is a file so that the next run can clean up after a killed one.
readonly CGROUPS=$NODE_CACHE/cgroups

make_cgroups() {
  local name=lockstep-node-$$ controllers path cgroup
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    # In version 2 a cgroup that has processes, as ours does, cannot pass controllers to a child.
    echo "/sys/fs/cgroup/$name"
  else
    while IFS=: read -r _ controllers path; do
      [[ -z $controllers ]] || echo "/sys/fs/cgroup/${controllers#name=}${path%/}/$name"
    done </proc/self/cgroup
  fi >"$CGROUPS"
  while read -r cgroup; do
    mkdir "$cgroup"
    if [[ -e $cgroup/cpuset.effective_cpus ]]; then
      cat "$cgroup/../cpuset.cpus" >"$cgroup/cpuset.cpus"
      cat "$cgroup/../cpuset.mems" >"$cgroup/cpuset.mems"
    fi
  done <"$CGROUPS"
}

remove_cgroups() {
  [[ -e $CGROUPS ]] || return 0
  local cgroup deadline=$((SECONDS + 60))
  while read -r cgroup; do
    # A cgroup is busy until the last of its killed processes has gone.
    while [[ -d $cgroup ]] && ! find "$cgroup" -depth -type d -exec rmdir {} + 2>/dev/null; do
      ((SECONDS < deadline)) || fail "cannot remove the cgroup $cgroup"
      sleep 0.1
    done
  done <"$CGROUPS"
  rm "$CGROUPS"
}

start_in_cgroups() {
  local cgroup
  while read -r cgroup; do
    echo "$BASHPID" >"$cgroup/cgroup.procs"
  done <"$CGROUPS"
  exec "$@"
}

(($# > 0)) || fail "usage: $0 COMMAND [ARGUMENT]..."
claim_cache
[[ -e $NODE_CACHE/images/lockstep.tar ]] || fail "the node has no images: run $NODE_DIR/build.sh"

remove_cgroups
trap remove_cgroups EXIT
make_cgroups
rm -rf "$NODE_CACHE/logs"
mkdir "$NODE_CACHE/logs"
step "Starting the node; its logs and its pods' are in $NODE_CACHE/logs"
supervise start_in_cgroups "$NODE_DIR/sandbox.sh" "$NODE_DIR/cluster.sh" "$@"
