# Recorded: what the reconciler writes under status, and what the record then binds.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: the default is recorded, and the record binds
  contract: &engine
    spec:
      fields:
      - name: engine
        path: spec.engine
        value: steam
        aliases: {"": steam, vapour: steam, oil: diesel}
        updatePolicy: Recorded
        record: {path: status.engine}
        validations: [{rule: "self in ['steam', 'diesel']"}]
  steps:
  - create: {}
    expect: {allowed: true, patch: {spec: {engine: steam}}, record: {engine: steam}}
  - update: {spec: {engine: diesel}}
    expect: {allowed: false, violations: [{reason: RecordMismatch, path: spec.engine}], record: {}}
  - update: {spec: {engine: vapour}}
    expect: {allowed: true, warnings: [], patch: {}, record: {}}

- name: the record holds the normalized value
  contract: *engine
  create: {spec: {engine: oil}}
  expect: {allowed: true, patch: {}, record: {engine: diesel}}

- name: the field may be dropped, and come back only as recorded
  contract: *engine
  steps:
  - create: {spec: {engine: diesel}}
    expect: {allowed: true}
  - update: {spec: {engine: null}}
    expect: {allowed: true, warnings: [], patch: {}, record: {}}
  - update: {spec: {engine: steam}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {spec: {engine: oil}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: anything goes until the record is written
  contract: *engine
  stored: {spec: {engine: steam}}
  update: {spec: {engine: diesel}}
  expect: {allowed: true, warnings: [], record: {engine: diesel}}

- name: an empty record is nothing, whatever the aliases say
  contract: *engine
  stored: {status: {engine: ""}}
  update: {spec: {engine: diesel}}
  expect: {allowed: true, warnings: [], record: {engine: diesel}}

- name: an empty record is not respelled
  contract: *engine
  stored: {status: {engine: ""}}
  expect: {violations: [], record: {}}

- name: a null record is nothing
  contract: *engine
  stored:
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: demo}
    spec: {engine: diesel}
    status: {engine: null}
  expect: {violations: [], record: {engine: diesel}}

- name: a record in an old spelling binds, and is respelled once
  contract: *engine
  steps:
  - stored: {spec: {engine: diesel}, status: {engine: oil}}
    update: {spec: {engine: steam}}
    expect: {allowed: false, reason: RecordMismatch, record: {engine: diesel}}
  - stored: {}
    expect: {violations: [], record: {}}

- name: a record is respelled even if the field is absent
  contract: *engine
  stored: {status: {engine: vapour}}
  expect: {record: {engine: steam}}

- name: a bad record binds nobody, and is left as it is
  contract: *engine
  steps:
  - stored: {spec: {engine: steam}, status: {engine: horse}}
    expect: {violations: [], record: {}}
  - update: {spec: {engine: diesel}}
    expect: {allowed: true, warnings: [], record: {}}

- name: a record of another type is bad
  contract: *engine
  stored: {spec: {engine: steam}, status: {engine: {kind: steam}}}
  update: {spec: {engine: diesel}}
  expect: {allowed: true, warnings: [], record: {}}

- name: a bad or absent value is never recorded
  contract: *engine
  steps:
  - stored: {}
    expect: {violations: [], record: {}}
  - stored: {spec: {engine: horse}}
    expect: {violations: [{reason: Invalid}], record: {}}
  - update: {spec: {engine: diesel}}
    expect: {allowed: true, record: {engine: diesel}}

- name: a stored mismatch is reported and tolerated, and the record stays
  contract: *engine
  steps:
  - stored: {spec: {engine: steam}, status: {engine: diesel}}
    expect: {violations: [{reason: RecordMismatch}], record: {}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: RecordMismatch, tolerated: true}], patch: {}}
  - update: {spec: {engine: diesel}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the request's status neither lifts the record nor forges one
  contract: *engine
  steps:
  - stored: {spec: {engine: steam}, status: {engine: steam}}
    update: {spec: {engine: diesel}, status: {engine: diesel}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {spec: {engine: diesel}, status: null}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {status: {engine: diesel}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a status sent with a create binds nothing
  contract: *engine
  create: {spec: {engine: steam}, status: {engine: diesel}}
  expect: {allowed: true, warnings: [], record: {engine: steam}}

- name: a status of another type holds no record
  contract: *engine
  stored: {spec: {engine: steam}, status: ready}
  update: {spec: {engine: diesel}}
  expect: {allowed: true, warnings: []}

- name: a readOnly record binds, and is never written
  contract:
    spec:
      fields:
      - name: engine
        path: spec.engine
        aliases: {oil: diesel}
        updatePolicy: Recorded
        record: {path: status.engine, readOnly: true}
  steps:
  - create: {spec: {engine: steam}}
    expect: {allowed: true, record: {}}
  - stored: {status: {engine: oil}}
    expect: {record: {}}
  - update: {spec: {engine: wind}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {spec: {engine: diesel}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record may lie deep, and hold a quantity
  contract: &disk
    spec:
      fields:
      - name: disk
        path: spec.disk
        normalize: Quantity
        updatePolicy: Recorded
        record: {path: 'status.applied["example.com/disk"]'}
  steps:
  - create: {spec: {disk: 1Ki}}
    expect: {allowed: true, record: {disk: "1024"}}
  - update: {spec: {disk: 1024}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disk: 1k}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: a record is normalized as its field is
  contract: *disk
  stored: {spec: {disk: 1024}, status: {applied: {example.com/disk: 1Ki}}}
  update: {metadata: {labels: {touched: "1"}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record that does not parse is bad
  contract: *disk
  stored: {spec: {disk: 1}, status: {applied: {example.com/disk: roomy}}}
  update: {spec: {disk: 2}}
  expect: {allowed: true, warnings: [], record: {}}

- name: false is a record
  contract: &value
    spec:
      fields:
      - {name: value, path: spec.value, updatePolicy: Recorded, record: {path: status.value}}
  steps:
  - create: {spec: {value: false}}
    expect: {allowed: true, record: {value: false}}
  - update: {spec: {value: true}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: zero is a record
  contract: *value
  steps:
  - create: {spec: {value: 0}}
    expect: {allowed: true, record: {value: 0}}
  - update: {spec: {value: 1}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: an empty value is not recorded over and over
  contract: *value
  steps:
  - create: {spec: {value: ""}}
    expect: {allowed: true}
  - stored: {}
    expect: {record: {}}

- name: a set is recorded sorted
  contract:
    spec:
      fields:
      - {name: zones, path: spec.zones, normalize: Set, updatePolicy: Recorded, record: {path: status.zones}}
  steps:
  - create: {spec: {zones: [b, a, b]}}
    expect: {allowed: true, record: {zones: [a, b]}}
  - update: {spec: {zones: [b, a]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {zones: [a]}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: a recorded map is normalized inside, and may have exceptions
  contract:
    spec:
      fields:
      - {name: disk, path: spec.disk, except: [note], updatePolicy: Recorded, record: {path: status.disk}}
      - {name: size, path: spec.disk.size, normalize: Quantity}
  steps:
  - stored: {spec: {disk: {size: 1Ki}}, status: {disk: {size: 1Ki}}}
    update: {spec: {disk: {size: 1024, note: a}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {disk: {size: 1}}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: with absentMeans, absence is recorded and judged as that value
  contract: &engine2
    spec:
      fields:
      - {name: engine, path: spec.engine, absentMeans: steam, updatePolicy: Recorded, record: {path: status.engine}}
  steps:
  - create: {}
    expect: {allowed: true, patch: {}, record: {engine: steam}}
  - update: {spec: {engine: diesel}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - stored: {spec: {engine: diesel}, status: {engine: diesel}}
    update: {spec: {engine: null}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: absentMeans does not stand in for a missing record
  contract: *engine2
  stored: {}
  update: {spec: {engine: diesel}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: where the condition is false nothing is recorded
  contract: &engine3
    spec:
      fields:
      - name: engine
        path: spec.engine
        when: object.spec.managed
        updatePolicy: Recorded
        record: {path: status.engine}
  steps:
  - create: {spec: {managed: false, engine: steam}}
    expect: {allowed: true, record: {}}
  - update: {spec: {managed: true}}
    expect: {allowed: true, record: {engine: steam}}

- name: a record binds if the condition holds for either object
  contract: *engine3
  steps:
  - stored: {spec: {managed: true, engine: steam}, status: {engine: steam}}
    update: {spec: {managed: false, engine: diesel}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {spec: {managed: false}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {managed: true, engine: diesel}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}
  - update: {spec: {engine: diesel}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record is bad if it would be bad as the value in the old object
  contract: &fits
    spec:
      fields:
      - {name: size, path: spec.size, updatePolicy: Recorded, record: {path: status.size}}
      - {name: fits, path: spec.size, validations: [{rule: self <= object.spec.limit}]}
  stored: {spec: {size: 1, limit: 3}, status: {size: 5}}
  update: {spec: {size: 2, limit: 9}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a record that only the new object would make bad still binds
  contract: *fits
  stored: {spec: {size: 5, limit: 9}, status: {size: 5}}
  update: {spec: {size: 2, limit: 3}}
  expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: warnings and createOnly rules make no record bad
  contract:
    spec:
      fields:
      - name: engine
        path: spec.engine
        updatePolicy: Recorded
        record: {path: status.engine}
        validations: [{rule: "self != 'steam'", createOnly: true}, {rule: "self != 'steam'", severity: Warning}]
  steps:
  - stored: {spec: {engine: steam}}
    expect: {violations: [], record: {engine: steam}}
  - update: {spec: {engine: diesel}}
    expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: a frozen parent lets a field return to its record
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: engine, path: spec.engine, updatePolicy: Recorded, record: {path: status.engine}}
  steps:
  - stored: {spec: {engine: steam}, status: {engine: diesel}}
    update: {spec: {engine: wind}}
    expect: {allowed: false, reason: RecordMismatch}
  - update: {spec: {engine: diesel}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an evaluation error makes no record bad
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, updatePolicy: Recorded, record: {path: status.a}, validations: [{rule: self > 0}]}
  stored: {spec: {a: 1}, status: {a: x}}
  update: {spec: {a: 2}}
  expect: {allowed: false, violations: [{reason: RecordMismatch}]}

- name: a violation of the parent makes no record bad
  contract:
    spec:
      fields:
      - {name: a, path: spec.a, updatePolicy: Recorded, record: {path: status.a}}
      - {name: p, path: spec, validations: [{rule: "self.a != 1"}]}
  stored: {spec: {a: 1}, status: {a: 1}}
  update: {spec: {a: 2}}
  expect: {allowed: false, violations: [{reason: RecordMismatch}]}
