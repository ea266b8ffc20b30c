# The verdicts are model-labelled.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  metadata: {name: llama, namespace: serving}
  spec:
    replicas: 3
    leaderWorkerTemplate:
      size: 4
      workerTemplate: {spec: {containers: [{name: server, image: server:1}]}}
cases:
- name: a plain set gets its defaults, and gets them again when it is replaced
  steps:
  - create: {}
    expect:
      allowed: true
      patch: &defaults
        spec:
          leaderWorkerTemplate: {restartPolicy: RecreateGroupOnPodRestart}
          networkConfig: {subdomainPolicy: Shared}
          rolloutStrategy: {type: RollingUpdate, rollingUpdateConfiguration: {maxUnavailable: 1, maxSurge: 0, partition: 0}}
  - update: {spec: {leaderWorkerTemplate: {restartPolicy: null}, networkConfig: null, rolloutStrategy: null}}
    expect: {allowed: true, patch: *defaults}

- name: the empty strings of a Go client are defaulted too
  create: {spec: {leaderWorkerTemplate: {restartPolicy: ""}, rolloutStrategy: {type: ""}}}
  expect: {allowed: true, patch: *defaults}

- name: the old word for no restarts is stored as the new one
  steps:
  - create: {}
    expect: {allowed: true}
  - update: {spec: {leaderWorkerTemplate: {restartPolicy: Default}}}
    expect: {allowed: true, patch: {spec: {leaderWorkerTemplate: {restartPolicy: None}}}}

- name: a set from before the subdomain policy is reported, and can still be edited
  steps:
  - stored: {}
    update: {spec: {replicas: 5}}
    expect: {allowed: true, patch: {}, violations: [{field: subdomainPolicy, reason: Required, tolerated: true}]}

- name: the name must suit a Service
  create: {metadata: {name: 70b}}
  expect: {allowed: false, violations: [{field: name}]}

- name: the counts have bounds, also through /scale
  steps:
  - create: {spec: {leaderWorkerTemplate: {size: 0}}}
    expect: {allowed: false, violations: [{field: size}]}
  - create: {spec: {replicas: 900000, leaderWorkerTemplate: {size: 4000}}}
    expect: {allowed: false, violations: [{message: 900000 groups of 4000 are too many pods}]}
  - create: {}
    expect: {allowed: true}
  - update: {spec: {replicas: 2000000}}
    request: {subresource: scale}
    expect: {allowed: false, violations: [{field: replicas}]}

- name: a rolling update takes counts or percentages, and must be able to move
  steps:
  - create: {spec: {rolloutStrategy: {rollingUpdateConfiguration: {maxUnavailable: 101%, maxSurge: -2, partition: -3}}}}
    expect: {allowed: false, violations: [{field: maxUnavailable}, {field: maxSurge}, {field: partition}]}
  - create: {spec: {rolloutStrategy: {rollingUpdateConfiguration: {maxUnavailable: 30%, maxSurge: 0%}}}}
    expect: {allowed: false, violations: [{message: no update could make progress}]}
  - create: {spec: {rolloutStrategy: {rollingUpdateConfiguration: {maxUnavailable: 30%, maxSurge: 1%}}}}
    expect: {allowed: true}

- name: subgroups divide the group, and their size is for good
  steps:
  - create: {spec: {leaderWorkerTemplate: {subGroupPolicy: {subGroupSize: 0}}}}
    expect: {allowed: false, violations: [{field: subGroupSize, reason: Invalid}]}
  - create: {spec: {leaderWorkerTemplate: {subGroupPolicy: {subGroupSize: 5}}}}
    expect: {allowed: false, violations: [{message: "at most the size, 4"}, {message: must divide}]}
  - create: {spec: {leaderWorkerTemplate: {subGroupPolicy: {subGroupSize: 2, subGroupPolicyType: LeaderExcluded}}}}
    expect: {allowed: false, violations: [{message: who is excluded}]}
  - create: {spec: {leaderWorkerTemplate: {subGroupPolicy: {subGroupSize: 3, subGroupPolicyType: LeaderExcluded}}}}
    expect: {allowed: true}
  - update: {spec: {leaderWorkerTemplate: {subGroupPolicy: {subGroupSize: 1}}}}
    expect: {allowed: false, violations: [{reason: Immutable}]}

- name: a topology for subgroups needs subgroups
  create: {metadata: {annotations: {leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: rack}}}
  expect: {allowed: false, violations: [{field: subGroupTopology}]}
