# The verdicts are model-labelled.
apiVersion: lockstep.dev/v1alpha1
kind: FieldContractTest
contract: contract.yaml
base:
  apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  metadata: {name: bert, namespace: research}
  spec:
    replicatedJobs:
    - name: train
      template:
        spec:
          parallelism: 2
          completions: 2
          template:
            spec:
              containers: [&main {name: main, image: trainer:1, volumeMounts: [{name: data, mountPath: /data}]}]
cases:
- name: a plain set gets its defaults, and keeps them when it is applied again
  steps:
  - create: &plain
      spec:
        replicatedJobs:
        - {name: train, template: {spec: {template: {spec: {containers: [*main]}}}}}
    expect:
      allowed: true
      patch:
        spec:
          successPolicy: {operator: All}
          startupPolicy: {startupPolicyOrder: AnyOrder}
          network: {enableDNSHostnames: true, publishNotReadyAddresses: true}
          replicatedJobs: &defaulted
          - {name: train, template: {spec: {completionMode: Indexed, template: {spec: {restartPolicy: OnFailure, containers: [*main]}}}}}
  - update: *plain
    expect: {allowed: true, warnings: [], patch: {spec: {replicatedJobs: *defaulted}}}

- name: names must suit DNS and labels
  steps:
  - create: {spec: {network: {subdomain: a.b}, managedBy: kueue}}
    expect: {allowed: false, violations: [{field: subdomain}, {field: managedBy}]}
  - create: {spec: {managedBy: example.com/long-long-long-long-long-long-long-long-long-long-long-name}}
    expect: {allowed: false, violations: [{message: at most 63}]}
  - create:
      spec:
        replicatedJobs:
        - {name: Train, groupName: 1st, template: {spec: {template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{field: groupName}, {message: the Jobs of Train}]}
  - create: {metadata: {name: bert-bert-bert-bert-bert-bert-bert-bert-bert-bert-xl}}
    expect: {allowed: false, violations: [{message: the pods of train}]}

- name: the pods of one job must be countable
  create:
    spec:
      replicatedJobs:
      - {name: train, replicas: 70000, template: {spec: {parallelism: 70000, template: {spec: {containers: [*main]}}}}}
  expect: {allowed: false, violations: [{message: train would run more than}]}

- name: a job waits only for earlier ones
  steps:
  - create:
      spec:
        replicatedJobs:
        - {name: fetch, dependsOn: [{name: train, status: Ready}], template: {spec: {template: {spec: {containers: [*main]}}}}}
        - {name: train, template: {spec: {template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{path: "spec.replicatedJobs[0].dependsOn"}]}
  - create:
      spec:
        replicatedJobs:
        - {name: fetch, template: {spec: {template: {spec: {containers: [*main]}}}}}
        - {name: train, dependsOn: [{name: fetch, status: Complete}], template: {spec: {template: {spec: {containers: [*main]}}}}}
    expect: {allowed: true}

- name: policies name jobs that are there
  create:
    spec:
      successPolicy: {operator: Any, targetReplicatedJobs: [train, eval]}
      failurePolicy: {rules: [{action: FailJobSet, targetReplicatedJobs: [eval], onJobFailureReasons: [OutOfLuck]}]}
      coordinator: {replicatedJob: eval}
  expect: {allowed: false, violations: [{field: successTargets}, {field: ruleTargets}, {field: ruleReasons}, {field: coordinatorJob}]}

- name: failure rules are named by their place, also for a Go client
  steps:
  - create: {}
    expect: {allowed: true}
  - update: {spec: {failurePolicy: {rules: [{action: FailJobSet, name: ""}, {action: FailJobSet, name: ""}]}}}
    expect:
      allowed: true
      patch: {spec: {failurePolicy: {rules: [{action: FailJobSet, name: failurePolicyRule0}, {action: FailJobSet, name: failurePolicyRule1}]}}}

- name: failure rules have short, plain and different names
  steps:
  - create:
      spec:
        failurePolicy:
          rules:
          - {action: FailJobSet, name: "oom:"}
          - {action: FailJobSet, name: evicted}
          - {action: RestartJobSet, name: evicted}
          - action: FailJobSet
            name: "veryLongveryLongveryLongveryLongveryLongveryLongveryLongveryLong\
              veryLongveryLongveryLongveryLongveryLongveryLongveryLongveryLongName"
    expect:
      allowed: false
      violations: [{message: must start with a letter}, {path: "spec.failurePolicy.rules[2].name"}, {message: at most 128}]
  - stored: {spec: {failurePolicy: {rules: [{action: FailJobSet}]}}}
    update: {metadata: {labels: {team: nlp}}}
    expect: {allowed: true, violations: [{field: ruleName, reason: Required, tolerated: true}]}

- name: restarting one job needs its gate, and few replicas
  steps:
  - create: {spec: {failurePolicy: {rules: [{action: RestartJob}]}}}
    expect: {allowed: false, violations: [{message: feature gate}]}
  - params: {restartJob: true}
    create:
      spec:
        failurePolicy: {rules: [{action: RestartJobAndIgnoreMaxRestarts}]}
        replicatedJobs:
        - {name: train, replicas: 2000, template: {spec: {template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{message: at most 1024}]}

- name: restarting in place needs its gate, and jobs that never give up
  steps:
  - create: {spec: {failurePolicy: {restartStrategy: InPlaceRestart}}}
    expect: {allowed: false, violations: [{message: feature gate}]}
  - params: {inPlaceRestart: true}
    create:
      spec:
        failurePolicy: {restartStrategy: InPlaceRestart}
        replicatedJobs:
        - {name: train, template: {spec: {template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{message: backoffLimit}, {message: podReplacementPolicy}, {message: set and equal}]}

- name: the coordinator is a pod that will exist, with an address that fits a label
  steps:
  - create: {spec: {coordinator: {replicatedJob: train, jobIndex: 1, podIndex: 2}}}
    expect: {allowed: false, violations: [{message: no Job with the index 1}, {message: no pod with the index 2}]}
  - create:
      spec:
        coordinator: {replicatedJob: train}
        replicatedJobs:
        - {name: train, template: {spec: {completionMode: NonIndexed, completions: 1, template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{message: must be Indexed}]}
  - create: {spec: {coordinator: {replicatedJob: train}, network: {subdomain: zone-zone-zone-zone-zone-zone-zone-zone-zone-zone-net}}}
    expect: {allowed: false, violations: [{message: its address}]}
  - create: {spec: {coordinator: {replicatedJob: train, podIndex: 1}}}
    expect: {allowed: true}

- name: each claim has a good name of its own, and is mounted
  steps:
  - create: {spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}}]}, {templates: [{metadata: {name: data}}]}]}}
    expect: {allowed: false, violations: [{message: another template}, {message: another template}]}
  - create: {spec: {volumeClaimPolicies: [{templates: [{metadata: {name: CacheCacheCacheCacheCacheCacheCacheCacheCacheCacheCacheCache}}]}]}}
    expect: {allowed: false, violations: [{message: subdomain}, {message: at most 63}, {message: no container mounts}]}
  - create: {spec: {volumeClaimPolicies: [{templates: [{metadata: {}}]}]}}
    expect: {allowed: false, field: claimName, reason: Required}
  - create:
      spec:
        volumeClaimPolicies: [{templates: [{metadata: {name: data}}]}]
        replicatedJobs:
        - {name: train, template: {spec: {template: {spec: {volumes: [{name: data, emptyDir: {}}], containers: [*main]}}}}}
    expect: {allowed: false, violations: [{message: has a volume named}]}

- name: a claim that exists must be as its template says, and be retained
  cluster:
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-bert, namespace: research}, spec: &shared {accessModes: [ReadWriteMany]}}
  steps:
  - create: {spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]}]}}
    expect: {allowed: false, violations: [{message: with another spec}, {message: must be Retain}]}
  - create: {spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: *shared}], retentionPolicy: {whenDeleted: Retain}}]}}
    expect: {allowed: true}
  - cluster: []
    update: {spec: {suspend: true}}
    expect: {allowed: true, warnings: []}

- name: the placement may change as the set is suspended or resumed, and not while it runs
  steps:
  - create: *plain
    expect: {allowed: true}
  - update:
      spec:
        replicatedJobs:
        - {name: train, template: {spec: {template: {spec: {nodeSelector: {pool: spot}, containers: [*main]}}}}}
    expect: {allowed: false, violations: [{field: placement}]}
  - update:
      spec:
        suspend: true
        replicatedJobs:
        - {name: train, template: {spec: {template: {spec: {nodeSelector: {pool: spot}, containers: [*main]}}}}}
    expect: {allowed: true}
  - update:
      spec:
        managedBy: example.com/queue
        replicatedJobs:
        - {name: train, replicas: 2, template: {spec: {template: {spec: {nodeSelector: {pool: spot}, containers: [*main]}}}}}
    expect: {allowed: false, violations: [{field: jobs}, {field: managedBy}]}
  - update:
      spec:
        suspend: false
        replicatedJobs:
        - {name: train, template: {spec: {template: {metadata: {labels: {run: second}}, spec: {containers: [*main]}}}}}
    expect: {allowed: true}

- name: an elastic set scales its indexed jobs evenly, until it has ended
  params: {elastic: true}
  steps:
  - create: {}
    expect: {allowed: true}
  - params: {elastic: false}
    update: &four
      spec:
        replicatedJobs:
        - {name: train, template: {spec: {parallelism: 4, completions: 4, template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{field: size}]}
  - update:
      spec:
        replicatedJobs:
        - {name: train, template: {spec: {parallelism: 3, completions: 4, template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{field: parallelism, message: together}, {field: completions, message: together}]}
  - update:
      spec:
        replicatedJobs:
        - {name: train, template: {spec: {parallelism: 0, completions: 0, template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{field: parallelism, message: below 1}, {field: completions, message: below 1}]}
  - update: *four
    expect: {allowed: true}
  - stored: {status: {conditions: [{type: Completed, status: "True"}]}}
    update:
      spec:
        replicatedJobs:
        - {name: train, template: {spec: {parallelism: 8, completions: 8, template: {spec: {containers: [*main]}}}}}
    expect: {allowed: false, violations: [{field: size}]}
