#!/usr/bin/env bash
# Fetches what the node is made of and builds its images, all into the cache.
#
#   NODE_BINARY  a shortcut for development: put this binary in the image, and do not build the Dockerfile
set -euo pipefail
# shellcheck source=e2e/node/lib.sh
source "$(dirname "$0")/lib.sh"

claim_cache
"$NODE_DIR/packages.sh"
if [[ -z ${NODE_BINARY:-} ]]; then
  step "Vendoring the crates"
  cargo vendor --quiet --locked --versioned-dirs --respect-source-config --manifest-path "$REPOSITORY/Cargo.toml" \
    "$NODE_CACHE/vendor" >/dev/null
fi
supervise "$NODE_DIR/sandbox.sh" "$NODE_DIR/images.sh"
