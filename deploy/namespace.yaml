apiVersion: v1
kind: Namespace
metadata:
  name: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
    pod-security.kubernetes.io/audit: restricted
