apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  metadata:
    name: shards
    namespace: serving
    labels: {kueue.x-k8s.io/queue-name: online}
  spec:
    leaderWorkerTemplate:
      size: 4
      leaderTemplate: {spec: {containers: [{name: head, image: shard}]}}
      workerTemplate: {spec: {containers: [{name: shard, image: shard}]}}
cases:
- name: a priority class changes nothing
  create: {metadata: {labels: {kueue.x-k8s.io/queue-name: default, kueue.x-k8s.io/priority-class: high}}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}

- name: a set that Kueue has put in the default queue gets the offset
  create: {metadata: {labels: {kueue.x-k8s.io/queue-name: default}}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}

- name: a queued set with a leader template gets the offset, on its workers alone
  create: {}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}

- name: a set with no queue gets none
  create: {metadata: {labels: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an empty queue name is no queue
  create: {metadata: {labels: {kueue.x-k8s.io/queue-name: ""}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a set with no leader template gets none
  create:
    metadata: {labels: {kueue.x-k8s.io/queue-name: default}}
    spec: {leaderWorkerTemplate: {leaderTemplate: null}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an empty leader template counts
  create: {spec: {leaderWorkerTemplate: {leaderTemplate: {spec: null}}}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}

- name: the queue of the templates plays no part
  create:
    spec:
      leaderWorkerTemplate:
        leaderTemplate: {metadata: {labels: {kueue.x-k8s.io/queue-name: other}}}
        workerTemplate: {metadata: {labels: {kueue.x-k8s.io/queue-name: other}}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}

- name: a worker template's queue does not make up for a leader template
  create:
    spec:
      leaderWorkerTemplate:
        leaderTemplate: null
        workerTemplate: {metadata: {labels: {kueue.x-k8s.io/queue-name: other}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: grouped workers get none
  create:
    metadata: {labels: {kueue.x-k8s.io/queue-name: default}}
    spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}}
  expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a group on the leader alone does not count
  create:
    spec: {leaderWorkerTemplate: {leaderTemplate: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}}
  expect:
    allowed: true
    warnings: []
    patch:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}

- name: grouped workers cannot have an offset
  create:
    spec:
      leaderWorkerTemplate:
        leaderTemplate: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}
        workerTemplate:
          metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: "1"}}
  expect:
    allowed: false
    violations:
    - reason: Forbidden
      field: workerOffsetFormat
      message: "may not be set when 'kueue.x-k8s.io/podset-group-name' is specified"

- name: the leader's offset has the same checks
  steps:
  - create:
      spec:
        leaderWorkerTemplate: {leaderTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: invalid}}}}
    expect: {allowed: false, violations: [{reason: Invalid, field: leaderOffsetFormat}]}
  - create:
      spec: {leaderWorkerTemplate: {leaderTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "-1"}}}}}
    expect: {allowed: false, violations: [{reason: Invalid, field: leaderOffsetFormat}]}
  - create:
      spec:
        leaderWorkerTemplate:
          leaderTemplate:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: "1"}}
    expect: {allowed: false, violations: [{reason: Forbidden, field: leaderOffsetFormat}]}
  - create:
      spec:
        leaderWorkerTemplate:
          leaderTemplate:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: invalid}}
    expect: {allowed: false, violations: [{reason: Forbidden, field: leaderOffsetFormat}]}
  - create:
      spec: {leaderWorkerTemplate: {leaderTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}
    expect:
      allowed: true
      warnings: []
      patch:
        spec:
          leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}

- name: another offset on a new set is overwritten, with a warning
  create:
    spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "7"}}}}}
  expect:
    allowed: true
    warnings: [pod-index-offset]
    patch:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}

- name: with the gate off, nothing is written or checked
  params: {topologyAwareScheduling: false}
  steps:
  - create: {}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update:
      spec:
        leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: invalid}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}
  - update:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: null}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: an update that drops the offset gets it back
  steps:
  - create: {}
    expect: {allowed: true}
  - update:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: null}}}}}
    expect:
      allowed: true
      violations: []
      patch:
        spec:
          leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}

- name: (differs) another offset on update is refused, and not reset
  steps:
  - create: {}
    expect: {allowed: true}
  - update:
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "7"}}}}}
    expect:
      allowed: false
      violations: [{reason: Drifted, message: 'must be "1", the value the defaulting webhook would set'}]
      patch: {}

- name: grouping the workers needs the offset dropped in the same update
  steps:
  - create: {}
    expect: {allowed: true}
  - update:
      spec:
        leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks}}}}
    expect: {allowed: false, violations: [{reason: Forbidden}]}
  - update:
      spec:
        leaderWorkerTemplate:
          workerTemplate:
            metadata: {annotations: {kueue.x-k8s.io/podset-group-name: ranks, kueue.x-k8s.io/pod-index-offset: null}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: a set with no queue has its offset checked too
  create:
    metadata: {labels: null}
    spec:
      leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: invalid}}}}
  expect: {allowed: false, violations: [{reason: Invalid, message: must be a non-negative integer}]}

- name: (differs) queueing an existing set needs the offset in the same update
  steps:
  - stored: {metadata: {labels: null}}
    update: {metadata: {labels: {kueue.x-k8s.io/queue-name: online}}}
    expect:
      allowed: false
      violations: [{reason: Drifted, message: 'must be "1", the value the defaulting webhook would set'}]
      patch: {}
  - update:
      metadata: {labels: {kueue.x-k8s.io/queue-name: online}}
      spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/pod-index-offset: "1"}}}}}
    expect: {allowed: true, violations: [], warnings: [], patch: {}}

- name: (differs) a queued set stored without its offset is tolerated, and not patched
  stored: {}
  update: {spec: {replicas: 2}}
  expect: {allowed: true, violations: [{reason: Drifted, tolerated: true}], patch: {}}
