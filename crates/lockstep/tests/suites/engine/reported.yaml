# Faults that other projects reported in public, each reduced to a small contract. The verdicts are model-labelled.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: ../fixtures/contract.yaml
base: ../fixtures/widget.yaml
cases:
# https://github.com/kubernetes-sigs/jobset/issues/766
- name: a default that a new release adds does not wedge the frozen objects from before it
  contract:
    spec:
      fields:
      - {name: announce, path: spec.dns.announce, value: true, updatePolicy: Immutable}
  steps:
  - create: {}
    expect: {allowed: true, warnings: [], patch: {spec: {dns: {announce: true}}}}
  - stored: {metadata: {finalizers: [example.com/cleanup]}, spec: {dns: null}}
    update: {metadata: {finalizers: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {dns: {announce: true}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

# https://github.com/knative/pkg/pull/191
- name: a new default under a frozen parent leaves old objects writable
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: timeout, path: spec.timeoutSeconds, value: 300}
  stored: {spec: {image: v1}}
  update: {metadata: {labels: {touched: "1"}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/kubernetes-sigs/cluster-api/pull/10638
- name: a client may spell out, or leave out, a value that was implicit
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable}
      - {name: encoding, path: spec.encoding, absentMeans: text}
  steps:
  - stored: {spec: {image: v1}}
    update: {spec: {encoding: text}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {encoding: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {encoding: binary}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

# https://github.com/ai-dynamo/dynamo/issues/13254
- name: a terminating object may lose its finalizer, and not change its backend
  contract:
    spec:
      fields:
      - {name: backend, path: spec.backend, updatePolicy: Immutable}
  steps:
  - stored: {metadata: {finalizers: [example.com/cleanup]}, spec: {backend: first}}
    delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {backend: second}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {metadata: {finalizers: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/kyverno/kyverno/issues/2435
- name: a stored violation excuses that value, and not the object
  contract:
    spec:
      fields:
      - {name: channel, path: spec.channel, validations: [{rule: "self in ['stable', 'beta']"}]}
  steps:
  - create: {spec: {channel: nightly}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - stored: {spec: {channel: nightly}}
    update: {spec: {replicas: 2}}
    expect: {allowed: true, warnings: [spec.channel]}
  - update: {spec: {channel: weekly}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {channel: beta}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/kyverno/kyverno/issues/8815
- name: a controller can take its finalizer off an object that a later rule faults
  contract:
    spec:
      fields:
      - {name: escalation, path: "spec.containers[*].security.escalate", required: true, validations: [{rule: "!self"}]}
  stored: {metadata: {finalizers: [example.com/tracking]}, spec: {containers: [{security: {escalate: true}}, {}]}}
  update: {metadata: {finalizers: null}}
  expect:
    allowed: true
    violations: [{reason: Invalid, tolerated: true}, {reason: Required, tolerated: true}]
    patch: {}

# https://github.com/ome-projects/ome/pull/873
- name: withdrawing a model does not make the objects that use it undeletable
  contract:
    spec:
      params: {models: [small, large]}
      fields:
      - {name: model, path: spec.model, validations: [{rule: self in params.models}]}
  steps:
  - create: {metadata: {finalizers: [example.com/cleanup]}, spec: {model: large}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - delete: true
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - params: {models: [small]}
    update: {metadata: {finalizers: null}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

# https://github.com/kubernetes/kubernetes/issues/59984
- name: a storage migration, which changes nothing, passes a stricter rule
  contract:
    spec:
      fields:
      - {name: host, path: spec.host, validations: [{rule: size(self) <= 4}]}
  stored: {spec: {host: too-long}}
  update: {}
  expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}

# https://github.com/kubernetes/kubernetes/pull/142190
- name: quantities past 64 bits are told apart, tolerated and repaired
  contract:
    spec:
      fields:
      - name: slots
        path: spec.slots
        normalize: Quantity
        validations: [{rule: "quantity(self).isLessThan(quantity('5k'))"}]
  steps:
  - stored: {spec: {slots: 36893488147419103232m}}
    update: {metadata: {labels: {touched: "1"}}}
    expect: {allowed: true, violations: [{reason: Invalid, tolerated: true}], patch: {}}
  - update: {spec: {slots: 36893488147419103233m}}
    expect: {allowed: false, violations: [{reason: Invalid}]}
  - update: {spec: {slots: 12}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/metal3-io/baremetal-operator/pull/2740
- name: a hardware address is the same in either case
  contract:
    spec:
      fields:
      - {name: address, path: spec.nic, normalize: Lowercase, updatePolicy: SetOnce}
  steps:
  - stored: {spec: {host: h1}}
    update: {spec: {nic: "00:00:5e:00:53:0c"}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {nic: "00:00:5E:00:53:0C"}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {nic: "00:00:5e:00:53:0d"}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

# https://github.com/bluek8s/kubedirector/pull/473
- name: a client that respells a quantity may still scale a frozen object
  contract:
    spec:
      fields:
      - {name: all, path: spec, updatePolicy: Immutable, except: ["groups[id=*].count"]}
      - {name: memory, path: "spec.groups[id=*].memory", normalize: Quantity}
  steps:
  - stored: {spec: {groups: [{id: g1, memory: 1.5Gi, count: 2}]}}
    update: {spec: {groups: [{id: g1, memory: 1536Mi, count: 4}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update: {spec: {groups: [{id: g1, memory: 1537Mi, count: 4}]}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

# https://github.com/ai-dynamo/grove/issues/151
- name: list items are compared with their namesakes, and not with their neighbours
  contract:
    spec:
      fields:
      - {name: duty, path: "spec.members[name=*].duty", updatePolicy: Immutable}
  steps:
  - stored: {spec: {members: [{name: p, duty: lead}, {name: q, duty: follow}]}}
    update: {spec: {members: [{name: q, duty: lead}, {name: p, duty: follow}]}}
    expect: {allowed: false, violations: [{reason: Immutable}, {reason: Immutable}]}
  - update: {spec: {members: [{name: q, duty: follow}, {name: r, duty: lead}, {name: p, duty: lead}]}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/kubernetes-sigs/kueue/pull/12594
- name: a field that is frozen once scheduled may stay absent, and may not be dropped
  contract:
    spec:
      fields:
      - {name: lane, path: spec.lane, when: "object.?status.?scheduled.hasValue()", updatePolicy: Immutable}
  steps:
  - stored: {spec: {lane: slow}}
    update: {spec: {lane: fast}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - stored: {status: {scheduled: true}}
    update: {spec: {lane: null}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - stored: {spec: {lane: null}}
    update: {spec: {weight: 2}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/gardener/etcd-druid/issues/1048
- name: a rule on oldSelf cannot be dodged by unsetting the field first
  contract:
    spec:
      fields:
      - {name: storageClass, path: spec.storageClass, validations: [{rule: self == oldSelf}]}
  steps:
  - stored: {spec: {storageClass: fast}}
    update: {spec: {storageClass: null}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - update: {spec: {storageClass: slow}}
    expect: {allowed: false, violations: [{reason: Invalid}]}

# https://github.com/documentdb/documentdb-kubernetes-operator/pull/341
- name: a size that does not parse is no way round a rule against shrinking
  contract:
    spec:
      fields:
      - name: size
        path: spec.size
        normalize: Quantity
        validations: [{rule: "!quantity(self).isLessThan(quantity(oldSelf))", reason: Forbidden}]
  steps:
  - stored: {spec: {size: 10Gi}}
    update: {spec: {size: 9Gi}}
    expect: {allowed: false, violations: [{reason: Forbidden}]}
  - update: {spec: {size: 5GB}}
    expect: {allowed: false, reason: Invalid}
  - update: {spec: {size: 1Ti}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/helm/helm/issues/7956
- name: a forced upgrade keeps what was allocated at creation
  contract:
    spec:
      fields:
      - {name: ip, path: spec.ip, value: pending, updatePolicy: Immutable, onRemoval: Restore}
  steps:
  - stored: {spec: {ip: ip-4}}
    update: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}, spec: {port: 443}}
    expect: {allowed: true, patch: {spec: {ip: ip-4}}}
  - update: {spec: {ip: ip-5}}
    expect: {allowed: false, violations: [{reason: Immutable}]}
  - stored: {spec: {ip: null}}
    update: {apiVersion: example.com/v1, kind: Widget, metadata: {name: demo}, spec: {port: 80}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

# https://github.com/kubernetes-sigs/controller-runtime/pull/2982
- name: the defaulter leaves the fields that it does not know as they are
  contract:
    spec:
      fields:
      - {name: next, path: 'metadata.annotations["example.com/next~id"]', valueExpression: string(object.spec.id + 1)}
  steps:
  - create: {spec: {other: 1}}
    expect: {allowed: false, violations: [{reason: EvaluationError}]}
  - create: {spec: {id: 41, newer: {serial: 9007199254740995, empty: []}}}
    expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {example.com/next~id: "42"}}}}

# https://github.com/kubernetes/kubernetes/issues/90623
- name: an annotation is added to an object that has none
  contract: &role
    spec:
      fields:
      - {name: role, path: 'metadata.annotations["example.com/role"]', value: edge}
  create: {}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {example.com/role: edge}}}}

# https://github.com/open-policy-agent/library/issues/25
- name: an annotation with a slash is added beside the others
  contract: *role
  create: {metadata: {annotations: {kept: a}}}
  expect: {allowed: true, warnings: [], patch: {metadata: {annotations: {example.com/role: edge}}}}
