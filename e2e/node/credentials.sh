#!/usr/bin/env bash
# Writes the cluster's keys and certificates, and a kubeconfig for each of its parts, into a directory.
#
# Usage: credentials.sh DIRECTORY NODE_ADDRESS API_SERVICE_ADDRESS
set -euo pipefail
readonly NODE_ADDRESS=$2 API_SERVICE_ADDRESS=$3
mkdir -p "$1"
cd "$1"

key() { openssl ecparam -name prime256v1 -genkey -noout -out "$1.key"; }

# certificate NAME SUBJECT [ALTERNATIVE NAMES]
certificate() {
  key "$1"
  openssl req -x509 -new -key "$1.key" -subj "$2" -CA ca.crt -CAkey ca.key -days 7 -out "$1.crt" \
    -addext basicConstraints=CA:FALSE ${3:+-addext "subjectAltName=$3"}
}

user() {
  certificate "$@"
  cat >"$1.conf" <<YAML
apiVersion: v1
kind: Config
current-context: node
contexts: [{name: node, context: {cluster: node, user: $1}}]
clusters: [{name: node, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $PWD/ca.crt}}]
users: [{name: $1, user: {client-certificate: $PWD/$1.crt, client-key: $PWD/$1.key}}]
YAML
}

key service-accounts
key ca
openssl req -x509 -new -key ca.key -subj /CN=node-ca -days 7 -out ca.crt
certificate apiserver /CN=apiserver "IP:127.0.0.1,IP:$NODE_ADDRESS,IP:$API_SERVICE_ADDRESS,DNS:kubernetes.default.svc"
user admin /O=system:masters/CN=admin
user controller-manager /CN=system:kube-controller-manager
user scheduler /CN=system:kube-scheduler
user proxy /CN=system:kube-proxy
user kubelet /O=system:nodes/CN=system:node:node "IP:$NODE_ADDRESS"
