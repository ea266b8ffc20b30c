# Each updatePolicy but Recorded, on CREATE and on UPDATE.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: Mutable fills an absent field on create, and then accepts anything
  contract: &size
    spec:
      fields:
      - {name: size, path: spec.size, value: 3}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {size: 3}}}
  - update: {spec: {size: 4}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {size: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Mutable keeps the user's value, even a zero
  contract: *size
  create: {spec: {size: 0}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Immutable fills an absent field on create, and then holds it
  contract: &tier
    spec:
      fields:
      - {name: tier, path: spec.tier, value: gold, updatePolicy: Immutable}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {tier: gold}}}
  - update: {spec: {tier: silver}}
    expect: {allowed: false, violations: [{reason: Immutable, field: tier, path: spec.tier}]}
  - update: {spec: {tier: null}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: null}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {other: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Immutable keeps the user's value, and the default is no way back
  contract: *tier
  steps:
  - create: {spec: {tier: silver}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: gold}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: Immutable counts absence as a value
  contract: *tier
  steps:
  - stored: {spec: {other: 1}}
    update: {spec: {tier: gold}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {other: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Immutable tells apart the values that look empty
  contract: *tier
  steps:
  - stored: {spec: {tier: ""}}
    update: {spec: {tier: null}}
    expect: {allowed: true, patch: {spec: {tier: ""}}}
  - update: {spec: {tier: false}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tier: 0}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tier: []}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tier: {}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: Immutable compares the whole of a map, and the order of a list
  contract: *tier
  steps:
  - stored: {spec: {tier: {zones: [a, b], disk: {size: 1}}}}
    update: {spec: {tier: {zones: [b, a]}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tier: {disk: {size: 2}}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tier: {disk: {kind: ssd}}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: SetOnce fills an absent field on create
  contract: &address
    spec:
      fields:
      - {name: address, path: spec.address, value: auto, updatePolicy: SetOnce}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {address: auto}}}
  - update: {spec: {address: manual}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: SetOnce lets an update give the first value, and no later one
  contract: *address
  steps:
  - stored: {spec: {port: 80}}
    update: {spec: {port: 81}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {address: a1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {address: a2}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {address: null}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: SetOnce takes an empty string for something
  contract: *address
  stored: {spec: {address: ""}}
  update: {spec: {address: a1}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: Derived writes an absent field without a warning
  contract: &total
    spec:
      fields:
      - name: total
        path: spec.total
        updatePolicy: Derived
        valueExpression: "object.spec.count > 0 ? object.spec.count * 2 : null"
  create: {spec: {count: 2}}
  expect: {allowed: true, warnings: [], patch: {spec: {total: 4}}}

- name: Derived overwrites another value with a warning
  contract: *total
  create: {spec: {count: 2, total: 9}}
  expect: {allowed: true, violations: [], warnings: [spec.total], patch: {spec: {total: 4}}}

- name: Derived leaves the right value alone
  contract: *total
  create: {spec: {count: 2, total: 4}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived never removes the user's value, and refuses it instead
  contract: *total
  steps:
  - create: {spec: {count: 0, total: 9}}
    expect: {allowed: false, violations: [{reason: Drifted}], patch: {}}
  - create: {spec: {count: 0}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived refuses tampering and removal, and patches no update
  contract: *total
  steps:
  - stored: {spec: {count: 2, total: 4}}
    update: {spec: {total: 5}}
    expect: {allowed: false, violations: [{reason: Drifted}], patch: {}}
  - update: {spec: {total: null}}
    expect: {allowed: false, violations: [{reason: Drifted}], patch: {}}

- name: Derived follows the new object
  contract: *total
  steps:
  - stored: {spec: {count: 2, total: 4}}
    update: {spec: {count: 3}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {count: 3, total: 6}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {count: 0}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {count: 0, total: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived tolerates a stored wrong value, and takes only the right one in its place
  contract: *total
  steps:
  - stored: {spec: {count: 2, total: 9}}
    expect: {violations: [{reason: Drifted}]}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}
  - update: {spec: {count: 3}}
    expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}
  - update: {spec: {total: 8}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {total: null}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {total: 6}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived tolerates a stored object that lacks the field
  contract: *total
  steps:
  - stored: {spec: {count: 2}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}
  - update: {spec: {total: 5}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {total: 4}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived may be repaired through its input
  contract: *total
  stored: {spec: {count: 2, total: 6}}
  update: {spec: {count: 3}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived with an expression that errs refuses a create and tolerates a stored object
  contract: *total
  steps:
  - create: {spec: {total: 1}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - stored: {spec: {total: 1}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: EvaluationError, tolerated: true}], patch: {}}
  - update: {spec: {count: 1, total: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {count: null}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}

- name: an empty optional is nothing, and a full one is its value
  contract: &copy
    spec:
      fields:
      - {name: copy, path: spec.copy, updatePolicy: Derived, valueExpression: object.spec.?source}
  steps:
  - create: {spec: {other: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {copy: a}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {source: a, copy: a}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived compares maps and lists whole
  contract: *copy
  steps:
  - stored: {spec: {source: {ports: [1, 2]}, copy: {ports: [1, 2]}}}
    update: {spec: {copy: {ports: [2, 1]}}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {copy: {extra: 1}}}
    expect: {allowed: false, violations: [{reason: Drifted}]}

- name: Derived replaces a map and does not merge into it
  contract: *copy
  create: {spec: {source: {a: 1}, copy: {b: 2}}}
  expect: {allowed: true, patch: {spec: {copy: {a: 1, b: null}}}}

- name: a changed param makes stored objects drift without trapping them
  contract:
    spec:
      params: {region: east}
      fields:
      - {name: region, path: spec.region, updatePolicy: Derived, valueExpression: params.region}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {region: east}}}
  - params: {region: west}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}
  - params: {region: west}
    update: {spec: {region: west}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: required refuses a create and a removal, and tolerates what is stored
  contract:
    spec:
      fields:
      - {name: team, path: spec.owner.team, required: true}
  steps:
  - create: {}
    expect: {allowed: false, violations: [{reason: Required, field: team, path: spec.owner.team}]}
  - stored: {spec: {size: 1}}
    update: {spec: {size: 2}}
    expect: {allowed: true, violations: [{reason: Required, tolerated: true}], patch: {}}
  - update: {spec: {owner: {team: ""}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {spec: {owner: {team: a}}}
    update: {spec: {owner: null}}
    expect: {allowed: false, violations: [{reason: Required}]}

- name: a default meets required
  contract:
    spec:
      fields:
      - {name: team, path: spec.team, required: true, value: core}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {team: core}}}
  - update: {spec: {team: null}}
    expect: {allowed: false, violations: [{reason: Required}]}

- name: entries that share a path all apply
  contract:
    spec:
      fields:
      - {name: once, path: spec.tier, updatePolicy: SetOnce}
      - {name: known, path: spec.tier, validations: [{rule: "self in ['gold', 'silver']"}]}
      - {name: needed, path: spec.tier, required: true}
  steps:
  - stored: {spec: {tier: gold}}
    update: {spec: {tier: tin}}
    expect: {allowed: false, violations: [{reason: Immutable, field: once}, {reason: Invalid, field: known}]}
  - update: {spec: {tier: null}}
    expect: {allowed: false, violations: [{reason: Immutable, field: once}, {reason: Required, field: needed}]}
