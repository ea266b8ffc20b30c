# What Kubernetes' own controllers, the API server and restore tools do around a contract.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: nothing is written in the template that the Deployment controller copies
  contract: &replicas
    spec:
      targets: [{apiVersion: apps/v1, kind: ReplicaSet}]
      fields:
      - {name: priority, path: spec.template.spec.priorityClassName, value: retail, required: true}
      - {name: host, path: spec.template.spec.hostNetwork, validations: [{rule: "!self"}]}
      - {name: site, path: metadata.labels.site, value: mall}
  request: &deployer {user: "system:serviceaccount:kube-system:deployment-controller"}
  create: &set {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: till, ownerReferences: [{kind: Deployment, name: till}]}}
  expect: &withheld {allowed: true, patch: {metadata: {labels: {site: mall}}}, warnings: [target its owner too]}

- name: nor when the controllers share one identity
  contract: *replicas
  request: {user: "system:kube-controller-manager"}
  create: *set
  expect: *withheld

- name: an owner reference does not make a user a controller
  contract: *replicas
  request: {user: shopkeeper}
  create: *set
  expect:
    allowed: true
    patch: {metadata: {labels: {site: mall}}, spec: {template: {spec: {priorityClassName: retail}}}}

- name: what no default would cure refuses the controller too
  contract: *replicas
  request: *deployer
  create: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: till}, spec: {template: {spec: {hostNetwork: true}}}}
  expect: {allowed: false, violations: [{field: host}]}

- name: the garbage collector's refusal has the way out
  contract: {spec: {deletion: [{name: keep}]}}
  request: {user: "system:serviceaccount:kube-system:generic-garbage-collector"}
  stored: {metadata: {ownerReferences: [{name: mall}]}}
  delete: true
  expect: {allowed: false, reason: Protected, message: its ownerReferences are removed}

- name: a backup with a tolerated value is restored only by an exempt tool
  contract:
    spec:
      exempt: {users: ["system:serviceaccount:backup:restorer"]}
      fields: [{name: currency, path: spec.currency, validations: [{rule: self == 'EUR'}]}]
  steps:
  - {create: {spec: {currency: DEM}}, expect: {allowed: false, reason: Invalid}}
  - request: {user: "system:serviceaccount:backup:restorer"}
    create: {spec: {currency: DEM}}
    expect: {allowed: true}
  - {update: {spec: {door: south}}, expect: {allowed: true, violations: [{tolerated: true}]}}

- name: an entry in status does not judge the main resource, and is reported
  contract: {spec: {subresources: [status], fields: [{name: queue, path: status.queue, validations: [{rule: self < 5}]}]}}
  steps:
  - {create: {status: {queue: 9}}, expect: {allowed: true, violations: []}}
  - {stored: {status: {queue: 9}}, expect: {violations: [{path: status.queue, reason: Invalid}]}}
  - {update: {spec: {door: south}}, expect: {allowed: true, warnings: []}}

- name: nothing is written in the selector of the Deployment controller's copy, which must match its template
  contract:
    spec:
      targets: [{apiVersion: apps/v1, kind: ReplicaSet}]
      fields:
      - {name: selected, path: spec.selector.matchLabels.site, value: mall}
      - {name: labelled, path: spec.template.metadata.labels.site, value: mall}
  request: *deployer
  create: *set
  expect: {allowed: true, patch: {}}
