# The defaulter: what it writes, where, and how entries that depend on each other settle.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: missing maps are created, and the keys beside them stay
  contract: &level
    spec:
      fields:
      - {name: level, path: spec.logging.console.level, value: info}
  create: {spec: {logging: {file: app.log}}}
  expect: {allowed: true, warnings: [], patch: {spec: {logging: {console: {level: info}}}}}

- name: a null on the way is a missing map
  contract: *level
  create: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}, spec: {logging: null}}
  expect: {allowed: true, warnings: [], patch: {spec: {logging: {console: {level: info}}}}}

- name: a null field is absent
  contract: *level
  create: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}, spec: {logging: {console: {level: null}}}}
  expect: {allowed: true, warnings: [], patch: {spec: {logging: {console: {level: info}}}}}

- name: an empty string is present
  contract: *level
  create: {spec: {logging: {console: {level: ""}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a scalar on the way is not overwritten
  contract: *level
  create: {spec: {logging: verbose}}
  expect: {allowed: true, patch: {}}

- name: a list on the way is not overwritten
  contract: *level
  create: {spec: {logging: [a]}}
  expect: {allowed: true, patch: {}}

- name: two defaults share a map that neither found
  contract:
    spec:
      fields:
      - {name: first, path: 'metadata.annotations["example.com/first"]', value: a}
      - {name: second, path: 'metadata.annotations["example.com/second"]', value: b}
  create: {}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {example.com/first: a, example.com/second: b}}}}

- name: keys that mean something in a JSON pointer are written as they are
  contract:
    spec:
      fields:
      - {name: tilde, path: 'spec.keys["a~1b/c~0"]', value: 1}
      - {name: dash, path: 'spec.keys["-"]', value: 2}
      - {name: digit, path: 'spec.keys["0"]', value: 3}
      - {name: star, path: 'spec.keys["*"]', value: 4}
  create: {spec: {keys: {kept: 0}}}
  expect: {allowed: true, warnings: [], patch: {spec: {keys: {"a~1b/c~0": 1, "-": 2, "0": 3, "*": 4}}}}

- name: values of every type are written, the empty ones too
  contract:
    spec:
      fields:
      - {name: flag, path: spec.flag, value: false}
      - {name: zero, path: spec.zero, value: 0}
      - {name: text, path: spec.text, value: ""}
      - {name: items, path: spec.items, value: []}
      - {name: table, path: spec.table, value: {}}
      - {name: ratio, path: spec.ratio, value: 0.5}
  create: {}
  expect:
    allowed: true
    warnings: []
    patch: {spec: {flag: false, zero: 0, text: "", items: [], table: {}, ratio: 0.5}}

- name: an expression may build a map or a list
  contract:
    spec:
      fields:
      - {name: probe, path: spec.probe, valueExpression: "{'port': object.spec.port + 1, 'paths': ['/a', '/b']}"}
  create: {spec: {port: 80}}
  expect: {allowed: true, warnings: [], patch: {spec: {probe: {port: 81, paths: [/a, /b]}}}}

- name: nothing writes nothing, not even the maps on the way
  contract:
    spec:
      fields:
      - {name: none, path: spec.a.b, valueExpression: "null"}
      - {name: empty, path: spec.c.d, valueExpression: optional.none()}
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: each list item gets the default, and no item is made
  contract: &protocol
    spec:
      fields:
      - {name: protocol, path: "spec.ports[*].protocol", value: TCP}
  create: {spec: {ports: [{port: 1}, {port: 2, protocol: UDP}]}}
  expect: {allowed: true, warnings: [], patch: {spec: {ports: [{port: 1, protocol: TCP}, {port: 2, protocol: UDP}]}}}

- name: a missing list is not made
  contract: *protocol
  create: {}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an empty list stays empty
  contract: *protocol
  create: {spec: {ports: []}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: items that are not maps stay as they are
  contract: *protocol
  create: {spec: {ports: [7, null, {port: 1}]}}
  expect: {allowed: true, patch: {spec: {ports: [7, null, {port: 1, protocol: TCP}]}}}

- name: each map value gets the default, but for a null one
  contract: *protocol
  create:
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: demo}
    spec: {ports: {web: {port: 1}, gone: null}}
  expect: {allowed: true, warnings: [], patch: {spec: {ports: {web: {protocol: TCP}}}}}

- name: an item added by an update gets no default
  contract: *protocol
  stored: {spec: {ports: [{port: 1, protocol: TCP}]}}
  update: {spec: {ports: [{port: 1, protocol: TCP}, {port: 2}]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a named item gets the default only if it is there
  contract: &pull
    spec:
      fields:
      - {name: pull, path: "spec.containers[name=main].image.pull", value: Always}
  create: {spec: {containers: [{name: side}, {name: main}]}}
  expect:
    allowed: true
    warnings: []
    patch: {spec: {containers: [{name: side}, {name: main, image: {pull: Always}}]}}

- name: a named item is never made
  contract: *pull
  create: {spec: {containers: [{name: side}]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: parent is the item that holds the field
  contract:
    spec:
      fields:
      - {name: target, path: "spec.ports[*].target", when: has(parent.port), valueExpression: parent.port + 8000}
  create: {spec: {ports: [{port: 1}, {}, {port: 2}]}}
  expect: {allowed: true, warnings: [], patch: {spec: {ports: [{port: 1, target: 8001}, {}, {port: 2, target: 8002}]}}}

- name: parent is empty where it is missing
  contract:
    spec:
      fields:
      - {name: count, path: spec.deep.count, valueExpression: size(parent)}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {deep: {count: 0}}}}

- name: the default lands in the item as the user ordered it, though the list is a set
  contract: &target
    spec:
      fields:
      - {name: ports, path: spec.ports, normalize: Set}
      - {name: target, path: "spec.ports[*].target", valueExpression: parent.port * 10}
  create: {spec: {ports: [{port: 9}, {port: 1}]}}
  expect: {allowed: true, warnings: [], patch: {spec: {ports: [{port: 9, target: 90}, {port: 1, target: 10}]}}}

- name: both copies of an item in a set get the default
  contract: *target
  create: {spec: {ports: [{port: 1}, {port: 1}]}}
  expect: {allowed: true, warnings: [], patch: {spec: {ports: [{port: 1, target: 10}, {port: 1, target: 10}]}}}

- name: a default may depend on later ones
  contract: &a
    spec:
      fields:
      - {name: c, path: spec.c, valueExpression: object.spec.b + 1}
      - {name: b, path: spec.b, valueExpression: fields.a + 1}
      - {name: a, path: spec.a, value: 1}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {a: 1, b: 2, c: 3}}}

- name: a chain of defaults starts from the user's value
  contract: *a
  create: {spec: {b: 10}}
  expect: {allowed: true, warnings: [], patch: {spec: {a: 1, c: 11}}}

- name: the defaulter revises its own write
  contract:
    spec:
      fields:
      - {name: label, path: spec.label, valueExpression: "has(object.spec.tls) ? 'secure' : 'plain'"}
      - {name: tls, path: spec.tls, value: true}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {label: secure, tls: true}}}

- name: the defaulter takes back a write whose condition no longer holds, with the maps that it made
  contract:
    spec:
      fields:
      - {name: fallback, path: spec.legacy.port, when: "!object.?spec.?tls.hasValue()", value: 80}
      - {name: tls, path: spec.tls, value: true}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {tls: true}}}

- name: an overwrite that is taken back leaves the user's value and no warning
  contract:
    spec:
      fields:
      - {name: port, path: spec.port, when: "!has(object.spec.tls)", value: 80, updatePolicy: Derived}
      - {name: tls, path: spec.tls, value: true}
  create: {spec: {port: 443}}
  expect: {allowed: true, warnings: [], patch: {spec: {tls: true}}}

- name: a Derived value that ends up as the user's is no overwrite
  contract: &tls
    spec:
      fields:
      - {name: port, path: spec.port, valueExpression: "has(object.spec.tls) ? 443 : 80", updatePolicy: Derived}
      - {name: tls, path: spec.tls, value: true}
  create: {spec: {port: 443}}
  expect: {allowed: true, warnings: [], patch: {spec: {tls: true}}}

- name: a Derived value agrees with the defaults after it
  contract: *tls
  steps:
  - create: {spec: {other: 1}}
    expect: {allowed: true, warnings: [], patch: {spec: {port: 443, tls: true}}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: of two defaults that exclude each other the first wins
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, when: "!has(object.spec.b)", value: 1}
      - {name: b, path: spec.b, when: "!has(object.spec.a)", value: 2}
  create: {spec: {other: 1}}
  expect: {allowed: true, warnings: [], patch: {spec: {a: 1}}}

- name: of two defaults for one path the first that applies wins
  contract: &small
    spec:
      fields:
      - {name: large, path: spec.size, when: object.spec.busy, value: 9}
      - {name: small, path: spec.size, value: 1}
  create: {spec: {busy: true}}
  expect: {allowed: true, warnings: [], patch: {spec: {size: 9}}}

- name: the second default for a path serves where the first does not apply
  contract: *small
  create: {spec: {busy: false}}
  expect: {allowed: true, warnings: [], patch: {spec: {size: 1}}}

- name: a default goes inside a map that another wrote
  contract:
    spec:
      fields:
      - {name: disk, path: spec.disk, value: {kind: ssd}}
      - {name: size, path: spec.disk.size, value: 10}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {disk: {kind: ssd, size: 10}}}}

- name: a default goes inside the items that another wrote
  contract:
    spec:
      fields:
      - {name: protocol, path: "spec.ports[*].protocol", value: TCP}
      - {name: ports, path: spec.ports, value: [{port: 80}]}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {ports: [{port: 80, protocol: TCP}]}}}

- name: defaults that grow for ever write nothing, and the validator says why
  contract: &bystander
    spec:
      fields:
      - {name: a, path: spec.a, valueExpression: "object.spec.?b.orValue(0) + 1"}
      - {name: b, path: spec.b, valueExpression: "object.spec.?a.orValue(0) + 1"}
      - {name: bystander, path: spec.c, value: 1}
  steps:
  - create: {spec: {other: 1}}
    expect: {allowed: false, reason: EvaluationError, message: settle, patch: {}}
  - create: {spec: {a: 1}}
    expect: {allowed: true, warnings: [], patch: {spec: {b: 2, c: 1}}}

- name: defaults that would not settle do not trouble a stored object
  contract: *bystander
  stored: {spec: {other: 1}}
  update: {spec: {other: 2}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: defaults that flip for ever write nothing
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, when: "!has(object.spec.b)", value: 1}
      - {name: b, path: spec.b, when: has(object.spec.a), value: 2}
  create: {spec: {other: 1}}
  expect: {allowed: false, reason: EvaluationError, patch: {}}

- name: a value does not see its own write
  contract:
    spec:
      fields:
      - {name: count, path: spec.count, valueExpression: "object.spec.?count.orValue(0) + 1"}
  create: {spec: {other: 1}}
  expect: {allowed: true, warnings: [], patch: {spec: {count: 1}}}

- name: a Derived value never sees its own path
  contract:
    spec:
      fields:
      - {name: keys, path: spec.keys, updatePolicy: Derived, valueExpression: "size(object.spec) + size(parent)"}
  steps:
  - create: {spec: {a: 1, keys: 50}}
    expect: {allowed: true, patch: {spec: {keys: 2}}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {b: 1, keys: 4}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a Derived condition never sees its own path
  contract:
    spec:
      fields:
      - {name: mark, path: spec.mark, updatePolicy: Derived, when: "!('mark' in parent)", value: a}
  steps:
  - create: {spec: {mark: b}}
    expect: {allowed: true, patch: {spec: {mark: a}}}
  - update: {spec: {mark: b}}
    expect: {allowed: false, violations: [{reason: Drifted}]}

- name: a Derived value does not see its own path under another entry's name
  contract:
    spec:
      fields:
      - {name: mark, path: spec.mark, updatePolicy: Derived, valueExpression: "fields.seen == null ? 'unseen' : 'seen'"}
      - {name: seen, path: spec.mark}
  steps:
  - create: {spec: {mark: b}}
    expect: {allowed: true, patch: {spec: {mark: unseen}}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: outside Derived a value is computed only on create, for an absent field
  contract:
    spec:
      fields:
      - {name: copy, path: spec.copy, valueExpression: object.spec.missing, updatePolicy: Immutable}
  steps:
  - create: {spec: {other: 1}}
    expect: {allowed: false, violations: [{reason: EvaluationError, field: copy}], patch: {}}
  - create: {spec: {copy: mine}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {spec: {copy: null}}
    expect: {violations: []}
  - update: {spec: {other: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a default is validated like the user's value
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, value: tin, validations: [{rule: "self in ['gold', 'silver']"}]}
  create: {}
  expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a default is written as the contract spells it, and others see it normalized
  contract:
    spec:
      fields:
      - {name: memory, path: spec.memory, value: 1Ki, normalize: Quantity}
      - {name: mode, path: spec.mode, value: legacy, aliases: {legacy: modern}}
      - {name: note, path: spec.note, valueExpression: "fields.memory + ' ' + object.spec.mode"}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {memory: 1Ki, mode: legacy, note: 1024 modern}}}

- name: the defaulter looks at raw absence
  contract:
    spec:
      fields:
      - {name: format, path: spec.format, absentMeans: plain, value: fancy}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {format: fancy}}}

- name: a Derived value is written even where absence means the same
  contract:
    spec:
      fields:
      - {name: format, path: spec.format, absentMeans: plain, value: plain, updatePolicy: Derived}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {format: plain}}}
  - update: {spec: {format: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a default may use the name, outside Derived
  contract:
    spec:
      fields:
      - {name: host, path: spec.host, valueExpression: "object.metadata.name + '.' + object.metadata.namespace"}
  create: {}
  expect: {allowed: true, warnings: [], patch: {spec: {host: demo.shop}}}
