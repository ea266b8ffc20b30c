# Repairs where rules meet: in sets, in keyed lists, and under records and oldSelf rules.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: an item's name can be repaired under a frozen parent, though it is the key
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: id, path: "spec.parts[name=*].name", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {parts: [{name: bad, role: web}, {name: b, role: db}]}}
    update: {spec: {parts: [{name: a, role: cache}, {name: b, role: db}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {parts: [{name: a, role: web}, {name: b, role: db}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a bad keyed item is repaired whole under a frozen parent
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: part, path: "spec.parts[name=*]", validations: [{rule: self.min <= self.max}]}
  stored: {spec: {parts: [{name: a, min: 2, max: 1}, {name: b, min: 1, max: 1}]}}
  update: {spec: {parts: [{name: a, min: 0, max: 5}, {name: b, min: 1, max: 1}]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a bad member of a frozen set may become one that it already has, but may not just go
  contract: &tag
    spec:
      fields:
      - {name: tags, path: spec.tags, normalize: Set, updatePolicy: Immutable}
      - {name: tag, path: "spec.tags[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {tags: [bad, m]}}
    update: {spec: {tags: [m]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {tags: [m, m]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a frozen set with a bad member may be reordered and repeated
  contract: *tag
  stored: {spec: {tags: [bad, m]}}
  update: {spec: {tags: [m, bad, m]}}
  expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a repair in a set is no licence to drop a good member
  contract: *tag
  stored: {spec: {tags: [bad, m]}}
  update: {spec: {tags: [a]}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: frozen members of a set are repaired by value
  contract:
    spec:
      fields:
      - {name: tags, path: spec.tags, normalize: Set}
      - {name: tag, path: "spec.tags[*]", updatePolicy: Immutable, validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {tags: [bad, m]}}
  update: {spec: {tags: [z, m]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a member of a set inside a keyed list is repaired under a frozen parent
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: tags, path: "spec.parts[name=*].tags", normalize: Set}
      - {name: tag, path: "spec.parts[name=*].tags[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {parts: [{name: a, tags: [bad, m]}, {name: b, tags: [m]}]}}
    update: {spec: {parts: [{name: a, tags: [m]}, {name: b, tags: [m, z]}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {parts: [{name: a, tags: [z, m]}, {name: b, tags: [m]}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a member of a set inside a set is repaired
  contract:
    spec:
      fields:
      - {name: groups, path: spec.groups, normalize: Set, updatePolicy: Immutable}
      - {name: group, path: "spec.groups[*]", normalize: Set}
      - {name: member, path: "spec.groups[*][*]", validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {groups: [[bad, x], [c, d]]}}
  update: {spec: {groups: [[d, c], [x, z]]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a missing field is added to a map in a frozen set
  contract:
    spec:
      fields:
      - {name: rules, path: spec.rules, normalize: Set, updatePolicy: Immutable}
      - {name: action, path: "spec.rules[*].action", required: true}
  steps:
  - stored: {spec: {rules: [{port: 1}, {action: log, port: 2}, {port: 3}]}}
    update: {spec: {rules: [{port: 1}, {action: log, port: 2}, {action: drop, port: 3}]}}
    expect: {allowed: true, violations: [{reason: Required, tolerated: true}], patch: {}}
  - update: {spec: {rules: [{action: pass, port: 1}, {action: log, port: 2}, {action: drop, port: 3}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: bad values cannot trade places in a frozen list
  contract:
    spec:
      fields:
      - name: role
        path: "spec.parts[*].role"
        updatePolicy: Immutable
        validations: [{rule: "!self.startsWith('bad')"}]
  steps:
  - stored: {spec: {parts: [{role: bad1}, {role: bad2}]}}
    update: {spec: {parts: [{role: bad2}, {role: bad1}]}}
    expect: {allowed: false, reason: Immutable}
  - update: {spec: {parts: [{role: bad1}, {role: web}]}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: of two items with one key, the second is repaired
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - name: role
        path: "spec.parts[name=*].role"
        updatePolicy: Immutable
        validations: [{rule: "!self.startsWith('bad')"}]
  steps:
  - stored: {spec: {parts: [{name: a, role: web}, {name: a, role: bad}]}}
    update: {spec: {parts: [{name: a, role: db}, {name: a, role: web}]}}
    expect: {allowed: false, reason: Immutable}
  - update: {spec: {parts: [{name: a, role: web}, {name: a, role: db}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an item's own violation stays tolerated through a repair inside it, wherever it moves
  contract:
    spec:
      fields:
      - {name: part, path: "spec.parts[*]", validations: [{rule: has(self.owner)}]}
      - {name: role, path: "spec.parts[*].role", validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {parts: [{id: a, role: bad}, {id: b, owner: o, role: web}]}}
  update: {spec: {parts: [{id: b, owner: o, role: web}, {id: a, role: db}]}}
  expect: {allowed: true, violations: [{reason: Invalid, field: part, tolerated: true}], patch: {}}

- name: a list's own violation stays tolerated through a repair inside it
  contract:
    spec:
      fields:
      - {name: zones, path: spec.zones, validations: [{rule: size(self) <= 1}]}
      - {name: zone, path: "spec.zones[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {zones: [a, bad]}}
    update: {spec: {zones: [a, b]}}
    expect: {allowed: true, violations: [{reason: Invalid, field: zones, tolerated: true}], patch: {}}
  - update: {spec: {zones: [a, c]}}
    expect: {allowed: false, violations: [{reason: Invalid, field: zones}]}

- name: a drifted map stays tolerated through a repair inside it
  contract:
    spec:
      fields:
      - {name: probe, path: spec.probe, updatePolicy: Derived, value: {port: 80, path: /}}
      - {name: port, path: spec.probe.port, validations: [{rule: self > 0}]}
  stored: {spec: {probe: {port: 0, path: /old}}}
  update: {spec: {probe: {port: 80}}}
  expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}

- name: a drifted value is repaired under a frozen parent, by adding or by removing it
  contract: &offset
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - name: offset
        path: spec.notes.offset
        updatePolicy: Derived
        valueExpression: "object.spec.shared ? dyn(1) : null"
  steps:
  - stored: {spec: {shared: true}}
    update: {spec: {notes: {offset: 1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {spec: {shared: false}}
    update: {spec: {notes: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a frozen parent refuses a repair that is made through another field
  contract: *offset
  stored: {spec: {shared: true}}
  update: {spec: {shared: false}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a value cannot be repaired by switching off the rule under a frozen parent
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: [strict]}
      - {name: plan, path: spec.plan, when: object.spec.strict, validations: [{rule: "self in ['gold', 'silver']"}]}
  stored: {spec: {strict: true, plan: gold}}
  update: {spec: {strict: false, plan: paper}}
  expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a parent's oldSelf rule still judges the change that comes with a repair
  contract:
    spec:
      fields:
      - {name: disk, path: spec.disk, validations: [{rule: self.size >= oldSelf.size}]}
      - {name: kind, path: spec.disk.kind, validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {disk: {size: 5, kind: bad}}}
    update: {spec: {disk: {size: 4, kind: ssd}}}
    expect: {allowed: false, violations: [{reason: Invalid, field: disk}]}
  - update: {spec: {disk: {size: 6, kind: ssd}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a parent's oldSelf rule does not stop the repair of the field that it reads
  contract:
    spec:
      fields:
      - {name: disk, path: spec.disk, validations: [{rule: self.size >= oldSelf.size}]}
      - {name: size, path: spec.disk.size, validations: [{rule: self <= 10}]}
  stored: {spec: {disk: {size: 50, kind: ssd}}}
  update: {spec: {disk: {size: 10}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a list that may only grow lets a bad item be replaced
  contract:
    spec:
      fields:
      - {name: peers, path: spec.peers, validations: [{rule: "oldSelf.all(peer, peer in self)"}]}
      - {name: peer, path: "spec.peers[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {peers: [a, bad]}}
    update: {spec: {peers: [a]}}
    expect: {allowed: false, violations: [{reason: Invalid, field: peers}]}
  - update: {spec: {peers: [a, b]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a map with a bad value inside is not trapped by its record
  contract:
    spec:
      fields:
      - {name: disk, path: spec.disk, updatePolicy: Recorded, record: {path: status.disk}}
      - {name: kind, path: spec.disk.kind, validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {disk: {kind: bad, size: 1}}}
    expect: {violations: [{reason: Invalid}]}
  - update: {spec: {disk: {kind: ssd}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a set with a bad member is not trapped by its record
  contract:
    spec:
      fields:
      - {name: zones, path: spec.zones, normalize: Set, updatePolicy: Recorded, record: {path: status.zones}}
      - {name: zone, path: "spec.zones[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {zones: [bad, a]}, status: {zones: [a, bad]}}
  update: {spec: {zones: [z, a]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record that disagrees with a Derived value is bad, and binds nobody
  contract:
    spec:
      fields:
      - {name: computed, path: spec.offset, updatePolicy: Derived, value: 1}
      - {name: recorded, path: spec.offset, updatePolicy: Recorded, record: {path: status.offset}}
  stored: {spec: {offset: 7}, status: {offset: 7}}
  update: {spec: {offset: 1}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a mismatch cannot be traded for another
  contract:
    spec:
      fields:
      - name: engine
        path: spec.engine
        when: object.spec.managed
        updatePolicy: Recorded
        record: {path: status.engine}
  steps:
  - stored: {spec: {managed: true, engine: wind}, status: {engine: steam}}
    update: {spec: {engine: solar}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {spec: {managed: false}}
    expect: {allowed: true}
  - update: {spec: {managed: true}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: a rule may compare with the record, which it sees normalized
  contract:
    spec:
      fields:
      - {name: engine, path: spec.engine, aliases: {oil: diesel}, updatePolicy: Recorded, record: {path: status.engine}}
      - {name: tank, path: spec.tank, validations: [{rule: "object.status.engine == 'diesel'"}]}
  stored: {spec: {engine: diesel}, status: {engine: oil}}
  update: {spec: {tank: 50}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a condition that errs is a violation even on an entry that only freezes
  contract:
    spec:
      fields:
      - {name: disk, path: spec.disk, when: object.spec.running, updatePolicy: Immutable}
  steps:
  - create: {spec: {disk: 1}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - stored: {spec: {disk: 1, running: true}}
    update: {spec: {running: null}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}

- name: repaired items of a frozen list are matched by value
  contract:
    spec:
      fields:
      - {name: zones, path: spec.zones, updatePolicy: Immutable}
      - {name: zone, path: "spec.zones[*]", validations: [{rule: "!self.startsWith('bad')"}]}
  stored: {spec: {zones: [bad, a]}}
  update: {spec: {zones: [a, c]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a parent's evaluation error stays tolerated through a repair below it
  contract:
    spec:
      fields:
      - {name: p, path: spec, validations: [{rule: "self.missing"}]}
      - {name: a, path: spec.a, validations: [{rule: "self in ['gold', 'silver']"}]}
  stored: {spec: {a: tin}}
  update: {spec: {a: gold}}
  expect: {allowed: true}

- name: a parent's oldSelf rule lets a missing requirement be met
  contract:
    spec:
      fields:
      - {name: p, path: spec, validations: [{rule: "self == oldSelf"}]}
      - {name: a, path: spec.o.t, required: true}
  stored: {spec: {b: 1}}
  update: {spec: {o: {t: 1}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a repair may empty a parent that has an oldSelf rule
  contract:
    spec:
      fields:
      - {name: p, path: spec.o, validations: [{rule: "self == oldSelf"}]}
      - {name: a, path: spec.o.t, validations: [{rule: "self in ['gold', 'silver']"}]}
  stored: {spec: {o: {t: tin}}}
  update: {spec: {o: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a missing frozen map may be given whole, but not with a bad value in it
  contract:
    spec:
      fields:
      - {name: p, path: spec.o, required: true, updatePolicy: Immutable}
      - {name: a, path: spec.o.t, validations: [{rule: "self in ['gold', 'silver']"}]}
  steps:
  - stored: {spec: {b: 1}}
    update: {spec: {o: {t: tin}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {o: {t: gold, u: 1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a set member that does not parse is repaired while others are respelled
  contract: &i
    spec:
      fields:
      - {name: s, path: spec.s, normalize: Set, updatePolicy: Immutable}
      - {name: i, path: "spec.s[*]", normalize: Quantity}
  stored: {spec: {s: [lots, 1Ki, 1024]}}
  update: {spec: {s: [2, 1Ki]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a frozen value that is no set may become one
  contract: *i
  stored: {spec: {s: a}}
  update: {spec: {s: [1]}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a bad value may give way to what absence stands for
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - name: a
        path: spec.a
        aliases: {au: gold}
        absentMeans: gold
        validations: [{rule: "self in ['gold', 'silver']"}]
  stored: {spec: {a: tin}}
  update: {spec: {a: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an item that a repair empties is still an item
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: r, path: "spec.p[*].r", validations: [{rule: "!self.startsWith('bad')"}]}
  steps:
  - stored: {spec: {p: [{r: bad}]}}
    update: {spec: {p: []}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {p: [{}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a value on which a rule errs is no repair
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, validations: [{rule: "self != 'tin'"}, {rule: "self != object.spec.missing"}]}
  steps:
  - stored: {spec: {a: tin}}
    update: {spec: {a: gold}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - update: {spec: {a: gold, missing: lead}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a member of a frozen set is repaired into another spelling of one that it has
  contract:
    spec:
      fields:
      - {name: disks, path: spec.disks, normalize: Set, updatePolicy: Immutable}
      - {name: disk, path: "spec.disks[*]", normalize: Quantity}
  stored: {spec: {disks: [2Gi, huge, 2048Mi]}}
  update: {spec: {disks: [2Gi, 2Gi, 2048Mi]}}
  expect: {allowed: true, violations: []}

- name: a duplicate key is mended by renaming an item, and nothing else comes with that
  contract: &unique
    spec:
      fields:
      - {name: port, path: "spec.doors[name=*].port", updatePolicy: Immutable}
      - name: unique
        path: spec.doors
        validations: [{rule: "self.all(a, self.exists_one(b, a.name == b.name))"}]
  steps:
  - stored: &twins {spec: {doors: [{name: front, port: 1}, {name: front, port: 2}, {name: back, port: 3}]}}
    update: {spec: {doors: [{name: side, port: 1}, {name: front, port: 2}, {name: back, port: 4}]}}
    expect: {allowed: false, violations: [{reason: Immutable, path: "spec.doors[2].port"}]}
  - update: {spec: {doors: [{name: side, port: 1}, {name: front, port: 2}, {name: back, port: 3}]}}
    expect: {allowed: true, violations: []}

- name: a duplicate key is mended by removing an item
  contract: *unique
  stored: *twins
  update: {spec: {doors: [{name: front, port: 2}, {name: back, port: 3}]}}
  expect: {allowed: true, violations: []}
