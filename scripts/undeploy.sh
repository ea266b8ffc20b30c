#!/usr/bin/env bash
# Removes Lockstep from kubectl's current cluster, with every FieldContract and the roles that came with them.
# It works whether or not the operator is running, and can be run again.
set -euo pipefail
cd "$(dirname "$0")/.."

remove() { kubectl delete --ignore-not-found --timeout=5m "$@"; }
remove_webhooks() {
  remove mutatingwebhookconfigurations,validatingwebhookconfigurations --selector app.kubernetes.io/managed-by=lockstep
}

# The contracts' webhooks go while the replicas still answer, so that no write is refused on the way.
remove --kustomize config/crd
remove_webhooks
# A running operator puts back the webhook that checks contracts, so look again once the last pod has gone.
remove deployment lockstep --namespace lockstep-system --cascade=foreground
remove_webhooks
remove clusterroles --selector lockstep.dev/aggregate-to-operator=true
remove --kustomize deploy
