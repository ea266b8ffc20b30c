#!/usr/bin/env bash
# Runs a command beside a new kind cluster that holds the image lockstep:dev, with KUBECONFIG set, and deletes the cluster.
set -euo pipefail

export KIND_CLUSTER_NAME=lockstep-e2e-$$
KUBECONFIG=$(mktemp)
export KUBECONFIG
trap 'kind delete cluster; rm -f "$KUBECONFIG"' EXIT

kind create cluster --config "$(dirname "$0")/cluster.yaml" --image "kindest/node:v${K8S_VERSION:-1.34.3}" --wait 5m
kind load docker-image lockstep:dev
"$@"
