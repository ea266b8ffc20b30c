# Kubernetes' own rule: a new selector would orphan a workload's pods, so only the APIs that always allowed one still do.
# Current API servers enforce this before any webhook. Copy the contract for a kind of your own with an older version.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata:
  name: workload-selector
spec:
  # Requests through apps/v1beta2, where a cluster serves it, are converted and judged too.
  targets:
  - {apiVersion: apps/v1, kind: Deployment}
  - {apiVersion: apps/v1, kind: ReplicaSet}
  - {apiVersion: apps/v1, kind: DaemonSet}
  # The version of the request decides, not the one that the object was created with.
  exempt:
    apiVersions: [apps/v1beta1, extensions/v1beta1]
  fields:
  - name: selector
    path: spec.selector
    updatePolicy: Immutable
    message: field is immutable

  # Kubernetes compares selectors by meaning: an empty map or list is the same as none.
  - {name: matchLabels, path: spec.selector.matchLabels, absentMeans: {}}
  - {name: matchExpressions, path: spec.selector.matchExpressions, absentMeans: []}
  - {name: matchValues, path: "spec.selector.matchExpressions[*].values", absentMeans: []}
