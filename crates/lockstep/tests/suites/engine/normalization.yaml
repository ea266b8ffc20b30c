# Aliases, absentMeans and normalize: every comparison and expression sees one form, and the object keeps its own.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: an alias is the same value in both directions, and is never rewritten
  contract: &mode
    spec:
      fields:
      - name: mode
        path: spec.mode
        aliases: {legacy: modern, classic: modern}
        updatePolicy: Immutable
        validations: [{rule: "self in ['modern', 'lean']"}]
  steps:
  - create: {spec: {mode: legacy}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: modern}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: classic}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: lean}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: an alias matches exactly
  contract: *mode
  steps:
  - create: {spec: {mode: Legacy}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create: {spec: {mode: "legacy "}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: an alias may stand for a value of another type
  contract:
    spec:
      fields:
      - {name: debug, path: spec.debug, aliases: {enabled: true, disabled: false}, updatePolicy: Immutable}
  steps:
  - stored: {spec: {debug: enabled}}
    update: {spec: {debug: true}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {debug: disabled}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: every way to reach a value sees it normalized
  contract:
    spec:
      fields:
      - {name: mode, path: spec.mode, aliases: {legacy: modern}}
      - name: check
        path: spec.check
        validations:
        - {rule: "object.spec.mode == 'modern'"}
        - {rule: "parent.mode == 'modern'"}
        - {rule: "fields.mode == 'modern'"}
        - {rule: "object.spec['mo' + 'de'] == 'modern'"}
        - {rule: "object.spec.exists(key, object.spec[key] == 'modern')"}
      - {name: whole, path: spec, validations: [{rule: "self.mode == 'modern'"}]}
  create: {spec: {mode: legacy, check: 1}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a computed value is normalized before it is compared
  contract:
    spec:
      fields:
      - {name: mode, path: spec.mode, aliases: {legacy: modern}, updatePolicy: Derived, value: legacy}
  steps:
  - create: {spec: {mode: modern}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: legacy}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: lean}}
    expect: {allowed: false, violations: [{reason: Drifted}]}

- name: Derived keeps the user's spelling of the right value
  contract:
    spec:
      fields:
      - name: memory
        path: spec.memory
        normalize: Quantity
        updatePolicy: Derived
        valueExpression: "string(object.spec.workers) + 'Gi'"
  steps:
  - create: {spec: {workers: 2, memory: 2048Mi}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {memory: 2147483648}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a computed map is normalized all the way down
  contract:
    spec:
      fields:
      - {name: limits, path: spec.limits, updatePolicy: Derived, value: {cpu: 500m}}
      - {name: cpu, path: spec.limits.cpu, normalize: Quantity}
      - {name: burst, path: spec.limits.burst, absentMeans: false}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {limits: {cpu: 500m}}}}
  - update: {spec: {limits: {cpu: "0.5", burst: false}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {limits: {burst: true}}}
    expect: {allowed: false, violations: [{reason: Drifted}]}

- name: a value copied from a normalized field is the normalized one
  contract:
    spec:
      fields:
      - {name: timeout, path: spec.timeout, normalize: Duration}
      - {name: copy, path: spec.copy, updatePolicy: Derived, valueExpression: object.spec.timeout}
  steps:
  - create: {spec: {timeout: 2m}}
    expect: {allowed: true, warnings: [], patch: {spec: {copy: 120s}}}
  - update: {spec: {timeout: 1m60s}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: absence and the value that it stands for are the same
  contract: &format
    spec:
      fields:
      - {name: format, path: spec.output.format, absentMeans: plain, updatePolicy: Immutable}
  steps:
  - create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {output: {format: plain}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: null}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {output: {format: fancy}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: dropping another value is a change to what absence stands for
  contract: *format
  stored: {spec: {output: {format: fancy}}}
  update: {spec: {output: null}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: presence is judged after absentMeans
  contract:
    spec:
      fields:
      - {name: format, path: spec.format, absentMeans: plain, required: true, updatePolicy: SetOnce}
      - {name: check, path: spec.check, validations: [{rule: "has(object.spec.format) && fields.format == 'plain'"}]}
  steps:
  - create: {spec: {check: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {format: fancy, check: null}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: validations run on what absence stands for
  contract:
    spec:
      fields:
      - {name: replicas, path: spec.replicas, absentMeans: 1, validations: [{rule: self >= object.spec.quorum}]}
  create: {spec: {quorum: 2}}
  expect: {allowed: false, violations: [{reason: Invalid}]}

- name: under a frozen parent, an implicit value may be spelled out with the maps above it
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: format, path: spec.output.text.format, absentMeans: plain}
  steps:
  - stored: {spec: {size: 1}}
    update: {spec: {output: {text: {format: plain}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {output: {text: null}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {output: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: absentMeans holds in each item, and makes none
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: protocol, path: "spec.ports[*].protocol", absentMeans: TCP}
  steps:
  - stored: {spec: {ports: [{port: 1}, {port: 2, protocol: TCP}]}}
    update: {spec: {ports: [{port: 1, protocol: TCP}, {port: 2}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {ports: [{port: 1, protocol: UDP}, {port: 2}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: an empty list can be made the same as none
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: args, path: spec.args, absentMeans: [], normalize: Set}
  steps:
  - stored: {spec: {size: 1}}
    update: {spec: {args: []}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {args: [a]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: what absence stands for is normalized inside too
  contract:
    spec:
      fields:
      - {name: limits, path: spec.limits, absentMeans: {cpu: 500m}, updatePolicy: Immutable}
      - {name: cpu, path: spec.limits.cpu, normalize: Quantity}
  stored: {spec: {size: 1}}
  update: {spec: {limits: {cpu: "0.5"}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an alias, the empty string and absence can all mean one value
  contract:
    spec:
      fields:
      - {name: mode, path: spec.mode, aliases: {"": plain, basic: plain}, absentMeans: plain, updatePolicy: Immutable}
  steps:
  - stored: {spec: {mode: basic}}
    update: {spec: {mode: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: ""}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: plain}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: Lowercase comes before aliases
  contract:
    spec:
      fields:
      - name: mode
        path: spec.mode
        normalize: Lowercase
        aliases: {legacy: modern}
        absentMeans: Modern
        updatePolicy: Immutable
  steps:
  - stored: {spec: {mode: LEGACY}}
    update: {spec: {mode: MoDeRn}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {mode: Lean}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: aliases and absentMeans may be quantities
  contract:
    spec:
      fields:
      - name: disk
        path: spec.disk
        normalize: Quantity
        aliases: {small: 1Gi}
        absentMeans: 1024Mi
        updatePolicy: Immutable
  steps:
  - create: {spec: {disk: small}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disk: "1073741824"}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disk: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disk: 1G}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: aliases and absentMeans may be durations
  contract:
    spec:
      fields:
      - name: period
        path: spec.period
        normalize: Duration
        aliases: {hourly: 1h}
        absentMeans: 60m
        updatePolicy: Immutable
  steps:
  - create: {spec: {period: hourly}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {period: 1h0m0s}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {period: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {period: 3601s}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: an alias may stand for a set
  contract:
    spec:
      fields:
      - {name: zones, path: spec.zones, normalize: Set, aliases: {all: [west, east]}, updatePolicy: Immutable}
  steps:
  - create: {spec: {zones: all}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {zones: [east, west]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a set ignores order and repeats, and keeps the user's list
  contract: &tags
    spec:
      fields:
      - name: tags
        path: spec.tags
        normalize: Set
        updatePolicy: Immutable
        validations: [{rule: "self == ['a', 'b']", createOnly: true}]
  steps:
  - create: {spec: {tags: [b, a, b]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tags: [a, b]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tags: [a]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tags: [a, b, c]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a set may hold values of any type, and tells them apart
  contract: *tags
  steps:
  - stored: {spec: {tags: [1, "1", true, {a: 1}, [2, 1]]}}
    update: {spec: {tags: [[2, 1], {a: 1}, true, "1", 1, 1]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tags: [[2, 1], {a: 1}, true, 1]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tags: [[1, 2], {a: 1}, true, "1", 1]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: members are normalized before their set is
  contract:
    spec:
      fields:
      - {name: tags, path: spec.tags, normalize: Set, updatePolicy: Immutable}
      - {name: tag, path: "spec.tags[*]", normalize: Lowercase, aliases: {old: zed}}
  stored: {spec: {tags: [B, a, old]}}
  update: {spec: {tags: [ZED, A, b, Old]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the maps in a set are normalized before it is
  contract:
    spec:
      fields:
      - {name: ports, path: spec.ports, normalize: Set, updatePolicy: Immutable}
      - {name: protocol, path: "spec.ports[*].protocol", absentMeans: TCP}
  stored: {spec: {ports: [{port: 1}, {port: 1, protocol: SCTP}]}}
  update: {spec: {ports: [{port: 1, protocol: SCTP}, {port: 1, protocol: TCP}, {port: 1}]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: reordering a set changes none of its items
  contract:
    spec:
      fields:
      - {name: tags, path: spec.tags, normalize: Set}
      - {name: tag, path: "spec.tags[*]", updatePolicy: Immutable}
  stored: {spec: {tags: [b, a]}}
  update: {spec: {tags: [a, b, a]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: items are paired, and named, by their normalized key
  contract:
    spec:
      fields:
      - {name: id, path: "spec.parts[*].name", normalize: Lowercase}
      - {name: role, path: "spec.parts[name=*].role", updatePolicy: Immutable}
      - {name: port, path: "spec.parts[name=main].port", required: true}
  steps:
  - create: {spec: {parts: [{name: MAIN, role: web}]}}
    expect: {allowed: false, violations: [{reason: Required}]}
  - stored: {spec: {parts: [{name: Side, role: web}]}}
    update: {spec: {parts: [{name: SIDE, role: db}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: normalizing one item leaves the others as they are
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: cpu, path: "spec.parts[name=main].cpu", normalize: Quantity}
  steps:
  - stored: {spec: {parts: [{name: main, cpu: "1"}, {name: side, cpu: "1"}]}}
    update: {spec: {parts: [{name: main, cpu: 1000m}, {name: side, cpu: "1"}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {parts: [{name: main, cpu: 1000m}, {name: side, cpu: 1000m}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: two entries may give one path the same normalization
  contract:
    spec:
      fields:
      - {name: first, path: spec.cpu, normalize: Quantity}
      - {name: second, path: spec.cpu, normalize: Quantity, updatePolicy: Immutable}
  stored: {spec: {cpu: 1}}
  update: {spec: {cpu: 1000m}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a value of the wrong type does not parse
  contract:
    spec:
      fields:
      - {name: word, path: spec.word, normalize: Lowercase}
      - {name: amount, path: spec.amount, normalize: Quantity}
      - {name: period, path: spec.period, normalize: Duration}
      - {name: tags, path: spec.tags, normalize: Set}
  create: {spec: {word: 1, amount: true, period: [1s], tags: a}}
  expect:
    allowed: false
    violations:
    - {reason: Invalid, field: word}
    - {reason: Invalid, field: amount}
    - {reason: Invalid, field: period}
    - {reason: Invalid, field: tags}

- name: expressions see a value that does not parse as it is written
  contract:
    spec:
      fields:
      - {name: amount, path: spec.amount, normalize: Quantity}
      - {name: check, path: spec.check, validations: [{rule: "fields.amount == 'Lots'"}]}
  create: {spec: {amount: Lots, check: 1}}
  expect: {allowed: false, violations: [{reason: Invalid, field: amount}]}

- name: Lowercase applies to both sides of an alias
  contract:
    spec:
      fields:
      - {name: mode, path: spec.mode, normalize: Lowercase, aliases: {Legacy: Modern}, updatePolicy: Immutable}
  stored: {spec: {mode: legacy}}
  update: {spec: {mode: modern}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: absentMeans of a map and of a field in it hold together, in either order
  contract:
    spec:
      fields:
      - {name: c, path: spec.p.b, absentMeans: 2}
      - {name: p, path: spec.p, absentMeans: {a: 1}, updatePolicy: Immutable}
  stored: {spec: {z: 1}}
  update: {spec: {p: {a: 1, b: 2}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an alias may stand for a map, which is normalized and judged inside
  contract:
    spec:
      fields:
      - {name: p, path: spec.p, aliases: {small: {cpu: 500m}}, updatePolicy: Immutable}
      - {name: c, path: spec.p.cpu, normalize: Quantity, required: true}
  steps:
  - create: {spec: {p: small}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {p: {cpu: "0.5"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
