# Nulls, and values of a type that the contract does not expect.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: a null is absence at any depth of a comparison
  contract: &all
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
  stored:
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: demo}
    spec: {a: 1, b: null, c: {d: null}, e: [{f: null}]}
  update: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}, spec: {a: 1, c: {}, e: [{}], g: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a null item keeps its place in a list
  contract: *all
  stored: {spec: {items: [null, a]}}
  update: {spec: {items: [a]}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: large integers are compared exactly
  contract: *all
  steps:
  - stored: {spec: {id: 9007199254740993}}
    update: {spec: {id: 9007199254740992}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {id: "9007199254740992"}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a null is absence to every rule
  contract:
    spec:
      fields:
      - {name: needed, path: spec.a, required: true}
      - {name: checked, path: spec.b, validations: [{rule: "false"}]}
      - {name: each, path: "spec.c[*]", validations: [{rule: "false"}]}
      - {name: whole, path: spec, validations: [{rule: "!has(self.b) && !self.?b.hasValue() && size(self.c) == 0"}]}
  create: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}, spec: {a: null, b: null, c: {d: null}}}
  expect: {allowed: false, violations: [{reason: Required, field: needed}]}

- name: a path that runs into another type finds nothing
  contract:
    spec:
      fields:
      - {name: deep, path: spec.a.b.c, updatePolicy: Immutable, validations: [{rule: "false"}]}
      - {name: each, path: "spec.a[*].c", updatePolicy: Immutable, validations: [{rule: "false"}]}
      - {name: keyed, path: "spec.a[name=*].c", updatePolicy: Immutable, validations: [{rule: "false"}]}
  steps:
  - create: {spec: {a: text}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {a: 7}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {a: [1, null, [2], text]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {a: {b: true}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: [1]}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a frozen field cannot be removed by changing the type of its parent
  contract:
    spec:
      fields:
      - {name: size, path: spec.disk.size, updatePolicy: Immutable}
  steps:
  - stored: {spec: {disk: {size: 1}}}
    update: {spec: {disk: none}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {disk: [{size: 1}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a Derived field under a scalar cannot be written, and traps no stored object
  contract:
    spec:
      fields:
      - {name: size, path: spec.disk.size, updatePolicy: Derived, value: 1}
  steps:
  - create: {spec: {disk: none}}
    expect: {allowed: false, patch: {}}
  - stored: {spec: {disk: none}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, patch: {}}
  - update: {spec: {disk: {size: 1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: absentMeans does not hide a parent of another type
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: size, path: spec.disk.size, absentMeans: 1}
  stored: {spec: {disk: none}}
  update: {spec: {disk: some}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: an absurd quantity or duration is invalid, and costs nothing
  contract:
    spec:
      fields:
      - {name: amount, path: spec.amount, normalize: Quantity}
      - {name: period, path: spec.period, normalize: Duration}
  create: {spec: {amount: "1e999999999", period: 99999999999999999999999999999999999999999999h}}
  expect: {allowed: false, violations: [{reason: Invalid}, {reason: Invalid}]}

- name: a number that JSON cannot hold is an evaluation error
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, valueExpression: 1.0 / 0.0}
  create: {}
  expect: {allowed: false, violations: [{reason: EvaluationError}]}

- name: a map that JSON cannot hold is an evaluation error
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, valueExpression: "{1: 2}"}
  create: {}
  expect: {allowed: false, violations: [{reason: EvaluationError}]}

- name: an integer past 63 bits is judged exactly
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, validations: [{rule: self > 0}], updatePolicy: Immutable}
  steps:
  - create: {spec: {a: 18446744073709551615}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {a: 18446744073709551614}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a list index is not a map key
  contract:
    spec:
      fields:
      - {name: r, path: "spec.p[*].r", updatePolicy: Immutable, validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {p: [{r: bad}]}}
  update: {spec: {p: {"0": {r: bad}}}}
  expect: {allowed: false, reason: Invalid}
