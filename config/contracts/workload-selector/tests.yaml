apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}}
cases:
- name: a Deployment's selector is frozen through apps/v1beta2
  request: {apiVersion: apps/v1beta2}
  stored: {}
  update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
  expect: {allowed: false, violations: [{reason: Immutable, path: spec.selector, message: field is immutable}]}

- name: it may change through apps/v1beta1, and the new one is then frozen
  steps:
  - request: {apiVersion: apps/v1beta1}
    stored: {}
    update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {selector: {matchLabels: {app: web}}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: it may change through extensions/v1beta1
  request: {apiVersion: extensions/v1beta1}
  stored: {}
  update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: it is frozen through apps/v1
  steps:
  - stored: {}
    update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
    expect: {allowed: false, violations: [{reason: Immutable, path: spec.selector, message: field is immutable}]}
  - update: {spec: {selector: null}}
    expect: {allowed: false, violations: [{reason: Immutable, path: spec.selector, message: field is immutable}]}

- name: a ReplicaSet's is frozen through apps/v1beta2
  request: {apiVersion: apps/v1beta2}
  stored: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}}
  update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
  expect: {allowed: false, violations: [{reason: Immutable, path: spec.selector, message: field is immutable}]}

- name: a ReplicaSet's may change through extensions/v1beta1
  request: {apiVersion: extensions/v1beta1}
  stored: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}}
  update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a DaemonSet's is frozen through apps/v1beta2
  request: {apiVersion: apps/v1beta2}
  stored: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}}
  update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
  expect: {allowed: false, violations: [{reason: Immutable, path: spec.selector, message: field is immutable}]}

- name: a DaemonSet's may change through extensions/v1beta1
  request: {apiVersion: extensions/v1beta1}
  stored: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}}
  update: {spec: {selector: {matchLabels: {app: api}}, template: {metadata: {labels: {app: api}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: creates, other updates and deletes pass
  steps:
  - create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {replicas: 3, template: {metadata: {labels: {tier: front}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an empty list or map in a selector is the same as none
  stored: {spec: {selector: {matchLabels: null, matchExpressions: [{key: app, operator: Exists}]}}}
  update: {spec: {selector: {matchLabels: {}, matchExpressions: [{key: app, operator: Exists, values: []}]}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the order of expressions matters
  stored: {spec: {selector: {matchExpressions: [{key: a, operator: Exists}, {key: b, operator: Exists}]}}}
  update: {spec: {selector: {matchExpressions: [{key: b, operator: Exists}, {key: a, operator: Exists}]}}}
  expect: {allowed: false, violations: [{reason: Immutable}]}
