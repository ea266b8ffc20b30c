# onRemoval: Restore puts back what an update drops, when that is safe.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: the stored value comes back as it was spelled, with the maps above it
  contract: &memory
    spec:
      fields:
      - name: memory
        path: spec.limits.memory
        value: 1Gi
        normalize: Quantity
        updatePolicy: Immutable
        onRemoval: Restore
  steps:
  - stored: {spec: {limits: {memory: 2048Mi}}}
    update: {spec: {limits: {memory: null}}}
    expect: {allowed: true, violations: [], patch: {spec: {limits: {memory: 2048Mi}}}}
  - update: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}}
    expect: {allowed: true, violations: [], patch: {spec: {limits: {memory: 2048Mi}}}}
  - update: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}, spec: {limits: {memory: null}}}
    expect: {allowed: true, violations: [], patch: {spec: {limits: {memory: 2048Mi}}}}

- name: another value is judged and not restored
  contract: *memory
  stored: {spec: {limits: {memory: 2Gi}}}
  update: {spec: {limits: {memory: 3Gi}}}
  expect: {allowed: false, violations: [{reason: Immutable}], patch: {}}

- name: no default is ever computed
  contract: *memory
  stored: {spec: {size: 1}}
  update: {spec: {size: 2}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a bad value is not restored
  contract: *memory
  stored: {spec: {limits: {memory: plenty}}}
  update: {spec: {limits: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nothing is restored into a scalar
  contract: *memory
  stored: {spec: {limits: {memory: 2Gi}}}
  update: {spec: {limits: none}}
  expect: {allowed: false, violations: [{reason: Immutable}], patch: {}}

- name: a Mutable field is restored too, and may still change
  contract:
    spec:
      fields:
      - {name: port, path: spec.port, onRemoval: Restore}
  steps:
  - stored: {spec: {port: 80}}
    update: {spec: {port: null}}
    expect: {allowed: true, patch: {spec: {port: 80}}}
  - update: {spec: {port: 81}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: nothing is restored where absence means the same
  contract: &format
    spec:
      fields:
      - name: format
        path: spec.format
        absentMeans: plain
        aliases: {basic: plain}
        updatePolicy: Immutable
        onRemoval: Restore
  stored: {spec: {format: basic}}
  update: {spec: {format: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a value is restored where absence means another
  contract: *format
  stored: {spec: {format: fancy}}
  update: {spec: {format: null}}
  expect: {allowed: true, patch: {spec: {format: fancy}}}

- name: the condition must hold on both sides
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, when: object.spec.exposed, onRemoval: Restore}
  steps:
  - stored: {spec: {exposed: true, address: a1}}
    update: {spec: {address: null}}
    expect: {allowed: true, patch: {spec: {address: a1}}}
  - update: {spec: {exposed: false, address: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {spec: {address: a1}}
    update: {spec: {exposed: true, address: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a Derived value is restored only while it is the right one
  contract:
    spec:
      fields:
      - name: total
        path: spec.total
        updatePolicy: Derived
        valueExpression: object.spec.count * 2
        onRemoval: Restore
  steps:
  - stored: {spec: {count: 1, total: 2}}
    update: {spec: {total: null}}
    expect: {allowed: true, violations: [], patch: {spec: {total: 2}}}
  - update: {spec: {count: 2, total: null}}
    expect: {allowed: false, violations: [{reason: Drifted}], patch: {}}

- name: a value that the new object would make bad is not restored
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, onRemoval: Restore, validations: [{rule: self <= object.spec.limit}]}
  stored: {spec: {size: 5, limit: 9}}
  update: {spec: {size: null, limit: 3}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a value that would break a rule elsewhere is not restored
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, onRemoval: Restore}
      - {name: headless, path: spec.headless, validations: [{rule: "!has(object.spec.address)"}]}
  stored: {spec: {address: a1}}
  update: {spec: {address: null, headless: true}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a tolerated violation elsewhere does not stop a restore
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, onRemoval: Restore}
      - {name: tier, path: spec.tier, validations: [{rule: "self in ['gold', 'silver']"}]}
  stored: {spec: {address: a1, tier: tin}}
  update: {spec: {address: null}}
  expect: {allowed: true, violations: [{field: tier, tolerated: true}], patch: {spec: {address: a1}}}

- name: a warning does not stop a restore
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, onRemoval: Restore, validations: [{rule: "false", severity: Warning}]}
  stored: {spec: {address: a1}}
  update: {spec: {address: null}}
  expect: {allowed: true, patch: {spec: {address: a1}}}

- name: a restore satisfies required, a frozen parent and an oldSelf rule
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: address, path: spec.address, required: true, onRemoval: Restore, validations: [{rule: self == oldSelf}]}
  stored: {spec: {address: a1, port: 80}}
  update: {spec: {address: null}}
  expect: {allowed: true, violations: [], patch: {spec: {address: a1}}}

- name: two values come back together under a frozen parent
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: address, path: spec.network.address, onRemoval: Restore}
      - {name: family, path: spec.network.family, onRemoval: Restore}
  stored: {spec: {port: 80, network: {address: a1, family: v4}}}
  update: {spec: {network: null}}
  expect: {allowed: true, violations: [], patch: {spec: {network: {address: a1, family: v4}}}}

- name: a value that needs a later one comes back with it
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, onRemoval: Restore, validations: [{rule: has(parent.family)}]}
      - {name: family, path: spec.family, onRemoval: Restore}
  stored: {spec: {port: 80, address: a1, family: v4}}
  update: {spec: {address: null, family: null}}
  expect: {allowed: true, violations: [], patch: {spec: {address: a1, family: v4}}}

- name: of two dropped values only the good one comes back
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, onRemoval: Restore, validations: [{rule: "self in ['gold', 'silver']"}]}
      - {name: address, path: spec.address, onRemoval: Restore}
  stored: {spec: {tier: tin, address: a1}}
  update: {spec: {tier: null, address: null}}
  expect: {allowed: true, violations: [], patch: {spec: {address: a1}}}

- name: a value goes back to the item with its key, and no item comes back
  contract:
    spec:
      fields:
      - {name: nodePort, path: "spec.ports[name=*].nodePort", updatePolicy: Immutable, onRemoval: Restore}
  steps:
  - stored: {spec: {ports: [{name: a, nodePort: 1}, {name: b, nodePort: 2}, {name: c, nodePort: 3}]}}
    update: {spec: {ports: [{name: d}, {name: c}, {name: a}]}}
    expect: {allowed: true, patch: {spec: {ports: [{name: d}, {name: c, nodePort: 3}, {name: a, nodePort: 1}]}}}
  - update: {spec: {ports: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: in a plain list a value goes back by index
  contract:
    spec:
      fields:
      - {name: id, path: "spec.disks[*].id", updatePolicy: Immutable, onRemoval: Restore}
  stored: {spec: {disks: [{size: 1, id: a}, {size: 2, id: b}]}}
  update: {spec: {disks: [{size: 1}, {size: 3}, {size: 4}]}}
  expect: {allowed: true, patch: {spec: {disks: [{size: 1, id: a}, {size: 3, id: b}, {size: 4}]}}}

- name: a whole map comes back as it was written
  contract:
    spec:
      fields:
      - {name: network, path: spec.network, updatePolicy: Immutable, onRemoval: Restore}
      - {name: mtu, path: spec.network.mtu, absentMeans: 1500}
      - {name: mode, path: spec.network.mode, aliases: {legacy: modern}}
  stored: {spec: {network: {mode: legacy}}}
  update: {spec: {network: null}}
  expect: {allowed: true, patch: {spec: {network: {mode: legacy}}}}

- name: a Recorded field comes back, unless it disagrees with its record
  contract:
    spec:
      fields:
      - {name: engine, path: spec.engine, updatePolicy: Recorded, record: {path: status.engine}, onRemoval: Restore}
  steps:
  - create: {spec: {engine: steam}}
    expect: {allowed: true}
  - update: {spec: {engine: null}}
    expect: {allowed: true, patch: {spec: {engine: steam}}}
  - stored: {spec: {engine: diesel}}
    update: {spec: {engine: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: two values that need each other come back together
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, onRemoval: Restore, validations: [{rule: has(parent.family)}]}
      - {name: family, path: spec.family, onRemoval: Restore, validations: [{rule: has(parent.address)}]}
  stored: {spec: {port: 80, address: a1, family: v4}}
  update: {spec: {address: null, family: null}}
  expect: {allowed: true, violations: [], patch: {spec: {address: a1, family: v4}}}

- name: a Derived value comes back with the input that it needs
  contract:
    spec:
      fields:
      - name: total
        path: spec.total
        updatePolicy: Derived
        valueExpression: "object.spec.?count.orValue(0) * 2"
        onRemoval: Restore
      - {name: count, path: spec.count, onRemoval: Restore}
  stored: {spec: {port: 80, count: 2, total: 4}}
  update: {spec: {count: null, total: null}}
  expect: {allowed: true, violations: [], patch: {spec: {count: 2, total: 4}}}

- name: a value comes back with the one that its condition reads
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, when: has(object.spec.family), updatePolicy: Immutable, onRemoval: Restore}
      - {name: family, path: spec.family, onRemoval: Restore}
  stored: {spec: {port: 80, address: a1, family: v4}}
  update: {spec: {address: null, family: null}}
  expect: {allowed: true, violations: [], patch: {spec: {address: a1, family: v4}}}

- name: the dropped values of a map come back, and the dropped items of a list do not
  contract:
    spec:
      fields:
      - {name: each, path: "spec.kept[*]", onRemoval: Restore}
  steps:
  - stored: {spec: {kept: {a: 1, b: 2}}}
    update: {spec: {kept: {a: null, c: 3}}}
    expect: {allowed: true, patch: {spec: {kept: {a: 1}}}}
  - stored: {spec: {kept: [1, 2]}}
    update: {spec: {kept: [1]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a map and a field in it may both be restored
  contract:
    spec:
      fields:
      - {name: mtu, path: spec.network.mtu, onRemoval: Restore}
      - {name: network, path: spec.network, onRemoval: Restore}
  stored: {spec: {port: 80, network: {mtu: 1500, mode: fast}}}
  update: {spec: {network: null}}
  expect: {allowed: true, patch: {spec: {network: {mtu: 1500, mode: fast}}}}

- name: a map comes back with a violation that was tolerated inside it
  contract:
    spec:
      fields:
      - {name: network, path: spec.network, updatePolicy: Immutable, onRemoval: Restore}
      - {name: mode, path: spec.network.mode, validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {port: 80, network: {mtu: 1500, mode: bad}}}
  update: {spec: {network: null}}
  expect: {allowed: true, patch: {spec: {network: {mtu: 1500, mode: bad}}}}

- name: a value goes back to the user's item in a set
  contract:
    spec:
      fields:
      - {name: ports, path: spec.ports, normalize: Set}
      - {name: nodePort, path: "spec.ports[name=*].nodePort", onRemoval: Restore}
  stored: {spec: {ports: [{name: b, nodePort: 2}, {name: a, nodePort: 1}]}}
  update: {spec: {ports: [{name: b}, {name: a}]}}
  expect: {allowed: true, patch: {spec: {ports: [{name: b, nodePort: 2}, {name: a, nodePort: 1}]}}}

- name: a value comes back under Warn
  contract:
    spec:
      enforcement: Warn
      fields:
      - {name: address, path: spec.address, updatePolicy: Immutable, onRemoval: Restore}
  stored: {spec: {address: a1}}
  update: {spec: {address: null}}
  expect: {allowed: true, patch: {spec: {address: a1}}}

- name: a value comes back though the update breaks another rule
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, updatePolicy: Immutable, onRemoval: Restore}
      - {name: tier, path: spec.tier, validations: [{rule: "self in ['gold', 'silver']"}]}
  stored: {spec: {address: a1}}
  update: {spec: {address: null, tier: tin}}
  expect: {allowed: false, violations: [{reason: Invalid, field: tier}]}

- name: a value comes back where the condition reads the stored status
  contract:
    spec:
      fields:
      - {name: address, path: spec.address, when: has(object.status), onRemoval: Restore}
  stored: {spec: {address: a1}, status: {ready: true}}
  update: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}}
  expect: {allowed: true, patch: {spec: {address: a1}}}
