# shellcheck shell=bash
# What the node's scripts share.

REPOSITORY=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # used by the scripts that source this file
readonly NODE_DIR=$REPOSITORY/e2e/node
# Downloads, images, compiled dependencies and the last run's logs. It is safe to delete.
export NODE_CACHE=${NODE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/lockstep/node}

fail() {
  echo "error: $*" >&2
  exit 1
}

step() { echo "==> $*" >&2; }

# Two runs would overwrite each other's images and logs. The lock lasts until the calling script ends.
claim_cache() {
  ((EUID == 0)) || fail "the node needs root, to make namespaces and cgroups; 'make e2e-kind' does not"
  mkdir -p "$NODE_CACHE"
  exec 7>"$NODE_CACHE/lock"
  flock --nonblock 7 || fail "another run is using $NODE_CACHE: wait for it, or set NODE_CACHE"
}

# Runs a command with this script's standard input, and kills it if this script is told to stop.
# The first process of a PID namespace ignores every gentler signal.
supervise() {
  "$@" <&0 7>&- &
  local child=$!
  # shellcheck disable=SC2064 # the id is meant to be expanded now
  trap "kill -KILL $child; exit 130" HUP INT TERM
  wait "$child"
  trap - HUP INT TERM
}
