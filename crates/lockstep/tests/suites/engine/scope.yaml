# Which requests a contract judges, and what a violation leads to.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
- name: Warn turns refusals into warnings, and still defaults and records
  contract:
    spec:
      enforcement: Warn
      deletion: [{name: keep, message: still in use}]
      fields:
      - {name: tier, path: spec.tier, updatePolicy: Immutable, validations: [{rule: "self in ['gold', 'silver']"}]}
      - {name: engine, path: spec.engine, value: steam, updatePolicy: Recorded, record: {path: status.engine}}
  steps:
  - create: {spec: {tier: tin}}
    expect: {allowed: true, warnings: [spec.tier], patch: {spec: {engine: steam}}, record: {engine: steam}}
  - update: {spec: {tier: gold}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: silver, engine: diesel}}
    expect: {allowed: true, warnings: [spec.tier, spec.engine], patch: {}}
  - delete: true
    expect: {allowed: true, warnings: [still in use]}

- name: Audit refuses nothing and writes nothing, and still reports
  contract:
    spec:
      enforcement: Audit
      deletion: [{name: keep}]
      fields:
      - name: tier
        path: spec.tier
        updatePolicy: Immutable
        onRemoval: Restore
        validations: [{rule: "self in ['gold', 'silver']"}]
      - {name: size, path: spec.size, value: 1}
      - {name: engine, path: spec.engine, updatePolicy: Recorded, record: {path: status.engine}}
  steps:
  - create: {spec: {tier: gold, engine: steam}}
    expect: {allowed: true, patch: {}, record: {}}
  - update: {spec: {tier: null}}
    expect: {allowed: true, patch: {}}
  - update: {spec: {tier: tin}}
    expect: {allowed: true}
  - stored: {}
    expect: {violations: [{reason: Invalid}], record: {}}
  - delete: true
    expect: {allowed: true}

- name: an exempt user is neither judged nor patched
  contract: &tier
    spec:
      exempt: {users: [admin], groups: [migrators], apiVersions: [example.com/v1alpha1]}
      deletion: [{name: keep}]
      fields:
      - name: tier
        path: spec.tier
        value: gold
        updatePolicy: Immutable
        onRemoval: Restore
        validations: [{rule: "self in ['gold', 'silver']"}]
  request: {user: admin}
  steps:
  - create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: tin}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: silver}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: one exempt group is enough
  contract: *tier
  stored: {spec: {tier: gold}}
  request: {user: sam, groups: [staff, migrators]}
  update: {spec: {tier: silver}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the version of the request decides
  contract: *tier
  steps:
  - stored: {spec: {tier: gold}}
    request: {apiVersion: example.com/v1alpha1}
    update: {spec: {tier: silver}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - request: {apiVersion: example.com/v1beta1}
    update: {spec: {tier: gold}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {apiVersion: example.com/v1alpha1, spec: {tier: gold}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: users and groups are matched whole, and not with each other
  contract: *tier
  steps:
  - stored: {spec: {tier: gold}}
    request: {user: migrators, groups: [admin]}
    update: {spec: {tier: silver}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - request: {user: administrator, groups: [migrators2]}
    update: {spec: {tier: silver}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: what an exempt user stored is tolerated for the others
  contract: *tier
  steps:
  - request: {user: admin}
    create: {spec: {tier: tin}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: a target is matched on group and kind, whatever the version
  contract: *tier
  create: {apiVersion: example.com/v2, spec: {tier: tin}}
  expect: {allowed: false, violations: [{reason: Invalid}]}

- name: an object that the selector does not match is left alone
  contract: &tier2
    spec:
      objectSelector: {matchLabels: {guarded: "true"}, matchExpressions: [{key: stage, operator: NotIn, values: [dev]}]}
      deletion: [{name: keep}]
      fields:
      - name: tier
        path: spec.tier
        value: gold
        updatePolicy: Immutable
        validations: [{rule: "self in ['gold', 'silver']"}]
  steps:
  - create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: tin}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {metadata: {labels: {guarded: "true", stage: dev}}}
    expect: {violations: []}
  - delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a freeze holds through the update that drops the label, and is lifted after it
  contract: *tier2
  steps:
  - create: {metadata: {labels: {guarded: "true"}}}
    expect: {allowed: true, warnings: [], patch: {spec: {tier: gold}}}
  - delete: true
    expect: {allowed: false, violations: [{reason: Protected}]}
  - update: {metadata: {labels: null}, spec: {tier: silver}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {metadata: {labels: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: silver}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: the update that adds the label is judged
  contract: *tier2
  stored: {spec: {tier: gold}}
  update: {metadata: {labels: {guarded: "true"}}, spec: {tier: tin}}
  expect: {allowed: false, reason: Invalid}

- name: a terminating object is still judged, and can always lose its finalizers and owners
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: team, path: spec.team, required: true}
      - {name: total, path: spec.total, updatePolicy: Derived, valueExpression: object.spec.missing}
  steps:
  - stored: {metadata: {finalizers: [example.com/a, example.com/b], ownerReferences: [{name: o}]}, spec: {size: 1}}
    delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {size: 2}}
    expect: {allowed: false, reason: Immutable}
  - update: {metadata: {ownerReferences: null}}
    expect: {allowed: true, patch: {}}
  - update: {metadata: {finalizers: [example.com/b]}}
    expect: {allowed: true, patch: {}}
  - update: {metadata: {finalizers: null}}
    expect: {allowed: true, patch: {}}

- name: Skip admits any update once the stored object is terminating
  contract: &tier3
    spec:
      whileTerminating: Skip
      fields:
      - name: tier
        path: spec.tier
        updatePolicy: Immutable
        onRemoval: Restore
        validations: [{rule: "self in ['gold', 'silver']"}]
  steps:
  - stored: {metadata: {finalizers: [example.com/a]}, spec: {tier: gold}}
    delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {tier: tin}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a deletionTimestamp in the request alone skips nothing
  contract: *tier3
  steps:
  - create: {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {tier: tin}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - stored: {spec: {tier: gold}}
    update: {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {tier: silver}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: the metadata that the server keeps is in no comparison and no expression
  contract:
    spec:
      fields:
      - name: meta
        path: metadata
        updatePolicy: Immutable
        validations: [{rule: "size(self) == 2 && size(object.metadata) == 2"}]
  steps:
  - stored: {metadata: {resourceVersion: "1", generation: 1, finalizers: [example.com/a]}}
    update:
      metadata:
        finalizers: [example.com/b]
        ownerReferences: [{name: o}]
        deletionTimestamp: "2026-01-01T00:00:00Z"
        deletionGracePeriodSeconds: 0
        managedFields: [{manager: m}]
        resourceVersion: "2"
        generation: 2
        uid: u
        creationTimestamp: "2026-01-01T00:00:00Z"
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: false, reason: Immutable}

- name: a wildcard over metadata skips what is stripped
  contract:
    spec:
      fields:
      - {name: meta, path: "metadata[*]", updatePolicy: Immutable}
  stored: {metadata: {finalizers: [example.com/a], generation: 1}}
  update: {metadata: {finalizers: null, generation: 2}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: only the object's own metadata is stripped
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
  steps:
  - stored: {spec: {template: {metadata: {finalizers: [example.com/a]}}, status: a}}
    update: {spec: {template: {metadata: {finalizers: null}}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {status: b}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a deletion rule refuses where it matches, and sees the normalized stored object
  contract: &stage
    spec:
      deletion:
      - {name: live, when: "fields.stage == 'production'", message: "{namespace}/{name} is live"}
      - {name: busy, when: "object.?status.?clients.orValue(0) > 0"}
      - {name: staged, when: "object.spec.stage == 'staging'", severity: Warning, message: somebody may be testing}
      fields:
      - {name: stage, path: spec.stage, aliases: {prod: production}}
  steps:
  - stored: {spec: {stage: prod}}
    delete: true
    expect: {allowed: false, violations: [{reason: Protected, field: live, message: shop/demo is live}]}
  - update: {spec: {stage: dev}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: every deletion rule that matches is listed
  contract: *stage
  stored: {spec: {stage: prod}, status: {clients: 2}}
  delete: true
  expect: {allowed: false, violations: [{reason: Protected, field: live}, {reason: Protected, field: busy}]}

- name: a deletion rule of severity Warning only warns
  contract: *stage
  stored: {spec: {stage: staging}}
  delete: true
  expect: {allowed: true, violations: [], warnings: [somebody may be testing]}

- name: a deletion rule that errs admits with a warning
  contract: *stage
  stored: {}
  delete: true
  expect: {allowed: true, violations: [], warnings: [staged]}

- name: a deletion rule that errs does not cancel one that matches
  contract: *stage
  stored: {spec: {stage: prod}, status: {clients: many}}
  delete: true
  expect: {allowed: false, violations: [{reason: Protected, field: live}]}

- name: a terminating object is not protected
  contract: *stage
  stored: {metadata: {deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [example.com/a]}, spec: {stage: prod}}
  delete: true
  expect: {allowed: true}

- name: violations do not stand in the way of a delete
  contract:
    spec:
      fields:
      - {name: tier, path: spec.tier, updatePolicy: Immutable, validations: [{rule: "self in ['gold', 'silver']"}]}
  stored: {spec: {tier: tin}}
  delete: true
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a stored violation is tolerated in the update that adds the selector's label
  contract: &tier4
    spec:
      objectSelector: {matchLabels: {guarded: "true"}}
      fields:
      - {name: tier, path: spec.tier, validations: [{rule: "self in ['gold', 'silver']"}]}
  stored: {spec: {tier: tin}}
  update: {metadata: {labels: {guarded: "true"}}}
  expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

- name: the update that drops the selector's label cannot bring a bad value with it
  contract: *tier4
  stored: {metadata: {labels: {guarded: "true"}}, spec: {tier: gold}}
  update: {metadata: {labels: null}, spec: {tier: tin}}
  expect: {allowed: false, violations: [{reason: Invalid}]}

- name: a deletion rule sees what absence stands for, and no finalizers
  contract:
    spec:
      deletion: [{name: d, when: "object.spec.keep && size(object.metadata) == 2"}]
      fields:
      - {name: k, path: spec.keep, absentMeans: true}
  stored: {metadata: {finalizers: [a/b]}}
  delete: true
  expect: {allowed: false, violations: [{reason: Protected}]}
