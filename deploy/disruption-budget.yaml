apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lockstep
  namespace: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
spec:
  maxUnavailable: 1
  # A replica that is not serving anyway must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lockstep
