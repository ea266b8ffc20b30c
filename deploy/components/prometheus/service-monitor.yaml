apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: lockstep
  namespace: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
spec:
  # Gives job="lockstep", which the alert rules select.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: lockstep
      app.kubernetes.io/component: metrics
  endpoints:
  - {port: metrics, interval: 30s}
