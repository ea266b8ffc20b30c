apiVersion: v1
kind: ServiceAccount
metadata:
  name: lockstep
  namespace: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
---
# Kubernetes fills this role with the rules of every role that has the label: the next one, and one for each contract.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lockstep
  labels:
    app.kubernetes.io/name: lockstep
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      lockstep.dev/aggregate-to-operator: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lockstep-base
  labels:
    app.kubernetes.io/name: lockstep
    lockstep.dev/aggregate-to-operator: "true"
rules:
- apiGroups: [lockstep.dev]
  resources: [fieldcontracts]
  verbs: [get, list, watch]
- apiGroups: [lockstep.dev]
  resources: [fieldcontracts/status]
  verbs: [update]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, list, watch, create, update, delete]
# For namespace selectors, and to let a terminating namespace be emptied.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
# To notice a target's kind when it is installed, and to check a contract against its schema.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lockstep
  labels:
    app.kubernetes.io/name: lockstep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lockstep}
subjects:
- {kind: ServiceAccount, name: lockstep, namespace: lockstep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lockstep-certificates
  namespace: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
rules:
# RBAC cannot limit create to a name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [lockstep-webhook-tls]
  verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lockstep-certificates
  namespace: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lockstep-certificates}
subjects:
- {kind: ServiceAccount, name: lockstep, namespace: lockstep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lockstep-leadership
  namespace: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
rules:
# RBAC cannot limit create to a name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [lockstep]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lockstep-leadership
  namespace: lockstep-system
  labels:
    app.kubernetes.io/name: lockstep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lockstep-leadership}
subjects:
- {kind: ServiceAccount, name: lockstep, namespace: lockstep-system}
