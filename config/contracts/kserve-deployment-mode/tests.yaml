apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: serving.kserve.io/v1beta1
  kind: InferenceService
  metadata: {name: churn, namespace: models}
  spec:
    predictor: {model: {modelFormat: {name: onnx}}}
cases:
- name: the recorded mode cannot change
  stored: {status: {deploymentMode: Knative}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
  expect:
    allowed: false
    violations:
    - reason: RecordMismatch
      message: "update rejected: deploymentMode cannot be changed from 'Knative' to 'Standard'"

- name: the annotation may name the recorded mode
  stored: {status: {deploymentMode: Knative}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record of RawDeployment is one of Standard
  stored: {status: {deploymentMode: RawDeployment}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record of Serverless is one of Knative
  stored: {status: {deploymentMode: Serverless}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record in its old spelling binds
  stored: {status: {deploymentMode: RawDeployment}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
  expect: {allowed: false, reason: RecordMismatch, message: "from 'Standard' to 'Knative'"}

- name: a terminating service may change its mode
  steps:
  - stored: {metadata: {finalizers: [inferenceservice.finalizers], deletionTimestamp: "2026-03-01T00:00:00Z"}}
  - stored: {status: {deploymentMode: Knative}}
    update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: before the record, Knative may be set
  stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: before the record, Serverless may be set
  stored: {status: {deploymentMode: ""}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Serverless}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: before the record, Standard may be set
  stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: before the record, the annotation may be absent
  stored: {status: {deploymentMode: ""}}
  update: {metadata: {finalizers: [inferenceservice.finalizers]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) an unchanged service that breaks another rule is admitted
  stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Serverless}}, spec: {canary: [{name: next}]}}
  update: {}
  expect: {allowed: true, violations: [{reason: Invalid, field: canary, tolerated: true}], patch: {}}

- name: a terminating service that breaks another rule is admitted without a warning
  steps:
  - stored: {metadata: {finalizers: [inferenceservice.finalizers], deletionTimestamp: "2026-03-01T00:00:00Z"}}
  - stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Serverless}}, spec: {canary: [{name: next}]}}
    update: {metadata: {finalizers: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a service written as Serverless can be applied again
  stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Serverless}}, status: {deploymentMode: Knative}}
  update: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a service written as RawDeployment can be applied again
  stored:
    metadata: {annotations: {serving.kserve.io/deploymentMode: RawDeployment}}
    status: {deploymentMode: Standard}
  update: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an old name is no way to another mode
  stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}, status: {deploymentMode: Standard}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Serverless}}}
  expect: {allowed: false, reason: RecordMismatch, message: "from 'Standard' to 'Serverless'"}

- name: an empty mode is Standard
  create: {metadata: {annotations: {serving.kserve.io/deploymentMode: ""}}}
  expect: {allowed: true, warnings: [], patch: {}, record: {deploymentMode: Standard}}

- name: Standard is recorded as it is
  create: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
  expect: {allowed: true, warnings: [], patch: {}, record: {deploymentMode: Standard}}

- name: Knative is recorded as it is
  params: {defaultMode: ""}
  create: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
  expect: {allowed: true, warnings: [], patch: {}, record: {deploymentMode: Knative}}

- name: ModelMesh is recorded as it is
  create: {metadata: {annotations: {serving.kserve.io/deploymentMode: ModelMesh}}}
  expect: {allowed: true, warnings: [], patch: {}, record: {deploymentMode: ModelMesh}}

- name: (differs) RawDeployment is recorded as Standard, and not rewritten
  create: {metadata: {annotations: {serving.kserve.io/deploymentMode: RawDeployment}}}
  expect: {allowed: true, warnings: [], patch: {}, record: {deploymentMode: Standard}}

- name: (differs) Serverless is recorded as Knative, and not rewritten
  create: {metadata: {annotations: {serving.kserve.io/deploymentMode: Serverless}}}
  expect: {allowed: true, warnings: [], patch: {}, record: {deploymentMode: Knative}}

- name: (differs) an unknown mode stays as written, and is refused
  steps:
  - create: {metadata: {annotations: {serving.kserve.io/deploymentMode: Foo}}}
    expect: {allowed: false, violations: [{reason: Invalid, message: Foo}], patch: {}}
  - create: {metadata: {annotations: {serving.kserve.io/deploymentMode: knative}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a new service gets the cluster's default
  params: {defaultMode: Standard}
  create: {}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}}

- name: the default may be ModelMesh
  params: {defaultMode: ModelMesh}
  create: {}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {serving.kserve.io/deploymentMode: ModelMesh}}}}

- name: (differs) a default of Knative is recorded, and written too
  create: {}
  expect:
    allowed: true
    patch: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
    record: {deploymentMode: Knative}

- name: a record of RawDeployment is respelled
  stored: {status: {deploymentMode: RawDeployment}}
  expect: {violations: [], record: {deploymentMode: Standard}}

- name: a record of Serverless is respelled
  stored: {status: {deploymentMode: Serverless}}
  expect: {violations: [], record: {deploymentMode: Knative}}

- name: a default of RawDeployment is Standard
  params: {defaultMode: RawDeployment}
  create: {}
  expect:
    allowed: true
    patch: {metadata: {annotations: {serving.kserve.io/deploymentMode: RawDeployment}}}
    record: {deploymentMode: Standard}

- name: a default of Serverless is Knative
  params: {defaultMode: Serverless}
  create: {}
  expect:
    allowed: true
    patch: {metadata: {annotations: {serving.kserve.io/deploymentMode: Serverless}}}
    record: {deploymentMode: Knative}

- name: an unknown default refuses the services that would get it
  params: {defaultMode: invalid-mode}
  steps:
  - create: {}
    expect: {allowed: false, reason: Invalid, message: invalid deployment mode}
  - create: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with no default, nothing is written or recorded
  params: {defaultMode: ""}
  create: {}
  expect: {allowed: true, patch: {}, record: {}}

- name: an empty list of canaries needs no particular mode
  steps:
  - create: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}, spec: {canary: []}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}, status: null}
    expect: {violations: []}

- name: Standard allows a canary
  create:
    metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}
    spec: {canary: [{name: next, trafficPercent: 10}]}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Standard allows two canaries
  create:
    metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}
    spec: {canary: [{name: a, trafficPercent: 25}, {name: b, trafficPercent: 25}]}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Standard allows canaries that take all the traffic
  create:
    metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}
    spec: {canary: [{name: a, trafficPercent: 50}, {name: b, trafficPercent: 50}]}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Standard allows a canary with no traffic
  create:
    metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}
    spec: {canary: [{name: next, trafficPercent: 0}]}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a canary is refused under the default mode, and with no mode
  steps:
  - create: {spec: {canary: [{name: next, trafficPercent: 10}]}}
    expect:
      allowed: false
      violations: [{reason: Invalid, field: canary, message: only supported in Standard deployment mode}]
  - params: {defaultMode: ""}
    create: {spec: {canary: [{name: next, trafficPercent: 10}]}}
    expect:
      allowed: false
      violations: [{reason: Invalid, field: canary, message: only supported in Standard deployment mode}]

- name: a canary cannot be added to a Knative service
  steps:
  - create: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
    expect: {allowed: true}
  - update: {spec: {canary: [{name: next}]}}
    expect:
      allowed: false
      violations: [{reason: Invalid, field: canary, message: only supported in Standard deployment mode}]

- name: (differs) a new cluster default leaves existing services alone
  params: {defaultMode: Standard}
  stored: {status: {deploymentMode: Knative}}
  update: {metadata: {labels: {touched: "1"}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the annotation may be removed
  stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}, status: {deploymentMode: Standard}}
  update: {metadata: {annotations: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) a stored unknown mode is tolerated, and can be repaired to the record
  steps:
  - stored: {metadata: {annotations: {serving.kserve.io/deploymentMode: Foo}}, status: {deploymentMode: Knative}}
    update: {metadata: {labels: {touched: "1"}}}
    expect:
      allowed: true
      violations: [{reason: Invalid, tolerated: true}, {reason: RecordMismatch, tolerated: true}]
      patch: {}
  - update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Standard}}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: RawDeployment allows a canary
  create: {metadata: {annotations: {serving.kserve.io/deploymentMode: RawDeployment}}, spec: {canary: [{name: next}]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an empty mode agrees with a record of Standard
  stored: {status: {deploymentMode: Standard}}
  update: {metadata: {annotations: {serving.kserve.io/deploymentMode: ""}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}
