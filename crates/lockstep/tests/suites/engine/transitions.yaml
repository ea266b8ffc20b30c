# unless, optionalOldSelf, updateOnly, several keys, key, variables and messageExpression.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: unless lifts change rules and no others, and fails closed
  contract:
    spec:
      fields:
      - name: pool
        path: spec.pool
        updatePolicy: Immutable
        unless: object.spec.suspend
        validations: [{rule: "self != 'none'"}, {rule: self >= oldSelf}]
  steps:
  - stored: {spec: {pool: m}}
    update: {spec: {pool: p}}
    expect: {allowed: false, violations: [{reason: Immutable}, {reason: EvaluationError, message: "`unless` failed"}]}
  - update: {spec: {size: 1}}
    expect: {allowed: true, violations: []}
  - update: {spec: {pool: none, suspend: true}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {pool: a, suspend: true}}
    expect: {allowed: true, violations: []}
  - update: {spec: {pool: b, suspend: false}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: key names an item that only one side has
  contract:
    spec:
      fields:
      - {name: label, path: "metadata.labels[*]", when: "key.startsWith('a')", unless: "key == 'ajar'", updatePolicy: Immutable}
      - {name: pool, path: "spec.pools[name=*]", unless: "key == 'spare'", updatePolicy: Immutable}
  steps:
  - stored: {metadata: {labels: {ajar: x, bar: x}}, spec: {pools: [{name: spare}, {name: main}]}}
    update: {metadata: {labels: {ajar: null, bar: null, baz: x}}, spec: {pools: [{name: main}]}}
    expect: {allowed: true}
  - update: {metadata: {labels: {app: x}}, spec: {pools: [{name: spare}]}}
    expect: {allowed: false, violations: [{path: metadata.labels.app}, {field: pool, message: cannot be removed}]}

- name: with optionalOldSelf a rule also judges a first value, wherever it appears, but never an unchanged one
  contract:
    spec:
      fields:
      - name: size
        path: spec.disks[name=*].size
        validations:
        - rule: "oldSelf.hasValue() ? self > oldSelf.value() : self == 1"
          optionalOldSelf: true
          messageExpression: "'%s: %d after %d'.format([key, self, oldSelf.orValue(0)])"
  steps:
  - create: {spec: {disks: [{name: a, size: 2}]}}
    expect: {allowed: false, violations: [{message: "a: 2 after 0"}]}
  - stored: {spec: {disks: [{name: a, size: 5}, {name: b}]}}
    expect: {violations: []}
  - update: {spec: {disks: [{name: c, size: 3}, {name: a, size: 4}, {name: b, size: 2}]}}
    expect: {allowed: false, violations: [{message: "c: 3 after 0"}, {message: "a: 4 after 5"}, {message: "b: 2 after 0"}]}
  - update: {spec: {disks: [{name: c, size: 1}, {name: a, size: 5}, {name: b, size: 1}]}}
    expect: {allowed: true}
  - update: {spec: {disks: [{name: a}]}}
    expect: {allowed: false, violations: [{reason: Immutable, message: cannot be removed}]}

- name: an updateOnly rule judges what an update sets, and lets the field go
  contract:
    spec:
      fields:
      - name: gates
        path: spec.gates
        validations: [{rule: "sets.contains(oldSelf.orValue([]), self)", optionalOldSelf: true, updateOnly: true}]
      - {name: count, path: spec.count, validations: [{rule: self > 0, updateOnly: true}]}
  steps:
  - create: {spec: {gates: [a, b], count: 0}}
    expect: {allowed: true}
  - update: {spec: {gates: [a]}}
    expect: {allowed: true, violations: []}
  - update: {spec: {gates: null, count: null}}
    expect: {allowed: true}
  - update: {spec: {gates: [a], count: -1}}
    expect: {allowed: false, violations: [{field: gates}, {field: count}]}
  - update: {spec: {count: 0}}
    expect: {allowed: false, violations: [{field: count}]}

- name: several keys pair items, pick one, and are the key
  contract:
    spec:
      fields:
      - {name: protocol, path: "spec.ports[*].protocol", absentMeans: TCP}
      - {name: target, path: "spec.ports[port=*,protocol=*].target", when: key.port < 1024, updatePolicy: Immutable}
      - {name: dns, path: "spec.ports[protocol=TCP,port=53].target", required: true}
  steps:
  - stored: {spec: {ports: [{port: 53, protocol: UDP, target: 1}, {port: 53, target: 2}, {port: 8080, target: 3}]}}
    update: {spec: {ports: [{port: 8080, target: 4}, {port: 53, protocol: TCP, target: 2}, {port: 53, protocol: UDP, target: 1}]}}
    expect: {allowed: true}
  - update: {spec: {ports: [{port: 53, protocol: UDP, target: 2}, {port: 53}]}}
    expect: {allowed: false, violations: [{reason: Immutable}, {reason: Immutable}, {field: dns, path: "spec.ports[1].target"}]}

- name: a value that is derived from an index follows its item
  contract:
    spec:
      fields:
      - {name: rank, path: "spec.steps[*].rank", valueExpression: key, updatePolicy: Derived, defaultOnUpdate: true}
  stored: {spec: {steps: [{run: a, rank: 0}, {run: b, rank: 1}]}}
  update: {spec: {steps: [{run: b, rank: 1}]}}
  expect: {allowed: true, patch: {spec: {steps: [{run: b, rank: 0}]}}}

- name: variables are lazy, keep their types, and count as read
  contract:
    spec:
      variables:
      - {name: endpoint, expression: url(object.spec.endpoint)}
      - {name: isLocal, expression: variables.endpoint.getHostname() == 'localhost'}
      - {name: broken, expression: 1 / 0}
      fields:
      - {name: tls, path: spec, validations: [{rule: self.tls || variables.isLocal}, {rule: self.tls || true || variables.broken}]}
  steps:
  - create: {spec: {tls: false}}
    expect: {allowed: false, violations: [{reason: EvaluationError, message: "variables.endpoint: no such key: endpoint"}]}
  - create: {spec: {tls: true}}
    expect: {allowed: true}
  - stored: {spec: {tls: false, endpoint: "http://a.example"}}
    update: {spec: {size: 2}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}]}
  - update: {spec: {endpoint: "http://b.example"}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a variable is evaluated once, however many items use it
  contract:
    spec:
      variables: [{name: total, expression: "lists.range(100000).sum()"}]
      fields: [{name: each, path: "spec.items[*]", validations: [{rule: variables.total > self}, {rule: variables.total > 0}]}]
  create: {spec: {items: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}}
  expect: {allowed: true}

- name: a computed message falls back if it fails or says nothing, and stays one line
  contract:
    spec:
      fields:
      - name: size
        path: spec.size
        updatePolicy: Immutable
        messageExpression: "'%s cannot replace %s'.format([self, oldSelf])"
      - name: note
        path: spec.note
        validations:
        - {rule: "false", messageExpression: "'no ' + self"}
        - {rule: "false", messageExpression: object.spec.missing, message: fails}
        - {rule: "false", messageExpression: "' '", message: blank}
        - {rule: "false", messageExpression: "7"}
      deletion:
      - {name: kept, messageExpression: "'size %s is kept'.format([object.spec.size])"}
  steps:
  - stored: {spec: {size: s}}
    update: {spec: {size: m, note: "a\nb"}}
    expect:
      allowed: false
      violations: [{message: m cannot replace s}, {message: 'no a\nb'}, {message: fails}, {message: blank}, {message: "the rule `false`"}]
  - delete: true
    expect: {allowed: false, violations: [{reason: Protected, message: size s is kept}]}

- name: an updateOnly rule does not judge an item that has only moved
  contract: {spec: {fields: [{name: ref, path: "spec.refs[*]", validations: [{rule: "self != 'gone'", updateOnly: true}]}]}}
  steps:
  - stored: {spec: {refs: [a, gone]}}
    update: {spec: {refs: [gone]}}
    expect: {allowed: true}
  - update: {spec: {refs: [gone, gone]}}
    expect: {allowed: false}
