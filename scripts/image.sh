#!/usr/bin/env bash
# Builds the operator's image, and checks that it is small and does not run as root.
#
# Usage: scripts/image.sh [ARGUMENT FOR THE ENGINE'S BUILD COMMAND]...
#   IMAGE          the name to give it (default lockstep:dev)
#   ENGINE         docker or buildah (default: docker if its daemon answers)
#   BUILDER_IMAGE  replaces the Dockerfile's Rust image
#   MAX_BYTES      the most that the image may take (default 30 MB)
set -euo pipefail
cd "$(dirname "$0")/.."

readonly MAX_BYTES=${MAX_BYTES:-30000000}
image=${IMAGE:-lockstep:dev}
build=(--tag "$image" ${BUILDER_IMAGE:+--build-arg "BUILDER_IMAGE=$BUILDER_IMAGE"} "$@" .)

fail() {
  echo "error: $*" >&2
  exit 1
}

if [[ -z ${ENGINE:-} ]]; then
  if docker info &>/dev/null; then
    ENGINE=docker
  elif command -v buildah >/dev/null; then
    ENGINE=buildah
  else
    fail "building the image needs a running Docker daemon, or buildah"
  fi
fi

archive=$(mktemp -d)
trap 'rm -rf "$archive"' EXIT

case $ENGINE in
  docker)
    DOCKER_BUILDKIT=1 docker build "${build[@]}"
    user=$(docker image inspect --format '{{.Config.User}}' "$image")
    docker save --output "$archive/image.tar" "$image"
    ;;
  buildah)
    buildah build --layers "${build[@]}"
    user=$(buildah inspect --type image --format '{{.OCIv1.Config.User}}' "$image")
    buildah push --quiet "$image" "docker-archive:$archive/image.tar"
    ;;
  *) fail "ENGINE must be docker or buildah, not '$ENGINE'" ;;
esac

bytes=$(($(wc -c <"$archive/image.tar")))
((bytes <= MAX_BYTES)) || fail "$image takes $bytes bytes, and the limit is $MAX_BYTES"
[[ $user =~ ^[1-9][0-9]*(:|$) ]] || fail "$image must run as a numeric user other than root, not '$user'"
echo "$image: $bytes bytes, user $user"
