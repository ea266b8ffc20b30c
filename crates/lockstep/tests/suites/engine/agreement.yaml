# The defaulter and the validator agree on computed values.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: Derived values may depend on each other in any order
  contract:
    spec:
      fields:
      - {name: c, path: spec.c, updatePolicy: Derived, valueExpression: fields.b * 2}
      - {name: b, path: spec.b, updatePolicy: Derived, valueExpression: object.spec.a * 2}
  steps:
  - create: {spec: {a: 1, b: 9, c: 9}}
    expect: {allowed: true, warnings: [spec.b, spec.c], patch: {spec: {b: 2, c: 4}}}
  - update: {spec: {a: 2, b: 4}}
    expect: {allowed: false, violations: [{reason: Drifted, field: c}]}
  - update: {spec: {a: 2, b: 4, c: 8}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a Derived value that becomes nothing takes back its own write
  contract:
    spec:
      fields:
      - name: port
        path: spec.net.port
        updatePolicy: Derived
        valueExpression: "has(object.spec.tls) ? null : dyn(80)"
      - {name: tls, path: spec.tls, value: true}
  create: {spec: {size: 1}}
  expect: {allowed: true, warnings: [], patch: {spec: {tls: true}}}

- name: nothing is what absence stands for
  contract:
    spec:
      fields:
      - name: format
        path: spec.format
        absentMeans: plain
        updatePolicy: Derived
        valueExpression: object.spec.?wanted
  steps:
  - create: {spec: {size: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {format: plain}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {format: fancy}}
    expect: {allowed: false, violations: [{reason: Drifted}]}

- name: a Derived value with nulls or whole doubles in it agrees with itself
  contract:
    spec:
      fields:
      - name: probe
        path: spec.probe
        updatePolicy: Derived
        valueExpression: "{'gone': dyn(null), 'ratio': dyn(2.0), 'count': dyn(3u)}"
  steps:
  - create: {}
    expect: {allowed: true}
  - update: {spec: {probe: {ratio: 2, count: 3}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a Derived value that does not parse is invalid, and not drifted
  contract:
    spec:
      fields:
      - {name: memory, path: spec.memory, normalize: Quantity, updatePolicy: Derived, value: lots}
  create: {}
  expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a Derived value may be a quantity or a duration
  contract:
    spec:
      fields:
      - name: memory
        path: spec.memory
        normalize: Quantity
        updatePolicy: Derived
        valueExpression: "quantity(object.spec.heap).add(quantity('1Ki'))"
      - name: timeout
        path: spec.timeout
        normalize: Duration
        updatePolicy: Derived
        valueExpression: "duration('1m') + duration('30s')"
  steps:
  - create: {spec: {heap: 1Ki}}
    expect: {allowed: true}
  - update: {spec: {memory: 2Ki, timeout: 1m30s}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: each item's Derived value follows that item
  contract:
    spec:
      fields:
      - name: target
        path: "spec.ports[name=*].target"
        updatePolicy: Derived
        valueExpression: parent.port + size(parent)
  steps:
  - create: {spec: {ports: [{name: a, port: 10}, {name: b, port: 20, target: 1}]}}
    expect: {allowed: true, patch: {spec: {ports: [{name: a, port: 10, target: 12}, {name: b, port: 20, target: 22}]}}}
  - update: {spec: {ports: [{name: b, port: 20, target: 22}, {name: c, port: 30}]}}
    expect: {allowed: false, violations: [{reason: Drifted}]}
  - update: {spec: {ports: [{name: b, port: 20, target: 22}, {name: c, port: 30, target: 32}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a Derived value agrees with itself where it alone made the maps above it
  contract:
    spec:
      fields:
      - name: mark
        path: 'metadata.annotations["example.com/mark"]'
        updatePolicy: Derived
        valueExpression: "has(object.metadata.annotations) ? 'shared' : 'alone'"
  steps:
  - create: {}
    expect: {allowed: true, violations: []}
  - update: {spec: {size: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a Derived condition agrees with itself where it alone made the maps above it
  contract:
    spec:
      fields:
      - {name: port, path: spec.net.port, updatePolicy: Derived, when: "!has(object.spec.net)", value: 80}
  steps:
  - create: {spec: {size: 1}}
    expect: {allowed: true, violations: []}
  - update: {spec: {size: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a default may give an item the key by which another finds it
  contract:
    spec:
      fields:
      - {name: image, path: "spec.containers[name=main].image", value: app}
      - {name: id, path: "spec.containers[*].name", value: main}
  create: {spec: {containers: [{port: 80}]}}
  expect: {allowed: true, warnings: [], patch: {spec: {containers: [{name: main, port: 80, image: app}]}}}

- name: a Derived value overwrites each item of a list
  contract:
    spec:
      fields:
      - {name: zone, path: "spec.zones[*]", updatePolicy: Derived, value: east}
  create: {spec: {zones: [west, east]}}
  expect: {allowed: true, patch: {spec: {zones: [east, east]}}}

- name: a null item is not filled
  contract:
    spec:
      fields:
      - {name: zone, path: "spec.zones[*]", value: east}
  create: {spec: {zones: [null]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Derived leaves the user's excepted fields alone if the rest is right
  contract: &probe
    spec:
      fields:
      - {name: probe, path: spec.probe, updatePolicy: Derived, value: {port: 80}, except: [period]}
  create: {spec: {probe: {port: 80, period: 1}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a drifted map stays tolerated when only an excepted field changes
  contract: *probe
  stored: {spec: {probe: {port: 81, period: 1}}}
  update: {spec: {probe: {period: 2}}}
  expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}

- name: no default is written into an alias for a map
  contract:
    spec:
      fields:
      - {name: p, path: spec.p, aliases: {small: {cpu: 1}}}
      - {name: c, path: spec.p.mem, value: 1}
  create: {spec: {p: small}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: no default is written into the items that absence stands for
  contract:
    spec:
      fields:
      - {name: p, path: spec.ports, absentMeans: [{port: 80}]}
      - {name: c, path: "spec.ports[*].proto", value: TCP}
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a Derived value may count the object's keys, and still lets finalizers go
  contract:
    spec:
      fields:
      - name: a
        path: spec.a
        updatePolicy: Derived
        valueExpression: "size(object.spec) + size(object.metadata.?labels.orValue({}))"
  steps:
  - create: {metadata: {finalizers: [a/b]}, spec: {z: 1}}
    expect: {allowed: true, warnings: [], patch: {spec: {a: 1}}}
  - update: {metadata: {finalizers: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: two Derived values that copy each other settle
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, updatePolicy: Derived, valueExpression: object.spec.?b}
      - {name: b, path: spec.b, updatePolicy: Derived, valueExpression: object.spec.?a}
  create: {spec: {a: 1, b: 2}}
  expect: {allowed: true, patch: {spec: {a: 2}}}

- name: a long chain of defaults settles in any order
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, valueExpression: object.spec.?b}
      - {name: b, path: spec.b, valueExpression: object.spec.?c}
      - {name: c, path: spec.c, valueExpression: object.spec.?d}
      - {name: d, path: spec.d, valueExpression: object.spec.?e}
      - {name: e, path: spec.e, valueExpression: object.spec.?f}
      - {name: f, path: spec.f, valueExpression: object.spec.?g}
      - {name: g, path: spec.g, valueExpression: object.spec.?h}
      - {name: h, path: spec.h, valueExpression: object.spec.?i}
      - {name: i, path: spec.i, valueExpression: object.spec.?j}
      - {name: j, path: spec.j, valueExpression: object.spec.?k}
      - {name: k, path: spec.k, valueExpression: object.spec.?l}
      - {name: l, path: spec.l, value: 1}
  create: {}
  expect:
    allowed: true
    warnings: []
    patch: {spec: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1, i: 1, j: 1, k: 1, l: 1}}

- name: defaults that converge slowly still settle
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, valueExpression: "[object.?spec.?b.orValue(0) + 1, 5].min()"}
      - {name: b, path: spec.b, valueExpression: "[object.?spec.?a.orValue(0) + 1, 5].min()"}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {a: 5, b: 5}}}
