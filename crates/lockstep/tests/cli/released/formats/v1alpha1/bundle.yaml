apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widgets}
---
apiVersion: lockstep.dev/v1alpha1
kind: FieldContract
metadata: {name: widgets}
spec:
  targets: [{apiVersion: example.com/v1, kind: Widget}]
  exempt: {users: [admin], groups: [admins], apiVersions: [example.com/v0]}
  whileTerminating: Skip
  params: {size: 1, limit: 10}
  fields:
  - name: size
    path: spec.size
    valueExpression: params.size
    updatePolicy: Immutable
    validations: [{rule: self <= params.limit}]
  - {name: port, path: "spec.ports[*]", validations: [{rule: self > 0, message: not a port}]}
  - {name: mode, path: spec.mode, updatePolicy: Recorded, record: {path: status.mode}}
  deletion: [{name: keep, when: fields.size == 9}]
