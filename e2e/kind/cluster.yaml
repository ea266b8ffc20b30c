apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
# Two workers, so that the replicas can spread.
nodes: [{role: control-plane}, {role: worker}, {role: worker}]
