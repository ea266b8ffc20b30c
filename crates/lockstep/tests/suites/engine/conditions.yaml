# `when`: state rules ask it of the object that they judge, and change rules of the stored one.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: where it is false, an entry neither defaults nor judges
  contract: &tier
    spec:
      fields:
      - name: tier
        path: spec.tier
        when: object.spec.paid
        value: gold
        required: true
        validations: [{rule: "self in ['gold', 'silver']"}]
  steps:
  - create: {spec: {paid: false}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: tin}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: switching it on brings the state rules into force at once
  contract: *tier
  steps:
  - stored: {spec: {paid: false, tier: tin}}
    update: {spec: {paid: true}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {paid: true, tier: null}}
    expect: {allowed: false, violations: [{reason: Required}]}
  - update: {spec: {paid: true, tier: gold}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: switching it off ends the state rules at once
  contract: *tier
  stored: {spec: {paid: true, tier: gold}}
  update: {spec: {paid: false, tier: tin}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: one that errs refuses a create, and is tolerated where the stored object errs too
  contract: *tier
  steps:
  - create: {spec: {tier: gold}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - stored: {spec: {tier: gold}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: EvaluationError, tolerated: true}], patch: {}}
  - update: {spec: {paid: true}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {paid: null}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}

- name: one that is not a boolean errs
  contract: *tier
  create: {spec: {paid: "true", tier: gold}}
  expect: {allowed: false, violations: [{reason: EvaluationError}]}

- name: a freeze is lifted by the stored object, and not by the request
  contract: &disk
    spec:
      fields:
      - {name: disk, path: spec.disk, when: object.spec.running, updatePolicy: Immutable}
  steps:
  - stored: {spec: {running: true, disk: 10}}
    update: {spec: {running: false, disk: 20}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {running: false}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {running: true, disk: 20}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disk: 30}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a freeze holds if its condition errs on the stored object
  contract: *disk
  steps:
  - stored: {spec: {disk: 10}}
    update: {spec: {running: false, disk: 20}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {running: false}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an oldSelf rule asks the stored object too
  contract:
    spec:
      fields:
      - {name: disk, path: spec.disk, when: object.spec.running, validations: [{rule: self >= oldSelf}]}
  steps:
  - stored: {spec: {running: true, disk: 10}}
    update: {spec: {running: false, disk: 5}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {running: false, disk: null}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {running: false}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {running: true, disk: 5}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: in one entry, the freeze asks the stored object and the validation the new one
  contract:
    spec:
      fields:
      - name: tier
        path: spec.tier
        when: object.spec.paid
        updatePolicy: Immutable
        validations: [{rule: "self in ['gold', 'silver']"}]
  steps:
  - stored: {spec: {paid: true, tier: gold}}
    update: {spec: {paid: false, tier: tin}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - stored: {spec: {paid: false}}
    update: {spec: {paid: true, tier: tin}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: Derived asks the new object
  contract:
    spec:
      fields:
      - {name: offset, path: spec.offset, when: object.spec.shared, value: 1, updatePolicy: Derived}
  steps:
  - create: {spec: {shared: false, offset: 5}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {shared: true}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {shared: true, offset: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {shared: false, offset: 7}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: it is asked of each item, and for a freeze of the stored item with the same key
  contract:
    spec:
      fields:
      - {name: size, path: "spec.disks[name=*].size", when: parent.bound, updatePolicy: Immutable}
  steps:
  - stored: {spec: {disks: [{name: a, bound: true, size: 1}, {name: b, bound: false, size: 1}]}}
    update: {spec: {disks: [{name: b, bound: false, size: 1}, {name: a, bound: false, size: 2}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {disks: [{name: b, bound: true, size: 2}, {name: a, bound: true, size: 1}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: it decides whether items may be added to a frozen list
  contract:
    spec:
      fields:
      - {name: zone, path: "spec.zones[*]", when: object.spec.running, updatePolicy: Immutable}
  steps:
  - stored: {spec: {running: true, zones: [a]}}
    update: {spec: {running: false, zones: [a, b]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - stored: {spec: {running: false}}
    update: {spec: {running: true, zones: [a, b]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: fields gives another entry's normalized value, or null
  contract:
    spec:
      fields:
      - {name: mode, path: spec.mode, aliases: {legacy: modern}}
      - {name: key, path: spec.key, when: "fields.mode == 'modern'", required: true}
      - {name: note, path: spec.note, when: fields.mode == null, value: unset}
  steps:
  - create: {spec: {mode: legacy}}
    expect: {allowed: false, violations: [{reason: Required, field: key}]}
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {note: unset}}}

- name: fields has an entry's value even where that entry does not apply
  contract:
    spec:
      fields:
      - {name: mode, path: spec.mode, when: "false"}
      - {name: key, path: spec.key, when: "fields.mode == 'modern'", required: true}
  create: {spec: {mode: modern}}
  expect: {allowed: false, violations: [{reason: Required}]}

- name: normalization belongs to the path, and holds where its entry does not apply
  contract:
    spec:
      fields:
      - {name: spelling, path: spec.mode, when: "false", aliases: {legacy: modern}}
      - {name: held, path: spec.mode, updatePolicy: Immutable}
  stored: {spec: {mode: legacy}}
  update: {spec: {mode: modern}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a feature gate in params turns an entry off
  contract:
    spec:
      params: {enabled: true}
      fields:
      - {name: tier, path: spec.tier, when: params.enabled, value: gold, updatePolicy: Immutable}
  steps:
  - params: {enabled: false}
    create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: gold}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - params: {enabled: false}
    update: {spec: {tier: gold}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: on update, status is the stored one
  contract: &size
    spec:
      fields:
      - name: size
        path: spec.size
        when: "object.?status.?phase.orValue('') == 'Live'"
        validations: [{rule: self <= 5}]
  steps:
  - stored: {spec: {size: 1}, status: {phase: Live}}
    update: {spec: {size: 9}, status: {phase: Idle}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {size: 9}, status: null}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - stored: {status: null}
    update: {spec: {size: 9}, status: {phase: Live}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: on create, status is not seen
  contract: *size
  create: {spec: {size: 9}, status: {phase: Live}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a violation that a write to status brought about is tolerated
  contract: *size
  steps:
  - stored: {spec: {size: 9}, status: {phase: Live}}
    expect: {violations: [{reason: Invalid}]}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a default sees neither its own write nor a status sent with the create
  contract:
    spec:
      fields:
      - name: cache
        path: spec.cache
        when: "!has(object.status) && !has(object.spec.cache)"
        value: 64Mi
        normalize: Quantity
  create: {spec: {port: 80}, status: {ready: true}}
  expect: {allowed: true, warnings: [], patch: {spec: {cache: 64Mi}}}

- name: an entry may have a name that CEL reserves only for variables
  contract:
    spec:
      fields:
      - {name: namespace, path: spec.namespace}
      - {name: size, path: spec.size, when: "fields.namespace == 'big'", value: 9}
  create: {spec: {namespace: big}}
  expect: {allowed: true, patch: {spec: {size: 9}}}
