# State violations: what refuses a create, and when an update may keep one.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: a create with a violation is refused, whatever else it has
  contract: &tier
    spec:
      fields:
      - {name: tier, path: spec.tier, validations: [{rule: "self in ['gold', 'silver']"}]}
  steps:
  - create: {spec: {tier: tin}}
    expect: {allowed: false, violations: [{reason: Invalid, field: tier, path: spec.tier}]}
  - create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a stored violation is tolerated with a warning
  contract: *tier
  steps:
  - stored: {spec: {tier: tin}}
    expect: {violations: [{reason: Invalid}]}
  - update: {spec: {size: 2}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], warnings: [spec.tier]}
  - update: {}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a bad value can be removed, and does not come back
  contract: *tier
  steps:
  - stored: {spec: {tier: tin}}
    update: {spec: {tier: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: tin}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a bad value in another spelling is the same violation
  contract:
    spec:
      fields:
      - name: tier
        path: spec.tier
        normalize: Lowercase
        aliases: {pewter: tin}
        validations: [{rule: "self in ['gold', 'silver']"}]
  steps:
  - stored: {spec: {tier: tin}}
    update: {spec: {tier: TIN}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {tier: Pewter}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a value that does not parse is tolerated only as it is written
  contract:
    spec:
      fields:
      - {name: memory, path: spec.memory, normalize: Quantity}
  steps:
  - stored: {spec: {memory: lots}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {memory: Lots}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {memory: 1Gi}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the same value may not break another rule
  contract: &size
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: self >= object.spec.min}, {rule: self <= object.spec.max}]}
  steps:
  - stored: {spec: {size: 5, min: 6, max: 9}}
    update: {spec: {min: 1, max: 4}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {max: 4}}
    expect: {allowed: false, violations: [{reason: Invalid, tolerated: true}, {reason: Invalid}]}
  - update: {spec: {min: 7}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a value that breaks fewer rules is still another bad value
  contract: *size
  stored: {spec: {size: 5, min: 6, max: 4}}
  update: {spec: {size: 7}}
  expect: {allowed: false, violations: [{reason: Invalid}]}

- name: an unchanged value that another field makes bad is refused
  contract: *size
  stored: {spec: {size: 5, min: 1, max: 9}}
  update: {spec: {max: 4}}
  expect: {allowed: false, violations: [{reason: Invalid}]}

- name: the same value may not break the same rule of another entry
  contract:
    spec:
      fields:
      - name: day
        path: spec.tier
        when: "object.spec.shift == 'day'"
        validations: [{rule: "self in ['gold', 'silver']"}]
      - name: night
        path: spec.tier
        when: "object.spec.shift == 'night'"
        validations: [{rule: "self in ['gold', 'silver']"}]
  stored: {spec: {tier: tin, shift: day}}
  update: {spec: {shift: night}}
  expect: {allowed: false, violations: [{reason: Invalid, field: night}]}

- name: one tolerated violation does not excuse a new one, and both are listed
  contract: &b
    spec:
      fields:
      - {name: a, path: spec.a, validations: [{rule: "self in ['gold', 'silver']"}]}
      - {name: b, path: spec.b, validations: [{rule: "self in ['gold', 'silver']"}]}
  steps:
  - stored: {spec: {a: tin, b: gold}}
    update: {spec: {b: tin}}
    expect: {allowed: false, violations: [{reason: Invalid, field: a, tolerated: true}, {reason: Invalid, field: b}]}
  - update: {spec: {a: gold, b: tin}}
    expect: {allowed: false, violations: [{reason: Invalid, field: b}]}

- name: violations can be repaired one at a time
  contract: *b
  steps:
  - stored: {spec: {a: tin, b: tin}}
    update: {spec: {a: gold}}
    expect: {allowed: true, violations: [{reason: Invalid, field: b, tolerated: true}], patch: {}}
  - update: {spec: {b: gold}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a violation of a map is tolerated only while what the rule reads is the same
  contract:
    spec:
      fields:
      - {name: range, path: spec.range, validations: [{rule: self.min <= self.max}]}
  steps:
  - stored: {spec: {range: {min: 5, max: 1}}}
    update: {spec: {other: 1}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {range: {note: a}}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {range: {max: 4}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {range: {max: 5}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a rule that errs refuses a create, and is tolerated on the same value
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: self + 1 > 1}]}
  steps:
  - create: {spec: {size: big}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - stored: {spec: {size: big}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: EvaluationError, tolerated: true}], patch: {}}
  - update: {spec: {size: huge}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - update: {spec: {size: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a rule that does not give a boolean is an error, and no pass
  contract:
    spec:
      fields:
      - {name: flag, path: spec.flag, validations: [{rule: self}]}
  create: {spec: {flag: "true"}}
  expect: {allowed: false, violations: [{reason: EvaluationError}]}

- name: every failed rule of an entry is listed, each with its reason
  contract:
    spec:
      fields:
      - name: code
        path: spec.code
        validations: [{rule: size(self) > 3}, {rule: "self != 'x'", reason: Forbidden}, {rule: "self != ''"}]
  create: {spec: {code: x}}
  expect: {allowed: false, violations: [{reason: Invalid}, {reason: Forbidden}]}

- name: a rule of severity Warning only warns, and makes nothing bad
  contract:
    spec:
      fields:
      - name: tier
        path: spec.tier
        updatePolicy: Immutable
        validations: [{rule: "self != 'tin'", severity: Warning, message: tin is going away}]
  steps:
  - create: {spec: {tier: tin}}
    expect: {allowed: true, violations: [], warnings: [tin is going away]}
  - update: {spec: {other: 1}}
    expect: {allowed: true, violations: []}
  - update: {spec: {tier: gold}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a rule of severity Warning that errs only warns
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: self + 1 > 1, severity: Warning}]}
  steps:
  - create: {spec: {size: big}}
    expect: {allowed: true, violations: [], warnings: [spec.size]}
  - update: {spec: {size: huge}}
    expect: {allowed: true, violations: []}

- name: a warning comes with a refusal
  contract:
    spec:
      fields:
      - name: tier
        path: spec.tier
        validations: [{rule: "self == 'gold'"}, {rule: "self != 'tin'", severity: Warning, message: going away}]
  create: {spec: {tier: tin}}
  expect: {allowed: false, violations: [{reason: Invalid}], warnings: [going away]}

- name: a createOnly rule runs on create alone
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, validations: [{rule: "self != 'tin'", createOnly: true}]}
  steps:
  - create: {spec: {tier: tin}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create: {spec: {tier: gold}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: tin}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {}
    expect: {violations: []}

- name: a createOnly warning is silent on update
  contract:
    spec:
      fields:
      - name: tier
        path: spec.tier
        validations: [{rule: "self != 'tin'", createOnly: true, severity: Warning, message: going away}]
  steps:
  - create: {spec: {tier: tin}}
    expect: {allowed: true, warnings: [going away]}
  - update: {spec: {other: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: in a list, equal violations are counted and not paired
  contract: &zone
    spec:
      fields:
      - {name: zone, path: "spec.zones[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {zones: [bad, a]}}
    update: {spec: {zones: [b, a, bad]}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {zones: [bad, a, bad]}}
    expect: {allowed: false, violations: [{reason: Invalid, tolerated: true}, {reason: Invalid}]}
  - update: {spec: {zones: [bad2, a]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: the count of equal violations may fall, and not rise again
  contract: *zone
  steps:
  - stored: {spec: {zones: [bad, bad, bad2]}}
    update: {spec: {zones: [bad2, bad2, bad]}}
    expect:
      allowed: false
      violations: [{reason: Invalid, tolerated: true}, {reason: Invalid, tolerated: true}, {reason: Invalid}]
  - update: {spec: {zones: [bad2, bad]}}
    expect:
      allowed: true
      violations: [{reason: Invalid, tolerated: true}, {reason: Invalid, tolerated: true}]
      patch: {}
  - update: {spec: {zones: [bad2, bad, bad]}}
    expect: {allowed: false, reason: Invalid}

- name: in a map, a violation is tolerated only under its own key
  contract: *zone
  steps:
  - stored: {spec: {zones: {a: bad, b: fine}}}
    update: {spec: {zones: {c: fine}}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {zones: {a: fine, b: bad}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: in a list, missing fields are counted too
  contract: &image
    spec:
      fields:
      - {name: image, path: "spec.parts[*].image", required: true}
  steps:
  - stored: {spec: {parts: [{id: a}, {id: b, image: i}]}}
    update: {spec: {parts: [{id: b, image: i}, {id: a}]}}
    expect: {allowed: true, violations: [{reason: Required, tolerated: true}], patch: {}}
  - update: {spec: {parts: [{id: a}, {id: b}]}}
    expect: {allowed: false, violations: [{reason: Required, tolerated: true}, {reason: Required}]}

- name: a requirement on items asks for no items
  contract: *image
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: in a keyed list, a violation is tolerated only on its own item
  contract: &role
    spec:
      fields:
      - {name: role, path: "spec.parts[name=*].role", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {parts: [{name: a, role: bad}, {name: b, role: fine}]}}
    update: {spec: {parts: [{name: b, role: fine}, {name: a, role: bad}]}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {parts: [{name: b, role: bad}, {name: a, role: fine}]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {parts: [{name: c, role: bad}]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {parts: [{name: b, role: fine}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: items with the same key are paired by occurrence
  contract: *role
  steps:
  - stored: {spec: {parts: [{name: a, role: bad}, {name: a, role: fine}]}}
    update: {spec: {parts: [{name: z, role: fine}, {name: a, role: bad}, {name: a, role: other}]}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {parts: [{name: a, role: fine}, {name: a, role: bad}]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {parts: [{name: a, role: bad}, {name: a, role: bad}]}}
    expect: {allowed: false, violations: [{reason: Invalid, tolerated: true}, {reason: Invalid}]}

- name: an item without the key is still judged, and tolerated at rest
  contract: *role
  steps:
  - create: {spec: {parts: [{role: bad}]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - stored: {spec: {parts: [{role: bad}]}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a list inside a keyed list is counted item by item
  contract:
    spec:
      fields:
      - {name: port, path: "spec.parts[name=*].ports[*]", validations: [{rule: self > 0}]}
  steps:
  - stored: {spec: {parts: [{name: a, ports: [0, 1]}, {name: b, ports: [1]}]}}
    update: {spec: {parts: [{name: b, ports: [1]}, {name: a, ports: [2, 1, 0]}]}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {parts: [{name: a, ports: [1]}, {name: b, ports: [0]}]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a keyed list inside a plain list keeps its violations when the outer one is reordered
  contract:
    spec:
      fields:
      - {name: value, path: "spec.parts[*].env[name=*].value", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {parts: [{env: [{name: A, value: bad}]}, {env: []}]}}
    update: {spec: {parts: [{env: []}, {env: [{name: A, value: bad}]}]}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {parts: [{env: []}, {env: [{name: B, value: bad}]}]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a second copy of a bad value in a set adds nothing
  contract:
    spec:
      fields:
      - {name: zones, path: spec.zones, normalize: Set}
      - {name: zone, path: "spec.zones[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {zones: [bad, a]}}
  update: {spec: {zones: [a, bad, bad]}}
  expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a rule on the parent stays tolerated through an edit that it does not read
  contract: {spec: {fields: [{name: hours, path: spec, validations: [{rule: self.opens < self.closes}]}]}}
  steps:
  - stored: {spec: {opens: 20, closes: 8, door: north}}
    update: {spec: {door: south, tills: 2}}
    expect: {allowed: true, violations: [{field: hours, tolerated: true}]}
  - update: {spec: {closes: 9}}
    expect: {allowed: false, reason: Invalid}

- name: a forbidden map is tolerated only as it is
  contract: {spec: {fields: [{name: cellar, path: spec.cellar, validations: [{rule: "false"}]}]}}
  steps:
  - stored: {spec: {cellar: {depth: 1}}}
    update: {spec: {door: south}}
    expect: {allowed: true, violations: [{tolerated: true}]}
  - {update: {spec: {cellar: {depth: 9}}}, expect: {allowed: false, reason: Invalid}}
  - {update: {spec: {cellar: null}}, expect: {allowed: true, violations: []}}
