# Every key of the first suite format. Every later release must pass this file as it is: do not edit it.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: v1alpha1/bundle.yaml
params: {size: 2}
base: v1alpha1/widget.yaml
cases:
- name: the suite's params replace the contract's
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {spec: {size: 2}}, record: {}}

- name: a step's params replace the case's, for that step alone
  params: {size: 3, limit: 2}
  steps:
  - create: {}
    expect: {allowed: false, patch: {spec: {size: 3}}}
  - params: {size: 4}
    create: {}
    expect: {allowed: false, patch: {spec: {size: 4}}}
  - params: {limit: 3}
    create: {}
    expect: {allowed: true, patch: {spec: {size: 3}}}

- name: an object is stored with its defaults, and a refused write changes nothing
  steps:
  - create: {}
    expect: {allowed: true}
  - update: {spec: {size: 5}}
    expect: {allowed: false, reason: Immutable, field: size, path: spec.size, message: from 2 to 5}
  - update: {spec: {size: 2}}
    expect: {allowed: true}

- name: a patch merges maps, replaces lists and removes nulls
  stored: {spec: {size: 1, ports: [0, 0]}}
  update: {spec: {size: null, ports: [0]}}
  expect:
    allowed: false
    violations:
    - {reason: Invalid, field: port, path: "spec.ports[0]", message: not a port, tolerated: true}
    - {reason: Immutable}
    warnings: [not a port]

- name: an object with a kind replaces the stored one
  stored: {spec: {size: 1}}
  update: v1alpha1/widget.yaml
  expect: {allowed: false, message: cannot be removed}

- name: a file may hold a patch
  create: v1alpha1/large.json
  expect: {allowed: false, reason: Invalid, field: size}

- name: a create drops status, the reconciler writes it, and an update keeps it
  steps:
  - create: {spec: {mode: fast}, status: {mode: slow}}
    expect: {allowed: true, record: {mode: fast}}
  - update: {status: {mode: slow}}
    expect: {allowed: true, record: {}}
  - update: {spec: {mode: slow}}
    expect: {allowed: false, reason: RecordMismatch}

- name: a stored step patches what is stored, and expects the report
  steps:
  - stored: {spec: {mode: fast}}
  - stored: {spec: {size: 50}}
    expect: {violations: [{field: size}], record: {}}
  - stored: {status: null}
    expect: {reason: Invalid, record: {mode: fast}}

- name: a deleted object stays while it has finalizers
  steps:
  - create: {metadata: {finalizers: [example.com/a]}}
    expect: {allowed: true}
  - delete: true
    expect: {allowed: true}
  - update: {metadata: {deletionTimestamp: null}}
    expect: {allowed: true}
  - update: {spec: {size: 5}}
    expect: {allowed: true}
  - update: {metadata: {finalizers: []}}
    expect: {allowed: true}
  - create: {spec: {size: 50}}
    expect: {allowed: false}

- name: a refused delete leaves the object live
  steps:
  - stored: {metadata: {finalizers: [example.com/a]}, spec: {size: 9}}
    delete: true
    expect: {allowed: false, reason: Protected, field: keep}
  - update: {spec: {size: 5}}
    expect: {allowed: false}

- name: a step's request replaces the case's
  request: {user: admin}
  steps:
  - create: {spec: {size: 50}}
    expect: {allowed: true}
  - request: {groups: [admins]}
    update: {spec: {size: 51}}
    expect: {allowed: true}
  - request: {apiVersion: example.com/v0}
    update: {spec: {size: 52}}
    expect: {allowed: true}
  - request: {}
    update: {spec: {size: 53}}
    expect: {allowed: false}

- name: a case may patch the contract, and keeps the suite's params
  contract: {spec: {enforcement: Warn}}
  create: {spec: {ports: [0]}}
  expect: {allowed: true, warnings: [not a port], patch: {spec: {size: 2}}}

- name: a case may have a contract of its own
  contract:
    apiVersion: lockstep.dev/v1alpha1
    kind: FieldContract
    metadata: {name: other}
    spec:
      targets: [{apiVersion: v1, kind: ConfigMap}]
      fields: [{name: owner, path: data.owner, required: true}]
  create: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
  expect: {allowed: false, reason: Required}
