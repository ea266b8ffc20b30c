# What a refusal says.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: the engine's own messages name the value that would be accepted
  contract:
    spec:
      fields:
      - {name: offset, path: spec.offset, updatePolicy: Derived, value: first}
      - {name: tier, path: spec.tier, updatePolicy: Immutable}
      - {name: engine, path: spec.engine, updatePolicy: Recorded, record: {path: status.engine}}
  steps:
  - create: {spec: {tier: gold, engine: steam}}
    expect: {allowed: true}
  - update: {spec: {offset: second}}
    expect: {allowed: false, reason: Drifted, message: first}
  - update: {spec: {tier: silver}}
    expect: {allowed: false, reason: Immutable, message: gold}
  - update: {spec: {tier: null}}
    expect: {allowed: false, reason: Immutable, message: gold}
  - update: {spec: {engine: diesel}}
    expect: {allowed: false, reason: RecordMismatch, message: steam}

- name: a freeze says whether the field was added, removed or changed
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, updatePolicy: Immutable}
  steps:
  - stored: {}
    update: {spec: {tier: gold}}
    expect: {allowed: false, message: cannot be added}
  - stored: {spec: {tier: gold}}
    update: {spec: {tier: null}}
    expect: {allowed: false, message: cannot be removed}
  - update: {spec: {tier: tin}}
    expect: {allowed: false, message: 'is immutable and cannot be changed from "gold" to "tin"'}

- name: a message has the value as the user wrote it, and the object's name
  contract: &mode
    spec:
      fields:
      - name: mode
        path: spec.mode
        normalize: Lowercase
        aliases: {legacy: modern}
        updatePolicy: Immutable
        message: "{namespace}/{name}: {actual}, not {expected}"
  steps:
  - stored: {spec: {mode: lean}}
    update: {spec: {mode: LEGACY}}
    expect: {allowed: false, message: 'shop/demo: LEGACY, not lean'}
  - update: {spec: {mode: null}}
    expect: {allowed: false, message: 'shop/demo: absent, not lean'}

- name: a placeholder inside a value is left alone
  contract: *mode
  stored: {spec: {mode: lean}}
  update: {spec: {mode: "{expected}"}}
  expect: {allowed: false, message: '{expected}, not lean'}

- name: a doubled brace is a brace
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, validations: [{rule: "false", message: "write {{name} for {name}"}]}
  create: {spec: {tier: a}}
  expect: {allowed: false, message: "write {name} for demo"}

- name: a message of the author's still names the value that would be accepted
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, updatePolicy: Immutable, message: ask the platform team}
  steps:
  - stored: {spec: {tier: gold}}
    update: {spec: {tier: tin}}
    expect: {allowed: false, message: ask the platform team}
  - update: {spec: {tier: tin}}
    expect: {allowed: false, message: gold}

- name: an entry's message replaces the policy's, and not a validation's
  contract:
    spec:
      fields:
      - name: size
        path: spec.size
        normalize: Quantity
        updatePolicy: Immutable
        message: from the policy
        validations: [{rule: "quantity(self).isLessThan(quantity('1Gi'))", message: "{actual} is too large"}]
  stored: {spec: {size: 1Mi}}
  update: {spec: {size: 2Gi}}
  expect:
    allowed: false
    violations: [{reason: Immutable, message: from the policy}, {reason: Invalid, message: 2Gi is too large}]

- name: a rule with no message is quoted
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: self < 10}]}
  create: {spec: {size: 10}}
  expect: {allowed: false, message: self < 10}

- name: an evaluation error says what was missing
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: self < object.spec.ceiling}]}
  create: {spec: {size: 10}}
  expect: {allowed: false, reason: EvaluationError, message: ceiling}

- name: a member of a set is quoted, and placed, as the user wrote it
  contract:
    spec:
      fields:
      - {name: tags, path: spec.tags, normalize: Set}
      - name: tag
        path: "spec.tags[*]"
        normalize: Lowercase
        validations: [{rule: "self != 'bad'", message: "{actual} is not allowed"}]
  create: {spec: {tags: [z, m, BAD]}}
  expect: {allowed: false, violations: [{path: "spec.tags[2]", message: BAD is not allowed}]}

- name: a refusal lists every violation
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, updatePolicy: Immutable}
      - {name: team, path: spec.team, required: true}
      - {name: offset, path: spec.offset, updatePolicy: Derived, value: 1}
      - {name: port, path: "spec.ports[*]", validations: [{rule: self > 0}]}
  stored: {spec: {tier: gold, team: a, offset: 1}}
  update: {spec: {tier: tin, team: null, offset: 2, ports: [0, 1, -1]}}
  expect:
    allowed: false
    violations: [{reason: Immutable}, {reason: Required}, {reason: Drifted}, {reason: Invalid}, {reason: Invalid}]

- name: a freeze on a large value names the part that changed
  contract: {spec: {fields: [{name: frozen, path: spec, updatePolicy: Immutable}]}}
  stored: {spec: {door: north, shelves: [{name: tea, rows: 4}, {name: jam, rows: 2}]}}
  update: {spec: {shelves: [{name: tea, rows: 4}, {name: jam, rows: 3}]}}
  expect: {allowed: false, message: "spec.shelves[1].rows is immutable and cannot be changed from 2 to 3"}

- name: control characters in a value are escaped
  contract: {spec: {fields: [{name: sign, path: spec.sign, validations: [{rule: "false", message: "no {actual} here"}]}]}}
  create: {spec: {sign: "\e[2Jopen"}}
  expect: {allowed: false, message: 'no \u001b[2Jopen here'}

- name: one mistake in many items is one warning with a count
  contract: {spec: {fields: [{name: price, path: "spec.prices[*]", validations: [{rule: self > 0}]}]}}
  stored: {spec: {prices: [0, 0, 0, 0, 0, 0, 0, 0]}}
  update: {spec: {door: south}}
  expect: {allowed: true, warnings: [and 7 more like it]}
