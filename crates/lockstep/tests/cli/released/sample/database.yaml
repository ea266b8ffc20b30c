apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  labels: {tier: production}
spec:
  engine: postgres
  storage: 10Gi
