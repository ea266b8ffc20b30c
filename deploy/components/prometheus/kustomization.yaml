# Has the Prometheus Operator scrape every replica and load the alert rules.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- service-monitor.yaml
- ../../prometheus
