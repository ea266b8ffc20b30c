#!/usr/bin/env bash
# Starts a one-node cluster and runs a command. run.sh makes this the sandbox's first process, so its end is the cluster's.
set -euo pipefail
# shellcheck source=e2e/node/lib.sh
source "$(dirname "$0")/lib.sh"
(($$ == 1)) || fail "this script changes mounts and routes, and must be started by run.sh"

# Ranges set aside for documentation (RFC 5737). They exist only in the sandbox. config/cni.conflist repeats them.
readonly NODE_ADDRESS=198.51.100.1 PODS=198.51.100.0/24 SERVICES=203.0.113.0/24 API_SERVICE_ADDRESS=203.0.113.1
readonly PKI=/run/pki
export KUBECONFIG=$PKI/admin.conf KUBECACHEDIR=/run/kubectl
# A proxy is out of reach here, and the API server would send its calls to webhooks through one.
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY

# A new /sys shows the sandbox's own network devices, and only the cgroups that run.sh made for it.
mount_cgroups() {
  local controllers
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    mount -t sysfs sysfs /sys
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mkdir /sys/fs/cgroup/init
    echo $$ >/sys/fs/cgroup/init/cgroup.procs
    sed -E 's/[a-z]+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
    return
  fi
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    [[ -z $controllers ]] ||
      mount --mkdir -t cgroup -o "${controllers/name=/none,name=}" cgroup "/sys/fs/cgroup/${controllers#name=}"
  done </proc/self/cgroup
}

# The kubelet insists on these settings, which no namespace confines. It is shown files, and the machine keeps its own.
mask_kernel_settings() {
  local setting file
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
}

make_network() {
  # Without an address of its own, a bridge changes its address as pods come and go.
  ip link add cni0 address 02:00:00:00:00:01 type bridge
  ip address add "$NODE_ADDRESS/24" dev cni0
  ip link set cni0 up
  ip route add "$SERVICES" dev cni0
  echo 1 >/proc/sys/net/ipv4/ip_forward
  [[ -d /proc/sys/net/bridge ]] || fail "Services need the kernel's br_netfilter: run 'modprobe br_netfilter'"
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
}

start() { "$@" </dev/null &>"/var/log/$1.log" & }

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 180))
  until "${@:2}" &>/var/log/await.log; do
    if ((SECONDS > deadline)); then
      tail -n 5 /var/log/*.log >&2
      fail "gave up waiting for $1"
    fi
    sleep 0.5
  done
}

start_control_plane() {
  start etcd --data-dir /run/etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$NODE_ADDRESS" \
    --service-cluster-ip-range "$SERVICES" --authorization-mode Node,RBAC \
    --enable-admission-plugins NodeRestriction,OwnerReferencesPermissionEnforcement \
    --tls-cert-file "$PKI/apiserver.crt" --tls-private-key-file "$PKI/apiserver.key" --client-ca-file "$PKI/ca.crt" \
    --service-account-issuer https://kubernetes.default.svc --service-account-key-file "$PKI/service-accounts.key" \
    --service-account-signing-key-file "$PKI/service-accounts.key" \
    --kubelet-client-certificate "$PKI/admin.crt" --kubelet-client-key "$PKI/admin.key" \
    --kubelet-certificate-authority "$PKI/ca.crt" --kubelet-preferred-address-types InternalIP
  await "the API server" kubectl get --raw /readyz
  start kube-controller-manager --kubeconfig "$PKI/controller-manager.conf" --leader-elect=false --secure-port 0 \
    --use-service-account-credentials --root-ca-file "$PKI/ca.crt" \
    --service-account-private-key-file "$PKI/service-accounts.key"
  start kube-scheduler --kubeconfig "$PKI/scheduler.conf" --leader-elect=false --secure-port 0
}

start_node() {
  local archive
  install -D "$NODE_DIR/config/cni.conflist" /run/cni/10-pods.conflist
  start containerd --config "$NODE_DIR/config/containerd.toml"
  await containerd ctr version
  for archive in "$NODE_CACHE"/images/*.tar; do
    ctr --namespace k8s.io images import "$archive" >/dev/null
  done
  start kubelet --kubeconfig "$PKI/kubelet.conf" --config "$NODE_DIR/config/kubelet.yaml" --node-ip "$NODE_ADDRESS" \
    --max-open-files "$(ulimit -Hn)"
  # The zeros keep it from changing settings of the whole machine.
  start kube-proxy --kubeconfig "$PKI/proxy.conf" --cluster-cidr "$PODS" --conntrack-max-per-core 0 --oom-score-adj 0
  await "the node" kubectl wait --for=condition=Ready node/node
  await "the default service account" kubectl get serviceaccount default
}

mount --bind "$NODE_CACHE/logs" /var/log
mount_cgroups
mask_kernel_settings
# Volumes need it. unshare made every mount private first, so nothing spreads to the machine.
mount --make-rshared /
make_network
"$NODE_DIR/credentials.sh" "$PKI" "$NODE_ADDRESS" "$API_SERVICE_ADDRESS"
start_control_plane
start_node
step "The node is ready after ${SECONDS}s"

# Not exec: the first process has to reap what the others orphan.
"$@" <&0 &
wait $!
