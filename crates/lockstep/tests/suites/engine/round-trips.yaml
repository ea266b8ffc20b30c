# A Go client adds, drops and respells values. The defaulter undoes that where it would be refused.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: a controller takes its finalizer off a frozen object, whatever its types add
  contract: &frozen {spec: {fields: [{name: frozen, path: spec, updatePolicy: Immutable}]}}
  stored: {metadata: {finalizers: [shop.example/drain]}, spec: {cpu: 2, workers: [{name: till}]}}
  update:
    metadata: {finalizers: null}
    spec: {cpu: "2", paused: false, volume: {size: "0"}, workers: [{name: till, limits: {}}]}
  expect:
    allowed: true
    patch: {spec: {cpu: 2, paused: null, volume: null, workers: [{name: till}]}}
    warnings: ["and 3 more: kept as stored"]

- name: so does one that lets go of an owner, or adds a finalizer
  contract: *frozen
  steps:
  - stored: {metadata: {ownerReferences: [{name: mall}]}, spec: {door: north}}
    update: {metadata: {ownerReferences: null}, spec: {retries: 0}}
    expect: {allowed: true, patch: {spec: {retries: null}}}
  - update: {metadata: {finalizers: [shop.example/drain]}, spec: {retries: 0}}
    expect: {allowed: true, patch: {spec: {retries: null}}}

- name: dropped zeros and Go's spellings are put back as stored
  contract: *frozen
  stored: {spec: {memory: 1.5Gi, every: 2h, since: "2026-03-01T09:00:00+01:00", debug: false, hosts: []}}
  update: {spec: {memory: 1536Mi, every: 2h0m0s, since: "2026-03-01T08:00:00Z", debug: null, hosts: null}}
  expect:
    allowed: true
    patch: {spec: {memory: 1.5Gi, every: 2h, since: "2026-03-01T09:00:00+01:00", debug: false, hosts: []}}
    warnings: [kept as stored]

- name: another amount, or a spelling that Go never writes, is a change
  contract: *frozen
  steps:
  - stored: {spec: {memory: 1Gi}}
    update: {spec: {memory: 1025Mi}}
    expect: {allowed: false, reason: Immutable}
  - update: {spec: {memory: 1024Mi}}
    expect: {allowed: false, reason: Immutable}

- name: an empty selector is taken out, since it would select everything
  contract: *frozen
  stored: {spec: {door: north}}
  update: {spec: {peers: {}}}
  expect: {allowed: true, patch: {spec: {peers: null}}, warnings: ["spec.peers: kept as stored"]}

- name: a zero that a person may have meant is refused, with the cure
  contract: *frozen
  steps:
  - stored: {spec: {door: north}}
    update: {spec: {public: false}}
    expect: {allowed: false, message: "`absentMeans: false` at spec.public", patch: {}}
  - update: {spec: {note: ""}}
    expect: {allowed: false, message: "`emptyIsAbsent: true` at spec.note", patch: {}}

- name: a refusal names the real change, and not the round trip around it
  contract: *frozen
  stored: {metadata: {finalizers: [shop.example/drain]}, spec: {cpu: 0.25, door: north}}
  update: {metadata: {finalizers: null}, spec: {affinity: {}, cpu: 250m, door: south}}
  expect:
    allowed: false
    violations: [{message: 'spec.door is immutable and cannot be changed from "north" to "south"'}]

- name: list items and the keys of labels are never a round trip
  contract: *frozen
  steps:
  - stored: {metadata: {finalizers: [shop.example/drain]}, spec: {args: [run], labels: {app: till}}}
    update: {metadata: {finalizers: null}, spec: {args: [run, ""]}}
    expect: {allowed: false, reason: Immutable}
  - update: {metadata: {finalizers: null}, spec: {labels: {canary: ""}}}
    expect: {allowed: false, reason: Immutable}

- name: nor is anything in a built-in kind
  contract: {spec: {targets: [{apiVersion: v1, kind: Service}], fields: [{name: frozen, path: spec, updatePolicy: Immutable}]}}
  stored: {apiVersion: v1, kind: Service, metadata: {name: till, finalizers: [shop.example/drain]}, spec: {type: ClusterIP}}
  update: {metadata: {finalizers: null}, spec: {sessionAffinityConfig: {}}}
  expect: {allowed: false, reason: Immutable, patch: {}}

- name: only what would be refused is undone
  contract: {spec: {fields: [{name: cpu, path: spec.cpu, updatePolicy: Immutable}]}}
  steps:
  - stored: {spec: {cpu: 0.25}}
    update: {spec: {affinity: {}}}
    expect: {allowed: true, patch: {}, warnings: []}
  - update: {spec: {cpu: 250m, limits: {}}}
    expect: {allowed: true, patch: {spec: {cpu: 0.25}}}

- name: a zero that breaks a rule is refused, unless that would hold a finalizer
  contract: {spec: {fields: [{name: tills, path: spec.tills, validations: [{rule: self >= 1}]}]}}
  steps:
  - stored: {metadata: {finalizers: [shop.example/drain]}, spec: {door: north}}
    update: {spec: {tills: 0}}
    expect: {allowed: false, reason: Invalid, patch: {}}
  - update: {metadata: {finalizers: null}, spec: {tills: 0}}
    expect: {allowed: true, patch: {spec: {tills: null}}}

- name: a tolerance does not end because Go respells the value
  contract: {spec: {fields: [{name: every, path: spec.every, validations: [{rule: duration(self) < duration('1h')}]}]}}
  stored: {spec: {every: 3h}}
  update: {spec: {every: 3h0m0s, door: south}}
  expect: {allowed: true, patch: {spec: {every: 3h}}, violations: [{reason: Invalid, tolerated: true}]}

- name: an empty value counts as absent for the defaulter and for a freeze
  contract: &layout {spec: {fields: [{name: layout, path: spec.layout, value: grid, emptyIsAbsent: true, updatePolicy: SetOnce}]}}
  create: {spec: {layout: ""}}
  expect: {allowed: true, patch: {spec: {layout: grid}}, warnings: []}

- name: a stored empty value is not yet set
  contract: *layout
  steps:
  - stored: {spec: {layout: ""}}
    update: {spec: {layout: aisles}}
    expect: {allowed: true, patch: {}}
  - update: {spec: {layout: ""}}
    expect: {allowed: false, reason: Immutable}

- name: an empty list or map does not meet required, and false does
  contract: {spec: {fields: [{name: stock, path: spec.stock, required: true, emptyIsAbsent: true}]}}
  steps:
  - {create: {spec: {stock: []}}, expect: {allowed: false, reason: Required}}
  - {create: {spec: {stock: {}}}, expect: {allowed: false, reason: Required}}
  - {create: {spec: {stock: false}}, expect: {allowed: true}}

- name: an edit under except outlives the undoing of the round trip around it
  contract: {spec: {fields: [{name: frozen, path: spec, updatePolicy: Immutable, except: [tills, network]}]}}
  steps:
  - stored: {spec: {cpu: 1}}
    update: {metadata: {finalizers: [shop.example/drain]}, spec: {cpu: "1", tills: 0}}
    expect: {allowed: true, patch: {spec: {cpu: 1}}}
  - stored: {spec: {cpu: 1, network: {open: false, port: 1}}}
    update: {spec: {cpu: "1", network: {open: null, selector: {}}}}
    expect: {allowed: true, patch: {spec: {cpu: 1}}}

- name: Go's zero time is a zero
  contract: *frozen
  stored: {metadata: {finalizers: [shop.example/drain]}, spec: {door: north}}
  update: {metadata: {finalizers: null}, spec: {since: "0001-01-01T00:00:00Z"}}
  expect: {allowed: true, patch: {spec: {since: null}}}
