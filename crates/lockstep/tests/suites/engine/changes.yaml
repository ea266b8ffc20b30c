# Change rules: oldSelf, except, and how list items and map values are paired.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: an oldSelf rule runs only where both sides are present and differ
  contract: &epoch
    spec:
      fields:
      - {name: epoch, path: spec.log.epoch, validations: [{rule: self > oldSelf}]}
  steps:
  - create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {log: {epoch: 5}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {log: {other: 1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {log: {epoch: 4}}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {log: {epoch: 6}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an oldSelf rule does not run on create, nor in the report
  contract: *epoch
  steps:
  - create: {spec: {log: {epoch: 1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {}
    expect: {violations: []}

- name: a field with an oldSelf rule cannot be removed, alone or with its parent
  contract: *epoch
  steps:
  - stored: {spec: {log: {epoch: 5}}}
    update: {spec: {log: {epoch: null}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {log: null}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: an oldSelf rule that errs refuses the change, and nothing else
  contract: *epoch
  steps:
  - stored: {spec: {log: {epoch: five}}}
    update: {spec: {log: {epoch: 6}}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an oldSelf rule sees both sides normalized
  contract: &disk
    spec:
      fields:
      - name: disk
        path: spec.disk
        normalize: Quantity
        validations: [{rule: "quantity(self).isGreaterThan(quantity(oldSelf))", reason: Forbidden}]
  steps:
  - stored: {spec: {disk: 1Gi}}
    update: {spec: {disk: 1024Mi}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disk: 1G}}
    expect: {allowed: false, violations: [{reason: Forbidden}]}
  - update: {spec: {disk: 2G}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an oldSelf rule that errs on a bad value does not stop its repair
  contract: *disk
  stored: {spec: {disk: roomy}}
  update: {spec: {disk: 1Gi}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a bad value with an oldSelf rule may be removed
  contract: *disk
  stored: {spec: {disk: roomy}}
  update: {spec: {disk: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a value above a new limit may shrink to it, though it may only grow
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: self >= oldSelf}, {rule: self <= 10}]}
  steps:
  - stored: {spec: {size: 50}}
    update: {spec: {size: 20}}
    expect: {allowed: false, violations: [{reason: Invalid}, {reason: Invalid}]}
  - update: {spec: {size: 10}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {size: 9}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: an oldSelf warning neither refuses nor holds the field
  contract:
    spec:
      fields:
      - name: size
        path: spec.size
        validations: [{rule: self >= oldSelf, severity: Warning, message: shrinking loses data}]
  steps:
  - stored: {spec: {size: 5}}
    update: {spec: {size: 4}}
    expect: {allowed: true, violations: [], warnings: [shrinking loses data]}
  - update: {spec: {size: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an oldSelf rule sees the new object
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, validations: [{rule: "self >= oldSelf || has(object.spec.force)"}]}
  steps:
  - stored: {spec: {size: 5, force: true}}
    update: {spec: {size: 4, force: null}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {size: 4}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: with absentMeans, an oldSelf rule judges adding and removing too
  contract:
    spec:
      fields:
      - {name: size, path: spec.size, absentMeans: 3, validations: [{rule: self >= oldSelf}]}
  steps:
  - stored: {spec: {other: 1}}
    update: {spec: {size: 2}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {size: 3}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {size: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {size: 4}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {size: null}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a variable that is merely called oldSelf makes no change rule
  contract:
    spec:
      fields:
      - {name: sizes, path: spec.sizes, validations: [{rule: "self.all(oldSelf, oldSelf > 0) && 'oldSelf' != ''"}]}
  steps:
  - create: {spec: {sizes: [0]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - create: {spec: {sizes: [1]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {sizes: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: oldSelf is the item with the same key
  contract:
    spec:
      fields:
      - {name: size, path: "spec.disks[name=*].size", validations: [{rule: self >= oldSelf}]}
  steps:
  - stored: {spec: {disks: [{name: a, size: 1}, {name: b, size: 9}]}}
    update: {spec: {disks: [{name: b, size: 8}, {name: a, size: 9}]}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {disks: [{name: b}, {name: a, size: 1}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {disks: [{name: b, size: 9}, {name: a, size: 2}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disks: [{name: c, size: 0}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: where the wildcard ends the path, an oldSelf rule lets values come and not go
  contract:
    spec:
      fields:
      - {name: quota, path: "spec.quotas[*]", validations: [{rule: self >= oldSelf}]}
  steps:
  - stored: {spec: {quotas: {a: 1}}}
    update: {spec: {quotas: {b: 1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {quotas: {a: null}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: except frees the paths that it names, and only those
  contract: &all
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: [replicas, template.image, 'notes["a.b/c"]']}
  steps:
  - stored: {spec: {replicas: 1, replicasMax: 1, template: {image: v1, port: 80}}}
    update: {spec: {replicas: 2, template: {image: v2}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {replicas: null, notes: {a.b/c: x}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {replicasMax: 2}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {template: {port: 81}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {notes: {other: x}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a map emptied by except counts as absent
  contract: *all
  steps:
  - stored: {spec: {size: 1}}
    update: {spec: {template: {image: v1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {template: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the frozen field itself may be emptied by except
  contract: *all
  steps:
  - stored: {}
    update: {spec: {replicas: 1}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: null}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a map that is empty beside the excepted path is the same as one that except empties
  contract: *all
  stored: {spec: {size: 1, template: {image: v1}}}
  update: {spec: {template: {image: null}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an empty map that except has no part in is a value, and is taken out again
  contract: *all
  stored: {spec: {size: 1}}
  update: {spec: {extras: {}}}
  expect: {allowed: true, warnings: ["spec.extras: kept as stored"], patch: {spec: {extras: null}}}

- name: except reaches into each item, and frees no item
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: ["pools[*].size"]}
  steps:
  - stored: {spec: {pools: [{id: a, size: 1}, {id: b}]}}
    update: {spec: {pools: [{id: a}, {id: b, size: 4}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {pools: [{id: a}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {pools: [{id: a}, {id: b}, {size: 1}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: except may name one item
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: ["containers[name=main].image"]}
  steps:
  - stored: {spec: {containers: [{name: main, image: v1}, {name: side, image: v1}]}}
    update: {spec: {containers: [{name: main, image: v2}, {name: side, image: v1}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {containers: [{name: main, image: v2}, {name: side, image: v2}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: except is relative to each match of a wildcard
  contract:
    spec:
      fields:
      - {name: pool, path: "spec.pools[name=*]", updatePolicy: Immutable, except: [size]}
  steps:
  - stored: {spec: {pools: [{name: a, zone: east, size: 1}, {name: b, zone: west}]}}
    update: {spec: {pools: [{name: b, zone: west, size: 2}, {name: a, zone: east}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {pools: [{name: b, zone: east}, {name: a, zone: east}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: an excepted field of a frozen set may change, though the items then sort otherwise
  contract:
    spec:
      fields:
      - {name: pools, path: spec.pools, normalize: Set, updatePolicy: Immutable, except: ["[*].count"]}
  steps:
  - stored: {spec: {pools: [{count: 1, zone: east}, {count: 2, zone: west}]}}
    update: {spec: {pools: [{count: 3, zone: east}, {count: 2, zone: west}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {pools: [{count: 3, zone: north}, {count: 2, zone: west}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: except hides nothing from validations or from other entries
  contract:
    spec:
      fields:
      - name: all
        path: spec
        updatePolicy: Immutable
        except: [replicas]
        validations: [{rule: self.replicas <= 5}, {rule: self.replicas >= oldSelf.replicas, reason: Forbidden}]
      - {name: odd, path: spec.replicas, validations: [{rule: self % 2 == 1}]}
  steps:
  - stored: {spec: {size: 1, replicas: 3}}
    update: {spec: {replicas: 7}}
    expect: {allowed: false, violations: [{reason: Invalid, field: all}]}
  - update: {spec: {replicas: 1}}
    expect: {allowed: false, violations: [{reason: Forbidden, field: all}]}
  - update: {spec: {replicas: 4}}
    expect: {allowed: false, violations: [{reason: Invalid, field: odd}]}
  - update: {spec: {replicas: 5}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: SetOnce is not yet set by what except leaves out
  contract:
    spec:
      fields:
      - {name: network, path: spec.network, updatePolicy: SetOnce, except: [note]}
  steps:
  - stored: {spec: {network: {note: a}}}
    update: {spec: {network: {cidr: c1}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {network: {note: b}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {network: {cidr: c2}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: except applies to Derived
  contract:
    spec:
      fields:
      - {name: probe, path: spec.probe, updatePolicy: Derived, value: {port: 80, period: 10}, except: [period]}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {probe: {port: 80, period: 10}}}}
  - update: {spec: {probe: {period: 5}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {probe: {port: 81}}}
    expect: {allowed: false, violations: [{reason: Drifted}]}

- name: a plain list is paired by index
  contract: &role
    spec:
      fields:
      - {name: role, path: "spec.parts[*].role", updatePolicy: Immutable}
  steps:
  - stored: {spec: {parts: [{role: web}, {role: db}]}}
    update: {spec: {parts: [{role: db}, {role: web}]}}
    expect: {allowed: false, violations: [{reason: Immutable}, {reason: Immutable}]}
  - update: {spec: {parts: [{role: db}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {parts: [{role: web}, {}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {parts: [{role: web}, {role: db}, {role: cache}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {parts: [{role: web}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {parts: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a map is paired by key
  contract: *role
  steps:
  - stored: {spec: {parts: {a: {role: web}, b: {size: 1}}}}
    update: {spec: {parts: {a: {role: db}}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {parts: {b: {role: db}}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {parts: {a: null, c: {role: db}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: where the wildcard ends the path, an item that one side lacks is a change
  contract: &zone
    spec:
      fields:
      - {name: zone, path: "spec.zones[*]", updatePolicy: Immutable}
  steps:
  - stored: {spec: {zones: [a, b]}}
    update: {spec: {zones: [a, b, c]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {zones: [a]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {zones: null}}
    expect: {allowed: false, violations: [{reason: Immutable}, {reason: Immutable}]}

- name: no items are no items, however that is written
  contract: *zone
  steps:
  - stored: {spec: {zones: []}}
    update: {spec: {zones: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {zones: [a]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: SetOnce on each value makes a map that only grows
  contract:
    spec:
      fields:
      - {name: label, path: "metadata.labels[*]", updatePolicy: SetOnce}
  steps:
  - stored: {metadata: {labels: {a: x}}}
    update: {metadata: {labels: {b: x}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {labels: {a: z}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {metadata: {labels: {b: null}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: frozen keyed items may be reordered, and not added or removed
  contract:
    spec:
      fields:
      - {name: part, path: "spec.parts[name=*]", updatePolicy: Immutable}
  steps:
  - stored: {spec: {parts: [{name: a}, {name: b}]}}
    update: {spec: {parts: [{name: b}, {name: a}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {parts: [{name: b}, {name: c}]}}
    expect: {allowed: false, violations: [{reason: Immutable}, {reason: Immutable}]}
  - update: {spec: {parts: [{name: b}, {name: a}, {name: a}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a key may be a number, and duplicates are paired by occurrence
  contract: &protocol
    spec:
      fields:
      - {name: protocol, path: "spec.ports[port=*].protocol", updatePolicy: Immutable}
  steps:
  - stored: {spec: {ports: [{port: 53, protocol: TCP}, {port: 80, protocol: TCP}, {port: 53, protocol: UDP}]}}
    update: {spec: {ports: [{port: 80, protocol: TCP}, {port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}}
    expect: {allowed: false, violations: [{reason: Immutable}, {reason: Immutable}]}

- name: a freeze can be lifted by removing the item and adding it again
  contract: *protocol
  steps:
  - stored: {spec: {ports: [{port: 53, protocol: TCP}]}}
    update: {spec: {ports: []}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {ports: [{port: 53, protocol: UDP}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a named item is followed wherever it is, and may come and go
  contract:
    spec:
      fields:
      - {name: image, path: "spec.containers[name=main].image", updatePolicy: Immutable, required: true}
  steps:
  - create: {spec: {containers: [{name: side}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {containers: [{name: side}, {name: main, image: v1}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {containers: [{name: main, image: v1}, {name: side, image: v9}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {containers: [{name: side, image: v1}, {name: main, image: v2}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {containers: [{name: side}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a named item that ends the path may neither come nor go
  contract:
    spec:
      fields:
      - {name: main, path: "spec.containers[name=main]", updatePolicy: Immutable}
  steps:
  - stored: {spec: {containers: [{name: main}]}}
    update: {spec: {containers: [{name: side}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - stored: {spec: {containers: []}}
    update: {spec: {containers: [{name: main}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: nested keyed lists are paired at each level
  contract:
    spec:
      fields:
      - {name: value, path: "spec.parts[name=*].env[key=*].value", updatePolicy: Immutable}
  steps:
  - stored: {spec: {parts: [{name: a, env: [{key: K, value: 1}]}, {name: b, env: [{key: K, value: 2}]}]}}
    update:
      spec: {parts: [{name: b, env: [{key: J, value: 0}, {key: K, value: 2}]}, {name: a, env: [{key: K, value: 1}]}]}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {parts: [{name: b, env: [{key: K, value: 1}]}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
